"""Items whose parameters are known from an earlier calibration, and the priors that they get."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.data.responses import Responses
from lib.errors import InputError, listing
from lib.models.items import ItemModel, Items
from lib.models.priors import ITEM_PRIOR
from lib.posterior.item_fit import FittedItems
from lib.sampler.items.anchoring import Anchoring, ItemPriors, Scale

LEAST_SD = 0.01
"""The SD of a fixed value, in logits or in log discrimination."""
# A few persons leave the other items loose, and a much tighter anchor would be a curved ridge.
# Their answers move an anchor by about a hundredth of what they would move a free item.
_LEAST_SD_FOR_ONE = 0.2
_LEAST_GUESSING = 0.003  # and its least SD


def difficulties(steps: FloatArray, max_scores: IntArray) -> FloatArray:
    """The mean of each item's steps, which run along the last axis."""
    return np.add.reduceat(steps, max_scores.cumsum() - max_scores, axis=-1) / max_scores


@dataclass(frozen=True, eq=False, repr=False)
class Anchors:
    """The items that hold a fit to an earlier scale, as `Fit.anchors` has them.

    `lib.fit(..., anchors=)` takes one. `table()` shows the values, and `without` drops items.

    >>> import lib
    >>> answers = lib.datasets.load("lsat7")
    >>> earlier = lib.fit(answers.take(range(0, 1000, 2)), prior="gaussian")
    >>> later = lib.fit(answers.take(range(1, 1000, 2)), prior="gaussian", anchors=earlier)
    >>> later.anchors.without("Q1")
    4 anchors of the Rasch model: "Q2", "Q3", "Q4", "Q5"
    """

    items: tuple[str, ...]
    model: ItemModel
    values: Items
    sds: Items  # each item's own error; that of a discrimination is in its log
    difficulty_sds: FloatArray
    # Of the difficulties and then the log discriminations, with the error that the items share.
    covariance: FloatArray
    lowest: int | None = None  # the rating that scored 0, if that is known

    @classmethod
    def of_fit(cls, fitted: FittedItems, model: ItemModel) -> "Anchors":
        """Every item of an earlier fit."""
        responses, draws = fitted.responses, fitted.draws
        tops = responses.max_scores
        by_draw = np.dstack([difficulties(draws.steps, tops), np.log(draws.discrimination)])
        found = cls(
            responses.items,
            model,
            draws.mean_items(tops),
            draws.map(lambda values: values.std(axis=(0, 1), keepdims=True)).items(0, tops),
            by_draw[..., : len(tops)].std(axis=(0, 1)),
            np.cov(by_draw.reshape(-1, 2 * len(tops)).T),
            responses.coding.lowest if responses.coding.full_marks is None else 0,
        )
        # An error that all items share moves the scale, and is no reason to loosen any of them.
        for _ in range(2):
            scale = found.scale
            own = scale.applied(draws)
            # Holding a weighted mean still takes that weight's share from an item's variance.
            kept = np.sqrt(1 - scale.difficulty_weights.clip(max=0.5))
            sds = Items(
                own.steps.std(axis=(0, 1)) / kept.repeat(tops),
                np.log(own.discrimination).std(axis=(0, 1))
                / np.sqrt(1 - scale.slope_weights.clip(max=0.5)),
                found.sds.guessing,
                tops,
            )
            spread = difficulties(own.steps, tops).std(axis=(0, 1)) / kept
            found = replace(found, sds=sds, difficulty_sds=spread)
        return found

    @property
    def difficulty(self) -> FloatArray:
        """The mean of each anchor's steps."""
        return difficulties(self.values.steps, self.values.max_scores)

    @property
    def scale(self) -> Scale:
        """The scale on which the anchors' precision-weighted means keep their values."""
        precisions = np.maximum([self.difficulty_sds, self.sds.discrimination], LEAST_SD) ** -2.0
        weights = precisions / precisions.sum(axis=1, keepdims=True)
        means = weights[0] @ self.difficulty, weights[1] @ np.log(self.values.discrimination)
        return Scale(self.values.max_scores, weights[0], weights[1], *map(float, means))

    def places(self, items: tuple[str, ...]) -> IntArray:
        """Where each anchor is among a test's `items`, or −1."""
        return pd.Index(items).get_indexer(pd.Index(self.items))

    def scale_of(self, items: tuple[str, ...], max_scores: IntArray) -> Scale:
        """The `scale`, for draws of a test that has all the anchors among its `items`."""
        own, weights = self.scale, np.zeros((2, len(items)))
        weights[:, self.places(items)] = own.difficulty_weights, own.slope_weights
        return Scale(max_scores, weights[0], weights[1], own.difficulty, own.log_slope)

    def anchoring(self, responses: Responses) -> Anchoring:
        """The sampler's priors, for a test that has the anchors in their order."""
        items, max_scores = responses.items, responses.max_scores
        least = max(LEAST_SD, _LEAST_SD_FOR_ONE / np.count_nonzero(responses.n_used) ** 0.5)
        anchored, own = np.isin(items, self.items), self.scale
        priors, at = ItemPriors.alike(ITEM_PRIOR, max_scores), anchored.repeat(max_scores)
        log_unit = (own.log_slope - ITEM_PRIOR.log_slope_mean) * self.model.has_slopes
        priors.step_mean[at] = np.exp(log_unit) * (self.values.steps - own.difficulty)
        fixed = least / np.exp(own.log_slope)
        priors.step_variance[at] = (np.exp(log_unit) * self.sds.steps.clip(fixed)) ** 2
        priors.log_slope_mean[anchored] = np.log(self.values.discrimination) - log_unit
        priors.log_slope_variance[anchored] = self.sds.discrimination.clip(least) ** 2
        mean = self.values.guessing.clip(_LEAST_GUESSING)
        size = (mean * (1 - mean) / self.sds.guessing.clip(_LEAST_GUESSING) ** 2 - 1).clip(2 / mean)
        priors.guessing_right[anchored] = size * mean
        priors.guessing_wrong[anchored] = (size * (1 - mean)).clip(2)
        return Anchoring(anchored, priors, self.scale_of(items, max_scores))

    def take(self, rows: IntArray) -> "Anchors":
        """Some of the anchors, in the order given."""
        tops = self.values.max_scores
        steps = [(tops.cumsum() - tops)[row] + step for row in rows for step in range(tops[row])]
        values, sds = (
            Items(x.steps[steps], x.discrimination[rows], x.guessing[rows], tops[rows])
            for x in (self.values, self.sds)
        )
        both = np.r_[rows, rows + len(tops)]
        names, covariance = tuple(self.items[row] for row in rows), self.covariance[both][:, both]
        spread = self.difficulty_sds[rows]
        return Anchors(names, self.model, values, sds, spread, covariance, self.lowest)

    def without(self, *items: str) -> "Anchors":
        """The other anchors. A fit with those calibrates these `items` afresh."""
        if unknown := [item for item in items if item not in self.items]:
            raise InputError(f"{listing(unknown)} is no anchor. They are {listing(self.items)}.")
        gone: BoolArray = np.isin(self.items, items)
        return self.take(np.flatnonzero(~gone))

    def table(self) -> pd.DataFrame:
        """An item bank: one row for each anchor, with its values and their own SDs."""
        values, sds, tops = self.values, self.sds, self.values.max_scores
        found = {"difficulty": (self.difficulty, self.difficulty_sds)}
        if self.model.has_slopes:
            slopes = values.discrimination
            found["discrimination"] = slopes, slopes * sds.discrimination
        if self.model.has_guessing:
            found["guessing"] = values.guessing, sds.guessing
        for step in range(tops.max() * self.model.partial_credit):
            at = tops.cumsum() - tops + np.minimum(step, tops - 1)
            blank = np.where(step < tops, 0, np.nan)
            found[f"step_{step + 1}"] = values.steps[at] + blank, sds.steps[at] + blank
        columns: dict[str, Any] = {"item": list(self.items)}
        for name, (value, sd) in found.items():
            columns |= {name: value, f"{name}_sd": sd}
        return pd.DataFrame(columns)

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        return f"{len(self):,} anchors of the {self.model.title} model: {listing(self.items)}"
