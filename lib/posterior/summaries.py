"""Point estimates of the traits: posterior means and medians, constrained Bayes, triple-goal."""

from dataclasses import dataclass

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.posterior.blocks import add_running, by_person
from lib.posterior.masses import MOST_STEPS, cdf_at_edges, crossings, quantiles
from lib.posterior.moments import Averages, Moments, averages
from lib.posterior.waist import UNLIMITED, Limits, Posteriors
from lib.posterior.windows import Totals


@dataclass(frozen=True)
class Estimates:
    """The three summaries and the expected rank, with one entry per person."""

    pm: FloatArray
    cb: FloatArray
    gr: FloatArray
    gr_spread: FloatArray
    rank_mean: FloatArray


def constrained_bayes(
    means: FloatArray,
    variances: FloatArray,
    sizes: IntArray | None = None,
    limits: Limits = UNLIMITED,
) -> FloatArray:
    """Stretch posterior means until their spread matches the traits' (Ghosh, 1992).

    Each entry stands for `sizes` persons. Ignores covariance between persons; see
    `constrained_bayes_joint`.

    >>> constrained_bayes(np.array([-1.0, 0.0, 1.0]), np.array([3.0, 3.0, 3.0]))
    array([-2.,  0.,  2.])
    """
    sizes = np.ones(len(means), np.int64) if sizes is None else sizes
    lost = (sizes.sum() - 1) * np.average(variances, weights=sizes)
    return constrained_bayes_joint(means, _sum_of_squares(means, sizes) + lost, sizes, limits)


def constrained_bayes_joint(
    means: FloatArray, spread: float, sizes: IntArray, limits: Limits = UNLIMITED
) -> FloatArray:
    """Stretch posterior means until their sum of squares is `spread`, E Σ(θ_p − θ̄)².

    Those that reach a limit stay there, and the others stretch further to make up for it. Means
    that are all equal cannot be stretched, and are returned as they are.

    >>> constrained_bayes_joint(np.array([-2.0, -1, 1, 2]), 26.0, np.ones(4), Limits(-3, 3))
    array([-3., -2.,  2.,  3.])
    """
    centre = np.average(means, weights=sizes)
    stretched, free = means.copy(), np.ones(len(means), bool)
    while free.any() and np.ptp(means) > 0:
        held, count = stretched[~free] - centre, sizes[free].sum()
        offset = -(sizes[~free] @ held) / count
        left = max(spread - sizes[~free] @ held**2 - count * offset**2, 0)
        own = means[free] - np.average(means[free], weights=sizes[free])
        stretch = np.sqrt(left / (sizes[free] * own**2).sum()) if np.ptp(own) else 0.0
        stretched[free] = centre + offset + stretch * own
        excess = stretched - stretched.clip(*limits)
        if not excess.any():
            break
        # Holding one end pushes the others towards it, which may bring the other end back in.
        beyond = excess > 0 if sizes @ excess >= 0 else excess < 0
        stretched, free = stretched.clip(*limits), free & ~beyond
    return stretched


def _sum_of_squares(means: FloatArray, sizes: IntArray) -> float:
    return float((sizes * (means - np.average(means, weights=sizes)) ** 2).sum())


def mass_levels(persons: int) -> FloatArray:
    """The levels (2j − 1)/2P at which GR takes quantiles of Ḡ."""
    return (np.arange(persons) + 0.5) / persons


def places_below(rank_mean: FloatArray, sizes: IntArray) -> tuple[IntArray, IntArray]:
    """For each class, how many persons have a lower expected rank, and how many the same."""
    _, levels = np.unique(rank_mean, return_inverse=True)
    tied = np.bincount(levels, sizes).astype(np.int64)
    return (tied.cumsum() - tied)[levels], tied[levels]


def triple_goal(
    points: FloatArray, rank_mean: FloatArray, classes: IntArray, tickets: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Deal mass points out by expected rank (Shen & Louis, 1998): `gr` and `gr_spread`.

    Persons with the same expected rank cover several points. The first result gives each their
    mean; the second gives the lower points to the lower tickets.
    """
    ranked = np.flatnonzero(classes >= 0)
    below, tied = places_below(rank_mean, np.bincount(classes[ranked], minlength=len(rank_mean)))
    starts, levels = np.unique(below, return_inverse=True)
    shared = np.add.reduceat(points, starts)[levels] / tied
    dealt = np.full(len(classes), np.nan)
    dealt[ranked[np.argsort(levels[classes[ranked]] + tickets[ranked] / 2)]] = points
    return by_person(shared, classes), dealt


def estimates_from(
    found: Averages, posteriors: Posteriors, classes: IntArray, tickets: FloatArray
) -> Estimates:
    """Form the estimates once, from averages over the draws."""
    points = quantiles(posteriors.grid, found.ensemble, mass_levels(posteriors.sizes.sum()))
    gr, gr_spread = triple_goal(points.clip(*posteriors.limits), found.rank_mean, classes, tickets)
    cb = constrained_bayes(found.mean, found.variance, posteriors.sizes, posteriors.limits)
    pm, cb, rank_mean = (by_person(x, classes) for x in (found.mean, cb, found.rank_mean))
    return Estimates(pm, cb, gr, gr_spread, rank_mean)


def point_estimates(
    posteriors: Posteriors, classes: IntArray, tickets: FloatArray, draws: IntArray | None = None
) -> Estimates:
    """PM, CB, GR and expected ranks, and nothing that costs more: the path for simulations.

    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> two = NormalPosteriors([-1.0, 1.0], [1.0, 1.0])
    >>> point_estimates(two, two.classes, tickets=np.zeros(2)).rank_mean.round(3)
    array([1.079, 1.921])
    """
    return estimates_from(averages(posteriors, draws, batches=1), posteriors, classes, tickets)


def class_quantiles(
    posteriors: Posteriors, moments: Moments, draws: IntArray, levels: FloatArray
) -> FloatArray:
    """Each class's posterior quantiles, as (level, class).

    By Cantelli's inequality a median lies within one SD of the mean, and any other quantile within
    a known number, so only that window of each CDF is kept.
    """
    odds = (1 / np.minimum(levels, 1 - levels) - 1).max()
    edges, reach = posteriors.grid.edges, np.sqrt(odds * moments.variance)
    starts = np.clip(np.searchsorted(edges, moments.mean - reach) - 2, 0, len(edges) - 2)
    stops = np.clip(np.searchsorted(edges, moments.mean + reach) + 2, starts + 2, len(edges))
    cdf = Totals.zeros(starts, stops, MOST_STEPS)
    for block in posteriors.blocks(draws):
        rows = cdf_at_edges(block.mass, block.windows), block.windows.of_edges
        add_running(block, rows, cdf)
    cdf.values[:] /= len(draws)
    steps = (crossings(cdf, level, len(edges) - 1) for level in levels)
    found = [edges[lower] + share * (edges[upper] - edges[lower]) for lower, upper, share in steps]
    return np.clip(found, moments.mean - reach, moments.mean + reach).clip(*posteriors.limits)
