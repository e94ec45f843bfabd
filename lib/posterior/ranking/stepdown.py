"""Confidence sets for ranks that assume no population (Mogstad, Romano, Shaikh & Wilhelm, 2024).

Each ordered pair has the hypothesis that the first is not above the second. A unit's rank is then
above all those that it is shown to beat, and below all those that are shown to beat it. If no true
hypothesis is rejected, the set holds every rank that a tie allows the unit. Marginal sets control
that error over the unit's own pairs, and simultaneous ones over all pairs.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.jit import bare_kernel

_WORK, _FEWEST_DRAWS, _MOST_DRAWS = 1e9, 1000, 100_000
_DRAWS_AT_ONCE = 1024
Singles = NDArray[np.float32]


class PairTests(Protocol):
    """Data from which the order of each pair can be tested."""

    def rank_sets(self, level: float, simultaneous: bool, rng: np.random.Generator) -> IntArray:
        """The lowest and highest rank of each unit, as (2, unit)."""


def sets_from(beats: BoolArray, beaten: BoolArray) -> IntArray:
    """The sets of units that are shown to be above, and below, those on the last axis."""
    return np.array([1 + beats.sum(axis=-1), beats.shape[-1] - beaten.sum(axis=-1)])


class NormalErrors(NamedTuple):
    """Estimates with independent normal errors, and others that they share.

    The shared errors are `shared` (unit, source) times independent standard normals.

    >>> errors = NormalErrors(np.array([0.0, 1.0, 9.0]), np.ones(3), np.zeros((3, 0)))
    >>> errors.rank_sets(0.9, True, np.random.default_rng(1))
    array([[1, 1, 3],
           [2, 2, 3]])
    """

    estimate: FloatArray
    se: FloatArray
    shared: FloatArray

    def rank_sets(
        self, level: float, simultaneous: bool, rng: np.random.Generator, draws: int = _MOST_DRAWS
    ) -> IntArray:
        """Step down, with critical values from at most so many `draws` of the errors."""
        # Sorted, so that the order of the rows changes nothing, and equal units get equal sets.
        _, rows, classes, sizes = np.unique(np.column_stack(self), True, True, True, axis=0)
        estimate, se, shared = (x[np.repeat(rows, sizes)] for x in self)
        firsts, scale = sizes.cumsum() - sizes, np.median(se)
        se, shared = se / scale, shared / scale
        variances = se[:, None] ** 2 + se**2
        for source in shared.T:
            variances += np.subtract.outer(source, source) ** 2
        scales = variances**-0.5
        statistics = np.subtract.outer(estimate, estimate) / scale * scales

        count = min(max(int(_WORK / len(se) ** 2), _FEWEST_DRAWS), draws)
        errors = rng.standard_normal((len(se), count), np.float32) * se[:, None].astype(np.float32)
        errors += np.einsum("us,sd->ud", shared, rng.standard_normal((shared.shape[1], count)))
        test = _Stepdown(statistics, scales.astype(np.float32), errors, level)
        if simultaneous:
            beats = test.rejected(np.arange(len(se)))
            found = sets_from(beats[0], beats[1])[:, firsts]
        else:
            found = np.hstack([sets_from(*test.rejected(firsts[[c]])) for c in range(len(firsts))])
        return found[:, classes.ravel()]


class _Stepdown(NamedTuple):
    statistics: FloatArray  # (unit, unit): differences over their SDs
    scales: Singles  # one over those SDs
    errors: Singles  # (unit, draw)
    level: float

    def rejected(self, units: IntArray) -> BoolArray:
        """Whom these units beat, and by whom they are beaten, as (2, unit, other).

        The critical value is a quantile of the largest error among the hypotheses that still stand.
        It falls as they are rejected, until no more are.
        """
        statistics, scales = self.statistics[units], self.scales[units]
        statistics = np.array([statistics, -statistics])
        rejected = np.zeros(statistics.shape, bool)
        # Among all units, each pair is met twice, and once is enough.
        others = units if len(units) == len(self.scales) else np.full(len(units), len(self.scales))
        while True:
            largest = np.zeros(self.errors.shape[1], np.float32)
            _largest(self.errors, units, others, scales * ~rejected, largest)
            now = statistics > self._critical(largest, rejected.size)
            if not (now & ~rejected).any():
                return rejected
            rejected |= now

    def _critical(self, largest: Singles, hypotheses: int) -> float:
        """The real errors are as likely to fall in any gap between the simulated ones.

        Bonferroni's value serves if that is lower, as it is at levels beyond the draws' reach.
        """
        place = math.ceil(self.level * (len(largest) + 1)) - 1
        simulated = np.partition(largest, place)[place] if place < len(largest) else np.inf
        return min(float(simulated), -float(ndtri((1 - self.level) / hypotheses)))


@bare_kernel
def _largest(
    errors: Singles, units: IntArray, others: IntArray, scales: Singles, largest: Singles
) -> None:
    """Raise `largest` to the scaled errors of each unit less its first `others`, and back."""
    for start in range(0, len(largest), _DRAWS_AT_ONCE):
        at, length = np.uint64(start), np.uint64(min(_DRAWS_AT_ONCE, len(largest) - start))
        for i in range(len(units)):
            j = np.uint64(units[i])
            for k in range(others[i]):
                up, down = scales[0, i, k], -scales[1, i, k]
                for d in range(length):
                    gap = errors[j, at + d] - errors[k, at + d]
                    largest[at + d] = max(largest[at + d], max(gap * up, gap * down))
