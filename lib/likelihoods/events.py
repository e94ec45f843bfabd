"""Binomial events out of cases, and Poisson events against an expected number."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from lib.arrays import FloatArray, IntArray
from lib.data.counts import Counts
from lib.likelihoods.rows import Rows, over_ranges, summed


@dataclass(frozen=True, eq=False)
class EventRows(Rows):
    """η is the log odds of an event, or the log of the ratio. `sizes` is the exposure."""

    low: IntArray
    high: IntArray
    of_cases: bool

    is_standardised = True

    @classmethod
    def of(cls, counts: Counts) -> "EventRows":
        """From rows in order. Neighbours that are alike are added up, unless one is a range."""
        unit, low, high, exposure, of_cases, (values, _) = counts
        ranges, differs = low < high, (np.diff(values, axis=0) != 0).any(axis=1)
        apart = (np.diff(unit) != 0) | differs | ranges[1:] | ranges[:-1]
        starts = np.flatnonzero(np.append(True, apart))
        sizes, low, high = (np.add.reduceat(x, starts) for x in (exposure, low, high))
        return cls(unit[starts], values[starts], sizes.astype(float), low, high, of_cases)

    @property
    def start(self) -> float:
        """That of all events together, with a half added so that there are some."""
        events, size = (self.low + self.high).sum() / 2, self.sizes.sum()
        return float(np.log((events + 0.5) / (size - events + 0.5 if self.of_cases else size)))

    @cached_property
    def _terms(self) -> tuple[IntArray, FloatArray, FloatArray, IntArray]:
        """Every count that a row may have: its row, itself, its log constant; and the starts."""
        rows, events, starts = over_ranges(self.low, self.high)
        n = self.sizes[rows]
        ways = gammaln(n + 1) - gammaln(n - events + 1) if self.of_cases else events * np.log(n)
        return rows, events[:, None].astype(float), (ways - gammaln(events + 1))[:, None], starts

    def log_likelihoods(self, eta: FloatArray) -> FloatArray:
        """The log probability of the count, or of its range."""
        rows, events, constants, starts = self._terms
        if self.of_cases:
            cumulant = np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))
        else:
            cumulant = np.exp(np.minimum(eta, 300))
        return summed(constants + events * eta[rows], starts) - self.sizes[:, None] * cumulant
