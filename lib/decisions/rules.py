"""The Bayes actions for screening, on plain arrays.

Each entry is a person or, with `sizes`, a tie class. A rule says how many places to fill, and
`fill` says who gets them.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray

# Keeps a list whose rate equals the limit from losing its last place to rounding.
_ROUNDING = 1e-9


class Errors(NamedTuple):
    """Expected numbers of persons selected without need, and in need but not selected."""

    false_alarms: float
    misses: float


def fill(
    priority: FloatArray,
    places: int,
    sizes: IntArray | None = None,
    then: FloatArray | None = None,
) -> FloatArray:
    """The share of each entry that gets one of `places`, highest priority first.

    Equal priorities are ordered by `then`. Entries that are still equal share what is left.

    >>> fill(np.array([0.9, 0.4, 0.4, 0.1]), places=2)
    array([1. , 0.5, 0.5, 0. ])
    """
    keys = np.array([priority] if then is None else [then, priority])
    order = np.lexsort(-keys)
    level = np.empty(len(order), dtype=np.int64)
    level[order] = np.cumsum(np.r_[False, (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)])
    waiting = np.bincount(level, weights=sizes)
    ahead = np.cumsum(waiting) - waiting
    return np.clip((places - ahead) / waiting, 0, 1)[level]


def cost_threshold(cost_ratio: float) -> float:
    """The probability above which selecting costs less than not selecting."""
    return 1 / (1 + cost_ratio)


def by_cost(probability: FloatArray, cost_ratio: float, sizes: IntArray | None = None) -> int:
    """How many are worth selecting when a miss costs `cost_ratio` false alarms.

    >>> by_cost(np.array([0.9, 0.4, 0.4, 0.1]), cost_ratio=4)
    3
    """
    return int(_counts(probability, sizes)[probability > cost_threshold(cost_ratio)].sum())


def by_fdr(probability: FloatArray, rate: float, sizes: IntArray | None = None) -> int:
    """The longest list whose expected share of false alarms is at most `rate`.

    >>> by_fdr(np.array([1.0, 0.8, 0.8, 0.1]), rate=0.1)
    2
    """
    order = np.argsort(-probability)
    counts = _counts(probability, sizes)[order]
    excess = 1 - probability[order] - rate
    spent = np.r_[0, np.cumsum(counts * excess)]
    # The excess rises along the list, so a list that is over the limit never comes back under it.
    whole = np.count_nonzero(spent[1:] <= _ROUNDING)
    part = (_ROUNDING - spent[whole]) // excess[whole] if whole < len(counts) else 0
    return int(counts[:whole].sum() + part)


def expected_errors(
    probability: FloatArray, share: FloatArray, sizes: IntArray | None = None
) -> Errors:
    """The errors expected when `share` of each entry is selected.

    Given the true events in place of their probabilities, these are the realised errors.

    >>> expected_errors(np.array([0.75, 0.5, 0.5]), np.array([1.0, 0.0, 0.0]))
    Errors(false_alarms=0.25, misses=1.0)
    """
    counts = _counts(probability, sizes)
    return Errors(
        float(counts * share @ (1 - probability)), float(counts * (1 - share) @ probability)
    )


def _counts(probability: FloatArray, sizes: IntArray | None) -> IntArray:
    return np.ones(len(probability), dtype=np.int64) if sizes is None else sizes
