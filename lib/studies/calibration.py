"""Simulation-based calibration: a test of the whole path from prior to person.

Draw a truth from the priors, answers from the truth, and a posterior from the answers. The truth
is then itself a draw from that posterior, so its rank among the sampler's draws is uniform. The
truth here comes by stick-breaking and plain NumPy, and shares no code with the sampler.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from scipy.special import ndtr

from lib.arrays import MISSING, FloatArray
from lib.comparison.tasks import task_seed
from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.errors import check_count
from lib.fits.base import BaseFit
from lib.fits.core import Settings
from lib.fits.item import Fit
from lib.fits.units.estimates import LeagueFit
from lib.likelihoods.table import Table
from lib.models.items import Items, item_model
from lib.models.priors import ITEM_PRIOR, Adaptive, DirichletProcess, Mixture, Prior, resolve_prior
from lib.posterior.sampled import sample_abilities
from lib.sampler.draws import ItemDraws
from lib.sampler.evidence.responses import ResponseEvidence
from lib.sampler.evidence.units import UnitEvidence
from lib.sampler.items.tallies import reduce_responses
from lib.sampler.sampling import warmed_chains
from lib.sampler.units.model import UnitModel
from lib.studies.runner import Runner
from lib.studies.uniformity import uniformity_p

LEVELS = 20
"""A truth is ranked among one fewer draws than this, so its rank takes this many values."""


@dataclass(frozen=True)
class Scenario:
    """One model and prior on one design.

    `model` is an item model, or "league". `missing` is the share of answers blanked at random.
    `thin` is the number of iterations between the draws that the truth is ranked among. Too few
    leave them correlated, which looks like a posterior that is too narrow.
    """

    model: str = "2pl"
    prior: str | Prior = "focused"
    persons: int = 30
    items: int = 5
    missing: float = 0.0
    thin: int = 10


@dataclass(frozen=True)
class Calibration:
    """`ranks` has a row for each replication and a column for each quantity."""

    scenario: Scenario
    ranks: pd.DataFrame

    @property
    def p_values(self) -> pd.Series:
        """For each quantity, the p-value of uniform ranks."""
        return self.ranks.apply(lambda ranks: uniformity_p(ranks.to_numpy(), LEVELS))

    @property
    def p_value(self) -> float:
        """The p-value of all quantities together, by Bonferroni's bound."""
        return min(1.0, float(self.p_values.min()) * self.ranks.shape[1])


class _World(NamedTuple):
    """The truth, or one posterior draw. A league table has no items."""

    items: Items | None
    population: Mixture
    theta: FloatArray


class _Case(NamedTuple):
    """A truth, the fit to data drawn from it, and what is ranked for this kind of data alone."""

    truth: _World
    fitted: BaseFit
    own_quantities: Callable[[_World], dict[str, float]]


def calibrate(
    scenario: Scenario, replications: int = 200, *, seed: int = 1, runner: Runner | None = None
) -> Calibration:
    """Rank the truth in its posterior, `replications` times over.

    >>> result = calibrate(Scenario("rasch", "gaussian"), replications=5)
    >>> list(result.ranks)
    ['θ', 'population mean', 'population SD', 'share below zero', 'difficulty', 'log-likelihood']
    """
    check_count("replications", replications, 1)
    tasks = [(scenario, task_seed(seed, scenario, r)) for r in range(replications)]
    # Nothing is kept between calls, so a sampler with a planted error never meets a sound result.
    runner = runner or Runner(workers=1, folder=None)
    return Calibration(scenario, pd.DataFrame(runner.map(_replicate, tasks, "Calibration")))


def _replicate(task: tuple[Scenario, int]) -> pd.Series:
    scenario, seed = task
    rng = np.random.default_rng([seed, 0xCA11B])  # Not a stream that the sampler derives.
    simulate = _league if scenario.model == "league" else _responses
    truth, fitted, own_quantities = simulate(scenario, seed, rng)
    draws, kept = fitted.draws, np.arange(LEVELS - 1)
    abilities = sample_abilities(fitted.posteriors, fitted.classes, kept, rng)
    worlds = [truth]
    for d in range(LEVELS - 1):
        items = truth.items and cast(ItemDraws, draws).items(d, truth.items.max_scores)
        population = Mixture(draws.weights[0, d], draws.means[0, d], draws.sds[0, d])
        worlds.append(_World(items, population, abilities[d]))
    values = pd.DataFrame(
        _quantities(world, fitted.prior) | own_quantities(world) for world in worlds
    )
    return rank_of_truth(values, rng)


def rank_of_truth(values: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    """The rank of the first row among the others, in each column. Ties are broken at random."""
    true, sampled = values.iloc[0], values.iloc[1:]
    return (sampled < true).sum() + rng.integers((sampled == true).sum() + 1)


def draw_persons(population: Mixture, count: int, rng: np.random.Generator) -> FloatArray:
    """Traits from a mixture."""
    atom = rng.choice(len(population.weights), count, p=population.weights)
    return rng.normal(population.means[atom], population.sds[atom])


def _responses(scenario: Scenario, seed: int, rng: np.random.Generator) -> _Case:
    items, population = draw_truth(scenario, rng)
    theta = draw_persons(population, scenario.persons, rng)
    scores = draw_scores(items, theta, rng)
    blank = rng.random(scores.shape) < scenario.missing
    blank[np.arange(len(blank)), np.arange(len(blank)) % scenario.items] = False
    scores[blank] = MISSING

    model, prior = item_model(scenario.model), resolve_prior(scenario.prior, scenario.persons)
    tallies, _ = reduce_responses(scores, items.max_scores, model)
    draws = warmed_chains(ResponseEvidence.of(tallies), prior, seed, chains=1).sample(
        LEVELS - 1, scenario.thin
    )
    fitted = Fit(Responses.unchecked(scores, items.max_scores), model, prior, draws, Settings())

    def own_quantities(world: _World) -> dict[str, float]:
        drawn = world.items
        assert drawn is not None
        values = {"difficulty": drawn.steps[0]}
        if model.has_slopes:
            values["discrimination"] = drawn.discrimination[0]
        if model.has_guessing:
            values["guessing"] = drawn.guessing[0]
        chances = np.take_along_axis(drawn.probabilities(world.theta), scores.clip(0)[..., None], 2)
        return values | {"log-likelihood": np.log(chances[scores != MISSING].clip(1e-300)).sum()}

    return _Case(_World(items, population, theta), fitted, own_quantities)


def _league(scenario: Scenario, seed: int, rng: np.random.Generator) -> _Case:
    """On the scale of the priors. Standardising first, as a user's fit does, would move them."""
    prior = resolve_prior(scenario.prior, scenario.persons)
    population = prior.draw(rng)
    population = population if isinstance(prior, Adaptive) else population.floated(rng)
    theta, se = (
        draw_persons(population, scenario.persons, rng),
        np.geomspace(0.3, 1, scenario.persons),
    )
    estimate = rng.normal(theta, se)
    table = Table(UnitModel.normal(estimate, se), np.array([estimate, se]), 0 * se)
    draws = warmed_chains(UnitEvidence(table.units), prior, seed, chains=1).sample(
        LEVELS - 1, scenario.thin
    )
    return _Case(
        _World(None, population, theta),
        LeagueFit(table, prior, draws, Settings()),
        lambda world: {"log-likelihood": -(((estimate - world.theta) / se) ** 2).sum() / 2},
    )


def draw_truth(scenario: Scenario, rng: np.random.Generator) -> tuple[Items, Mixture]:
    """Items and a population from the priors, on the reporting scale."""
    model, count, prior = item_model(scenario.model), scenario.items, ITEM_PRIOR
    max_scores = 1 + model.partial_credit * (np.arange(1, count + 1) % 3)
    steps = rng.normal(0, np.sqrt(prior.step_variance), max_scores.sum())
    log_slopes = rng.normal(prior.log_slope_mean, np.sqrt(prior.log_slope_variance), count)
    log_slopes *= model.has_slopes
    guessing = model.has_guessing * rng.beta(prior.guessing_right, prior.guessing_wrong, count)
    weights, means, sds = resolve_prior(scenario.prior, scenario.persons).draw(rng)

    unit = np.exp(log_slopes.mean())
    centre = np.average(steps, weights=1 / max_scores.repeat(max_scores))
    items = Items(unit * (steps - centre), np.exp(log_slopes) / unit, guessing, max_scores)
    return items, Mixture(weights, unit * (means - centre), unit * sds)


def _quantities(world: _World, prior: str | Prior) -> dict[str, float]:
    """What is ranked for any data. A sampler that ignored the data would pass on all of these."""
    _, (weights, means, sds), theta = world
    mean = weights @ means
    values = {
        "θ": theta[0],
        "population mean": mean,
        "population SD": np.sqrt(weights @ (sds**2 + (means - mean) ** 2)),
        "share below zero": weights @ ndtr(-means / sds),
    }
    if isinstance(prior, DirichletProcess):
        values["clusters"] = (1 - (1 - weights) ** len(theta)).sum()
    return values
