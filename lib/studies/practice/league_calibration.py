"""Simulation-based calibration, as in `lib.studies.calibration`, for counts and grades.

A user's fit sets the prior's origin and scale from the data. Here they are fixed, so that the truth
can be drawn first. Nor does the population depend on intake, which that fit works out from the
data. All else is as in that fit, the pilot and the estimated cuts included.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from lib.arrays import FloatArray, IntArray
from lib.comparison.tasks import task_seed
from lib.data.case_mix import Covariates
from lib.data.counts import Counts, Grades
from lib.errors import check_option
from lib.likelihoods.counted import prepare_events, prepare_grades
from lib.likelihoods.precision import dependent
from lib.likelihoods.table import Prepared
from lib.models.priors import EFFECT_PRIOR, SIZE_PRIOR, Adaptive, resolve_prior
from lib.posterior.sampled import sample_abilities
from lib.posterior.suppliers.league import LeaguePosteriors
from lib.sampler.evidence.units import SlopePrior, UnitEvidence
from lib.sampler.sampling import warmed_chains
from lib.sampler.units.model import UnitModel
from lib.studies.calibration import LEVELS, Calibration, Scenario, draw_persons, rank_of_truth
from lib.studies.runner import Runner

LIKELIHOODS = ("binomial", "poisson", "grades")
_ORIGINS = {"binomial": -2.5, "poisson": 0.0, "grades": 0.0}
_SCALES = {"binomial": 0.5, "poisson": 0.4, "grades": 0.2}
_CUTS = np.array([-1.0, -0.3, 0.3, 1.0])
_FARTHEST = 12.0  # a wilder truth gives the data of this one: NumPy cannot draw its count


@dataclass(frozen=True)
class LeagueScenario(Scenario):
    """`persons` units of 5 to 200 cases. Counts from 1 to 4 may be `suppressed`.

    The population always depends on size. With a `covariate` each unit has two kinds of case, and
    the units differ in their mix of them.
    """

    model: str = "binomial"
    suppressed: bool = False
    covariate: bool = False


def calibrate_leagues(
    scenario: LeagueScenario,
    replications: int = 200,
    *,
    seed: int = 1,
    runner: Runner | None = None,
) -> Calibration:
    """Rank the truth in its posterior, `replications` times over.

    >>> list(calibrate_leagues(LeagueScenario("poisson", "gaussian"), replications=2).ranks)[:2]
    ['smallest unit', 'largest unit']
    """
    check_option("model", scenario.model, LIKELIHOODS)
    tasks = [(scenario, task_seed(seed, scenario, r)) for r in range(replications)]
    runner = runner or Runner(workers=1, folder=None)
    return Calibration(scenario, pd.DataFrame(runner.map(_replicate, tasks, "Calibration")))


def _replicate(task: tuple[LeagueScenario, int]) -> pd.Series:
    scenario, seed = task
    rng, count = np.random.default_rng([seed, 0x1EA6]), scenario.persons
    origin, scale = _ORIGINS[scenario.model], _SCALES[scenario.model]
    sizes = np.geomspace(5, 200, count).round().astype(np.int64)
    z = dependent(UnitModel.normal(np.zeros(count), 1 / np.sqrt(sizes))).z
    prior = resolve_prior(scenario.prior, count)
    population = prior.draw(rng)
    population = population if isinstance(prior, Adaptive) else population.floated(rng)
    beta, gamma = SIZE_PRIOR.slopes(rng.normal(size=2))
    e = draw_persons(population, count, rng)
    theta = origin + scale * (beta * z + np.exp(gamma * z) * e)

    unit, n, x = np.arange(count), sizes, np.zeros((count, 0))
    if scenario.covariate:
        second = 1 + rng.binomial(sizes - 2, rng.uniform(0.1, 0.9, count))
        unit, n = np.tile(unit, 2), np.append(sizes - second, second)
        x = np.repeat([[0.0], [1.0]], count, axis=0) - second.sum() / n.sum()
        x /= np.sqrt(np.average(x**2, weights=n, axis=0))
    slopes = rng.normal(0, np.sqrt(EFFECT_PRIOR.slope), x.shape[1])
    eta = (theta[unit] + x @ slopes).clip(-_FARTHEST, _FARTHEST)
    covariates = Covariates(x, ("x",) * x.shape[1])
    (table, mix, _, reference), zero, stretch = _prepared(scenario, unit, n, eta, covariates, rng)

    # The fit's θ is at a mean of the covariates that depends on the data; the truth's is at zero.
    units = dependent(replace(table.units, origin=zero + stretch * origin))
    units = replace(units, means=units.means + reference)
    evidence = UnitEvidence(units, stretch * scale, SlopePrior.of(mix))
    draws = warmed_chains(evidence, prior, seed, chains=1).sample(LEVELS - 1, scenario.thin)
    posteriors = LeaguePosteriors(units, draws)
    drawn = sample_abilities(posteriors, posteriors.classes, np.arange(LEVELS - 1), rng)
    values = np.vstack([theta, (drawn - zero) / stretch])
    by_size = np.vstack([[scale * beta, gamma], draws.size_slopes[0] / [stretch, 1]])
    quantities = {
        "smallest unit": values[:, 0],
        "largest unit": values[:, -1],
        "gap between units": values[:, 1] - values[:, count // 2],
        "spread of units": np.subtract(*np.quantile(values, [0.75, 0.25], axis=1)),
        "location on size": by_size[:, 0],
        "spread on size": by_size[:, 1],
    }
    if scenario.covariate:
        quantities["slope"] = np.append(slopes, draws.slopes[0] / stretch)
    return rank_of_truth(pd.DataFrame(quantities), rng)


def _prepared(
    scenario: LeagueScenario,
    unit: IntArray,
    n: IntArray,
    eta: FloatArray,
    covariates: Covariates,
    rng: np.random.Generator,
) -> tuple[Prepared, float, float]:
    """Data drawn at η, and the zero and the unit of η on the scale of their fit."""

    def hidden(counts: IntArray) -> tuple[IntArray, IntArray]:
        small = scenario.suppressed & (counts > 0) & (counts < 5)
        return np.where(small, 1, counts), np.where(small, 4, counts)

    if scenario.model == "grades":
        log_sds = rng.normal(
            0, abs(rng.normal(0, np.sqrt(EFFECT_PRIOR.log_spread))), unit.max() + 1
        )
        row = np.repeat(np.arange(len(n)), n)
        grade = np.searchsorted(_CUTS, rng.normal(eta[row], np.exp(log_sds)[unit][row]))
        counts = np.zeros((len(n), len(_CUTS) + 1), np.int64)
        np.add.at(counts, (row, grade), 1)
        used = counts.any(axis=0)
        labels = tuple(map(str, np.flatnonzero(used)))
        prepared, totals = prepare_grades(
            Grades(unit, *hidden(counts[:, used]), labels, covariates), None
        )
        stretch, zero = np.polyfit(_CUTS[np.flatnonzero(used)[:-1]], totals.cuts, 1)
        return prepared, zero, stretch
    of_cases = scenario.model == "binomial"
    exposure = n.astype(float) * (1.0 if of_cases else 0.08)
    low, high = hidden(
        rng.binomial(n, expit(eta)) if of_cases else rng.poisson(exposure * np.exp(eta))
    )
    high = np.minimum(high, n) if of_cases else high
    return (
        prepare_events(Counts(unit, low, high, exposure, of_cases, covariates), None)[0],
        0.0,
        1.0,
    )
