"""Weighted means of parts of a population, their design variances, and Rubin's rules."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.survey.units import Units, indicators, parents, renumbered


class Domains:
    """The parts of a sample that `codes` name, one code for each of `units.rows`.

    Variances are those of `svyby` in R's survey package: by linearisation, or from replicates
    about the full-sample mean. A domain within one cluster has no variance between clusters, so
    its persons are taken as the units, and its mean is that of the cluster.
    """

    def __init__(self, units: Units, codes: IntArray) -> None:
        self.units, self.codes, self.sizes = units, codes, np.bincount(codes)
        self.shares = units.weights / np.bincount(codes, units.weights)[codes]
        self.cells = renumbered(codes, units.clusters)
        self.n_clusters = np.bincount(parents(self.cells, codes))
        self.in_one_cluster: BoolArray = self.n_clusters == 1

    def total(self, values: FloatArray) -> FloatArray:
        """Each domain's sum of one value for each person."""
        return np.bincount(self.codes, values).astype(float)

    def means(self, values: FloatArray) -> FloatArray:
        """Each domain's weighted mean."""
        return self.total(self.shares * values)

    @cached_property
    def _rescaling(self) -> FloatArray:
        """Each domain's weight over its weight in each replicate; 0 where it has none."""
        totals = indicators(self.codes, self.shares) @ self.units.multipliers
        return np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)

    def _deviations(self, values: FloatArray) -> tuple[csr_array, FloatArray]:
        """Those of the design; and the variances of domains that are within one cluster."""
        terms = self.shares * (values - self.means(values)[self.codes])
        own = self.total(terms**2) * self.sizes / np.maximum(self.sizes - 1, 1)
        spanning = np.where(self.in_one_cluster[self.codes], 0, terms)
        deviations = self.units.deviations(indicators(self.codes, spanning))
        if self.units.multipliers is not None:
            deviations = csr_array(deviations * self._rescaling)
        return deviations, own * self.in_one_cluster

    def variances(self, values: FloatArray) -> FloatArray:
        """The design variance of each mean; 0 for a domain of one person."""
        deviations, own = self._deviations(values)
        return (deviations**2 @ self.units.square_factors).clip(0) + own

    def covariance(self, values: FloatArray) -> FloatArray:
        """The design covariance of the means."""
        deviations, own = self._deviations(values)
        between = (deviations * self.units.square_factors) @ deviations.T
        return (between + diags_array(own)).toarray()

    @cached_property
    def _cell_shares(self) -> tuple[IntArray, FloatArray]:
        """The domain of each of its clusters, and the share of its weight that is there."""
        return parents(self.cells, self.codes), indicators(self.cells) @ self.shares

    @cached_property
    def concentration(self) -> FloatArray:
        """The sum of the squared shares of each domain's units: one over their effective number."""
        domains, shares = self._cell_shares
        by_cluster = np.bincount(domains, shares**2)
        return np.where(self.in_one_cluster, self.total(self.shares**2), by_cluster)

    @property
    def df(self) -> FloatArray:
        """Each variance's degrees of freedom: the effective units less one, and less for strata."""
        free = self.units.df / max(len(self.units.strata) - 1, 1)
        df = (1 / self.concentration - 1) * np.where(self.in_one_cluster, 1, free)
        return np.where(self.sizes > 1, df.clip(1), 0)

    @cached_property
    def shortfall(self) -> FloatArray:
        """The true variance over the expected estimate, if the units' means vary alike.

        A domain's units lie nearer to their own mean than to the true one, which matters if they
        are few. A jackknife or bootstrap moves that mean too, and needs no such correction.
        """
        (domains, shares), squares = self._cell_shares, self.concentration
        cubes = self.total(self.shares**3)
        alone = (squares - 2 * cubes + squares**2) * self.sizes / np.maximum(self.sizes - 1, 1)
        strata = self.units.strata[parents(self.cells, self.units.clusters)]
        parts = renumbered(domains, strata)
        of_part, n = parents(parts, domains), np.bincount(self.units.strata)[parents(parts, strata)]
        first, second, third = (np.bincount(parts, shares**k) for k in (1, 2, 3))
        apart = second - 2 * third + second * squares[of_part]
        together = second - 2 * first * second + first**2 * squares[of_part]
        spanning = indicators(of_part) @ (apart + (n > 1) * (apart - together) / (n - 1).clip(1))
        if (multipliers := self.units.multipliers) is not None:
            spanning = squares if (multipliers == 0).any() else np.bincount(of_part, apart)
        expected = np.where(self.in_one_cluster, alone, spanning)
        return np.where(self.sizes > 1, squares / np.maximum(expected, 1e-3 * squares), 1)


class Combined(NamedTuple):
    """An estimate from several imputations, the two parts of its variance, and their df."""

    mean: FloatArray
    sampling: FloatArray
    imputation: FloatArray
    df: FloatArray


def rubins_rules(estimates: FloatArray, variances: FloatArray, df: FloatArray) -> Combined:
    """Combine estimates and their variances, as (imputation, quantity), with `df` when complete.

    The degrees of freedom are Satterthwaite's for the sum of the two parts. Barnard and Rubin's
    fall below one where clusters are few, and 90 % intervals then cover nearly always.

    >>> found = rubins_rules(np.array([[1.0], [3.0]]), np.ones((2, 1)), np.array([50.0]))
    >>> found.mean, found.sampling + found.imputation
    (array([2.]), array([4.]))
    """
    count = len(estimates)
    sampling, between = variances.mean(axis=0), estimates.var(axis=0, ddof=1)
    imputation = (1 + 1 / count) * between
    with np.errstate(divide="ignore", invalid="ignore"):
        missing = imputation / (sampling + imputation)
        combined = 1 / (missing**2 / (count - 1) + (1 - missing) ** 2 / df)
    return Combined(estimates.mean(axis=0), sampling, imputation, combined)
