"""Whether ranks are uniform, judged along the whole of their empirical CDF at once.

At each rank the count at or below it is binomial. The statistic is the smallest of those binomial
tail probabilities, and its null distribution is simulated, so the test and the band are
simultaneous, and as keen in the tails as in the middle.
"""

from functools import lru_cache

import numpy as np
from scipy.stats import binom

from lib.arrays import FloatArray, IntArray

_SIMULATIONS = 100_000


def cumulative_counts(ranks: IntArray, levels: int) -> IntArray:
    """How many of `ranks`, which run from 0 to `levels` − 1, are at most 0, 1, … `levels` − 2."""
    return np.bincount(ranks, minlength=levels).cumsum()[:-1]


def uniformity_p(ranks: IntArray, levels: int) -> float:
    """The p-value of uniformity. It is never below 1 in 100,001."""
    observed = _smallest_tail(cumulative_counts(ranks, levels), len(ranks))
    as_small = np.searchsorted(_null(len(ranks), levels), observed, side="right")
    return float(as_small + 1) / (_SIMULATIONS + 1)


def band(count: int, levels: int, coverage: float) -> tuple[FloatArray, FloatArray]:
    """Limits within which all the `cumulative_counts` of uniform ranks stay, with `coverage`."""
    tail = np.quantile(_null(count, levels), 1 - coverage, method="lower") * (1 - 1e-9)
    shares = np.arange(1, levels) / levels
    return binom.ppf(tail, count, shares), binom.isf(tail, count, shares)


def _smallest_tail(cumulative: IntArray, count: int) -> FloatArray:
    points = cumulative.shape[-1]
    possible, shares = np.arange(count + 1)[:, None], np.arange(1, points + 1) / (points + 1)
    tails = np.minimum(binom.cdf(possible, count, shares), binom.sf(possible - 1, count, shares))
    return tails[cumulative, np.arange(points)].min(axis=-1)


@lru_cache(maxsize=8)
def _null(count: int, levels: int) -> FloatArray:
    counts = np.random.default_rng(0).multinomial(count, [1 / levels] * levels, _SIMULATIONS)
    return np.sort(_smallest_tail(counts.cumsum(axis=1)[:, :-1], count))
