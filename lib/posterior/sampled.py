"""The draws estimator: sample one θ per person at each draw, and summarise the sample.

This is the conventional estimator. It converges to the exact one, with Monte Carlo noise that
gives different results to persons who gave the same answers.
"""

import math
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.posterior.blocks import (
    LEAST_PARTS,
    affordable,
    batched,
    by_person,
    each_part,
    spaced_draws,
)
from lib.posterior.masses import cdf_at_edges
from lib.posterior.summaries import Estimates, constrained_bayes, mass_levels, triple_goal
from lib.posterior.waist import UNLIMITED, Grid, Limits, Posteriors

_MOST_SAMPLED = 20_000_000
_MANY_PERSONS = 2000
_MOST_DRAWS_FOR_A_PAIR, _DIFFERENCES = 2000, 200_000


def draws_that_fit(posteriors: Posteriors) -> IntArray:
    """All draws, or as many evenly spaced ones as keep the sample to a few hundred megabytes."""
    return spaced_draws(posteriors, max(_MOST_SAMPLED // int(posteriors.sizes.sum()), 20))


def sample_abilities(
    posteriors: Posteriors, classes: IntArray, draws: IntArray, rng: np.random.Generator
) -> FloatArray:
    """One joint draw of everybody's θ at each given draw, as (draw, person); NaN for class -1.

    The draws are not limited, so that they can be ranked.
    """
    theta, parts = rng.random((len(draws), len(classes))), batched(draws, LEAST_PARTS)
    rows = np.array_split(theta, len(parts))

    def invert(number: int) -> None:
        remaining = iter(rows[number])
        for block in posteriors.blocks(parts[number]):
            windows, cdfs = block.windows.of_edges, cdf_at_edges(block.mass, block.windows)
            edges = len(posteriors.grid.edges)
            stride = edges if windows.size == edges * len(windows) else 0
            for cdf, first, weights in zip(cdfs, block.first, block.weights, strict=True):
                draw = _Draw(cdf, windows.starts, windows.offsets, stride, first, weights)
                _invert(draw, classes, posteriors.grid, next(remaining))

    each_part(posteriors, invert, parts, many=len(classes) >= _MANY_PERSONS)
    return theta


class _Draw(NamedTuple):
    """One draw of a block, with the rows' CDFs at the edges in place of their masses."""

    cdf: FloatArray
    starts: IntArray
    offsets: IntArray
    stride: int  # the length of every row if they all cover the grid, which is quicker; or else 0
    first: IntArray
    weights: FloatArray


@bare_kernel
def _height(draw: _Draw, c: int, edge: int) -> float:
    total, own = 0.0, np.uint64(c)
    if draw.stride:
        for k in range(draw.weights.shape[1]):
            at = (draw.first[own] + k) * draw.stride + edge
            total += draw.weights[own, k] * draw.cdf[np.uint64(at)]
        return total
    for k in range(draw.weights.shape[1]):
        row = np.uint64(draw.first[own] + k)
        at = draw.offsets[row] + max(edge - draw.starts[row], 0)
        at = min(at, draw.offsets[row + np.uint64(1)] - 1)
        total += draw.weights[own, k] * draw.cdf[np.uint64(at)]
    return total


@bare_kernel
def _invert(draw: _Draw, classes: IntArray, grid: Grid, levels: FloatArray) -> None:
    """Replace each person's uniform level by that quantile of their posterior."""
    edges, nodes = grid
    for person in range(len(classes)):
        c, level = classes[person], levels[person]
        if c < 0:
            levels[person] = math.nan
            continue
        low, high, left, right = 0, len(nodes), 0.0, 1.0
        while high - low > 1:
            middle = (low + high) // 2
            height = _height(draw, c, middle)
            if height <= level:
                low, left = middle, height
            else:
                high, right = middle, height
        # A flat density within the cell would inflate the variance; tilt it by its neighbours.
        before = left - _height(draw, c, max(low - 1, 0))
        after = _height(draw, c, min(high + 1, len(nodes))) - right
        tilt = min(max((after - before) / (4 * (right - left)), -0.999), 0.999)
        u = (level - left) / (right - left)
        s = 2 * u / (1 - tilt + math.sqrt((1 - tilt) ** 2 + 4 * tilt * u))
        bulge = nodes[low] - (edges[low] + edges[high]) / 2
        levels[person] = edges[low] + s * (edges[high] - edges[low]) + 4 * s * (1 - s) * bulge


def sample_differences(
    posteriors: Posteriors, first: int, second: int, rng: np.random.Generator
) -> FloatArray:
    """Draws of the limited θ of a member of one class, less that of another member of `second`."""
    draws = affordable(posteriors, _MOST_DRAWS_FOR_A_PAIR, effort=5)
    pairs = np.tile(sorted([first, second]), -(-_DIFFERENCES // len(draws)))
    theta = sample_abilities(posteriors, pairs, draws, rng).clip(*posteriors.limits)
    return (theta[:, ::2] - theta[:, 1::2]).ravel() * (1 if first <= second else -1)


def sample_ranks(theta: FloatArray) -> FloatArray:
    """The ranks within each draw, from 1. Persons whose θ is NaN have none."""
    ranks = np.empty(theta.shape)
    np.put_along_axis(ranks, theta.argsort(axis=1), np.arange(1.0, theta.shape[1] + 1), axis=1)
    ranks[np.isnan(theta)] = np.nan
    return ranks


def sampled_estimates(
    theta: FloatArray, tickets: FloatArray, limits: Limits = UNLIMITED
) -> Estimates:
    """PM, CB, GR and expected ranks from a sample (draw, person).

    Monte Carlo noise orders the persons. Tickets matter only if two mean ranks happen to be equal.
    """
    ranked = ~np.isnan(theta[0])
    classes, kept = np.where(ranked, ranked.cumsum() - 1, -1), theta[:, ranked]
    rank_mean, kept = sample_ranks(kept).mean(axis=0), kept.clip(*limits)
    pm, pooled = kept.mean(axis=0), np.sort(kept, axis=None)
    points = pooled[(mass_levels(len(pm)) * len(pooled)).astype(np.int64)]
    gr, gr_spread = triple_goal(points, rank_mean, classes, tickets)
    cb = constrained_bayes(pm, kept.var(axis=0, ddof=1), limits=limits)
    pm, cb, rank_mean = (by_person(x, classes) for x in (pm, cb, rank_mean))
    return Estimates(pm, cb, gr, gr_spread, rank_mean)
