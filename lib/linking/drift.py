"""Linking error: what the drift of shared items does to a comparison that rests on them.

Each shared item drifts by a normal amount with SD τ. What the items have in common cannot be seen,
and is the linking error; how they disagree shows τ. A few items show it poorly, so τ is drawn from
its posterior, and the error has heavy tails.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray
from lib.linking.displacement import Baseline, Displacement
from lib.posterior.item_fit import FittedItems

# The prior on τ is flat below the first of these, in logits, and fades beyond the second. Between
# them it is 1/τ, under which precise items give the classical t interval.
_SLIGHT, _GROSS = 0.05, 1.0
_TAUS = np.geomspace(0.002, 2, 200)
_ROUNDING = 1e-9


class Drift(NamedTuple):
    """The posterior of τ on a grid; and the weights, as (group, cell), of each group's constant."""

    masses: FloatArray
    influence: FloatArray

    @classmethod
    def of(cls, groups: Sequence[Displacement], drifting: BoolArray) -> "Drift":
        """By restricted likelihood, where the items drift in the groups that are marked."""
        group = np.repeat(np.arange(len(groups)), [len(x.items) for x in groups])
        item = np.concatenate([x.items for x in groups])
        design = np.hstack([np.eye(len(groups))[group], item[:, None] == np.unique(item)])
        precision = block_diag(*(np.linalg.inv(x.covariance) for x in groups))
        weighted = design.T @ precision
        influence = np.linalg.pinv(weighted @ design, _ROUNDING, hermitian=True) @ weighted
        residual, cells = precision - weighted.T @ influence, drifting[group]
        scores = (residual @ np.concatenate([x.values for x in groups]))[cells]
        # These contrasts are independent, with the variances 1/information + τ².
        information, axes = np.linalg.eigh(residual[cells][:, cells])
        real = information > _ROUNDING * precision.max()
        found = (scores @ axes)[real] / information[real]
        variances = 1 / information[real] + _TAUS[:, None] ** 2
        log_likelihood = -(found**2 / variances + np.log(variances)).sum(axis=1) / 2
        log_prior = np.log(_TAUS / np.hypot(_SLIGHT, _TAUS)) - (_TAUS / _GROSS) ** 2 / 2
        return cls(softmax(log_likelihood + log_prior), influence[: len(groups), cells])

    @property
    def sd(self) -> float:
        """The posterior median of τ."""
        return float(_TAUS[np.searchsorted(self.masses.cumsum(), 0.5)])

    def offsets(self, count: int, rng: np.random.Generator) -> FloatArray:
        """Draws of the error in each group's constant, as (draw, group). Only differences count."""
        taus = rng.choice(_TAUS, (count + 1) // 2, p=self.masses)
        drifts = taus[:, None] * rng.standard_normal((len(taus), self.influence.shape[1]))
        return mirrored(drifts @ self.influence.T, count, rng)


def mirrored(half: FloatArray, count: int, rng: np.random.Generator) -> FloatArray:
    """The rows and their negatives, shuffled, so that a symmetric error moves no estimate."""
    return rng.permutation(np.concatenate([half, -half]))[:count]


def population_offsets(
    fitted: FittedItems,
    populations: IntArray,
    draws: int,
    rng: np.random.Generator,
    weights: FloatArray | None = None,
) -> FloatArray:
    """The linking error of each population's mean in one calibration, as (draw, population).

    `populations` numbers each row's, from 0; a row with a negative number is left out. Each draw
    averages to zero over the persons.
    """
    scores, count = fitted.responses.scores, int(populations.max()) + 1
    weights = np.ones(len(scores)) if weights is None else weights
    used = (populations >= 0) & (weights > 0) & (scores != MISSING).any(axis=1)
    asked = np.array([(scores[used & (populations == g)] != MISSING).any(0) for g in range(count)])
    shared, offsets = asked.sum(axis=0) > 1, np.zeros((draws, count))
    linked = np.flatnonzero((asked & shared).any(axis=1))
    if not linked.size:
        return offsets
    baseline = Baseline.of(fitted)
    groups = [
        baseline.displacement(scores[rows], weights[rows]).only(np.flatnonzero(shared))
        for rows in (used & (populations == g) for g in linked)
    ]
    found = Drift.of(groups, np.ones(len(groups), bool)).offsets(draws, rng)
    sizes = np.bincount(populations[used], weights[used], count)[linked]
    offsets[:, linked] = found - np.average(found, axis=1, weights=sizes)[:, None]
    return offsets
