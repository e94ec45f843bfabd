"""The units that were sampled, and the design variance of a weighted total."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from lib.arrays import FloatArray, IntArray
from lib.survey.design import Sample

_LOWERED, _DOUBLED = 0.85, 1.75
_BLUR = 0.05


def indicators(codes: IntArray, values: FloatArray | None = None) -> csr_array:
    """A row for each code, with ones or `values` in the columns that have it."""
    values = np.ones(len(codes)) if values is None else values
    return csr_array((values, (codes, np.arange(len(codes)))), (codes.max() + 1, len(codes)))


def renumbered(*codes: IntArray) -> IntArray:
    """Codes from 0 with no gaps, for each combination of these."""
    joint = np.ravel_multi_index(codes, [x.max() + 1 for x in codes])
    return np.unique(joint, return_inverse=True)[1]


def parents(children: IntArray, codes: IntArray) -> IntArray:
    """The code of each value of `children`, which is nested in `codes`."""
    found = np.empty(children.max() + 1, np.int64)
    found[children] = codes
    return found


class Units:
    """A sample's clusters and strata, for the `rows` that have a positive weight.

    Clusters are taken as drawn with replacement. Without any, each person is one; or, given
    replicate weights, those persons are one whom every replicate treats alike.
    """

    def __init__(self, sample: Sample) -> None:
        self.rows = rows = np.flatnonzero(sample.weights > 0)
        self.weights = sample.weights[rows] / sample.weights.max()
        self.factors, self.multipliers = sample.factors, None
        if sample.replicates is not None:
            self.multipliers = sample.replicates[rows] / sample.weights[rows, None]
        if sample.clusters is not None:
            self.clusters = renumbered(sample.clusters[rows])
        elif self.multipliers is not None:
            # Adjustments for non-response blur the multipliers, but not which way they went.
            ways = np.packbits(np.c_[self.multipliers < _LOWERED, self.multipliers > _DOUBLED], 1)
            keys = np.ascontiguousarray(ways).view(f"V{ways.shape[1]}").ravel()
            self.clusters = np.unique(keys, return_inverse=True)[1]
        else:
            self.clusters = np.arange(len(rows))
        self.strata = np.zeros(self.clusters.max() + 1, np.int64)  # of each cluster
        if sample.strata is not None and self.multipliers is None:
            self.strata = parents(self.clusters, renumbered(sample.strata[rows]))

    @property
    def clustered(self) -> bool:
        """Whether any unit holds several persons."""
        return len(self.strata) < len(self.rows)

    @cached_property
    def df(self) -> int:
        """The degrees of freedom: clusters less strata, or the rank of the replicates' changes."""
        free = len(self.strata) - int(self.strata.max()) - 1
        if self.multipliers is not None:
            changes = indicators(self.clusters) @ self.multipliers
            changes = changes / np.bincount(self.clusters)[:, None] - 1
            free = min(free, int(np.linalg.matrix_rank(changes, rtol=_BLUR)))
        return max(free, 1)

    @cached_property
    def _sums(self) -> tuple[csr_array, FloatArray]:
        """Σ_h n/(n − 1) (Σ t² − (Σ t)²/n), as sums of persons and the factors of their squares.

        A cluster that is alone in its stratum is measured from the mean of the whole sample.
        """
        n = np.bincount(self.strata)
        sums = vstack([indicators(self.clusters), indicators(self.strata[self.clusters])])
        inverse = (n > 1) / np.maximum(n - 1, 1)
        return csr_array(sums.T), np.append(1 + inverse[self.strata], -inverse)

    @property
    def square_factors(self) -> FloatArray:
        """What multiplies the squares of `deviations`, so that they add up to a variance."""
        return self._sums[1] if self.factors is None else self.factors

    def deviations(self, terms: csr_array) -> csr_array:
        """For weighted `terms` as (total, person), the sums whose squares make the variance."""
        if self.multipliers is None:
            return terms @ self._sums[0]
        return csr_array(terms @ self.multipliers - terms.sum(axis=1)[:, None])

    def covariance(self, terms: FloatArray) -> FloatArray:
        """The design covariance of the totals of weighted `terms`, as (total, person)."""
        deviations = self.deviations(csr_array(terms))
        return ((deviations * self.square_factors) @ deviations.T).toarray()


def row_clusters(sample: Sample | None) -> IntArray | None:
    """Each row's cluster, or −1; None if the persons were sampled one by one."""
    if sample is None or not (units := Units(sample)).clustered:
        return None
    clusters = np.full(len(sample.weights), -1)
    clusters[units.rows] = units.clusters
    return clusters
