"""Simulation-based calibration, as in `lib.studies.calibration`, with groups and covariates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.arrays import MISSING
from lib.comparison.tasks import task_seed
from lib.data.case_mix import Covariates
from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.fits.calibrated.calibration import Calibration as Problem
from lib.fits.core import Settings
from lib.fits.item import Fit
from lib.fits.regression.effects import Regression
from lib.fits.regression.terms import Groups, Terms
from lib.models.items import item_model
from lib.models.priors import EFFECT_PRIOR, resolve_prior
from lib.posterior.sampled import sample_abilities
from lib.sampler.items.tallies import reduce_responses
from lib.sampler.regression.design import OWN_SPREAD_FROM
from lib.sampler.sampling import warmed_chains
from lib.studies.calibration import (
    LEVELS,
    Calibration,
    Scenario,
    draw_persons,
    draw_truth,
    rank_of_truth,
)
from lib.studies.runner import Runner


@dataclass(frozen=True)
class GroupScenario(Scenario):
    """The persons fall into `groups` of unequal sizes, which differ in a `covariate` if asked."""

    groups: int = 5
    covariate: bool = False


def calibrate_groups(
    scenario: GroupScenario, replications: int = 200, *, seed: int = 1, runner: Runner | None = None
) -> Calibration:
    """Rank the truth in its posterior, `replications` times over.

    >>> result = calibrate_groups(GroupScenario("rasch", "gaussian"), replications=2)
    >>> list(result.ranks)[:3]
    ['group', 'gap between groups', 'SD between groups']
    """
    tasks = [(scenario, task_seed(seed, scenario, r)) for r in range(replications)]
    runner = runner or Runner(workers=1, folder=None)
    return Calibration(scenario, pd.DataFrame(runner.map(_replicate, tasks, "Calibration")))


def _replicate(task: tuple[GroupScenario, int]) -> pd.Series:
    scenario, seed = task
    rng = np.random.default_rng([seed, 0x6209])  # Not a stream that the sampler derives.
    items, population = draw_truth(scenario, rng)
    count, persons = scenario.groups, scenario.persons
    group = (count * (np.arange(persons) / persons) ** 0.8).astype(np.int64)
    x = rng.normal(group / count * 2, 1)[:, None][:, : int(scenario.covariate)]
    x = (x - x.mean(axis=0)) / x.std(axis=0)

    # These priors are set where the mean slope over steps is one.
    logit = 1 / np.average(items.discrimination, weights=items.max_scores)
    slope, between, spread_sd = rng.normal(0, np.sqrt(EFFECT_PRIOR))
    slope, between = logit * slope, logit * abs(between)
    mean = population.weights @ population.means
    means = rng.normal(mean, between, count)
    spreads = np.exp(rng.normal(0, abs(spread_sd), count) * (np.bincount(group) >= OWN_SPREAD_FROM))
    residuals = spreads[group] * (draw_persons(population, persons, rng) - mean)
    theta = means[group] + slope * x.sum(axis=1) + residuals
    scores = draw_scores(items, theta, rng)
    blank = rng.random(scores.shape) < scenario.missing
    blank[np.arange(persons), np.arange(persons) % scenario.items] = False
    scores[blank] = MISSING

    fitted = _fit(scenario, Responses.unchecked(scores, items.max_scores), group, x, seed)
    assert fitted.regression is not None
    kept, draws = np.arange(LEVELS - 1), fitted.regression.draws
    league, own = fitted.group_league(), fitted.conditioned_posteriors
    means = np.vstack([means, sample_abilities(league.posteriors, league.classes, kept, rng)])
    thetas = np.vstack([theta, sample_abilities(own, own.classes, kept, rng)])
    worlds = zip(
        [items, *(draws.items(int(d), items.max_scores) for d in kept)], thetas, strict=True
    )
    picked, answered = scores.clip(0)[..., None], scores != MISSING
    chances = [np.take_along_axis(a.probabilities(b), picked, 2)[answered] for a, b in worlds]
    values = {
        "group": means[:, 0],
        "gap between groups": means[:, -1] - means[:, 1 % (count - 1)],
        "SD between groups": np.append(between, draws.effect_sd),
        "θ": thetas[:, 0],
        "SD in one group": thetas[:, group == 0].std(axis=1),
        "difficulty": np.append(items.steps[0], draws.steps[0, :, 0]),
        "log-likelihood": np.log(np.clip(chances, 1e-300, None)).sum(axis=(1, 2)),
    }
    values |= {"slope": np.append(slope, draws.slopes)} if scenario.covariate else {}
    return rank_of_truth(pd.DataFrame(values), rng)


def _fit(
    scenario: GroupScenario, responses: Responses, group: np.ndarray, x: np.ndarray, seed: int
) -> Fit:
    """One chain, thinned."""
    model, prior = item_model(scenario.model), resolve_prior(scenario.prior, scenario.persons)
    covariates = Covariates(x, ("x",) * x.shape[1])
    terms = Terms.of(responses, Groups.of(responses, group), covariates, "equivalent", None)
    reduced = reduce_responses(responses.scores, responses.max_scores, model)
    evidence = Problem(responses, model, prior, terms, reduced, None).evidence()
    draws = warmed_chains(evidence, prior, seed, chains=1).sample(LEVELS - 1, scenario.thin)
    regression = Regression(terms, draws)
    return Fit(
        responses, model, prior, regression.pooled, Settings(), reduced, None, terms, regression
    )
