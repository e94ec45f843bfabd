"""Moves that the likelihood does not notice: the population of the effects, and their origin."""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.models.priors import EFFECT_PRIOR
from lib.sampler.affine import population_mean
from lib.sampler.elementary import exp
from lib.sampler.gauge import Gauge
from lib.sampler.moves.state import State, frame_of
from lib.sampler.population_prior import MEAN, PopulationPrior, add_base_prior, log_frame_prior
from lib.sampler.regression.block import CENTRE, EFFECT_SD, LOG_SPREAD_SD, PIVOT, RegressionBlock

_, _EFFECT_VARIANCE, _LOG_SPREAD_VARIANCE = EFFECT_PRIOR
_ROUNDS = 3


@bare_kernel
def move_hierarchy(
    block: RegressionBlock, prior: PopulationPrior, state: State, rng: np.random.Generator
) -> None:
    """Move the centre and the SDs, with the effects held. Each is proposed from its likelihood."""
    scalars, (_, _, effects, log_spreads) = block.scalars, block.effects
    mean, squares, other_squares = 0.0, 0.0, 0.0
    for g in range(len(effects)):
        mean += effects[g] / len(effects)
    for g in range(len(effects)):
        squares += (effects[g] - mean) ** 2
    for k in range(len(log_spreads)):
        other_squares += log_spreads[k] ** 2
    shift = state.gauge[1] + scalars[CENTRE]
    current = _log_prior_of_g(prior, state, shift - scalars[CENTRE])
    for _ in range(_ROUNDS):
        about_centre = squares + len(effects) * (mean - scalars[CENTRE]) ** 2
        scalars[EFFECT_SD] = _next_sd(
            scalars[EFFECT_SD], about_centre, len(effects), _EFFECT_VARIANCE, rng
        )
        centre = mean + scalars[EFFECT_SD] * rng.standard_normal() / np.sqrt(len(effects))
        proposed = _log_prior_of_g(prior, state, shift - centre)
        if -rng.standard_exponential() < proposed - current:
            scalars[CENTRE], current = centre, proposed
    scalars[LOG_SPREAD_SD] = _next_sd(
        scalars[LOG_SPREAD_SD], other_squares, len(log_spreads), _LOG_SPREAD_VARIANCE, rng
    )


@bare_kernel
def _next_sd(
    sd: float, squares: float, count: int, variance: float, rng: np.random.Generator
) -> float:
    """The SD, half-normal with this `variance`, of `count` normals with this sum of `squares`."""
    if not count:
        return sd
    proposal = np.sqrt(squares / (2 * rng.standard_gamma(count / 2)))
    log_ratio = np.log(proposal / sd) + (sd**2 - proposal**2) / (2 * variance)
    return proposal if -rng.standard_exponential() < log_ratio else sd


@bare_kernel
def _log_prior_of_g(prior: PopulationPrior, state: State, shift: float) -> float:
    """As far as it involves the gauge's shift."""
    gauge, atoms = Gauge(state.gauge[0], shift), state.atoms[: state.n_atoms[0]]
    if prior.floats:
        return log_frame_prior(gauge, frame_of(prior, state))[0]
    return add_base_prior(prior, gauge, atoms, state.work.by_atom)[0]


@bare_kernel
def recentre(block: RegressionBlock, state: State) -> None:
    """Bring the pivot to G's mean, and the effects to mean zero, without moving anybody."""
    scalars, effects, atoms = (
        block.scalars,
        block.effects.of_groups,
        state.atoms[: state.n_atoms[0]],
    )
    _carry_pivot(block, population_mean(atoms) - scalars[PIVOT])
    sizes, mean, persons = block.groups.sizes, 0.0, 0.0
    for g in range(len(effects)):
        mean += sizes[g] * effects[g]
        persons += sizes[g]
    mean /= persons
    for g in range(len(effects)):
        effects[g] -= mean
    for k in range(len(atoms)):
        atoms[k, MEAN] += mean
    scalars[CENTRE] = scalars[CENTRE] - mean if len(effects) > 1 else 0.0
    scalars[PIVOT] += mean
    state.frame[1] += mean


@bare_kernel
def _carry_pivot(block: RegressionBlock, distance: float) -> None:
    """A population with the spread c stays put if its shift gains (c − 1) times the distance.

    The priors of the effects and slopes ignore the gain, a fraction of the error of G's mean.
    """
    design, (slopes, spread_slopes, effects, log_spreads) = block.design, block.effects
    block.scalars[PIVOT] += distance
    typical = _carry_slopes(block, slopes, distance) if len(spread_slopes) else 1.0
    for g in range(len(effects)):
        own = design.spread_of[g]
        effects[g] += distance * (typical * (exp(log_spreads[own]) if own >= 0 else 1.0) - 1)


@bare_kernel
def _carry_slopes(block: RegressionBlock, slopes: FloatArray, distance: float) -> float:
    """Give the slopes the gains that the spread columns cause, and return their mean spread."""
    design, typical = block.design, 0.0
    for p in range(len(design.group)):
        log_spread = 0.0
        for k in range(design.spread_columns.shape[1]):
            log_spread += design.spread_columns[p, k] * block.effects.spread_slopes[k]
        share = design.shares[p] * exp(log_spread)
        typical += share
        for k in range(len(slopes)):
            slopes[k] += distance * share * design.columns[p, k]
    return typical
