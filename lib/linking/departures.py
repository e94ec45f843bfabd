"""Which items stand apart in which groups, once each group's ability is taken out.

A group's shifts are the sum of a constant for the group and one for each item, fitted by
generalised least squares. A cell that clearly departs from that is set aside, worst first, so that
it pulls neither constant and the other cells are judged without it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lib.arrays import BoolArray, FloatArray
from lib.linking.displacement import Displacement
from lib.posterior.item_fit import FALSE_FLAG_RATE

SMALLEST_EFFECT = 0.3
"""Smaller departures are not flagged, however many persons make them certain."""

_ROUNDING = 1e-8


class Departures(NamedTuple):
    """Each cell's departure, as (group, item); NaN where there is nothing to compare it with."""

    effect: FloatArray
    se: FloatArray
    p: FloatArray
    flagged: BoolArray


def departures(
    groups: Sequence[Displacement], n_items: int, rate: float = FALSE_FLAG_RATE
) -> Departures:
    """Compare each group with the others, or the second of two with the first.

    Chance flags any cell at all with a probability of at most `rate`.
    """
    values, precisions = np.zeros((len(groups), n_items)), np.zeros((len(groups), n_items, n_items))
    for g, (items, shifts, covariance, by_clusters) in enumerate(groups):
        inverse = np.linalg.inv(covariance + by_clusters * np.eye(len(items)))
        total = inverse.sum(axis=0)
        values[g, items] = shifts
        precisions[g][np.ix_(items, items)] = inverse - np.outer(total, total) / total.sum()
    aside = np.zeros(values.shape, bool)
    effect, se = _effects(values, precisions, aside)
    compared = np.isfinite(se)
    tested = compared & (np.arange(len(groups)) >= (len(groups) == 2))[:, None]
    while True:
        effect, se = np.where(tested, effect, np.nan), np.where(tested, se, np.nan)
        p = 2 * ndtr(-np.abs(effect) / se)
        flagged = (p < rate / max(tested.sum(), 1)) & (np.abs(effect) >= SMALLEST_EFFECT)
        # Most of a group's items, and half of an item's groups, must remain as the standard.
        room = (2 * aside.sum(axis=1) + 2 < compared.sum(axis=1))[:, None]
        room = room & (2 * aside.sum(axis=0) + 2 <= compared.sum(axis=0))
        size = np.where(flagged & room & ~aside, np.abs(effect) / se, 0)
        worst = (size > 0) & (size == size.max(axis=1, keepdims=True))
        # Among many groups, no one of them pulls an item's constant far.
        worst &= size >= size.max(axis=0) * (1 if len(groups) < 30 else 0.5)
        if not worst.any():
            return Departures(effect, se, p, flagged)
        aside[worst.any(axis=1), size.argmax(axis=1)[worst.any(axis=1)]] = True
        effect, se = _effects(values, precisions, aside)


def _effects(
    values: FloatArray, precisions: FloatArray, aside: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Each cell's effect and its standard error, if it had a parameter, as those `aside` have."""
    swept, readers = precisions.copy(), {}
    for g in np.flatnonzero(aside.any(axis=1)):
        inverse = np.linalg.pinv(precisions[g][aside[g]][:, aside[g]], hermitian=True)
        readers[g] = inverse, inverse @ precisions[g][aside[g]]
        swept[g] -= precisions[g][:, aside[g]] @ readers[g][1]
    covariance = np.linalg.pinv(swept.sum(axis=0), _ROUNDING, hermitian=True)
    residuals = values - covariance @ np.einsum("gij,gj->i", swept, values)
    information = np.einsum("gii->gi", swept) - ((swept @ covariance) * swept).sum(axis=2)
    known = information > _ROUNDING * (1 + np.einsum("gii->gi", precisions))
    variance = 1 / np.where(known, information, np.nan)
    effect = variance * np.einsum("gij,gj->gi", swept, residuals)
    for g, (inverse, reader) in readers.items():
        effect[g, aside[g]] = reader @ residuals[g]
        variance[g, aside[g]] = np.diag(inverse + reader @ covariance @ reader.T)
    return effect, np.sqrt(variance)
