"""The item models, and their response probabilities in plain NumPy."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.errors import check_option

MEASURABLE_MARGIN = 0.1
"""A test measures no θ whose expected score is within this of its floor or its ceiling."""


@dataclass(frozen=True)
class ItemModel:
    """Which parameters an item has, beyond one difficulty for each step of its score."""

    name: str
    title: str
    has_slopes: bool = False
    has_guessing: bool = False
    partial_credit: bool = False


MODELS = {
    model.name: model
    for model in (
        ItemModel("rasch", "Rasch"),
        ItemModel("2pl", "2PL", has_slopes=True),
        ItemModel("3pl", "3PL", has_slopes=True, has_guessing=True),
        ItemModel("pcm", "Partial credit", partial_credit=True),
        ItemModel("gpcm", "Generalised partial credit", has_slopes=True, partial_credit=True),
    )
}


def item_model(name: str) -> ItemModel:
    """Look a model up by the name that a user gives it."""
    check_option("model", name, MODELS)
    return MODELS[name]


@dataclass(frozen=True)
class Items:
    """The parameters of one test. Every model is a special case.

    An item scored 0 to m has m consecutive entries of `steps`; a right-or-wrong item has one,
    its difficulty.
    """

    steps: FloatArray
    discrimination: FloatArray
    guessing: FloatArray
    max_scores: IntArray

    @classmethod
    def binary(
        cls,
        difficulty: FloatArray,
        discrimination: FloatArray | float = 1.0,
        guessing: FloatArray | float = 0.0,
    ) -> "Items":
        """Right-or-wrong items: Rasch unless slopes or guessing are given."""
        ones = np.ones(len(difficulty))
        return cls(difficulty * ones, discrimination * ones, guessing * ones, ones.astype(np.int64))

    def only(self, kept: BoolArray) -> "Items":
        """The test made of the `kept` items."""
        steps = self.steps[kept.repeat(self.max_scores)]
        return Items(steps, self.discrimination[kept], self.guessing[kept], self.max_scores[kept])

    def probabilities(self, theta: FloatArray) -> FloatArray:
        """Pr(score | θ), as (θ, item, score). Scores above an item's maximum get zero."""
        exists = np.arange(self.max_scores.max() + 1) <= self.max_scores[:, None]
        steps = np.zeros(exists.shape)
        steps[:, 1:][exists[:, 1:]] = self.steps
        scores = np.arange(exists.shape[1])
        logits = self.discrimination[:, None] * (theta[:, None, None] * scores - steps.cumsum(1))
        unguessed = softmax(np.where(exists, logits, -np.inf), axis=2)
        guessing = self.guessing[:, None]
        return (1 - guessing) * unguessed + guessing * (scores == 1)

    def expected_score(self, theta: FloatArray) -> FloatArray:
        """The expected raw score on the whole test at each θ."""
        by_score = self.probabilities(theta).sum(axis=1)
        return by_score @ np.arange(by_score.shape[1])

    def measurable_range(self) -> tuple[float, float]:
        """The θ at which the expected score is 0.1 above what guessing earns, and 0.1 below full.

        Beyond these nearly everybody gets the same answers, so the test says only "further out".

        >>> np.round(Items.binary(np.zeros(20)).measurable_range(), 2)
        array([-5.29,  5.29])
        """
        bound = np.abs(self.steps).max() * self.max_scores.max() + 30 / self.discrimination.min()

        def at(score: float) -> float:
            return brentq(lambda x: self.expected_score(np.array([x]))[0] - score, -bound, bound)

        floor, ceiling = self.guessing.sum(), self.max_scores.sum()
        return at(floor + MEASURABLE_MARGIN), at(ceiling - MEASURABLE_MARGIN)

    def information(self, theta: FloatArray) -> FloatArray:
        """The test information J(θ)."""
        free = Items(self.steps, self.discrimination, 0 * self.guessing, self.max_scores)
        unguessed = free.probabilities(theta)
        scores = np.arange(unguessed.shape[2])
        variance = (unguessed * (scores - (unguessed @ scores)[..., None]) ** 2).sum(axis=2)
        # Guessing keeps the share of information that right answers owe to knowledge.
        earned = (1 - self.guessing) * unguessed[..., 1]
        kept = np.divide(
            earned, earned + self.guessing, out=np.ones_like(earned), where=self.guessing > 0
        )
        return (variance * kept) @ self.discrimination**2
