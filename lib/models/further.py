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
        x = x + self.shift[rows]
        if self.family == "binomial":
            return self.weight[rows] * expit(x) * expit(-x)
        return self.weight[rows] * (np.exp(x) if self.family == "poisson" else np.ones_like(x))
