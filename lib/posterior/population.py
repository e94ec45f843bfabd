"""The population G, which at each draw is a mixture of normals."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.likelihoods.transform import IDENTITY, Transform
from lib.models.priors import Mixture
from lib.posterior.waist import UNLIMITED, Grid, Limits
from lib.sampler.draws import Draws

_MOST_DRAWS = 600
_POINTS = 301
_FAR = 1e4  # SDs


def population_moments(draws: Draws, limits: Limits = UNLIMITED) -> tuple[FloatArray, FloatArray]:
    """The mean and SD of the limited θ under G, each as (chain, draw)."""
    first, second = (0.0, 1.0) if limits == UNLIMITED else _limited_normal(draws, limits)
    means = (draws.means + draws.sds * first).clip(*limits)
    mean = (draws.weights * means).sum(axis=2)
    squares = (means - mean[..., None]) ** 2 + draws.sds**2 * np.maximum(second - first**2, 0)
    return mean, np.sqrt((draws.weights * squares).sum(axis=2))


def _limited_normal(draws: Draws, limits: Limits) -> tuple[FloatArray, FloatArray]:
    """E z and E z², where an atom's limited θ is mean + sd · z: a standard normal, held in."""
    a, b = (((end - draws.means) / draws.sds).clip(-_FAR, _FAR) for end in limits)
    under, over = ndtr(a), ndtr(-b)
    at_a, at_b = (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) for z in (a, b))
    first = a * under + b * over + at_a - at_b
    return first, a**2 * under + b**2 * over + (1 - under - over) + a * at_a - b * at_b


def standard_scale(draws: Draws, limits: Limits = UNLIMITED) -> tuple[FloatArray, FloatArray]:
    """The stretch and shift, for `Draws.rescaled`, at which the limited θ has mean 0 and SD 1.

    Where persons hardly differ the SD comes near zero, and difficulties divided by it have no
    posterior mean. So the divisor is never less than half of the SD's posterior median.
    """
    mean, sd = population_moments(draws, limits)
    sd = np.maximum(sd, np.median(sd) / 2)
    return 1 / sd, -mean / sd


def aligned(draws: Draws, limits: Limits) -> tuple[Draws, FloatArray]:
    """The draws with each G moved to their common mean; and how far it was from that, by draw.

    Doubt about where G lies is no difference between persons, but it widens the mean of the Gs.
    """
    means = population_moments(draws, limits)[0][..., None]
    offsets = means - means.mean()
    return replace(draws, means=draws.means - offsets), offsets.ravel()


def pooled_masses(draws: Draws, limits: Limits, grid: Grid) -> FloatArray:
    """The cells' masses, as (draw, cell), under the mean of all the Gs, placed where each lies."""
    together, offsets = aligned(draws, limits)
    real = draws.weights > 0
    weights, means, sds = draws.weights[real], together.means[real], draws.sds[real]
    by_edge = [weights @ ndtr((edge - means) / sds) / len(offsets) for edge in grid.edges]
    cdf = PchipInterpolator(grid.edges, by_edge)
    return np.diff(cdf((grid.edges - offsets[:, None]).clip(*grid.edges[[0, -1]]))).clip(1e-300)


def mixtures(draws: Draws, most: int | None = None) -> Mixture:
    """The atoms as (draw, atom), at all draws or at no more than `most`, a whole step apart."""
    step = 1 if most is None else math.ceil(math.prod(draws.shape) / most)
    arrays = (draws.weights, draws.means, draws.sds)
    return Mixture(*(np.array(x.reshape(-1, x.shape[2])[::step], order="C") for x in arrays))


def mixture_quantiles(atoms: Mixture, levels: FloatArray) -> FloatArray:
    """Quantiles of each draw's mixture, as (draw, level)."""
    found = np.empty((len(atoms.weights), len(levels)))
    _solve(atoms, levels, found)
    return found


@kernel
def _solve(atoms: Mixture, levels: FloatArray, found: FloatArray) -> None:
    """Newton's method, with bisection whenever a step would leave the bracket."""
    weights, means, sds = atoms
    for d in range(len(weights)):
        lowest, highest, centre = math.inf, -math.inf, 0.0
        for k in range(weights.shape[1]):
            if weights[d, k] > 0:
                lowest = min(lowest, means[d, k] - 9 * sds[d, k])
                highest = max(highest, means[d, k] + 9 * sds[d, k])
                centre += weights[d, k] * means[d, k]
        for j in range(len(levels)):
            low, high, x = lowest, highest, centre
            for _ in range(100):
                excess, density = -levels[j], 0.0
                for k in range(weights.shape[1]):
                    if weights[d, k] > 0:
                        z = (x - means[d, k]) / (sds[d, k] * math.sqrt(2))
                        excess += weights[d, k] * math.erfc(-z) / 2
                        density += weights[d, k] * math.exp(-z * z) / sds[d, k]
                if abs(excess) < 1e-9:
                    break
                low, high = (low, x) if excess > 0 else (x, high)
                newton = x - excess * math.sqrt(2 * math.pi) / density
                x = newton if low < newton < high else (low + high) / 2
            found[d, j] = x


def pooled_quantiles(draws: Draws, levels: FloatArray) -> FloatArray:
    """Quantiles of the posterior mean of G."""
    weights, means, sds = (x.reshape(1, -1) for x in mixtures(draws, _MOST_DRAWS))
    return mixture_quantiles(Mixture(weights / weights.sum(), means, sds), levels)[0]


def central_range(draws: Draws, share: float) -> FloatArray:
    """The interval that holds the central `share` of the posterior mean of G."""
    return pooled_quantiles(draws, np.array([1 - share, 1 + share]) / 2)


def density_and_cdf(
    draws: Draws, theta: FloatArray, limits: Limits = UNLIMITED
) -> tuple[FloatArray, FloatArray]:
    """G's density and distribution function at evenly spaced draws, each as (draw, θ).

    Beyond the limits there is nobody: those who would be are in the steps at the limits.
    """
    atoms = mixtures(draws, _MOST_DRAWS)
    density, cdf = np.zeros((2, len(atoms.weights), len(theta)))
    for weights, means, sds in zip(*(x.T[..., None] for x in atoms), strict=True):
        real = weights[:, 0] > 0
        z = (theta - means[real]) / sds[real]
        density[real] += weights[real] / sds[real] * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        cdf[real] += weights[real] * ndtr(z)
    under, over = theta < limits.low, theta > limits.high
    density[:, under | over], cdf[:, under], cdf[:, over] = 0, 0, 1
    return density, cdf


def _without_spikes(draws: Draws, limits: Limits) -> Draws:
    """Widen any G that is far narrower than the doubt about its mean.

    One such draw would put a spike in the mean density, which would pass for a cluster.
    """
    means, sds = population_moments(draws, limits)
    least = np.ptp(np.quantile(means, [0.25, 0.75])) / 2
    return replace(draws, sds=np.sqrt(draws.sds**2 + (least**2 - sds**2).clip(0)[..., None]))


def distribution_table(
    draws: Draws,
    limits: Limits,
    level: float,
    values: FloatArray | None,
    transform: Transform = IDENTITY,
) -> pd.DataFrame:
    """The posterior mean of G's density and CDF, with pointwise bands, on the reported scale."""
    if values is not None:
        theta = transform.inverse(values)
    else:
        low, high = central_range(draws, 0.998).clip(*limits)
        lower, upper = central_range(draws, 0.5)
        # Points thin out in the tails, which can be hundreds of times as long as the body.
        centre, core = (lower + upper) / 2, 2 * (upper - lower)
        first, last = np.arcsinh(np.array([low - centre, high - centre]) / core)
        theta = (centre + core * np.sinh(np.linspace(first, last, _POINTS))).clip(low, high)
        values = transform(theta)
    columns, slope = {"theta": values}, np.maximum(transform.slope(theta), 1e-300)
    density, cdf = density_and_cdf(draws, theta, limits)
    for name, drawn in (("density", density / slope), ("cdf", cdf)):
        lower, upper = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=0)
        columns |= {name: drawn.mean(axis=0), f"{name}_lower": lower, f"{name}_upper": upper}
    smooth = density_and_cdf(_without_spikes(draws, limits), theta, limits)[0]
    return pd.DataFrame(columns | {"density": smooth.mean(axis=0) / slope})
