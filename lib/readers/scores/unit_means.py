"""From one row for each observation to an estimate and standard error for each unit."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.data.case_mix import CaseMix, Covariates
from lib.errors import InputError
from lib.readers.scores.covariates import independent_columns

_SORTED = 0.75  # the share of the steps from row to row that go one way, in rows sorted by value


class NoVariance(InputError):
    """No unit's observations differ, which leaves means without errors. Counts still have them."""


class UnitMeans(NamedTuple):
    """A row for each unit, and how the estimates depend on the slopes of any covariates."""

    table: pd.DataFrame
    mix: CaseMix | None


def unit_means(unit: ArrayLike, value: ArrayLike) -> pd.DataFrame:
    """The table of `adjusted_means`, without covariates.

    >>> unit_means(["a", "a", "b", "b", "c"], [1.0, 3.0, 6.0, 4.0, 9.0]).round(2)
      id  estimate    se  n  first_half  second_half  n_first
    0  a       2.0  1.00  2         1.0          3.0        1
    1  b       5.0  1.00  2         6.0          4.0        1
    2  c       9.0  1.41  1         NaN          9.0        0
    """
    return adjusted_means(unit, value, Covariates.none(np.size(value))).table


def adjusted_means(
    unit: ArrayLike, value: ArrayLike, covariates: Covariates, cluster: IntArray | None = None
) -> UnitMeans:
    """Each unit's mean, as the columns id, estimate, se and n, in order of first appearance.

    The variance within units is pooled: a unit's own would be zero or undefined when it is small,
    and would pass for precision. Covariates are allowed for by their slopes within units, which
    gives value added at their overall means. The slopes' error is in the `mix`, not in se. A
    covariate of whole units has no such slope, and is left to the fit.

    Three more columns describe the halves of each unit's rows, in their own order or in that of
    `cluster`, whose rows stay together. Neighbouring rows are the likeliest to share a class or a
    year, which a random division would hide. Rows that are sorted by value get no halves.
    """
    codes, ids = pd.factorize(np.asarray(unit, dtype=object))
    n, given = np.bincount(codes), np.asarray(value, dtype=float)
    x = covariates.values - covariates.values.mean(axis=0)
    means = pd.DataFrame(x).groupby(codes).mean().to_numpy(float)
    inner = x - means[codes]
    inner[:, np.abs(inner).max(axis=0) <= 1e-12 * np.abs(covariates.values).max(axis=0)] = 0
    varying, slopes = independent_columns(inner), np.zeros(x.shape[1])
    sizes = np.linalg.norm(inner[:, varying], axis=0)
    slopes[varying] = np.linalg.lstsq(inner[:, varying] / sizes, given - given.mean())[0] / sizes
    y = given - x @ slopes
    estimate, freedom = np.bincount(codes, y) / n, len(y) - len(n) - len(varying)
    residual = y - estimate[codes]
    if freedom < 1 or np.allclose(residual, 0, atol=1e-12 * np.abs(given).max()):
        raise NoVariance(
            "Standard errors need observations that differ within a unit, and there are none. "
            "Give several rows for each unit, or a column of standard errors."
        )
    variance, mix = residual @ residual / freedom, None
    if covariates.names:
        information, covariance = inner.T @ inner / variance, x.T @ x / len(x) / given.var()
        mix = CaseMix(covariates.names, slopes, means, 0 * slopes, information, covariance)
    units = pd.DataFrame({"id": ids, "estimate": estimate, "se": np.sqrt(variance / n), "n": n})
    if cluster is None and (_sorted_within(codes, given) or _sorted_within(codes, y)):
        return UnitMeans(units, mix)
    first = _first_half(codes, np.arange(len(y)) if cluster is None else cluster)
    for name, half in (("first_half", first), ("second_half", ~first)):
        units[name] = pd.Series(y[half]).groupby(codes[half]).mean()
    return UnitMeans(units.assign(n_first=np.bincount(codes[first], minlength=len(n))), mix)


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
