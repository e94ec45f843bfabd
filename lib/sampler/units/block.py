"""A league's own parameters: how its population depends on precision, and its covariates' slopes.

Every coordinate of the position is standard normal under the prior. The first give β and γ, and
then δ, of `UnitModel`, where the population may depend on those things. They move and stretch each
unit's population, which is done here by moving its likelihood the opposite way.
"""

from typing import NamedTuple

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.models.priors import SIZE_PRIOR
from lib.sampler.elementary import exp
from lib.sampler.gauge import Gauge
from lib.sampler.seam import Marginal, block_gradient, move_to, no_moves, own_moves
from lib.sampler.units.likelihood import NormalLikelihood

_LOCATION, _SPREAD, _TAILS = SIZE_PRIOR


class UnitBlock(NamedTuple):
    """The likelihood on the scale of e, and what it is at a position of zero."""

    likelihood: NormalLikelihood
    given: NormalLikelihood
    z: FloatArray  # by node
    intakes: FloatArray  # by row; empty if there is no δ
    loadings: FloatArray  # (coordinate, row): how far each slope's coordinate moves the likelihood
    position: FloatArray
    by_row: FloatArray  # scratch


@bare_kernel
def _slope(u: float, scale: float) -> tuple[float, float]:
    """scale · sinh(tails · u), and its derivative."""
    up = exp(_TAILS * u)
    return scale * (up - 1 / up) / 2, scale * _TAILS * (up + 1 / up) / 2


@move_to.register(UnitBlock)
@bare_kernel
def _move_to(block: UnitBlock, position: FloatArray) -> Gauge:
    likelihood, given, z, intakes, loadings, kept, shifts = block
    first, beta, gamma = len(position) - len(loadings), 0.0, 0.0
    for i in range(len(position)):
        kept[i] = position[i]
    if first >= 2:
        beta, gamma = _slope(position[0], _LOCATION)[0], _slope(position[1], _SPREAD)[0]
    for r in range(len(shifts)):
        shifts[r] = 0.0
    for r in range(len(intakes)):
        shifts[r] = _slope(position[first - 1], _LOCATION)[0] * intakes[r]
    for i in range(len(loadings)):
        for r in range(len(shifts)):
            shifts[r] += loadings[i, r] * position[first + i]
    for j in range(len(z)):
        likelihood.centres[j] = given.centres[j] - shifts[given.rows[j]]
    for j in range(len(z)):
        shrink = exp(-gamma * z[j])
        likelihood.centres[j] = shrink * (likelihood.centres[j] - beta * z[j])
        likelihood.variances[j] = shrink**2 * given.variances[j]
        likelihood.areas[j] = shrink * given.areas[j]
    return Gauge(1.0, 0.0)


@block_gradient.register(UnitBlock)
@bare_kernel
def _block_gradient(
    block: UnitBlock, fitted: Marginal, gauge: Gauge, by_gauge: Gauge, gradient: FloatArray
) -> float:
    likelihood, given, z, intakes, loadings, position, by_shift = block
    centres, variances, areas, rows, _, by_centre, by_variance = likelihood
    first, by_beta, by_gamma, value = len(position) - len(loadings), 0.0, 0.0, 0.0
    for r in range(len(by_shift)):
        by_shift[r] = 0.0
    for j in range(len(z)):
        slope = -by_centre[j] * areas[j] / given.areas[j]
        by_shift[rows[j]] += slope
        by_beta += z[j] * slope
        by_shrink = by_centre[j] * centres[j] + 2 * by_variance[j] * variances[j]
        by_gamma -= z[j] * (by_shrink + fitted.pull[j] * fitted.mass[j])
    if first >= 2:
        gradient[0] = by_beta * _slope(position[0], _LOCATION)[1]
        gradient[1] = by_gamma * _slope(position[1], _SPREAD)[1]
    if len(intakes):
        by_delta = 0.0
        for r in range(len(intakes)):
            by_delta += intakes[r] * by_shift[r]
        gradient[first - 1] = by_delta * _slope(position[first - 1], _LOCATION)[1]
    for i in range(len(loadings)):
        total = 0.0
        for r in range(len(by_shift)):
            total += loadings[i, r] * by_shift[r]
        gradient[first + i] = total
    for i in range(len(position)):
        gradient[i] -= position[i]
        value -= position[i] ** 2 / 2
    return value


own_moves.register(UnitBlock)(no_moves)
