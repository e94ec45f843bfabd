"""Posterior sets that hold everybody's rank at once.

The candidates are central intervals that leave the same small probability in each tail of each
rank. Joint draws then pick the narrowest candidate that holds all ranks often enough. The
candidates come from the quadrature, and not from those draws: among thousands of persons every
draw is the most extreme one for somebody, so sets cut from the draws would fail on fresh ones.
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from lib.arrays import FloatArray, IntArray
from lib.posterior.blocks import affordable, batched, spaced_draws
from lib.posterior.ranking.ranks import RankMoments, field_size, rank_quantiles
from lib.posterior.sampled import sample_abilities
from lib.posterior.waist import Posteriors

# Among few persons one rank is a long step, and many knots let the sets take it one at a time.
_FEWEST_KNOTS, _MOST_KNOTS, _KNOT_WORK = 8, 128, 8000
_BEYOND_BONFERRONI = 0.75  # normal deviates
_NUMBERS, _FEWEST_SAMPLES, _MOST_SAMPLES = 6_000_000, 400, 20_000
_AT_ONCE = 2_000_000
_RAREST = 1e-11


def simultaneous_sets(
    posteriors: Posteriors, moments: RankMoments, level: float, rng: np.random.Generator
) -> FloatArray:
    """The lowest and highest rank of each class, as (2, class).

    >>> from lib.posterior.ranking.ranks import rank_moments
    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> three = NormalPosteriors([0.0, 0.5, 9.0], [1.0, 1.0, 1.0])
    >>> simultaneous_sets(three, rank_moments(three), 0.9, np.random.default_rng(1))
    array([[1., 1., 3.],
           [2., 2., 3.]])
    """
    size, tail = field_size(posteriors), (1 - level) / 2
    marginal, bonferroni = -ndtri([tail, tail / size])
    count = int(np.clip(_KNOT_WORK // size, _FEWEST_KNOTS, _MOST_KNOTS))
    deviates = np.linspace(marginal, bonferroni + _BEYOND_BONFERRONI, count)
    tails = ndtr(-deviates).clip(_RAREST)
    found = rank_quantiles(posteriors, np.append(tails, 1 - tails), moments)
    lows, highs = np.minimum.accumulate(found[:count]), np.maximum.accumulate(found[count:])
    everything = np.broadcast_to([[[1.0], [size]]], (1, 2, lows.shape[1]))
    knots = np.concatenate([np.stack([lows, highs], axis=1), everything])

    needed = np.sort(_widths_needed(posteriors, knots, rng))
    # A fresh draw is as likely to fall in any one of the gaps between these, or beyond them.
    place = math.ceil(level * (len(needed) + 1))
    if place <= len(needed):
        return _candidates(knots, needed[[place - 1]])[0]
    union_bound = np.interp(bonferroni, deviates, np.arange(count))
    return _candidates(knots, np.maximum(needed[-1:], union_bound))[0]


def _candidates(knots: FloatArray, widths: FloatArray) -> FloatArray:
    """The sets (width, 2, class) that lie this far along the nested `knots`."""
    before = np.minimum(widths.astype(np.int64), len(knots) - 2)
    share = (widths - before)[:, None, None]
    return np.rint(knots[before] + share * np.diff(knots, axis=0)[before])


def _widths_needed(
    posteriors: Posteriors, knots: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """For each of many joint draws, how far along the knots the sets first hold all its ranks."""
    sizes, size = posteriors.sizes, field_size(posteriors)
    samples = int(np.clip(_NUMBERS // size, _FEWEST_SAMPLES, _MOST_SAMPLES))
    count = max(len(affordable(posteriors, samples, effort=5)), _FEWEST_SAMPLES)
    draws = spaced_draws(posteriors, count)
    repeats, starts = -(-samples // len(draws)), sizes.cumsum() - sizes
    classes = np.tile(np.repeat(np.arange(len(sizes)), sizes), repeats)
    found = []
    for part in batched(draws, -(-len(draws) * len(classes) // _AT_ONCE)):
        order = sample_abilities(posteriors, classes, part, rng).reshape(-1, size).argsort(axis=1)
        ranks = np.empty_like(order)
        np.put_along_axis(ranks, order, np.arange(1, size + 1), axis=1)
        lowest, highest = (x.reduceat(ranks, starts, axis=1) for x in (np.minimum, np.maximum))
        # Only a rank outside the narrowest set can ask for a wider one.
        widths = np.zeros(len(ranks))
        for sign, ends, limits in ((-1, lowest, knots[:, 0]), (1, highest, knots[:, 1])):
            sample, own = np.nonzero(sign * ends > sign * limits[0])
            reached = _reach(sign * limits[:, own], sign * ends[sample, own])
            np.maximum.at(widths, sample, reached)
        found.append(widths)
    return np.concatenate(found)


def _reach(limits: FloatArray, ranks: IntArray) -> FloatArray:
    """How far along the rising `limits` (knot, case) each one first rounds to at least its rank."""
    wanted, cases = ranks - 0.499, np.arange(len(ranks))
    before = (limits < wanted).sum(axis=0) - 1
    low, high = limits[before, cases], limits[before + 1, cases]
    return before + (wanted - low) / (high - low)
