"""What the sampler returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.models.items import Items


@dataclass(frozen=True, kw_only=True)
class Draws:
    """Posterior draws of G. Every array starts with (chain, draw).

    G is a mixture of normals whose atoms run along the last axis of `weights`, `means` and `sds`.
    A draw with fewer atoms than another is padded with atoms of weight 0. The Gaussian prior has
    one atom. Evidence with parameters of its own adds them as fields of a subclass.

    `acceptance` and `divergence` describe the trajectories since the draw before: their mean
    probability of acceptance, and the share that diverged. They are NaN where none was recorded.
    """

    weights: FloatArray
    means: FloatArray
    sds: FloatArray
    log_likelihood: FloatArray
    acceptance: FloatArray = field(default_factory=lambda: np.empty(0))
    divergence: FloatArray = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        for name in ("acceptance", "divergence"):
            if not getattr(self, name).size:
                object.__setattr__(self, name, np.full(self.log_likelihood.shape, np.nan))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of chains, and of draws in each."""
        return self.weights.shape[0], self.weights.shape[1]

    def map(self, function: Callable[[FloatArray], FloatArray]) -> Self:
        """Apply `function` to every array."""
        return replace(self, **{name: function(array) for name, array in vars(self).items()})

    def rescaled(self, stretch: FloatArray, shift: FloatArray) -> Self:
        """The draws under θ → stretch · θ + shift, with both given as (chain, draw)."""
        real, factor = self.weights > 0, stretch[..., None]
        means, sds = factor * self.means + shift[..., None], factor * self.sds
        return replace(self, means=np.where(real, means, 0), sds=np.where(real, sds, 1))

    @classmethod
    def join(cls, parts: Sequence[Self], axis: int) -> Self:
        """Concatenate chains (axis 0) or segments of the same chains (axis 1)."""

        def joined(name: str) -> FloatArray:
            arrays = [getattr(part, name) for part in parts]
            shape = list(np.max([array.shape for array in arrays], axis=0))
            shape[axis] = sum(array.shape[axis] for array in arrays)
            whole, start = np.full(shape, float(name == "sds")), 0
            for array in arrays:
                place = [slice(length) for length in array.shape]
                place[axis] = slice(start, start := start + array.shape[axis])
                whole[tuple(place)] = array
            return whole

        return replace(parts[0], **{name: joined(name) for name in vars(parts[0])})


@dataclass(frozen=True, kw_only=True)
class ItemDraws(Draws):
    """Draws of G and of the items."""

    steps: FloatArray
    discrimination: FloatArray
    guessing: FloatArray

    def mean_items(self, max_scores: IntArray) -> Items:
        """The items at their posterior means."""
        return self.map(lambda values: values.mean(axis=(0, 1), keepdims=True)).items(0, max_scores)

    def rescaled(self, stretch: FloatArray, shift: FloatArray) -> Self:
        """The draws under θ → stretch · θ + shift, with the items on the same scale."""
        factor = stretch[..., None]
        steps, slopes = factor * self.steps + shift[..., None], self.discrimination / factor
        return replace(super().rescaled(stretch, shift), steps=steps, discrimination=slopes)

    def items(self, index: int, max_scores: IntArray) -> Items:
        """The items at one draw, counting through the chains in turn."""
        at = divmod(index, self.shape[1])
        return Items(self.steps[at], self.discrimination[at], self.guessing[at], max_scores)


@dataclass(frozen=True, kw_only=True)
class RegressionDraws(ItemDraws):
    """Draws under θ = μ + shift + exp(log spread) · (e − μ), where e is from G, whose mean is μ.

    A person's shift is their group's effect, plus their columns times the `slopes`. The log spread
    is their group's, plus their spread columns times the `spread_slopes`.
    """

    slopes: FloatArray
    spread_slopes: FloatArray
    effects: FloatArray  # by group
    log_spreads: FloatArray  # by group that has its own
    effect_mean: FloatArray  # of the normal population of effects, on a last axis of length one
    effect_sd: FloatArray

    def rescaled(self, stretch: FloatArray, shift: FloatArray) -> Self:
        """The draws under θ → stretch · θ + shift, with the effects on the same scale."""
        names = ("slopes", "effects", "effect_mean", "effect_sd")
        stretched = {name: stretch[..., None] * vars(self)[name] for name in names}
        return replace(super().rescaled(stretch, shift), **stretched)

    @property
    def without_effects(self) -> ItemDraws:
        """The items, and the G of e."""
        return ItemDraws(**{x.name: vars(self)[x.name] for x in fields(ItemDraws)})


@dataclass(frozen=True, kw_only=True)
class UnitDraws(Draws):
    """Draws of a league table, in which G is the population of units of middling precision."""

    size_slopes: FloatArray  # β and γ of `UnitModel`; zero if precision is taken not to matter
    intake_slope: FloatArray  # its δ
    slopes: FloatArray  # of the covariates

    @classmethod
    def plain(cls, draws: Draws) -> "UnitDraws":
        """Every unit comes from G itself."""
        none = np.zeros((*draws.shape, 2))
        return cls(**vars(draws), size_slopes=none, intake_slope=none[..., 0], slopes=none[..., :0])
