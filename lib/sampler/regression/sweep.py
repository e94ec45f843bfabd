"""Moves on the groups' effects, with the items and G held still.

The groups are then independent, so one pass over the cells judges a proposal for each of them. The
SD of the effects is moved both with the effects held, which suits groups that clearly differ, and
with the effects carried along, which suits groups that hardly do (Yu and Meng, 2011).
"""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.models.priors import EFFECT_PRIOR
from lib.sampler.affine import population_mean
from lib.sampler.elementary import exp
from lib.sampler.moves.state import State, refresh
from lib.sampler.population_prior import (
    LOG_SD,
    MEAN,
    WEIGHT,
    PopulationPrior,
)
from lib.sampler.regression.block import CENTRE, EFFECT_SD, LOG_SPREAD_SD, RegressionBlock
from lib.sampler.regression.cells import SHIFT_SQUARES, SPREAD_SQUARES, total_groups, total_profiles
from lib.sampler.regression.design import write_places
from lib.sampler.regression.hierarchy import move_hierarchy, recentre
from lib.sampler.regression.newton import Normal, draw_reach, log_chance, newton_step
from lib.sampler.regression.sheets import BY_SHIFT, BY_SPREAD, VALUE, tabulate
from lib.sampler.seam import marginal, own_moves

_SLOPE_VARIANCE, _EFFECT_VARIANCE, _LOG_SPREAD_VARIANCE = EFFECT_PRIOR
_NOW, _PROPOSED = range(2)  # passed as np.int64, or each would compile its own copy of a kernel
_STEP, _SPREAD_STEP, _REACH, _LOG_RATIO = range(4)  # the columns of `spare`
_BORROWED = 8.0  # persons' worth of the typical information, added to each group's own


@own_moves.register(RegressionBlock)
@bare_kernel
def _sweep(
    block: RegressionBlock,
    prior: PopulationPrior,
    state: State,
    level: float,
    rng: np.random.Generator,
) -> float:
    atoms, mass = state.atoms[: state.n_atoms[0]], state.fitted.mass
    marginal(state.likelihood, atoms, state.fitted)
    if len(block.groups.sizes) > 1:
        tabulate(block.sheets, mass, np.int64(0), np.bool_(False))
        total_profiles(block.sheets, block.corners, block.by_profile)
        total_groups(block.design.group, block.by_profile, block.by_group[_NOW])
        information = 1 / (_variance(atoms) + block.groups.error_variance)
        if len(block.effects.slopes):
            _move_slopes(block, mass, information, rng)
        _move_each(block, mass, information, rng)
        move_hierarchy(block, prior, state, rng)
        _stretch_all(block, mass, information, rng)
    recentre(block, state)
    start = len(state.whole) - len(block.tail)
    for i in range(len(block.tail)):
        state.whole[start + i], block.tail[i] = block.tail[i], np.nan
    refresh(state)
    return marginal(state.likelihood, atoms, state.fitted)


@bare_kernel
def _variance(atoms: FloatArray) -> float:
    mean, total = population_mean(atoms), 0.0
    for k in range(len(atoms)):
        total += atoms[k, WEIGHT] * ((atoms[k, MEAN] - mean) ** 2 + exp(2 * atoms[k, LOG_SD]))
    return total


@bare_kernel
def _assess(block: RegressionBlock, mass: FloatArray) -> None:
    """Write the groups' proposed totals, for the effects as they now stand."""
    write_places(block.design, block.effects, block.sheets.places)
    tabulate(block.sheets, mass, block.sheets.layout.n_on_lattice, np.bool_(True))
    total_profiles(block.sheets, block.corners, block.by_profile)
    total_groups(block.design.group, block.by_profile, block.by_group[_PROPOSED])


@bare_kernel
def _keep(block: RegressionBlock, first: int | np.int64, end: int) -> None:
    """Make these groups' proposed totals the current ones."""
    for g in range(first, end):
        for column in range(block.by_group.shape[2]):
            block.by_group[_NOW, g, column] = block.by_group[_PROPOSED, g, column]


@bare_kernel
def _curvatures(
    block: RegressionBlock, at: np.int64, g: int, typical: float
) -> tuple[float, float]:
    """A group's information on its shift and log spread: the variances of its persons' slopes."""
    totals, size = block.by_group[at, g], block.groups.sizes[g]
    persons = max(size, 1.0)
    of_shift = totals[SHIFT_SQUARES] - totals[BY_SHIFT] ** 2 / persons + _BORROWED * typical
    of_spread = totals[SPREAD_SQUARES] - totals[BY_SPREAD] ** 2 / persons + _BORROWED
    share = size / (persons - 1 + _BORROWED)
    return share * of_shift, share * of_spread


@bare_kernel
def _local(
    block: RegressionBlock, at: np.int64, g: int, typical: float
) -> tuple[float, Normal, Normal]:
    """A group's log posterior, and its shape in the effect and in the log spread."""
    totals, scalars, own = block.by_group[at, g], block.scalars, block.design.spread_of[g]
    effect = block.effects.of_groups[g] - scalars[CENTRE]
    log_spread = block.effects.log_spreads[own] if own >= 0 else 0.0
    first, second = scalars[EFFECT_SD] ** -2, scalars[LOG_SPREAD_SD] ** -2
    of_shift, of_spread = _curvatures(block, at, g, typical)
    return (
        totals[VALUE] - (first * effect**2 + second * log_spread**2) / 2,
        Normal(totals[BY_SHIFT] - first * effect, of_shift + first),
        Normal(totals[BY_SPREAD] - second * log_spread, of_spread + second),
    )


@bare_kernel
def _move_each(
    block: RegressionBlock, mass: FloatArray, typical: float, rng: np.random.Generator
) -> None:
    """Propose a new effect, and log spread, for every group."""
    (_, _, effects, log_spreads), spare = block.effects, block.spare
    for g in range(len(effects)):
        value, of_shift, of_spread = _local(block, np.int64(_NOW), g, typical)
        reach, own = draw_reach(rng), block.design.spread_of[g]
        spare[g, _REACH], spare[g, _STEP] = reach, newton_step(of_shift, reach, rng)
        spare[g, _LOG_RATIO] = -value - log_chance(spare[g, _STEP], of_shift, reach)
        effects[g] += spare[g, _STEP]
        if own >= 0:
            spare[g, _SPREAD_STEP] = newton_step(of_spread, reach, rng)
            spare[g, _LOG_RATIO] -= log_chance(spare[g, _SPREAD_STEP], of_spread, reach)
            log_spreads[own] += spare[g, _SPREAD_STEP]
    _assess(block, mass)
    for g in range(len(effects)):
        value, of_shift, of_spread = _local(block, np.int64(_PROPOSED), g, typical)
        reach, own = spare[g, _REACH], block.design.spread_of[g]
        log_ratio = spare[g, _LOG_RATIO] + value + log_chance(-spare[g, _STEP], of_shift, reach)
        if own >= 0:
            log_ratio += log_chance(-spare[g, _SPREAD_STEP], of_spread, reach)
        if -rng.standard_exponential() < log_ratio:
            _keep(block, g, g + 1)
            continue
        effects[g] -= spare[g, _STEP]
        if own >= 0:
            log_spreads[own] -= spare[g, _SPREAD_STEP]


@bare_kernel
def _shape_in_slope(block: RegressionBlock, at: np.int64, k: int, typical: float) -> Normal:
    """That of the log posterior along slope k, with the groups' means held."""
    design, centres, precision = block.design, block.groups.centres, block.scalars[EFFECT_SD] ** -2
    slope = -block.effects.slopes[k] / _SLOPE_VARIANCE
    curvature = typical * block.groups.within[k] + 1 / _SLOPE_VARIANCE
    for p in range(len(design.group)):
        slope += design.columns[p, k] * block.by_profile[p, BY_SHIFT]
    for g in range(len(centres)):
        pull = precision * (block.effects.of_groups[g] - block.scalars[CENTRE])
        slope += centres[g, k] * (pull - block.by_group[at, g, BY_SHIFT])
        curvature += centres[g, k] ** 2 * precision
    return Normal(slope, curvature)


@bare_kernel
def _log_posterior(block: RegressionBlock, at: np.int64) -> float:
    """As far as it involves the slopes and the effects."""
    value, (slopes, _, effects, _) = 0.0, block.effects
    for g in range(len(effects)):
        z = (effects[g] - block.scalars[CENTRE]) / block.scalars[EFFECT_SD]
        value += block.by_group[at, g, VALUE] - z * z / 2
    for k in range(len(slopes)):
        value -= slopes[k] ** 2 / (2 * _SLOPE_VARIANCE)
    return value


@bare_kernel
def _step_slopes(block: RegressionBlock, sign: float) -> None:
    for k in range(len(block.effects.slopes)):
        step = sign * block.spare[k, _STEP]
        block.effects.slopes[k] += step
        for g in range(len(block.effects.of_groups)):
            block.effects.of_groups[g] -= step * block.groups.centres[g, k]


@bare_kernel
def _move_slopes(
    block: RegressionBlock, mass: FloatArray, typical: float, rng: np.random.Generator
) -> None:
    """Trade slopes against effects, which a trajectory cannot do. The groups' means stay put."""
    now, proposed, reach = np.int64(_NOW), np.int64(_PROPOSED), draw_reach(rng)
    log_ratio = -_log_posterior(block, now)
    for k in range(len(block.effects.slopes)):
        shape = _shape_in_slope(block, now, k, typical)
        block.spare[k, _STEP] = newton_step(shape, reach, rng)
        log_ratio -= log_chance(block.spare[k, _STEP], shape, reach)
    _step_slopes(block, 1.0)
    _assess(block, mass)
    log_ratio += _log_posterior(block, proposed)
    for k in range(len(block.effects.slopes)):
        shape = _shape_in_slope(block, proposed, k, typical)
        log_ratio += log_chance(-block.spare[k, _STEP], shape, reach)
    if -rng.standard_exponential() < log_ratio:
        _keep(block, now, len(block.groups.sizes))
    else:
        _step_slopes(block, -1.0)


@bare_kernel
def _shape_in_sds(
    block: RegressionBlock, at: np.int64, typical: float
) -> tuple[float, Normal, Normal]:
    """The log posterior and its shape in the two SDs, with the effects as fixed multiples."""
    scalars, (_, _, effects, log_spreads) = block.scalars, block.effects
    sd, other_sd = scalars[EFFECT_SD], scalars[LOG_SPREAD_SD]
    slope, curvature = -sd / _EFFECT_VARIANCE, 1 / _EFFECT_VARIANCE
    other_slope, other_curvature = -other_sd / _LOG_SPREAD_VARIANCE, 1 / _LOG_SPREAD_VARIANCE
    value = (slope * sd + other_slope * other_sd) / 2
    for g in range(len(effects)):
        totals, own = block.by_group[at, g], block.design.spread_of[g]
        z = (effects[g] - scalars[CENTRE]) / sd
        other_z = log_spreads[own] / other_sd if own >= 0 else 0.0
        of_shift, of_spread = _curvatures(block, at, g, typical)
        value += totals[VALUE]
        slope, curvature = slope + z * totals[BY_SHIFT], curvature + z**2 * of_shift
        other_slope += other_z * totals[BY_SPREAD]
        other_curvature += other_z**2 * of_spread
    return value, Normal(slope, curvature), Normal(other_slope, other_curvature)


@bare_kernel
def _stretch(block: RegressionBlock, factor: float, other_factor: float) -> None:
    scalars, (_, _, effects, log_spreads) = block.scalars, block.effects
    scalars[EFFECT_SD] *= factor
    scalars[LOG_SPREAD_SD] *= other_factor
    for g in range(len(effects)):
        effects[g] = scalars[CENTRE] + factor * (effects[g] - scalars[CENTRE])
    for k in range(len(log_spreads)):
        log_spreads[k] *= other_factor


@bare_kernel
def _stretch_all(
    block: RegressionBlock, mass: FloatArray, typical: float, rng: np.random.Generator
) -> None:
    """Move the SDs with the effects carried along. An SD may pass through zero on the way."""
    scalars, reach = block.scalars, draw_reach(rng)
    before, shape, other = _shape_in_sds(block, np.int64(_NOW), typical)
    step, other_step = newton_step(shape, reach, rng), newton_step(other, reach, rng)
    before += log_chance(step, shape, reach) + log_chance(other_step, other, reach)
    factor, other_factor = 1 + step / scalars[EFFECT_SD], 1 + other_step / scalars[LOG_SPREAD_SD]
    _stretch(block, factor, other_factor)
    _assess(block, mass)
    after, shape, other = _shape_in_sds(block, np.int64(_PROPOSED), typical)
    after += log_chance(-step, shape, reach) + log_chance(-other_step, other, reach)
    if not -rng.standard_exponential() < after - before:
        _stretch(block, 1 / factor, 1 / other_factor)
    scalars[EFFECT_SD], scalars[LOG_SPREAD_SD] = (
        abs(scalars[EFFECT_SD]),
        abs(scalars[LOG_SPREAD_SD]),
    )
