"""Posterior probabilities of the events that decisions turn on."""

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from lib.arrays import FloatArray, IntArray
from lib.posterior.blocks import BatchMeans, affordable, class_average, every_draw, group_mass
from lib.posterior.masses import cdf_at_nodes, limited_powers, weights_below
from lib.posterior.waist import Block, Posteriors
from lib.posterior.windows import Windows

_MOST_DRAWS = 2000
_MOST_DRAWS_FOR_PAIRS = 384


def _partial_moment(
    posteriors: Posteriors, cut: ArrayLike, power: int, above: bool, like: Posteriors | None = None
) -> BatchMeans:
    """E[|θ − cut|^power] over one side of the cut, which may differ from draw to draw."""
    grid = posteriors.grid
    cuts = np.broadcast_to(np.asarray(cut, dtype=float), every_draw(posteriors).shape)
    draws = affordable(like or posteriors, _MOST_DRAWS, effort=5)
    distinct, places = np.unique(cuts[draws], return_inverse=True)
    weights = weights_below(grid, distinct)
    if power:  # Distances are those of the limited θ. The side, like a rank, needs no limits.
        low, high = posteriors.limits
        weights[distinct <= low], weights[distinct > high] = 0, 1
    distance = distinct[:, None] - limited_powers(grid, posteriors.limits)[0]
    weights = (1 - weights) * (-distance) ** power if above else weights * distance**power

    def integrate(block: Block, numbers: IntArray) -> FloatArray:
        chosen = weights[places[np.searchsorted(draws, numbers)]]
        return block.windows.integrate(block.mass, chosen[:, None])

    return class_average(posteriors, draws, integrate).map(lambda x: np.maximum(x[..., 0], 0))


def probability_below(
    posteriors: Posteriors, cut: ArrayLike, like: Posteriors | None = None
) -> BatchMeans:
    """Pr(θ < cut) for each class. `cut` is one number, or one for each draw.

    With `like`, the draws are those that would be used for these other persons.

    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> probability_below(NormalPosteriors([0.0, 1.0], [1.0, 1.0]), 0.0).mean.round(4)
    array([0.5   , 0.1587])
    """
    return _partial_moment(posteriors, cut, 0, False, like).map(lambda x: np.minimum(x, 1))


def expected_shortfall(posteriors: Posteriors, cut: ArrayLike, above: bool = False) -> BatchMeans:
    """E(cut − θ)₊ for each class, or E(θ − cut)₊ if `above`."""
    return _partial_moment(posteriors, cut, 1, above)


def exceedance(
    posteriors: Posteriors, groups: IntArray, most: int = _MOST_DRAWS_FOR_PAIRS
) -> FloatArray:
    """Pr(θ_a > θ_b) for random members a and b of each pair of groups, as (group, group).

    `groups` labels each class 0, 1, ..., or -1 to leave it out. At `most` so many draws are used.

    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> exceedance(NormalPosteriors([0.0, 1.0], [0.5, 0.5]), np.arange(2)).round(3)
    array([[0.5  , 0.159],
           [0.841, 0.5  ]])
    """
    count = groups.max() + 1
    draws = affordable(posteriors, most, effort=min(5, 300 / count))
    total = np.zeros((count, count))
    with threadpool_limits(1):  # A product split between threads can round differently.
        for block in posteriors.blocks(draws):
            _add_exceedance(*group_mass(block, posteriors.sizes, groups), total)
    return np.clip(total / len(draws), 0, 1)


def _add_exceedance(mass: FloatArray, windows: Windows, total: FloatArray) -> None:
    """Add ∫ F_b dF_a over every draw to `total[a, b]`, a tile at a time."""
    cdf = cdf_at_nodes(mass, windows)
    for tile in windows.tiles:
        own, others = (
            windows.take(values, tile, after).reshape(len(tile.rows), -1)
            for values, after in ((mass, 0.0), (cdf, 1.0))
        )
        if len(tile.rows) == len(total):
            total += own @ others.T
        else:
            rows = np.outer(own.sum(axis=1), windows.stops <= tile.start)
            rows[:, tile.rows] = own @ others.T
            total[tile.rows] += rows
