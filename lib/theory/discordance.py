"""Counting the pairs that two orders disagree on, without forming the pairs."""

import numpy as np
from scipy.stats import kendalltau

from lib.arrays import FloatArray, IntArray


def discordant_weight(first: IntArray, second: IntArray, weights: IntArray) -> IntArray:
    """For each unit, the total weight of those on opposite sides of it in two rankings.

    Each ranking is a permutation of 0 … n - 1. The time grows as n log² n.

    >>> discordant_weight(np.array([0, 1, 2]), np.array([2, 0, 1]), np.array([1, 10, 100]))
    array([110,   1,   1])
    """
    order = np.argsort(first)
    rank, weight = second[order], weights[order]
    # A unit under another in `second` shares the leading bits of its rank, then has 0 against 1.
    under_in_both = np.zeros_like(weight)
    for bit in range(len(rank).bit_length()):
        leading = rank >> (bit + 1)
        grouped = np.argsort(leading, kind="stable")
        is_one = (rank[grouped] >> bit) & 1
        zeros = _before(weight[grouped] * (1 - is_one))
        under_in_both[grouped] += is_one * (zeros - zeros[leading[grouped] << (bit + 1)])
    under_in_second = _before(weight[np.argsort(rank)])[rank]
    return (_before(weight) + under_in_second - 2 * under_in_both)[first]


def _before(weights: IntArray) -> IntArray:
    return weights.cumsum() - weights


def observed_concordance(scores: FloatArray, criterion: FloatArray) -> float:
    """Of the pairs that `criterion` separates, the share that `scores` orders the same way.

    A pair with tied scores counts as a half.

    >>> round(observed_concordance(np.array([1, 1, 2]), np.array([1, 2, 3])), 3)
    0.833
    """

    def separated(values: FloatArray) -> float:
        counts = np.unique(values, return_counts=True)[1].astype(float)
        return len(values) ** 2 - counts @ counts

    # Kendall's tau-b divides by the geometric mean of the two counts of separated pairs.
    rescale = np.sqrt(separated(scores) / separated(criterion))
    return float(1 + kendalltau(scores, criterion).statistic * rescale) / 2 if rescale else 0.5
