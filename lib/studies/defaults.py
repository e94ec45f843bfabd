"""Do the defaults tell the truth? What they state, against what happens when the truth is known.

Nothing here is drawn from the priors. Each condition fixes a population, as a user's class does,
and every fit, selection and set of tiers takes its default settings.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.comparison.tasks import task_seed
from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.decisions.selection import select
from lib.decisions.tiers import tiers
from lib.fits.base import BaseFit
from lib.fits.fitting import fit
from lib.fits.units.fitting import fit_estimates
from lib.models.forms import as_items
from lib.posterior.blocks import recycled_draws
from lib.posterior.sampled import sample_abilities, sample_ranks
from lib.studies.runner import Runner

ITEMS = 20
BEYOND = 15.0
"""How many logits from the middle are those who sit at the floor or the ceiling."""

RATES = ("theta_coverage", "rank_coverage", "false_alarms", "misordered")
_SAMPLED = 400
_HAIR = 1e-9  # Persons who are alike still have an order, which no test can see.


@dataclass(frozen=True)
class Pupils:
    """A normal class, each of whom is instead at the floor, or the ceiling, with chance `ends`."""

    persons: int
    sd: float
    ends: float = 0.0
    model: str = "rasch"

    def fitted(self, seed: int, rng: np.random.Generator) -> tuple[BaseFit, FloatArray]:
        """A default fit to one such class, and the truth."""
        items = as_items(ITEMS, self.model)
        place = rng.choice(
            [-BEYOND, 0, BEYOND], self.persons, p=[self.ends, 1 - 2 * self.ends, self.ends]
        )
        theta = rng.normal(place, self.sd + _HAIR)
        responses = Responses.unchecked(draw_scores(items, theta, rng))
        return fit(responses, self.model, seed=seed, on_unconverged="keep", progress=False), theta


@dataclass(frozen=True)
class Units:
    """A league of units in two clusters of SD 1, this far `apart`, with errors of SD about `se`."""

    persons: int
    se: float
    apart: float = 0.0

    def fitted(self, seed: int, rng: np.random.Generator) -> tuple[BaseFit, FloatArray]:
        """A default fit to one such league, and the truth."""
        theta = rng.normal(self.apart * rng.integers(2, size=self.persons))
        se = self.se * rng.uniform(0.5, 1.5, self.persons)
        estimate = rng.normal(theta, se)
        return fit_estimates(estimate, se, seed=seed, on_unconverged="keep", progress=False), theta


Takers = Pupils | Units


def school_classes(
    persons: Sequence[int] = (12, 30, 1000),
    sds: Sequence[float] = (0.0, 0.3, 1.0, 3.0),
    ends: Sequence[float] = (0.0, 0.03, 0.1),
    models: Sequence[str] = ("rasch", "2pl"),
) -> list[Pupils]:
    """Every combination of these."""
    return [Pupils(*levels) for levels in product(persons, sds, ends, models)]


def trial(
    conditions: Sequence[Takers],
    replications: Callable[[int], int],
    seed: int = 1,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """One row for each simulated sample; `replications` maps a number of persons to their count.

    Each of `RATES` has three columns: the `_stated` and the `_real` count, and what it is `_of`.

    >>> found = trial([Pupils(12, 1.0)], lambda persons: 2, runner=Runner(workers=1))
    >>> len(found), found.rank_coverage_of.tolist()
    (2, [12, 12])
    """
    tasks = [
        (condition, task_seed(seed, condition, replication))
        for condition in conditions
        for replication in range(replications(condition.persons))
    ]
    return pd.DataFrame((runner or Runner()).map(_replicate, tasks, "Samples"))


def _replicate(task: tuple[Takers, int]) -> dict[str, object]:
    condition, seed = task
    rng = np.random.default_rng([seed, 0xDEFA])  # Not a stream that the sampler derives.
    fitted, theta = condition.fitted(seed, rng)
    grouping = tiers(fitted)
    counts = (*_coverage(fitted, theta, rng), _false_alarms(fitted, theta))
    tier = grouping.persons["tier"].to_numpy(int)
    below = tier[:, None] < tier
    wrong = np.count_nonzero(below & (theta[:, None] > theta))
    misordered = grouping.misorder_rate * below.sum(), wrong, below.sum()
    row = vars(condition) | {
        "converged": fitted.converged,
        "reliability": fitted.reliability.empirical,
        "divided": grouping.n_tiers > 1,
    }
    for rate, three in zip(RATES, (*counts, misordered), strict=True):
        row |= dict(zip((f"{rate}_stated", f"{rate}_real", f"{rate}_of"), three, strict=True))
    return row


def _coverage(
    fitted: BaseFit, theta: FloatArray, rng: np.random.Generator
) -> list[tuple[float, float, int]]:
    """Of 90 % intervals for θ and for ranks.

    Whole ranks, and θ at a limit, make an interval hold more than 90 %. What it states is
    therefore taken as its share of fresh draws from the posterior.
    """
    draws = recycled_draws(fitted.posteriors, _SAMPLED)
    first, fresh = (
        sample_abilities(fitted.posteriors, fitted.classes, draws, rng) for _ in range(2)
    )
    values = np.vstack([theta, fresh])
    theta_ends = np.quantile(first.clip(*fitted.limits), [0.05, 0.95], axis=0)
    rank_ends = fitted.persons()[["rank_lower", "rank_upper"]].to_numpy(float).T
    found = []
    for x, (low, high) in (
        (values.clip(*fitted.limits), theta_ends),
        (sample_ranks(values), rank_ends),
    ):
        inside = ((low <= x) & (x <= high)).sum(axis=1)
        found.append((inside[1:].mean(), inside[0], len(theta)))
    return found


def _false_alarms(fitted: BaseFit, theta: FloatArray) -> tuple[float, float, int]:
    """On a list of the top quarter."""
    places = len(theta) // 4
    chosen = select(fitted, top=places)
    outside = theta.argsort().argsort() < len(theta) - places
    return chosen.expected_false_alarms, float(chosen.share @ outside), places


def rates(samples: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each group of samples and each rate: `stated`, `real`, and the `se` of their gap.

    Persons in one sample share their errors, so the standard error treats samples as the units.
    """

    def summary(part: pd.DataFrame) -> pd.Series:
        found: dict[tuple[str, str], float] = {}
        for rate in RATES:
            stated, real, of = (
                part[f"{rate}_{x}"].to_numpy(float) for x in ("stated", "real", "of")
            )
            total, count = of.sum() or np.nan, np.count_nonzero(of)
            residuals = real - stated - of * (real - stated).sum() / total
            se = np.sqrt((residuals**2).sum() * count / (count - 1)) if count > 1 else np.nan
            values = {"stated": stated.sum(), "real": real.sum(), "se": se}
            found |= {(rate, name): value / total for name, value in values.items()}
        return pd.Series(found)

    return samples.groupby(by).apply(summary, include_groups=False)
