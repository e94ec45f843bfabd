"""The change in a population's mean since the fit that gave the anchors."""

from dataclasses import dataclass

import numpy as np

from lib.arrays import FloatArray
from lib.errors import InputError
from lib.linking.anchors import difficulties
from lib.linking.drift import mirrored
from lib.linking.link import Link
from lib.posterior.item_fit import FittedItems
from lib.posterior.population import population_moments
from lib.posterior.table import interval_ends
from lib.posterior.waist import Limits

_ROUNDED = 0.0051  # A bank may have been written to two decimals.


@dataclass(frozen=True)
class Gain:
    """A later population's mean less an earlier one's, in logits, as `Fit.gain` returns it.

    `sd` counts the sampling of both sets of persons, both calibrations of the anchors, and the
    anchors' drift, whose own part is `drift_sd`. `probability` is that of a gain above zero.

    >>> print(Gain(0.31, 0.08, 0.18, 0.44, 0.999, 0.04, 0.9))
    Gain 0.31 ± 0.08 logits, 90% interval 0.18 to 0.44; drift alone gives ± 0.04
    """

    estimate: float
    sd: float
    lower: float
    upper: float
    probability: float
    drift_sd: float
    level: float

    def __str__(self) -> str:
        return (
            f"Gain {self.estimate:z.2f} ± {self.sd:.2f} logits, {100 * self.level:g}% interval "
            f"{self.lower:z.2f} to {self.upper:z.2f}; drift alone gives ± {self.drift_sd:.2f}"
        )


def gain(
    link: Link,
    later: tuple[FittedItems, Limits],
    earlier: tuple[FittedItems, Limits],
    excess: float,
    level: float,
) -> Gain:
    """Measure each mean from its own draw of the anchors, so that each error counts once.

    `excess` is the variance that the two samples' designs add to that of the draws.
    """
    ends = interval_ends(level)
    _check_source(link, earlier[0])
    now, then = (_means(link, *each) for each in (later, earlier))
    now = now + link.by_drift.ravel()
    # The two fits are independent, so any draw of one goes with any of the other.
    count, rng = 8 * max(len(now), len(then)), np.random.default_rng(0)
    gains = np.resize(now, count) - rng.permutation(np.resize(then, count))
    gains += mirrored(rng.normal(0, np.sqrt(excess), count // 2), count, rng)
    figures = gains.mean(), gains.std(), *np.quantile(gains, ends), np.mean(gains > 0)
    estimate, sd, lower, upper, probability = map(float, figures)
    return Gain(estimate, sd, lower, upper, probability, float(link.by_drift.std()), float(level))


def _means(link: Link, fitted: FittedItems, limits: Limits) -> FloatArray:
    return population_moments(link.removed(fitted), limits)[0].ravel()


def _check_source(link: Link, earlier: FittedItems) -> None:
    responses, anchors = earlier.responses, link.anchors
    places = anchors.places(responses.items)
    theirs = difficulties(earlier.draws.steps.mean(axis=(0, 1)), responses.max_scores)[places]
    if places.min() < 0 or np.abs(theirs - anchors.difficulty).max() > _ROUNDED:
        raise InputError(
            "The anchors of this fit did not come from `earlier`, so the errors that the two share "
            "are unknown. Fit again with `earlier` as the anchors, or add up the yearly gains."
        )
