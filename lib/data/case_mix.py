"""Covariates, and all that a league table needs to know of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from lib.arrays import FloatArray

_LEAST_INFORMATION = 1e-6  # about a standardised slope, where one observation gives about one


class Covariates(NamedTuple):
    """Columns of numbers, as (row, column), and their names."""

    values: FloatArray
    names: tuple[str, ...]

    @classmethod
    def none(cls, rows: int) -> "Covariates":
        """No columns."""
        return cls(np.zeros((rows, 0)), ())


class CaseMix(NamedTuple):
    """How the units' likelihoods change with the slopes b of some covariates.

    They were worked out at b = `slopes`. With d = b − `slopes`, unit j's moves down by
    `means[j]`·d, and the differences within units add `score`·d − d·`information`·d/2 to the log
    likelihood. For normal observations this is exact, and otherwise it is good to second order.
    """

    names: tuple[str, ...]
    slopes: FloatArray
    means: FloatArray  # (unit, covariate): each unit's mean, less that of all rows
    score: FloatArray
    information: FloatArray
    covariance: FloatArray  # of the covariates over all rows, over the variance of the outcome

    @classmethod
    def of_units(cls, covariates: Covariates, variance: float) -> "CaseMix":
        """Covariates of the units themselves, whose estimates have this variance."""
        # Sorted, so that the order of the rows does not change even the rounding.
        values, count = covariates.values, len(covariates.names)
        order = np.lexsort(values.T) if count else np.arange(len(values))
        means, zeros = values - values[order].mean(axis=0), np.zeros(count)
        covariance = means[order].T @ means[order] / len(means) / variance
        return cls(covariates.names, zeros, means, zeros, np.zeros((count, count)), covariance)

    @classmethod
    def joined(cls, mixes: Sequence["CaseMix"]) -> "CaseMix":
        """Several sets of covariates of the same units, of which only one varies within them."""
        names, slopes, means, scores, informations, covariances = zip(*mixes, strict=True)
        first = sum(names, ()), np.concatenate(slopes), np.hstack(means), np.concatenate(scores)
        return cls(*first, block_diag(*informations), block_diag(*covariances))

    def within_units(self) -> FloatArray | None:
        """What the differences within units alone say of the slopes; None if they leave one open.

        As (covariate, 1 + covariate): the step from `slopes`, and then a root of its covariance.
        """
        sds = np.sqrt(self.covariance.diagonal())
        sizes, axes = np.linalg.eigh(self.information / np.outer(sds, sds))
        if (sizes < _LEAST_INFORMATION).any():
            return None
        root = (axes / np.sqrt(sizes)) @ axes.T / sds[:, None]
        return np.column_stack([root @ root.T @ self.score, root])
