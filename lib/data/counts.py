"""Counts of events, and counts by grade. A unit may have several rows, such as its patients.

A count is known to lie from `low` to `high`, which differ only where it was suppressed.
"""

from typing import NamedTuple

from lib.arrays import FloatArray, IntArray
from lib.data.case_mix import Covariates

WIDEST_RANGE = 100
"""The most values that a suppressed count may stand for."""


class Counts(NamedTuple):
    """Events out of a number of cases, or against an expected number."""

    unit: IntArray  # of each row: 0, 1, ..., and each occurs
    low: IntArray
    high: IntArray
    exposure: FloatArray  # the cases, or the expected number
    of_cases: bool
    covariates: Covariates

    @property
    def scale(self) -> str:
        """What the units are ranked by."""
        return "rate" if self.of_cases else "ratio"


class Grades(NamedTuple):
    """Counts as (row, grade), with the lowest grade first."""

    unit: IntArray
    low: IntArray
    high: IntArray
    labels: tuple[str, ...]
    covariates: Covariates
