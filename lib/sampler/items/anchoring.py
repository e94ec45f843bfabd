"""Each item's own prior, and the reporting scale: with anchors, or without."""

from typing import NamedTuple

import numpy as np

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.models.priors import ItemPrior
from lib.sampler.draws import ItemDraws


class ItemPriors(NamedTuple):
    """Steps and log discriminations are normal, and guessing is beta, each with its own prior."""

    step_mean: FloatArray  # by step
    step_variance: FloatArray
    log_slope_mean: FloatArray  # by item
    log_slope_variance: FloatArray
    guessing_right: FloatArray
    guessing_wrong: FloatArray

    @classmethod
    def alike(cls, prior: ItemPrior, max_scores: IntArray) -> "ItemPriors":
        """The same prior for every item."""
        steps, items = np.ones(max_scores.sum()), np.ones(len(max_scores))
        return cls(0 * steps, prior.step_variance * steps, *(x * items for x in prior[1:]))


class Scale(NamedTuple):
    """The scale on which weighted means of the difficulties and log discriminations are fixed."""

    max_scores: IntArray
    difficulty_weights: FloatArray  # by item; they add up to one
    slope_weights: FloatArray
    difficulty: float = 0.0
    log_slope: float = 0.0

    @classmethod
    def of_mean_item(cls, max_scores: IntArray) -> "Scale":
        """Mean difficulty 0 and geometric-mean discrimination 1."""
        equal = np.full(len(max_scores), 1 / len(max_scores))
        return cls(max_scores, equal, equal)

    def means(self, draws: ItemDraws) -> tuple[FloatArray, FloatArray]:
        """The two weighted means, each as (chain, draw)."""
        by_step = np.repeat(self.difficulty_weights / self.max_scores, self.max_scores)
        log_slopes = np.log(draws.discrimination) * self.slope_weights
        return (draws.steps * by_step).sum(axis=2), log_slopes.sum(axis=2)

    def map_of(self, draws: ItemDraws) -> tuple[FloatArray, FloatArray]:
        """The stretch, and then the shift, that bring each draw to this scale."""
        difficulty, log_slope = self.means(draws)
        stretch = np.exp(log_slope - self.log_slope)
        return stretch, self.difficulty - stretch * difficulty

    def applied(self, draws: ItemDraws) -> ItemDraws:
        """The same draws on this scale."""
        return draws.rescaled(*self.map_of(draws))


class Anchoring(NamedTuple):
    """What anchors tell the sampler.

    The `priors` are on a scale where the anchors look like typical items, so that the priors of
    the other items and of G suit a bank with any origin. The `scale` is the bank's own.
    """

    anchored: BoolArray  # by item
    priors: ItemPriors
    scale: Scale

    def start(self, rough: FloatArray, rng: np.random.Generator) -> tuple[FloatArray, ...]:
        """Dispersed steps, log slopes and guessing: from the priors, or from `rough` intercepts."""
        priors, tops = self.priors, self.scale.max_scores

        def near(mean: FloatArray, variance: FloatArray) -> FloatArray:
            return rng.normal(mean, np.sqrt(variance).clip(max=0.1))

        known = self.anchored.repeat(tops)
        steps = np.where(known, priors.step_mean, rough + (priors.step_mean - rough)[known].mean())
        return (
            near(steps, priors.step_variance),
            near(priors.log_slope_mean, priors.log_slope_variance),
            priors.guessing_right / (priors.guessing_right + priors.guessing_wrong),
        )
