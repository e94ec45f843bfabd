"""A sitting that measures θ + δ, with δ normal: its likelihood for θ, and the population of θ.

The variance of δ is a part that depends on the items answered, and a part that does not.
"""

from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.jit import bare_kernel
from lib.posterior.population import population_moments
from lib.posterior.waist import Grid
from lib.sampler.draws import Draws

AnyDraws = TypeVar("AnyDraws", bound=Draws)

_MOST_FROM_ATOM, _LEAST_LEFT = 0.75, 0.02
_LADDER_STEP = 1.15
_NARROWEST = 0.6  # cells in the SD of the first kernel
_REACH = 5.5  # SDs
_GOLDEN = (5**0.5 - 1) / 2


class SharedEffects(NamedTuple):
    """The covariance of each pair of items' effects on θ, and the items' mean information."""

    shared: FloatArray  # zero on the diagonal
    weights: FloatArray
    overall: float  # the variance of δ on the whole test

    @classmethod
    def of(cls, shared: FloatArray, weights: FloatArray) -> "SharedEffects":
        """Add the variance on the whole test."""
        whole = cls(shared, weights, 0.0).variances(np.ones((1, len(weights)), dtype=bool))
        return cls(shared, weights, float(whole[0]))

    def variances(self, answered: BoolArray) -> FloatArray:
        """The variance of δ on each set of items: the mean covariance of their distinct pairs."""
        weights = answered * self.weights
        pairs = weights.sum(axis=1) ** 2 - (weights**2).sum(axis=1)
        total = np.einsum("fi,fi->f", weights @ self.shared, weights).clip(0)
        out = np.full(len(weights), self.overall)
        return np.divide(total, pairs, out=out, where=(answered.sum(axis=1) > 1) & (pairs > 0))


class Noise(NamedTuple):
    """At draw d, δ has the variance scales[d] × (that of `effects` on a form) + common[d]."""

    effects: SharedEffects | None
    scales: FloatArray
    common: FloatArray

    def by_form(self, answered: BoolArray) -> FloatArray:
        """The part that depends on the items, before it is scaled."""
        return np.zeros(len(answered)) if self.effects is None else self.effects.variances(answered)

    @property
    def variances(self) -> FloatArray:
        """At each draw, for somebody who answers every item."""
        return self.scales * (0 if self.effects is None else self.effects.overall) + self.common


def without_noise(draws: AnyDraws, variances: FloatArray) -> AnyDraws:
    """The G of θ, from that of θ + δ, given the variance of δ at each draw.

    A normal δ adds its variance to every atom's. What an atom is too narrow to give up is taken by
    shrinking the whole of G towards its mean, so that the variances still add up.
    """
    wanted, real = variances.reshape(*draws.shape, 1), draws.weights > 0
    taken = np.minimum(wanted, _MOST_FROM_ATOM * draws.sds**2)
    narrower = replace(draws, sds=np.sqrt(draws.sds**2 - taken))
    mean, sd = (x[..., None] for x in population_moments(narrower))
    owed = wanted - (draws.weights * taken).sum(axis=2, keepdims=True)
    factor = np.sqrt(np.maximum(1 - owed / sd**2, _LEAST_LEFT))
    return replace(
        draws,
        means=np.where(real, mean + factor * (draws.means - mean), 0),
        sds=np.where(real, factor * narrower.sds, 1),
    )


class Smoother(NamedTuple):
    """Normal kernels on a grid, for a ladder of variances that the grid alone sets."""

    by_form: FloatArray
    scales: FloatArray
    common: FloatArray
    ladder: FloatArray  # from zero, which has no kernel; empty if there is no noise
    starts: IntArray  # (rung, cell): the first cell that a kernel reaches
    offsets: IntArray  # (rung, cell + 1): where its weights are
    weights: FloatArray

    @classmethod
    def on(cls, grid: Grid, noise: Noise | None, by_form: FloatArray) -> "Smoother":
        """The kernels that forms with these results of `Noise.by_form` need."""
        nodes, widths, empty = grid.nodes, np.diff(grid.edges), np.empty(0)
        if noise is None:
            places = np.empty((0, 0), np.int64)
            return cls(empty, empty, empty, empty, places, places, empty)
        least = (_NARROWEST * widths.min()) ** 2
        most = max((noise.scales * by_form.max(initial=0) + noise.common).max(), least)
        rungs = least * _LADDER_STEP ** np.arange(np.log(most / least) / np.log(_LADDER_STEP) + 2)
        reach = _REACH * np.sqrt(rungs)[:, None]
        starts = np.searchsorted(nodes, nodes - reach)
        lengths = np.searchsorted(nodes, nodes + reach) - starts
        ends = lengths.cumsum().reshape(lengths.shape)
        owner = np.repeat(np.arange(lengths.size), lengths.ravel())
        cell = np.arange(len(owner)) + (starts - ends + lengths).ravel()[owner]
        squares = (nodes[cell] - nodes[owner % len(nodes)]) ** 2 / rungs[owner // len(nodes)]
        weights = widths[cell] * np.exp(-squares / 2)
        weights /= np.bincount(owner, weights)[owner]
        offsets = np.column_stack([ends[:, 0] - lengths[:, 0], ends])
        ladder = np.append(0, rungs)
        return cls(by_form, noise.scales, noise.common, ladder, starts, offsets, weights)


@bare_kernel
def smooth(
    smoother: Smoother, draw: int, row_start: IntArray, rows: FloatArray, scratch: FloatArray
) -> None:
    """Turn each form's likelihoods for θ + δ into likelihoods for θ.

    A variance between two rungs takes one or the other, so often that it is right on average.
    """
    by_form, scales, common, ladder, starts, offsets, weights = smoother
    dither, cells = (draw * _GOLDEN) % 1, rows.shape[1]
    for f in range(len(by_form)):
        variance, rung = scales[draw] * by_form[f] + common[draw], 0
        for k in range(len(ladder) - 1):
            rung += variance > ladder[k] + dither * (ladder[k + 1] - ladder[k])
        for r in range(row_start[f], row_start[f + 1] if rung else 0):
            for j in range(cells):
                scratch[j] = rows[r, j]
            for j in range(cells):
                at, start = np.uint64(offsets[rung - 1, j]), np.uint64(starts[rung - 1, j])
                total = 0.0
                for n in range(np.uint64(offsets[rung - 1, j + 1]) - at):
                    total += weights[at + n] * scratch[start + n]
                rows[r, j] = total
