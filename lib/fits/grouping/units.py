"""Groups of a league table's units, such as schools in districts: a normal model of two levels.

A unit's true value is its group's mean plus a normal residual, and its estimate adds its error.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from lib.arrays import FloatArray, IntArray
from lib.fits.regression.modelled import GroupEvidence, normal_population
from lib.posterior.suppliers.groups import GroupCurves
from lib.survey.hierarchy import GroupDraws, draw_groups
from lib.survey.moderation import Errors

_WITHIN_SDS, _MOST_DRAWS, _FEWEST_DRAWS, _MOST_NUMBERS = 16, 1600, 320, 1_000_000


class Units(NamedTuple):
    """Estimates, their standard errors, and each one's group."""

    estimate: FloatArray
    se: FloatArray
    group: IntArray

    def evidence(self, of_members: bool, rng: np.random.Generator) -> GroupEvidence:
        """Of each group's population of units, or of the mean of its very members."""
        rows = np.lexsort(self)
        ordered = Units(self.estimate[rows], self.se[rows], self.group[rows])
        count, scale = self.group.max() + 1, max(ordered.estimate.std(), float(np.median(self.se)))
        each = int(np.clip(_MOST_NUMBERS // count, _FEWEST_DRAWS, _MOST_DRAWS)) // _WITHIN_SDS
        parts = []
        for within in ordered._within_sds(scale):
            means, precisions = ordered._means(within)
            errors = Errors(precisions**-0.5, None)
            found = draw_groups(np.tile(means, (each, 1)), errors, scale, rng)
            parts.append(ordered._of_members(found, within) if of_members else found)
        order = rng.permutation(each * _WITHIN_SDS)
        means, sds, centre, spread = (np.concatenate(x)[order] for x in zip(*parts, strict=True))
        curves = GroupCurves.normal(means, sds)
        return GroupEvidence(np.arange(count), curves, normal_population(centre, spread))

    def _total(self, values: FloatArray) -> FloatArray:
        return np.bincount(self.group, values).astype(float)

    def _means(self, within: float) -> tuple[FloatArray, FloatArray]:
        """The groups' weighted means and their precisions, given the SD within groups."""
        weights = 1 / (within**2 + self.se**2)
        return self._total(weights * self.estimate) / self._total(weights), self._total(weights)

    def _within_sds(self, scale: float) -> FloatArray:
        """Equally likely values of that SD, by restricted likelihood and a half-normal prior."""
        edges = np.append(0, scale * np.geomspace(1e-6, 5, 400))
        for _ in range(2):
            sds = (edges[1:] + edges[:-1]) / 2
            logs = np.array([self._log_likelihood(sd) for sd in sds]) - (sds / scale) ** 2 / 2
            used, cdf = edges, np.append(0, softmax(logs + np.log(np.diff(edges))).cumsum())
            low, high = np.interp([1e-6, 1 - 1e-6], cdf, used)
            edges = np.linspace(low, high, 100)
        return np.interp((np.arange(_WITHIN_SDS) + 0.5) / _WITHIN_SDS, cdf, used)

    def _log_likelihood(self, within: float) -> float:
        (means, precisions), variances = self._means(within), within**2 + self.se**2
        squares = (self.estimate - means[self.group]) ** 2 / variances
        return -((squares + np.log(variances)).sum() + np.log(precisions).sum()) / 2

    def _of_members(self, found: GroupDraws, within: float) -> GroupDraws:
        """Each unit lies between its estimate and its group's mean."""
        kept, sizes = within**2 / (within**2 + self.se**2), np.bincount(self.group)
        pull, own = self._total(1 - kept) / sizes, self._total(kept * self.estimate) / sizes
        sds = np.hypot(pull * found.sds, np.sqrt(self._total(kept * self.se**2)) / sizes)
        return found._replace(means=own + pull * found.means, sds=sds)
