"""Counts in ordered grades: the heteroskedastic ordered probit.

A unit's pupils are normal about its θ, with an SD of its own, and common cuts divide them into
grades (Lockwood, Castellano & Shear, 2018). The units' log SDs are normal, and each is integrated
out. The cuts, and the centre and spread of the log SDs, are estimated from everybody and then held.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import gammaln, logsumexp, ndtr, ndtri

from lib.arrays import FloatArray, IntArray
from lib.data.counts import Grades
from lib.likelihoods.rows import Rows, Rule, over_ranges, summed
from lib.likelihoods.spread import between_sd
from lib.models.priors import EFFECT_PRIOR

_ROUGH, _FINE = Rule.of(3), Rule.of(7)
_LONGEST_STEP = 0.3
_FAR = 1e3  # stands for an infinite cut


@dataclass(frozen=True, eq=False)
class GradeRows(Rows):
    """A row for each grade that somebody may have. `sizes` is the middle of its count's range."""

    grade: IntArray
    low: IntArray
    high: IntArray
    pupils: FloatArray  # in all the grades that were counted with this one
    cuts: FloatArray
    log_sds: FloatArray  # each unit's posterior mean and SD, and their population's
    log_sd_errors: FloatArray
    log_sd_centre: float = 0.0
    log_sd_spread: float = 0.1

    @classmethod
    def of(cls, grades: Grades) -> "GradeRows":
        """From rows in order, with the cuts of everybody together."""
        unit, low, high, _, (values, _) = grades
        middle, count = (low + high) / 2, unit.max() + 1
        if not values.size and (low == high).all():
            starts = np.flatnonzero(np.diff(unit, prepend=-1))
            low = high = np.add.reduceat(low, starts)
            unit, values, middle = unit[starts], values[starts], low * 1.0
        row, grade = cells = np.nonzero(high)
        cuts = ndtri(middle.sum(axis=0).cumsum()[:-1] / middle.sum())
        counts = low[cells], high[cells], middle.sum(axis=1)[row]
        spreads = np.zeros(count), np.full(count, 0.05)
        return cls(unit[row], values[row], middle[cells], grade, *counts, cuts, *spreads)

    @property
    def start(self) -> float:
        """The first cuts are those of a standard normal."""
        return 0.0

    @property
    def has_spreads(self) -> bool:
        """With two grades a unit's SD cannot be told from its mean, so all have the same."""
        return len(self.cuts) > 1

    def _bounds(self, eta: FloatArray, log_sds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each row's two cuts, in its unit's SDs from η."""
        edges, shrink = np.r_[-_FAR, self.cuts, _FAR], np.exp(-log_sds)[self.unit, None]
        lower, upper = (shrink * (edges[self.grade + at, None] - eta) for at in (0, 1))
        return lower, upper

    @cached_property
    def _terms(self) -> tuple[IntArray, FloatArray, FloatArray, IntArray]:
        """A suppressed count is summed over as a Poisson one, at its row's likely total."""
        rows, counts, starts = over_ranges(self.low, self.high)
        constants = counts * np.log(self.pupils[rows]) - gammaln(counts + 1)
        return rows, counts[:, None].astype(float), constants[:, None], starts

    def _at(self, eta: FloatArray, log_sds: FloatArray) -> FloatArray:
        rows, counts, constants, starts = self._terms
        return summed(
            constants + counts * np.log(_between(*self._bounds(eta, log_sds)))[rows], starts
        )

    def _log_sds(self, rule: Rule) -> FloatArray:
        """Each unit's, at the nodes of its posterior, as (node, unit)."""
        return self.log_sds + rule.nodes[:, None] * self.log_sd_errors * self.has_spreads

    def log_likelihoods(self, eta: FloatArray) -> FloatArray:
        """Averaged over the posterior of the unit's SD."""
        by_node = zip(_ROUGH.weights, self._log_sds(_ROUGH), strict=True)
        return np.sum([weight * self._at(eta, log_sds) for weight, log_sds in by_node], axis=0)

    def unit_log_likelihoods(self, eta: FloatArray) -> FloatArray:
        """Integrated over the population of SDs, by quadrature about each unit's posterior."""
        if not self.has_spreads:
            return self.totals(self._at(eta, self.log_sds))
        log_sds = self._log_sds(_FINE)
        prior = -(((log_sds - self.log_sd_centre) / self.log_sd_spread) ** 2) / 2
        rule = (np.log(_FINE.weights) + _FINE.nodes**2 / 2)[:, None]
        weights = prior + rule + np.log(self.log_sd_errors / self.log_sd_spread)
        by_node = np.array([self.totals(self._at(eta, each)) for each in log_sds])
        return logsumexp(by_node + weights[..., None], axis=0)

    def updated(self, eta: FloatArray, sds: FloatArray) -> Self:
        """One Newton step for the units' log SDs, and then one for the cuts."""
        if not self.has_spreads:
            return self
        points = eta[:, None] + sds[:, None] * _ROUGH.nodes
        return self._with_spreads(points)._with_cuts(points)

    def _with_spreads(self, points: FloatArray) -> Self:
        by_node = [(self._at(points, x) * _ROUGH.weights).sum(1) for x in self._log_sds(_ROUGH)]
        scores, precisions = _ROUGH.slopes(self.totals(np.transpose(by_node)), self.log_sd_errors)
        # A few pupils can make the curve convex. Some curvature is kept, to set the step by.
        precisions = np.maximum(precisions, 0.05 * self.totals(self.sizes))
        estimates = self.log_sds + scores / precisions
        spread = between_sd(estimates, precisions, np.sqrt(EFFECT_PRIOR.log_spread))
        errors = (precisions + spread**-2) ** -0.5
        kept = precisions * errors**2
        centre = float(np.average(estimates, weights=kept).clip(-3, 1))
        steps = (centre + kept * (estimates - centre) - self.log_sds).clip(
            -_LONGEST_STEP, _LONGEST_STEP
        )
        return replace(
            self,
            log_sds=self.log_sds + steps,
            log_sd_errors=errors,
            log_sd_centre=centre,
            log_sd_spread=spread,
        )

    def _with_cuts(self, points: FloatArray) -> Self:
        """The step is in the gaps between the cuts: θ takes up their common shift."""
        size = len(self.cuts) + 2
        scores, information = np.zeros(size), np.zeros((size, size))
        rows, counts, constants, starts = self._terms
        for weight, log_sds in zip(_ROUGH.weights, self._log_sds(_ROUGH), strict=True):
            lower, upper = self._bounds(points, log_sds)
            chances = _between(lower, upper)
            terms = constants + counts * np.log(chances)[rows]
            likely = np.add.reduceat(counts * np.exp(terms - summed(terms, starts)[rows]), starts)
            shares = weight * _ROUGH.weights * likely
            heights = np.exp(-log_sds)[self.unit, None] / (np.sqrt(2 * np.pi) * chances)
            slopes = -heights * np.exp(-(lower**2) / 2), heights * np.exp(-(upper**2) / 2)
            for a, first in enumerate(slopes):
                scores += np.bincount(self.grade + a, (shares * first).sum(axis=1), size)
                for b, second in enumerate(slopes):
                    cells, products = (self.grade + a, self.grade + b), shares * first * second
                    np.add.at(information, cells, products.sum(axis=1))
        # The ridge is a pupil's worth, and keeps a step finite where the grades never overlap.
        steps = np.linalg.solve(information[1:-1, 1:-1] + np.eye(size - 2), scores[1:-1])
        gaps = np.diff(self.cuts)
        gaps = gaps * np.exp((np.diff(steps) / gaps).clip(-_LONGEST_STEP, _LONGEST_STEP))
        cuts = np.append(0, gaps.cumsum())
        return replace(self, cuts=cuts - cuts.mean() + self.cuts.mean())

    @property
    def unit_variances(self) -> FloatArray:
        """The posterior mean of each unit's variance."""
        return np.exp(2 * self.log_sds + 2 * self.has_spreads * self.log_sd_errors**2)


def _between(lower: FloatArray, upper: FloatArray) -> FloatArray:
    """Φ(upper) − Φ(lower), from the nearer tail."""
    side = np.where(lower + upper > 0, -1, 1)
    return np.maximum(side * (ndtr(side * upper) - ndtr(side * lower)), 1e-300)
