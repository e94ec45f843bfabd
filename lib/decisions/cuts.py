"""Cuts, stated on the θ scale or as expected raw scores, and echoed both ways."""

from dataclasses import dataclass
from math import floor, log10

import numpy as np

from lib.arrays import FloatArray
from lib.decisions.specification import SelectionTarget
from lib.fits.base import BaseFit
from lib.posterior.population import density_and_cdf
from lib.posterior.ranking.average import TrueAverage


@dataclass(frozen=True)
class Cut:
    """A cut as a θ and as an expected raw score, with the population's `share` beyond it.

    Only a fit to item responses has a raw score, and only an average has an `sd`.
    """

    theta: float
    score: float | None
    max_score: int | None
    share: float
    sd: float = 0.0
    in_percent: bool = False

    def written(self, value: float, digits: int) -> str:
        """A number on the cut's scale."""
        return f"{100 * value:.{digits}g}%" if self.in_percent else f"{value:.{digits}g}"

    def __str__(self) -> str:
        share = f"{self.share:.1%} of the population is beyond it"
        doubt = f" ± {self.written(self.sd, 2)}" if self.sd else ""
        if self.score is None:
            # An average is given to the last digit of its SD.
            shown = round(self.theta, 1 - floor(log10(self.sd))) if self.sd else self.theta
            return f"{self.written(shown, 6)}{doubt}; {share}"
        score = f"an expected raw score of {self.score:.1f} out of {self.max_score:,}"
        return f"θ = {self.theta:z.2f}{doubt}, {score}; {share}"


def locate(fit: BaseFit, target: SelectionTarget) -> tuple[Cut, FloatArray | float | TrueAverage]:
    """The echo of the target's cut, and its θ: one for each draw, if the cut is a score."""
    theta = target.value
    if target.is_average:
        average = fit.true_average
        theta = float(average.weights @ fit.averages.mean)
        score, most = fit.raw_score_at(theta) or (None, None)
        return Cut(
            theta, score, most, _share(fit, theta, target), average.sd, fit.in_percent
        ), average
    if target.keyword.endswith("_score"):
        by_draw, full = fit.cut_at_raw_score(target.keyword, target.value)
        theta = float(np.median(by_draw))
        return Cut(theta, target.value, full, _share(fit, theta, target)), by_draw
    score, most = fit.raw_score_at(theta) or (None, None)
    return Cut(theta, score, most, _share(fit, theta, target), 0.0, fit.in_percent), theta


def _share(fit: BaseFit, theta: float, target: SelectionTarget) -> float:
    below = float(density_and_cdf(fit.population, fit.transform.inverse([theta]))[1].mean())
    return below if target.is_low else 1 - below
