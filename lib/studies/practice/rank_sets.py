"""How often do rank sets hold all the true ranks at once?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri
from scipy.stats import rankdata

from lib.arrays import FloatArray, IntArray
from lib.comparison.tasks import task_seed
from lib.fits.units.fitting import fit_estimates
from lib.models.shapes import as_shape
from lib.posterior.ranking.rare_events import EventCounts
from lib.posterior.ranking.stepdown import NormalErrors
from lib.studies.runner import Runner

TRUTHS = ("all tied", "partly tied", "spread")
_ERRORS = (0.15, 0.6)  # the least and greatest standard error, where the true values have SD 1
_CASES, _MORTALITY = (30, 1000), 0.02
_CRITICAL_DRAWS = 999
_SETS = {"each": False, "simultaneous": True}


def held(truth: FloatArray, sets: IntArray) -> dict[str, float]:
    """Whether `all` sets (2, unit) hold their ranks, the share that do, and their mean `width`.

    A tied unit's set must hold every rank that the tie allows it.

    >>> held(np.array([0.0, 0.0, 1.0]), np.array([[1, 2, 3], [2, 3, 3]]))["all"]
    0.0
    """
    lower, upper = sets
    holds = (lower <= rankdata(truth, "min")) & (rankdata(truth, "max") <= upper)
    return {"all": float(holds.all()), "share": holds.mean(), "width": (upper - lower + 1).mean()}


def posterior_coverage(
    shapes: Sequence[str] = ("normal", "skewed"),
    units: int = 30,
    replications: int = 100,
    level: float = 0.9,
    seed: int = 1,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """True values are drawn afresh from each shape, and each league is fitted under the defaults.

    The rows are by `truth` and `sets`, with the means of `held` and the error `all_se`.
    """
    tasks = [
        (shape, units, level, task_seed(seed, shape, replication))
        for shape in shapes
        for replication in range(replications)
    ]
    found = (runner or Runner()).map(_fitted, tasks, "Leagues")
    return _summary(pd.concat(found), ["truth", "sets"])


def _fitted(task: tuple[str, int, float, int]) -> pd.DataFrame:
    shape, units, level, seed = task
    rng = np.random.default_rng([seed, 0x6200])  # Not a stream that the sampler derives.
    truth, se = as_shape(shape).draw(units, rng), np.geomspace(*_ERRORS, units)
    fit = fit_estimates(rng.normal(truth, se), se, seed=seed, on_unconverged="keep", progress=False)
    sets = {x: fit.rank_sets(level, together).iloc[:, 1:] for x, together in _SETS.items()}
    return pd.DataFrame(
        [{"truth": shape, "sets": x} | held(truth, y.to_numpy(int).T) for x, y in sets.items()]
    )


def frequentist_coverage(
    units: int = 54, replications: int = 400, level: float = 0.9, seed: int = 1
) -> pd.DataFrame:
    """True values are fixed: all tied, in three tied groups, or at a normal's quantiles.

    The `data` are "estimates" with normal errors, or "counts" of deaths at about 2 % of 30 to 1,000
    cases. "counts as estimates" takes the same deaths as rates with their usual standard errors.
    The columns are those of `posterior_coverage`.
    """
    rng, shares = np.random.default_rng(seed), (np.arange(units) + 0.5) / units
    truths = np.zeros(units), 1.5 * (np.floor(3 * shares) - 1), ndtri(shares)
    se = rng.permutation(np.geomspace(*_ERRORS, units))
    cases, unshared = rng.permutation(np.geomspace(*_CASES, units).round()), np.zeros((units, 0))
    rows = []
    for name, truth in zip(TRUTHS, truths, strict=True):
        for _ in range(replications):
            deaths = rng.binomial(cases.astype(int), expit(logit(_MORTALITY) + truth / 2))
            rate = (deaths + 0.5) / (cases + 1)
            normal = {
                "estimates": NormalErrors(rng.normal(truth, se), se, unshared),
                "counts as estimates": NormalErrors(
                    rate, np.sqrt(rate * (1 - rate) / cases), unshared
                ),
            }
            counts = EventCounts(deaths, deaths, cases, np.ones(units), unshared)
            found = {x: y.rank_sets(level, True, rng, _CRITICAL_DRAWS) for x, y in normal.items()}
            found["counts"] = counts.rank_sets(level, True, rng)
            rows += [{"data": x, "truth": name} | held(truth, y) for x, y in found.items()]
    return _summary(pd.DataFrame(rows).sort_values("data", kind="stable"), ["data", "truth"])


def _summary(samples: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    grouped = samples.groupby(by, sort=False)
    return grouped.mean().assign(all_se=grouped["all"].sem())[["all", "all_se", "share", "width"]]
