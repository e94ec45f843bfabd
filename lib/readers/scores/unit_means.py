"""From one row for each observation to an estimate and standard error for each unit."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.errors import InputError

_SORTED = 0.75  # the share of the steps from row to row that go one way, in rows sorted by value


def unit_means(
    unit: ArrayLike,
    value: ArrayLike,
    covariate: ArrayLike | None = None,
    cluster: IntArray | None = None,
) -> pd.DataFrame:
    """Each unit's mean, as the columns id, estimate, se and n, in order of first appearance.

    The variance within units is pooled: a unit's own would be zero or undefined when it is small,
    and would pass for precision. A `covariate` is allowed for by its slope within units, which
    gives value added at the covariate's overall mean. The slope's own error is not counted.

    Three more columns describe the halves of each unit's rows, in their own order or in that of
    `cluster`, whose rows stay together. Neighbouring rows are the likeliest to share a class or a
    year, which a random division would hide. Rows that are sorted by value get no halves.

    >>> unit_means(["a", "a", "b", "b", "c"], [1.0, 3.0, 6.0, 4.0, 9.0]).round(2)
      id  estimate    se  n  first_half  second_half  n_first
    0  a       2.0  1.00  2         1.0          3.0        1
    1  b       5.0  1.00  2         6.0          4.0        1
    2  c       9.0  1.41  1         NaN          9.0        0
    """
    codes, ids = pd.factorize(np.asarray(unit, dtype=object))
    n = np.bincount(codes)
    y = given = np.asarray(value, dtype=float)
    freedom = len(y) - len(n) - (covariate is not None)

    def within(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(codes, values) / n)[codes]

    if covariate is not None:
        x = np.asarray(covariate, dtype=float)
        if np.allclose(within(x), 0, atol=1e-12 * np.abs(x).max()):
            raise InputError("The covariate does not vary within units, so it has no slope there.")
        y = y - (x - x.mean()) * (within(x) @ y) / (within(x) @ within(x))
    if freedom < 1 or np.allclose(within(y), 0, atol=1e-12 * np.abs(y).max()):
        raise InputError(
            "Standard errors need observations that differ within a unit, and there are none. "
            "Give several rows for each unit, or a column of standard errors."
        )
    variance = within(y) @ within(y) / freedom
    estimate = np.bincount(codes, y) / n
    units = pd.DataFrame({"id": ids, "estimate": estimate, "se": np.sqrt(variance / n), "n": n})
    if cluster is None and (_sorted_within(codes, given) or _sorted_within(codes, y)):
        return units
    first = _first_half(codes, np.arange(len(y)) if cluster is None else cluster)
    for name, half in (("first_half", first), ("second_half", ~first)):
        units[name] = pd.Series(y[half]).groupby(codes[half]).mean()
    return units.assign(n_first=np.bincount(codes[first], minlength=len(n)))


def _sorted_within(units: IntArray, values: FloatArray) -> bool:
    order = np.argsort(units, kind="stable")
    steps = np.diff(values[order])[np.diff(units[order]) == 0]
    return bool(max(np.sum(steps > 0), np.sum(steps < 0)) > _SORTED * np.count_nonzero(steps))


def _first_half(units: IntArray, clusters: IntArray) -> BoolArray:
    """The rows of the clusters whose middles come before the middle of their unit."""
    width = clusters.max() + 1
    cells, cell, sizes = np.unique(
        units * width + clusters, return_inverse=True, return_counts=True
    )
    n = np.bincount(units)
    unit_middles = (n.cumsum() - n / 2)[cells // width]
    return (sizes.cumsum() - sizes / 2 < unit_middles)[cell]
