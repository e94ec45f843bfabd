"""An anchored fit's link to the earlier scale: its error, and the anchors that have drifted.

The sampler reports each draw with the anchors' weighted means exactly at their earlier values.
Those values have an error, and the anchors may have drifted since. Both move a whole draw at once,
so they widen every θ and change no rank.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.errors import listing
from lib.linking.anchors import LEAST_SD, Anchors
from lib.linking.departures import Departures, departures
from lib.linking.displacement import Baseline, Displacement
from lib.linking.drift import Drift, mirrored
from lib.models.items import Items
from lib.posterior.item_fit import FALSE_FLAG_RATE, FittedItems
from lib.sampler.draws import ItemDraws


@dataclass(frozen=True, eq=False)
class Link:
    """How a fit hangs on its `anchors`.

    Each draw was moved by θ → `stretch` · θ + `shift`. `by_drift` is the part of that which is due
    to drift, at the population's mean. All three are (chain, draw).
    """

    anchors: Anchors
    found: Departures  # as (parameter, anchor): difficulty, then any log discrimination
    drift_sd: float
    stretch: FloatArray
    shift: FloatArray
    by_drift: FloatArray
    centre: float  # the population's mean

    @classmethod
    def of(
        cls,
        fitted: FittedItems,
        anchors: Anchors,
        seed: int,
        weights: FloatArray | None = None,
        clusters: IntArray | None = None,
    ) -> "Link":
        """From draws that are as the sampler reported them.

        What `clusters` add to the anchors' errors is not in those draws, so it counts as drift in
        the linking error. It flags no anchor.
        """
        rng, shape = np.random.default_rng([seed, len(anchors)]), fitted.draws.shape
        count, scale = shape[0] * shape[1], anchors.scale
        baseline = _at_anchors(fitted, anchors)
        centre = float(np.average(baseline.nodes, weights=baseline.masses))
        pairs = _then_and_now(fitted, anchors, baseline, centre, weights, clusters)
        drifts = [Drift.of(pair, np.array([False, True])) for pair in pairs]
        drifted = np.zeros((2, count))
        drifted[: len(pairs)] = [np.diff(drift.offsets(count, rng))[:, 0] for drift in drifts]
        # Drift in difficulty is seen where the items meet the persons.
        pivot = (centre + scale.difficulty) / 2
        by_drift = drifted[0] + np.expm1(drifted[1]) * (centre - pivot)

        means = np.zeros((2, 2, len(anchors)))
        means[0, 0], means[1, 1] = scale.difficulty_weights, scale.slope_weights
        error = means.reshape(2, -1) @ anchors.covariance @ means.reshape(2, -1).T
        half = rng.multivariate_normal([0, 0], error, (count + 1) // 2, check_valid="ignore")
        moved, steeper = mirrored(half, count, rng).T * [[1], [anchors.model.has_slopes]]
        stretch = np.exp(drifted[1] - steeper)
        at_centre = moved + scale.difficulty + np.exp(-steeper) * (centre - scale.difficulty)
        shift = at_centre + by_drift - stretch * centre

        rate = FALSE_FLAG_RATE / len(pairs)
        tests = [[x[1] for x in departures(pair, len(anchors), rate)] for pair in pairs]
        found = Departures(*map(np.array, zip(*tests, strict=True)))
        by_draw = (x.reshape(shape) for x in (stretch, shift, by_drift))
        return cls(anchors, found, drifts[0].sd, *by_draw, centre)  # type: ignore[call-arg]

    def removed(self, fitted: FittedItems) -> ItemDraws:
        """Any draws of the anchored test, or of the earlier one, without the linking error."""
        responses = fitted.responses
        return self.anchors.scale_of(responses.items, responses.max_scores).applied(fitted.draws)

    @property
    def error(self) -> float:
        """The SD of the linking error, at the population's mean."""
        return float(np.std(self.stretch * self.centre + self.shift))

    def columns(self, items: tuple[str, ...]) -> pd.DataFrame:
        """The columns that anchors add to a table of `items`."""
        table = pd.DataFrame({"drift": self.found.effect[0], "drift_sd": self.found.se[0]})
        table = table.set_axis(self.anchors.places(items)).reindex(range(len(items)))
        table.insert(0, "anchor", np.isin(items, self.anchors.items))
        return table

    def fact(self, n_items: int) -> tuple[str, str]:
        """A line of the printed fit."""
        return "Anchors", (
            f"{len(self.anchors):,} of {n_items:,} items; every θ has a linking error of "
            f"{self.error:.2f} logits ({self.by_drift.std():.2f} from drift), which no rank has"
        )

    @property
    def cautions(self) -> tuple[str, ...]:
        """The anchors that have clearly drifted, if any have."""
        effect, words = self.found.effect, []
        for kind, at in zip(*np.nonzero(self.found.flagged), strict=True):
            size = effect[kind, at]
            change = f"{abs(size):.1f} logits {'harder' if size > 0 else 'easier'}"
            change = f"{np.exp(size):.1f} times as discriminating" if kind else change
            words.append(f"{listing([self.anchors.items[at]])} is {change}")
        if not words:
            return ()
        more = f", and {len(words) - 6:,} more" if len(words) > 6 else ""
        return (
            f"Against the other anchors, {', '.join(words[:6])}{more}. The linking error allows "
            "for this drift. If such an item was changed or leaked, remove it from the anchors and "
            "fit again.",
        )


def _at_anchors(fitted: FittedItems, anchors: Anchors) -> Baseline:
    """The fit's baseline, with the anchors at their earlier values."""
    baseline, known = Baseline.of(fitted), np.isin(fitted.responses.items, anchors.items)
    now, then = baseline.items, anchors.values
    items = Items(now.steps.copy(), now.discrimination.copy(), now.guessing.copy(), now.max_scores)
    items.steps[known.repeat(now.max_scores)] = then.steps
    items.discrimination[known], items.guessing[known] = then.discrimination, then.guessing
    return baseline._replace(items=items)


def _then_and_now(
    fitted: FittedItems,
    anchors: Anchors,
    baseline: Baseline,
    centre: float,
    weights: FloatArray | None,
    clusters: IntArray | None,
) -> list[list[Displacement]]:
    """The anchors in both calibrations: in difficulty, and in log discrimination if it is free."""
    own, places = np.arange(len(anchors)), anchors.places(fitted.responses.items)
    identity = np.eye(len(anchors))
    # An error in a slope shifts the item's curve where it meets the persons.
    lever = np.diag((anchors.difficulty - centre) / 2)
    readers = [np.hstack([identity, lever]), np.hstack([0 * identity, identity])]
    pairs = []
    for of_slopes in (False, True)[: 1 + anchors.model.has_slopes]:
        error = readers[of_slopes] @ anchors.covariance @ readers[of_slopes].T
        now = baseline.displacement(fitted.responses.scores, weights, of_slopes, clusters)
        now = now.only(places)
        # The earlier sample is taken to have had the same design effects.
        added = np.zeros(len(own))
        answered = np.searchsorted(places, now.items)
        ratios = _contrast_variances(error)[answered] / _contrast_variances(now.covariance)
        added[answered] = now.by_clusters * ratios
        then = Displacement(own, np.zeros(len(own)), error + LEAST_SD**2 * identity, added)
        pairs.append([then, now._replace(items=answered)])
    return pairs


def _contrast_variances(covariance: FloatArray) -> FloatArray:
    """Those of each value's distance from the mean of all."""
    return (covariance.diagonal() - 2 * covariance.mean(axis=0) + covariance.mean()).clip(1e-12)
