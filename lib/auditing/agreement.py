"""How well two scores of the same persons agree, and how well their replications do."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from lib.arrays import FloatArray, IntArray

LEVEL = 0.99
"""The probability of each prediction's interval. Every fit is audited, so alarms must be rare."""
FEWEST = 8
"""With fewer persons or units than this, nothing is compared."""
MOST = 5000
"""Of more than this, a sample is compared. It fixes the errors to within a few per cent."""
STATISTICS = ("correlation", "top", "bottom")

_NEARLY_ONE = 1 - 1e-9
_FEWEST_REPLICATIONS, _MOST_REPLICATIONS = 30, 200


def group_size(n: int) -> int:
    """The size of the top and bottom groups: a tenth, or a quarter of fewer than a hundred."""
    return round(n / (10 if n >= 100 else 4))


def spaced(rows: IntArray, most: int) -> IntArray:
    """At most `most` of the rows, evenly spaced."""
    return rows[np.linspace(0, len(rows), min(most, len(rows)), endpoint=False, dtype=np.int64)]


def replications(affordable: float) -> int:
    """How many to make. Large samples get few, which the intervals allow for."""
    return int(np.clip(affordable, _FEWEST_REPLICATIONS, _MOST_REPLICATIONS))


def lowest(scores: FloatArray, k: int) -> FloatArray:
    """Membership of the `k` lowest along the last axis. The tied share the places that are left.

    >>> lowest(np.array([3.0, 1.0, 0.0, 1.0]), 2)
    array([0. , 0.5, 1. , 0.5])
    """
    cut = np.partition(scores, k - 1, axis=-1)[..., k - 1, None]
    below, tied = scores < cut, scores == cut
    left = k - np.count_nonzero(below, axis=-1, keepdims=True)
    return below + tied * (left / np.count_nonzero(tied, axis=-1, keepdims=True))


def agreement(first: FloatArray, second: FloatArray) -> FloatArray:
    """The `STATISTICS` of scores that are (data set, person), as (data set, statistic).

    The correlation is NaN where a half gives everybody the same score.
    """
    a, b = (x - x.mean(axis=1, keepdims=True) for x in (first, second))
    varies = (np.ptp(first, axis=1) > 0) & (np.ptp(second, axis=1) > 0)
    spread = np.where(varies, np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1)), np.nan)
    k = group_size(first.shape[1])
    ends = [(lowest(sign * a, k) * lowest(sign * b, k)).sum(axis=1) / k for sign in (-1, 1)]
    return np.column_stack([(a * b).sum(axis=1) / spread, *ends])


def fisher(correlation: FloatArray) -> FloatArray:
    """Fisher's z, kept finite. It is half the log of Var(sum) / Var(difference)."""
    return np.arctanh(np.clip(correlation, -_NEARLY_ONE, _NEARLY_ONE))


def compared(found: FloatArray, *given: FloatArray) -> pd.DataFrame:
    """The first row of `agreement`, which is observed, beside what the other rows predict.

    The replications are regressed on any features that are `given` for each data set, and the
    prediction is at the first set's. A feature that the fit has already matched to the data must be
    given, or the interval would count its variation as chance, and be too wide to fail.
    """
    values = np.column_stack([fisher(found[:, 0]), found[:, 1:]])
    design = np.column_stack([np.ones(len(found)), *given])
    kept = np.isfinite(values.sum(axis=1) + design.sum(axis=1))
    if not kept[0] or 2 * kept.sum() < len(kept):
        return nothing_compared()
    design[:, 1:] -= design[0, 1:]  # so that the intercept is the prediction
    design, values = design[kept][1:], values[kept][1:]
    solver = np.linalg.pinv(design)
    coefficients, freedom = solver @ values, len(design) - design.shape[1]
    variance = ((values - design @ coefficients) ** 2).sum(axis=0) / freedom
    margin = stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(variance * (1 + solver[0] @ solver[0]))
    ends = coefficients[0] + np.outer([0, -1, 1], margin)
    ends[:, 0], ends[:, 1:] = np.tanh(ends[:, 0]), ends[:, 1:].clip(0, 1)
    return _table(np.vstack([found[0], ends]))


def nothing_compared() -> pd.DataFrame:
    """The table for data that are too few, or too much alike."""
    return _table(np.full((4, len(STATISTICS)), np.nan))


def _table(rows: FloatArray) -> pd.DataFrame:
    index = pd.Index(STATISTICS, name="statistic")
    return pd.DataFrame(rows.T, index, ["observed", "predicted", "lower", "upper"])
