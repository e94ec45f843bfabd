"""Persons' posteriors as normal measurements, and the clusters' effects that these show."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.survey.domains import Domains
from lib.survey.units import parents

_LEAST_RELIABILITY, _MOST_BETWEEN = 0.02, 0.9


class Scores(NamedTuple):
    """At one draw: where each person's population lies, and what their answers add.

    The last three are in the units of a shift, which moves the `mean` by `inside` times as much.
    """

    mean: FloatArray  # of the limited θ
    inside: FloatArray  # the share of the population that is within the limits
    prior_sd: FloatArray
    gap: FloatArray  # from the prior mean to the posterior mean
    variance: FloatArray

    def reliabilities(self, domains: Domains) -> FloatArray:
        """The share of the prior variance that the answers remove, in each domain.

        One person's posterior may be wider than the prior, so there is a floor.
        """
        removed = 1 - self.variance / self.prior_sd**2
        overall = max(np.average(removed, weights=domains.units.weights), _LEAST_RELIABILITY)
        return np.maximum(domains.means(removed), overall / 4)

    def residuals(self, domains: Domains) -> FloatArray:
        """Each person's distance from their prior mean, without the shrinkage: Kelley's, undone.

        A domain's weighted mean of these is a Newton step to its own pseudo-likelihood estimate,
        and its design variance is that estimate's, with the error of measurement in it.
        """
        return self.gap / self.reliabilities(domains)[domains.codes]


class ClusterEffects(NamedTuple):
    """What each person's cluster adds, and the SD that is left; both in prior SDs."""

    shifts: FloatArray
    narrowing: float


def draw_cluster_effects(
    scores: Scores, cells: Domains, rng: np.random.Generator
) -> ClusterEffects:
    """A posterior draw of the effects of the clusters, and of the `cells` within them.

    A cell is the members of one group in one cluster. The variances are estimated by moments.
    """
    residuals = scores.residuals(cells) / scores.prior_sd
    means, total = cells.means(residuals), 1 / scores.reliabilities(cells)
    squares, clusters = cells.total(cells.shares**2), parents(cells.codes, cells.units.clusters)
    between = 0.0
    for _ in range(3):  # What lies between the cells is not within them.
        noise = (total - between) * squares
        of_cells = _excess_variance(means, noise, clusters)
        precisions = 1 / (noise + of_cells)
        errors = 1 / np.bincount(clusters, precisions)
        centres = errors * np.bincount(clusters, precisions * means)
        of_clusters = _excess_variance(centres, errors, np.zeros(len(errors), np.int64))
        between = min(of_cells + of_clusters, _MOST_BETWEEN)
    outer = _draw_effects(centres, errors, of_clusters, rng)[clusters]
    effects = outer + _draw_effects(means - outer, noise, of_cells, rng)
    return ClusterEffects(effects[cells.codes], float(np.sqrt(1 - between)))


def _excess_variance(values: FloatArray, errors: FloatArray, sets: IntArray) -> float:
    """The variance within sets beyond the `errors`, by DerSimonian and Laird's moments."""
    precisions = 1 / errors
    totals = np.bincount(sets, precisions)
    if (df := len(values) - len(totals)) == 0:
        return 0.0
    centres = np.bincount(sets, precisions * values) / totals
    squares = precisions @ (values - centres[sets]) ** 2
    return max(
        float((squares - df) / (totals - np.bincount(sets, precisions**2) / totals).sum()), 0
    )


def _draw_effects(
    values: FloatArray, errors: FloatArray, variance: float, rng: np.random.Generator
) -> FloatArray:
    share = variance / (variance + errors)
    return rng.normal(share * values, np.sqrt(share * errors))
