"""How oddly each person answered: standardised statistics of one row of scores.

Each is a sum over the items, at the person's own estimate of θ. Its regression on the slope of the
log likelihood is taken out, which allows for that estimate (Snijders, 2001).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray, ScoreArray
from lib.jit import bare_kernel
from lib.posterior.item_fit import MeanModel

_PRIOR_VARIANCE = 9.0  # Only enough to keep the estimate finite.
_SHORTEST_PART = 2
_LEAST_VARIANCE = 1e-6


class Patterns(NamedTuple):
    """One value for each person."""

    node: FloatArray  # the place of the estimate of θ among the model's nodes
    erratic: FloatArray  # −lz*: how much less likely the answers are than is usual
    fall: FloatArray  # the most that the last answers fall below the first, over all cuts
    rise: FloatArray  # and the most that they rise above them
    log_likelihood: FloatArray


class _Tables(NamedTuple):
    """As (node, item, score), or (node, item)."""

    slope: FloatArray  # of the log probability in θ
    log_probability: FloatArray
    entropy: FloatArray
    information: FloatArray
    variance: FloatArray  # of the log probability
    covariance: FloatArray  # of that with its slope
    prior_slope: FloatArray


def patterns(scores: ScoreArray, model: MeanModel) -> Patterns:
    """The statistics of each row, whose answered items are taken in the order of the columns."""
    curves, log_probability = model.curves, np.log(model.curves)
    slope = np.gradient(log_probability, model.nodes, axis=0)
    slope -= np.vecdot(curves, slope)[..., None]
    entropy = -np.vecdot(curves, log_probability)
    centred = log_probability + entropy[..., None]
    centre = model.nodes[np.searchsorted(model.population.cumsum(), 0.5)]
    tables = _Tables(
        slope,
        log_probability,
        entropy,
        np.vecdot(curves, slope**2),
        np.vecdot(curves, centred**2),
        np.vecdot(curves, centred * slope),
        (centre - model.nodes) / _PRIOR_VARIANCE,
    )
    found = Patterns(*np.zeros((len(Patterns._fields), len(scores))))
    _fill(np.ascontiguousarray(scores), tables, found)
    return found


def like_guessing(
    scores: ScoreArray, max_scores: IntArray, log_likelihood: FloatArray
) -> BoolArray:
    """Whether luck could earn each total, and makes the answers likelier than the model does.

    Luck earns every mark with one probability, of at most a half.
    """
    earned, tops = scores.clip(0), max_scores * (scores != MISSING)
    total, full = earned.sum(axis=1), tops.sum(axis=1)
    share = (total / full).clip(1e-9, 0.5)[:, None]
    ways = gammaln(tops + 1.0) - gammaln(earned + 1.0) - gammaln(tops - earned + 1.0)
    by_luck = (ways + earned * np.log(share) + (tops - earned) * np.log1p(-share)).sum(axis=1)
    return (total <= full / 2 + np.sqrt(full)) & (by_luck > log_likelihood)


@bare_kernel
def _mode(row: ScoreArray, tables: _Tables) -> int:
    """The first node at which the posterior falls, by bisection."""
    low, high = 0, len(tables.prior_slope) - 1
    while low < high:
        middle = (low + high) // 2
        slope = tables.prior_slope[middle]
        for item in range(len(row)):
            if row[item] != MISSING:
                slope += tables.slope[middle, item, row[item]]
        low, high = (middle + 1, high) if slope > 0 else (low, middle)
    return low


@bare_kernel
def _fill(scores: ScoreArray, tables: _Tables, found: Patterns) -> None:
    for person in range(len(scores)):
        row = scores[person]
        at, count = _mode(row, tables), 0
        slope = log_likelihood = entropy = information = variance = covariance = 0.0
        for item in range(len(row)):
            if row[item] != MISSING:
                count += 1
                slope += tables.slope[at, item, row[item]]
                log_likelihood += tables.log_probability[at, item, row[item]]
                entropy += tables.entropy[at, item]
                information += tables.information[at, item]
                variance += tables.variance[at, item]
                covariance += tables.covariance[at, item]
        found.node[person], found.log_likelihood[person] = at, log_likelihood
        if information < _LEAST_VARIANCE:
            continue
        weight = covariance / information
        left = max(variance - weight * covariance, _LEAST_VARIANCE)
        found.erratic[person] = (weight * slope - log_likelihood - entropy) / np.sqrt(left)
        seen, early_slope, early_information = 0, 0.0, 0.0
        for item in range(len(row)):
            if row[item] != MISSING:
                seen += 1
                early_slope += tables.slope[at, item, row[item]]
                early_information += tables.information[at, item]
                if max(_SHORTEST_PART, count // 4) <= seen <= count - _SHORTEST_PART:
                    share = early_information / information
                    left = max(early_information * (1 - share), _LEAST_VARIANCE)
                    z = (early_slope - share * slope) / np.sqrt(left)
                    found.fall[person] = max(found.fall[person], z)
                    found.rise[person] = max(found.rise[person], -z)
