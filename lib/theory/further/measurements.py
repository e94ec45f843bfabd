"""Further data on one person or unit, as the chance of each outcome at each true value."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.integrate import cumulative_trapezoid
from scipy.special import expit, softmax

from lib.arrays import FloatArray
from lib.models.forms import resized
from lib.models.further import FurtherData
from lib.theory.fitted_test import FittedTest, flattened_slopes, weighted_scores
from lib.theory.noise import normal_average

_MOST_OUTCOMES = 600
_MOST_EXACT_ITEMS = 100
_REACH = 5  # SDs


class Measurement(NamedTuple):
    """Data that measure x + δ, for a normal δ.

    `exact` gives Pr(outcome | x + δ) as (point, outcome), or None if the outcomes are so many that
    they are as good as normal.
    """

    information: Callable[[FloatArray], FloatArray]
    noise_sd: float
    exact: Callable[[FloatArray], FloatArray | None] = lambda _: None

    def widened(self, factor: float) -> "Measurement":
        """With a sampling error that many times as large."""
        if factor == 1:
            return self
        return Measurement(lambda x: self.information(x) / factor**2, self.noise_sd)

    def outcomes(self, x: FloatArray, error: float, count: int) -> FloatArray:
        """Pr(outcome | x), as (x, outcome). `error` is a typical sampling error.

        Outcomes that are as good as normal are put in `count` bins, on the scale ∫ √information,
        where their SD is one.
        """
        points, average = normal_average(x, self.noise_sd, max(error, self.noise_sd / 4))
        table = self.exact(points)
        if table is None:
            scaled = cumulative_trapezoid(np.sqrt(self.information(points)), points, initial=0)
            bins = np.linspace(-_REACH, scaled[-1] + _REACH, count)
            table = softmax(-((scaled[:, None] - bins) ** 2) / 2, axis=1)
        return average @ table


def of_unit(data: FurtherData, row: int, multiple: float) -> Measurement:
    """That many times the unit's present data. Cases are rounded up."""
    weight = data.weight[row] * multiple
    if data.family == "binomial":
        weight = np.ceil(round(weight, 6))

    def law(x: FloatArray) -> Any:
        if data.family == "binomial":
            return stats.binom(weight, expit(x + data.shift[row]))
        return stats.poisson(weight * np.exp(x + data.shift[row]))

    def exact(points: FloatArray) -> FloatArray | None:
        if data.family == "normal":
            return None
        ends = law(points[[0, -1]])
        low, high = ends.mean() + np.array([-_REACH, _REACH]) * (ends.std() + 1)
        if high - low > _MOST_OUTCOMES:
            return None
        return np.exp(law(points[:, None]).logpmf(np.arange(max(int(low), 0), high)))

    share = weight / data.weight[row]
    return Measurement(lambda x: share * data.information(x, row), data.noise_sd[row], exact)


def of_items(test: FittedTest, length: int) -> Measurement:
    """That many new items like those of the longest form, in new bundles and at a new sitting."""
    present, noise = test.longest_form(length)
    form = resized(present, min(length, _MOST_EXACT_ITEMS))
    flatter = replace(form, discrimination=flattened_slopes(form, noise.bundle_sd))

    def exact(points: FloatArray) -> FloatArray | None:
        if length > _MOST_EXACT_ITEMS:
            return None
        return weighted_scores(form, noise, points, test.typical_persons, _MOST_OUTCOMES)

    copies = length / len(form.max_scores)
    return Measurement(lambda x: copies * flatter.information(x), noise.sitting_sd, exact)
