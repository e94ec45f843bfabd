"""What more data like a league's own would say about each unit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import expit

from lib.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class FurtherData:
    """As much data again, by input row.

    A unit yields a normal estimate of precision `weight`, the events in `weight` cases, or those
    against `weight` expected. They measure x + `shift` + δ, where x is the `link` of θ, and δ is
    normal with the SD `noise_sd` however many the data are.
    """

    family: Literal["normal", "binomial", "poisson"]
    weight: FloatArray
    noise_sd: FloatArray
    shift: FloatArray
    sizes: FloatArray | None = None  # the present data, in `noun`; None if that is not known
    noun: str = "data"
    noise: str = "change from year to year"
    remedy: str = "pool several years"
    link: Callable[[FloatArray], FloatArray] = field(default=np.asarray, kw_only=True)

    def information(self, x: FloatArray, rows: IntArray | int) -> FloatArray:
        """That of as much data again about x, whose last axis goes with `rows`.

        >>> cases = FurtherData("binomial", np.array([100.0]), np.zeros(1), np.zeros(1))
        >>> cases.information(np.zeros(1), 0)
        array([25.])
        """
        return self.weight[rows] * self._of_one(x + self.shift[rows])

    def _of_one(self, x: FloatArray) -> FloatArray:
        if self.family == "binomial":
            return expit(x) * expit(-x)
        return np.exp(x) if self.family == "poisson" else np.ones_like(x)

    def stabilised(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """x on the scale where a typical unit's error has one size throughout; and its slope."""
        x = x + np.median(self.shift)
        slope = np.sqrt(self._of_one(x))
        if self.family == "binomial":
            return 2 * np.arctan(np.exp(x / 2)), slope
        return 2 * slope if self.family == "poisson" else x, slope
