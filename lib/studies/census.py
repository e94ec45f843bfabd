"""The nine combinations on every real test that all its takers sat in one form."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import pandas as pd

from lib import datasets
from lib.comparison.arms import Arm, ArmResult, ChainLength, fit_arm, read_arm
from lib.comparison.sensitivity import RUNS, Sensitivity, arms_for
from lib.comparison.tasks import task_seed
from lib.data.responses import Responses
from lib.fits.base import ESTIMATORS
from lib.studies.runner import Runner
from lib.studies.shape_classes import SHAPE_CLASSES, shape_class, shape_probabilities

TESTS = (
    "swemath_1",
    "swemath_2",
    "swesat_quant",
    "swesat_verb",
    "lsat6",
    "lsat7",
    "verbal_aggression",
    "help_cesd",
    "help_induc",
    "help_support_friends",
    "help_support_family",
    "help_role_limits",
    "help_sf36_physical",
    "anes_prochoice",
    "gss_abortion",
    "bfi_neuroticism",
)
MODELS = ("rasch", "2pl")
MOST_PERSONS = 500
LENGTH = ChainLength(chains=2, draws=500)
_SHAPE_FROM = ("rasch", "focused")


class FitNotes(NamedTuple):
    """What the census keeps of a fit besides its estimates."""

    seconds: float  # of processor time spent in sampling
    shape: pd.Series | None


@dataclass(frozen=True, repr=False)
class Census:
    """A `Sensitivity` for each test and model, as `census["lsat7", "rasch"]`."""

    cases: dict[tuple[str, str], Sensitivity]
    notes: dict[tuple[str, str, str, int], FitNotes]  # by test, model, prior and run

    def __getitem__(self, case: tuple[str, str]) -> Sensitivity:
        return self.cases[case]

    def using(self, estimator: str = "exact", spread: bool = True) -> "Census":
        """The same fits, read by another estimator or with GR's ties kept whole."""
        cases = {k: replace(v, estimator=estimator, spread=spread) for k, v in self.cases.items()}
        return Census(cases, self.notes)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Each test's size and shape class, with the probabilities behind the class.

        The shape is read from the two Rasch fits under the focused prior. Tests are in order of
        class, then of length.
        """
        rows = {}
        for (name, model), case in self.cases.items():
            if model == "rasch":
                runs = [self.notes[name, *_SHAPE_FROM, run].shape for run in (0, 1)]
                shares = pd.DataFrame(runs).mean()
                size = {"persons": len(case.estimates), "items": case.responses.n_items}
                rows[name] = size | {"shape": shape_class(shares), **shares.add_prefix("p_")}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("test")
        table["shape"] = pd.Categorical(table["shape"], SHAPE_CLASSES)
        return table.sort_values(["shape", "items"])

    def gather(self, read: Callable[[Sensitivity], pd.DataFrame]) -> pd.DataFrame:
        """Stack a table from every case, beside its test, model, shape class and length."""
        order = product(self.tests.index, MODELS)
        stacked = pd.concat({key: read(self[key]) for key in order}, names=["test", "model"])
        return stacked.reset_index().join(self.tests[["shape", "items"]], on="test")

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Every statistic of every contrast of every case."""
        return self.gather(lambda case: case.contrasts.set_index("contrast"))

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """A row for each case and contrast, with its verdict in each family."""
        return self.gather(lambda case: case.verdicts)

    @cached_property
    def fits(self) -> pd.DataFrame:
        """A row for each fit: its diagnostics, and the processor `seconds` of its sampling."""
        fits = self.gather(lambda case: case.health)
        keys = fits[["test", "model", "prior", "run"]].itertuples(index=False, name=None)
        return fits.assign(seconds=[self.notes[key].seconds for key in keys])

    def costs(self) -> pd.DataFrame:
        """Median cost over the Gaussian arm's, for an iteration and for an effective draw."""
        fits = self.fits.assign(per_effective_draw=self.fits["seconds"] / self.fits["ess"])
        costs = fits.groupby(["model", "prior", "test"])[["seconds", "per_effective_draw"]].min()
        ratios = costs / costs.xs("gaussian", level="prior")
        medians = ratios.groupby(["model", "prior"]).median()
        order = list(product(MODELS, ("focused", "broad")))
        return medians.loc[order].rename(columns={"seconds": "per_iteration"})

    def __repr__(self) -> str:
        return f"Census({len(self.tests)} tests, {len(self.cases) * len(RUNS)} fits)"


def census_sample(name: str, complete: bool = False) -> Responses:
    """The persons of a test that the census uses; if `complete`, from those who skipped nothing.

    The sample is the same for every seed of the sampler.
    """
    responses = datasets.load(name)
    if complete:
        responses = responses.take(responses.n_used == responses.n_items)
    return responses.sample(MOST_PERSONS, seed=1)


def census(
    tests: Sequence[str] = TESTS,
    *,
    seed: int = 1,
    length: ChainLength = LENGTH,
    runner: Runner | None = None,
) -> Census:
    """Fit each test under two models, three priors and two seeds.

    >>> result = census(["lsat7"], length=ChainLength(1, 40, 40), runner=Runner(workers=1))
    >>> result, result["lsat7", "2pl"].estimates.shape
    (Census(1 tests, 12 fits), (500, 9))
    """
    samples = {name: census_sample(name) for name in tests}
    cases = list(product(samples, MODELS))
    arms = [
        arm
        for name, model in cases
        for arm in arms_for(samples[name], model, task_seed(seed, name, model), length, ESTIMATORS)
    ]
    keys = [(*case, *run) for case, run in product(cases, RUNS)]
    found = dict(zip(keys, (runner or Runner()).map(_run, arms, "Census"), strict=True))
    sensitivities = {
        (name, model): Sensitivity(
            samples[name], model, {run: found[name, model, *run][0] for run in RUNS}
        )
        for name, model in cases
    }
    return Census(sensitivities, {key: notes for key, (_, notes) in found.items()})


def _run(arm: Arm) -> tuple[ArmResult, FitNotes]:
    started = time.process_time()
    fitted = fit_arm(arm)
    seconds = time.process_time() - started
    shape = shape_probabilities(fitted.draws) if (arm.model, arm.prior) == _SHAPE_FROM else None
    return read_arm(arm, fitted), FitNotes(seconds, shape)
