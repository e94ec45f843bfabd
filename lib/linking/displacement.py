"""How far each item would move if one group of persons were calibrated alone.

The group's population is the fitted G, tilted by exp(αθ + βθ²) to the group's own mean and spread.
With that mean held, each item gets a shift in difficulty, and optionally in log discrimination, by
marginal maximum likelihood. A shift common to all items cannot be told from the group's ability,
so only contrasts between items mean anything; `departures` takes those.

The information is Louis's: that of complete data, less the posterior variance of the score. The
variance is taken from the score's regression on θ and θ², which costs no more than the score.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray, ScoreArray
from lib.models.items import Items
from lib.posterior.item_fit import FittedItems, MeanModel

# Weak priors keep a shift finite where everybody has the same score.
_TILT_SD, _SHIFT_SD, _LOG_SLOPE_SD = 3.0, 3.0, 1.0
_MOST_PERSONS = 20_000
_MOST_STEPS, _TOLERANCE, _NUDGE = 40, 2e-3, 1e-5


class Displacement(NamedTuple):
    """The shifts of some items, given by their numbers, with the shifts' covariance.

    That is for independent persons. `by_clusters` is what sampled clusters add to each variance.
    """

    items: IntArray
    values: FloatArray
    covariance: FloatArray
    by_clusters: FloatArray | float = 0.0

    def only(self, items: IntArray) -> "Displacement":
        """The part that is about these items."""
        kept = np.isin(self.items, items)
        covariance, added = (
            self.covariance[kept][:, kept],
            np.where(kept, self.by_clusters, 0)[kept],
        )
        return Displacement(self.items[kept], self.values[kept], covariance, added)


class Baseline(NamedTuple):
    """The items from which shifts are measured, and G's masses at some nodes."""

    items: Items
    nodes: FloatArray
    masses: FloatArray

    @classmethod
    def of(cls, fitted: FittedItems) -> "Baseline":
        """The posterior means."""
        model = MeanModel.of(fitted, 50)
        kept = model.population > 1e-7
        items = fitted.draws.mean_items(fitted.responses.max_scores)
        return cls(items, model.nodes[kept], model.population[kept])

    def displacement(
        self,
        scores: ScoreArray,
        weights: FloatArray | None = None,
        of_slopes: bool = False,
        clusters: IntArray | None = None,
    ) -> Displacement:
        """The shifts in difficulty, or else in log discrimination, of the items answered."""
        rows, weights = _sample(scores, np.ones(len(scores)) if weights is None else weights)
        asked = (scores[rows] != MISSING).any(axis=0)
        group = _Group(self, asked, scores[rows][:, asked], weights)
        count = int(asked.sum())
        position = group.maximum(np.zeros(2), np.arange(2))[0]
        position = np.r_[position, np.zeros(count * (1 + of_slopes))]
        # Shifts stand in for the group's mean, and slopes for its spread.
        free = np.arange(1 + of_slopes, len(position))
        position, covariance, influences = group.maximum(position, free)
        added = 0.0 if clusters is None else _by_clusters(influences[:, -count:], clusters[rows])
        found = position[-count:], covariance[-count:, -count:], added
        return Displacement(np.flatnonzero(asked), *found)


def _by_clusters(influences: FloatArray, clusters: IntArray) -> FloatArray | float:
    """What an item's being easier in some clusters, as where it was taught, adds to its variance.

    Few clusters show one item's design effect poorly, so none is put below the items' average.
    """
    clusters = np.unique(clusters, return_inverse=True)[1]
    if (count := clusters.max() + 1) == 1:
        return 0.0
    contrasts = influences - influences.mean(axis=1, keepdims=True)
    contrasts -= contrasts.mean(axis=0)
    totals = np.zeros((count, contrasts.shape[1]))
    np.add.at(totals, clusters, contrasts)
    simple = (contrasts**2).sum(axis=0).clip(1e-300)
    effects = (totals**2).sum(axis=0) * count / (count - 1) / simple
    return simple * (effects.clip(max(effects.mean(), 1)) - 1)


def _sample(scores: ScoreArray, weights: FloatArray) -> tuple[IntArray, FloatArray]:
    """The rows that count, or a sample of very many, with weights that sum to Kish's size."""
    rows = np.flatnonzero((weights > 0) & (scores != MISSING).any(axis=1))
    if len(rows) > _MOST_PERSONS:
        rows = rows[np.lexsort([weights[rows], *scores[rows].T])]  # whatever the rows' order
        rows = np.random.default_rng(0).choice(rows, _MOST_PERSONS, replace=False)
    kept = weights[rows] / weights[rows].max()
    return rows, kept * kept.sum() / (kept @ kept)


class _Group:
    """One group's likelihood. A position lists α and β, then any shifts, then any log slopes."""

    def __init__(
        self, baseline: Baseline, asked: BoolArray, scores: ScoreArray, weights: FloatArray
    ) -> None:
        self.items, self.nodes = baseline.items.only(asked), baseline.nodes
        self.weights, self.log_masses = weights, np.log(baseline.masses)
        categories = range(self.items.max_scores.max() + 1)
        self.chosen = np.array([scores == score for score in categories], float)
        mean = np.average(self.nodes, weights=baseline.masses)
        sd = np.sqrt(np.average((self.nodes - mean) ** 2, weights=baseline.masses) + 0.01)
        self.z = ((self.nodes - mean) / sd).clip(-5, 5)

    def maximum(
        self, position: FloatArray, free: IntArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The mode in the `free` coordinates, their covariance, and each person's influence.

        Under weights, the covariance is a sandwich.
        """
        count, position = len(self.items.max_scores), position.copy()
        prior = np.repeat([_TILT_SD, _SHIFT_SD, _LOG_SLOPE_SD], [2, count, count])[free] ** -2.0
        last, length = np.zeros(len(free)), 1.0
        for _ in range(_MOST_STEPS):
            scores, information = self._derivatives(position, self.weights)
            inverse = np.linalg.inv(_positive(information[free][:, free]) + np.diag(prior))
            step = inverse @ (scores.sum(axis=0)[free] - prior * position[free])
            length *= 0.5 if step @ last < -0.5 * last @ last else 1.0  # It overshot.
            position[free] += length * step / max(1, np.abs(step).max())
            if length * np.abs(last := step).max() < _TOLERANCE:
                break
        influences = scores[:, free] @ inverse
        if np.ptp(self.weights) == 0:
            return position, inverse, influences
        squared = self._derivatives(position, self.weights**2)[1][free][:, free]
        return position, inverse @ (_positive(squared) + np.diag(prior)) @ inverse, influences

    def _log_curves(self, moves: FloatArray) -> FloatArray:
        """log Pr(score | θ) as (score, θ, item), after shifts and changes in log slope."""
        shifts, log_slopes = moves
        moved = replace(
            self.items,
            steps=self.items.steps + shifts.repeat(self.items.max_scores),
            discrimination=self.items.discrimination * np.exp(log_slopes),
        )
        return np.log(moved.probabilities(self.nodes).clip(1e-100)).transpose(2, 0, 1)

    def _derivatives(
        self, position: FloatArray, weights: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Each person's weighted score, and the information."""
        count = len(self.items.max_scores)
        kinds, moves = (len(position) - 2) // count, np.zeros((2, count))
        moves[:kinds] = position[2:].reshape(kinds, count)
        log_curves = self._log_curves(moves)
        slopes = [
            (self._log_curves(moves + _NUDGE * np.eye(2)[kind, :, None]) - log_curves) / _NUDGE
            for kind in range(kinds)
        ]
        tilted = self.log_masses + position[0] * self.z + position[1] * self.z**2
        masses = softmax(tilted)
        powers = np.column_stack([self.z, self.z**2])
        powers -= masses @ powers
        posterior = softmax(tilted + (self.chosen @ log_curves.transpose(0, 2, 1)).sum(0), axis=1)

        def by_person(kernel: FloatArray) -> FloatArray:
            own = [(self.chosen * (kernel @ slope)).sum(axis=0) for slope in slopes]
            return np.hstack([kernel @ powers, *own])

        information = np.zeros((len(position), len(position)))
        information[:2, :2] = weights.sum() * powers.T * masses @ powers
        takers = (posterior.T * weights) @ self.chosen.sum(axis=0)
        for k, first in enumerate(slopes):
            for m, second in enumerate(slopes):
                at = 2 + k * count + np.arange(count), 2 + m * count + np.arange(count)
                information[at] = (takers * np.exp(log_curves) * first * second).sum(axis=(0, 1))
        for term in _orthonormal(posterior, self.z):
            covariances = by_person(posterior * term)
            information -= (covariances.T * weights) @ covariances
        return weights[:, None] * by_person(posterior), information


def _orthonormal(posterior: FloatArray, z: FloatArray) -> list[FloatArray]:
    """Each person's linear and quadratic polynomials with posterior mean 0 and variance 1."""
    terms: list[FloatArray] = [np.ones_like(posterior)]
    for power in (z, z**2):
        term = power - sum(x * ((posterior * x) @ power)[:, None] for x in terms)
        terms.append(term / np.sqrt((posterior * term**2).sum(axis=1, keepdims=True) + 1e-12))
    return terms[1:]


def _positive(information: FloatArray) -> FloatArray:
    """The observed information, which chance can make negative in a small group."""
    values, vectors = np.linalg.eigh(information)
    return (vectors * np.abs(values)) @ vectors.T
