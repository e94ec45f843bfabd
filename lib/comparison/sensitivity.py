"""How far a report depends on the prior and the summary, net of what the seed alone changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.arrays import BoolArray, FloatArray
from lib.comparison.arms import PRIORS, SUMMARIES, Arm, ArmResult, ChainLength, run_arm
from lib.comparison.families import CUTS, VERDICTS, Comparison, check_cuts, compare, gravest
from lib.comparison.tasks import as_finished, check_workers, task_seed
from lib.data.responses import Responses
from lib.dependence.given import BundlesLike
from lib.errors import InputError, check_option, check_switch
from lib.fits.base import ESTIMATORS
from lib.readers.reading import as_responses

Method = tuple[str, str]
"""A prior and a summary."""

METHODS: tuple[Method, ...] = tuple(product(PRIORS, SUMMARIES))
REFERENCE = METHODS[0]
RUNS = tuple(product(PRIORS, (0, 1)))
"""Each prior is fitted twice: once for the contrasts, and again to measure the seed floor."""

CONTRASTS: tuple[tuple[str, Method, Method], ...] = (
    *(("K1", REFERENCE, method) for method in METHODS[1:]),
    *(("K2", ("gaussian", summary), ("focused", summary)) for summary in SUMMARIES),
    *(("K3", METHODS[first], METHODS[second]) for first, second in [(0, 1), (0, 2), (1, 2)]),
    *(("K4", ("focused", summary), ("broad", summary)) for summary in SUMMARIES),
)
_KEYS = ["contrast", "reference", "alternative"]

# The audit looks for arms on different scales, not for the smaller effects of shrinkage.
_ALIGNED_SHIFT, _ALIGNED_RATIO = 0.25, 1.25


def label(method: Method) -> str:
    """A method's name in tables.

    >>> label(("focused", "GR"))
    'Focused + GR'
    """
    return f"{method[0].capitalize()} + {method[1]}"


@dataclass(frozen=True, repr=False)
class Sensitivity:
    """Three priors, each fitted twice to the same responses, and the contrasts among them.

    K1 sets each alternative against Gaussian + PM; K2 changes the prior from Gaussian to focused;
    K3 changes the summary within the Gaussian arm; K4 changes focused to broad.
    """

    responses: Responses
    model: str
    outcomes: dict[tuple[str, int], ArmResult]
    estimator: str = "exact"
    spread: bool = True
    cuts: tuple[float, ...] = CUTS
    limits: str | None = None

    def scores(self, method: Method, run: int = 0) -> FloatArray:
        """One method's estimates from the first run or the second, for those who answered."""
        prior, summary = method
        check_option("prior", prior, PRIORS)
        check_option("summary", summary, SUMMARIES)
        field = SUMMARIES[summary] if self.spread else summary.lower()
        return getattr(self.outcomes[prior, run].estimates[self.estimator], field)[self._scored]

    def compare(self, reference: Method, alternative: Method) -> Comparison:
        """Any contrast, net of two seeds of its `alternative`, in units of Gaussian + PM's SD."""
        contrast = self._compare(self.scores(reference), self.scores(alternative))
        return contrast.net_of(self._floors[alternative])

    def noise(self, reference: Method, alternative: Method) -> float:
        """The Monte Carlo error of a person's move under a contrast, in reference SDs.

        It is the root mean square over persons, estimated from the two runs.
        """
        moves = [self.scores(alternative, run) - self.scores(reference, run) for run in (0, 1)]
        return float(np.sqrt(np.var(moves, axis=0, ddof=1).mean()) / self._unit)

    def tied(self) -> "Sensitivity":
        """The same study with `gr`, which keeps tied persons tied, in place of `gr_spread`."""
        return replace(self, spread=False)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """The nine sets of estimates, by id, under columns (prior, summary)."""
        ids = pd.Index(self.responses.ids[self._scored], name="id")
        sets = pd.DataFrame({method: self.scores(method) for method in METHODS}, index=ids)
        return sets.rename_axis(columns=["prior", "summary"])

    @cached_property
    def audit(self) -> pd.DataFrame:
        """Whether the arms share a scale, from the means and SDs of their PM ensembles.

        The `inner_` columns compare each arm with the Gaussian one without the zero and perfect
        scores, which only the prior places. An arm is `aligned` if its inner mean is within 0.25
        reference SD, and its inner SD within a factor of 1.25.
        """
        means = self.estimates.xs("PM", axis=1, level="summary")
        inner = means[~self.outcomes[RUNS[0]].extreme[self._scored]]
        shift = (inner.mean() - inner["gaussian"].mean()) / self._unit
        # With one inner score, as on two items, the spreads are all zero but for rounding.
        spreads = inner.std().clip(lower=1e-9 * self._unit)
        ratio = spreads / spreads["gaussian"]
        aligned = (shift.abs() <= _ALIGNED_SHIFT) & (np.maximum(ratio, 1 / ratio) <= _ALIGNED_RATIO)
        return pd.DataFrame({"mean": means.mean(), "sd": means.std()}).assign(
            inner_mean_shift=shift,
            inner_sd_ratio=ratio,
            aligned=aligned,
            converged=self.health.groupby("prior")["converged"].all(),
        )

    @cached_property
    def health(self) -> pd.DataFrame:
        """The worst R-hat and bulk ESS of each of the six fits."""
        index = pd.MultiIndex.from_tuples(RUNS, names=["prior", "run"])
        return pd.DataFrame([self.outcomes[run].health for run in RUNS], index=index)

    @property
    def converged(self) -> bool:
        """Whether all six fits meet the stopping rule."""
        return bool(self.health["converged"].all())

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Every statistic of every contrast, beside the `seeds`' distance and `net` of it."""
        tables = {
            (name, label(reference), label(alternative)): self.compare(reference, alternative).table
            for name, reference, alternative in CONTRASTS
        }
        return pd.concat(tables, names=_KEYS).reset_index()

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """A row for each contrast, and its verdict in each family."""
        families = self.contrasts.groupby([*_KEYS, "family"], sort=False)["verdict"].agg(gravest)
        return families.unstack().reindex(families.index.droplevel("family").unique())

    @property
    def _scored(self) -> BoolArray:
        return self.outcomes[RUNS[0]].classes >= 0

    @cached_property
    def _unit(self) -> float:
        return float(self.scores(REFERENCE).std(ddof=1))

    @cached_property
    def _floors(self) -> dict[Method, Comparison]:
        return {one: self._compare(self.scores(one), self.scores(one, run=1)) for one in METHODS}

    def _compare(self, first: FloatArray, second: FloatArray) -> Comparison:
        return compare(first, second, cuts=self.cuts, unit=self._unit)

    def __repr__(self) -> str:
        lines = [f"Nine combinations for {self._scored.sum():,} persons, {self.model} model"]
        if failed := (~self.health["converged"]).sum():
            lines.insert(0, f"NOT CONVERGED: {failed} of the {len(RUNS)} fits; see `health`.")
        if not self.audit["aligned"].all():
            lines.append("The arms differ in location or spread even without extreme scores.")
        short = self.verdicts.replace(dict(zip(VERDICTS, ["-", "floor", "MATERIAL"], strict=True)))
        key = "F1 scores, F2 distribution, F3 ranks, F4 tails. -: immaterial; floor: within seeds."
        return "\n".join([*lines, short.to_string(), key])


def arms_for(
    responses: Responses, model: str, seed: int, length: ChainLength, estimators: tuple[str, ...]
) -> list[Arm]:
    """The six fits, in the order of `RUNS`. No two share a seed, so no noise cancels."""
    return [
        Arm(responses, model, prior, task_seed(seed, prior, run), length, estimators)
        for prior, run in RUNS
    ]


def sensitivity(
    responses: Responses | pd.DataFrame | ArrayLike,
    model: str = "rasch",
    *,
    seed: int = 1,
    estimator: str = "exact",
    spread: bool = True,
    cuts: Sequence[float] = CUTS,
    limits: str | None = "measurable",
    bundles: BundlesLike = "auto",
    retest: float | None = None,
    forms: str = "auto",
    chains: int = 4,
    draws: int | None = None,
    warmup: int | None = None,
    workers: int = 1,
    progress: bool | None = None,
) -> Sensitivity:
    """Would another prior or summary change the report? Fit all nine combinations and see.

    They are the source's priors, "gaussian", "focused" and "broad", each with PM, CB and GR. The
    default of `fit`, "adaptive", is not among them.

    The result has the nine `estimates`, the scale `audit`, the `contrasts` K1 to K4 and their
    `verdicts` in the four families of `compare`. Each contrast stands beside the same statistic
    for two independent seeds of its alternative method, and is "within the seed floor" if it
    passes a threshold but is no larger than that.

    GR is `gr_spread`, as published, unless `spread` is false. `cuts` are on the reporting scale.
    The six fits run on `workers` processes; `limits`, `bundles`, `retest`, `forms`, `chains`,
    `draws` and `warmup` are those of `fit`. Each fit looks for bundles on its own, so the seed
    floor includes any doubt about them. A fit that does not converge is kept, and the printed
    result says so first.

    >>> import lib
    >>> result = lib.sensitivity(lib.datasets.load("verbal_aggression"), chains=2, draws=200)
    >>> result.estimates.shape
    (316, 9)
    >>> result.verdicts.loc["K3", "Gaussian + PM", "Gaussian + CB"][["F2", "F3"]].tolist()
    ['material', 'immaterial']
    """
    check_option("estimator", estimator, ESTIMATORS)
    check_switch("spread", spread)
    check_workers(workers, progress)
    checked, checked_cuts = as_responses(responses, model=model), tuple(check_cuts(cuts).tolist())
    arms = arms_for(checked, model, seed, ChainLength(chains, draws, warmup), (estimator,))
    arms = [
        arm._replace(limits=limits, bundles=bundles, retest=retest, forms=forms) for arm in arms
    ]
    outcomes = dict(as_finished(run_arm, dict(enumerate(arms)), workers, progress, "Fits"))
    if outcomes[0].classes.max() < 1:
        raise InputError(
            "Everybody has the same score, so no prior or summary can tell them apart. "
            "Use lib.fit for their common estimate."
        )
    by_run = {run: outcomes[number] for number, run in enumerate(RUNS)}
    return Sensitivity(checked, model, by_run, estimator, spread, checked_cuts, limits)
