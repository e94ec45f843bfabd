"""Cutting an ordered list into tiers, after Kline, Rose and Walters (2024).

A grouping separates the pairs that fall in different tiers. With M the expected number of those
pairs that are misordered and W the number that are well ordered, its loss is M − κW.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray

# Losses closer than this share of all pairs are equal, and the coarser grouping is kept.
_ROUNDING = 1e-12


class Grouping(NamedTuple):
    """The tier of each entry, counted from 0, and the pairs of persons that the tiers separate."""

    labels: IntArray
    misordered: float
    well_ordered: float

    @property
    def separated(self) -> float:
        """The number of pairs in different tiers."""
        return self.misordered + self.well_ordered

    @property
    def misorder_rate(self) -> float:
        """The expected share of the separated pairs that are misordered; 0 for a single tier."""
        return self.misordered / self.separated if self.separated else 0.0

    def loss(self, kappa: float) -> float:
        """M − κW."""
        return self.misordered - kappa * self.well_ordered


class Partitions:
    """The best groupings of entries that are listed from lowest to highest.

    `exceeds[a, b]` is the probability that a person of entry a is truly above one of entry b, and
    `sizes` counts the persons in each entry.

    >>> exceeds = np.array([[0.5, 0.4, 0.01], [0.6, 0.5, 0.02], [0.99, 0.98, 0.5]])
    >>> Partitions(exceeds, np.ones(3, dtype=int)).most_informative(0.05).labels
    array([0, 0, 1])
    """

    def __init__(self, exceeds: FloatArray, sizes: IntArray) -> None:
        pairs = np.outer(sizes, sizes).astype(float)
        self._misordered = _against_lower(pairs * exceeds)
        self._well_ordered = _against_lower(pairs * (1 - exceeds))
        self._slack = _ROUNDING * pairs.sum()
        self._single = Grouping(np.zeros(len(sizes), dtype=np.int64), 0.0, 0.0)

    def best(self, kappa: float) -> Grouping:
        """The grouping of least loss, by dynamic programming on where the last tier starts."""
        cost = self._misordered - kappa * self._well_ordered
        n = len(cost) - 1
        least, start = np.zeros(n + 1), np.zeros(n + 1, dtype=np.int64)
        for end in range(1, n + 1):
            losses = least[:end] + cost[end, :end]
            start[end] = np.argmax(losses <= losses.min() + self._slack)
            least[end] = losses[start[end]]
        backwards = [n]
        while backwards[-1]:
            backwards.append(int(start[backwards[-1]]))
        edges = np.array(backwards[::-1])
        tiers = edges[1:], edges[:-1]
        return Grouping(
            np.repeat(np.arange(len(edges) - 1), np.diff(edges)),
            float(self._misordered[tiers].sum()),
            float(self._well_ordered[tiers].sum()),
        )

    def most_informative(self, misorder_rate: float) -> Grouping:
        """The last grouping on the path from κ = 0 to 1 that keeps within `misorder_rate`.

        Along the path M is a convex function of W that starts at zero, so the rate only rises.
        """
        meets, fails = self._single, self.best(1.0)
        if fails.misorder_rate <= misorder_rate:
            return fails
        while (middle := self._between(meets, fails)) is not None:
            if middle.misorder_rate <= misorder_rate:
                meets = middle
            else:
                fails = middle
        return meets

    def path(self) -> list[Grouping]:
        """The groupings that are best for some κ from 0 to 1, from the least informative."""
        found, ahead = [self._single], [self.best(1.0)]
        while ahead and ahead[0].separated:
            middle = self._between(found[-1], ahead[-1])
            if middle is None:
                found.append(ahead.pop())
            else:
                ahead.append(middle)
        return found

    def _between(self, coarse: Grouping, fine: Grouping) -> Grouping | None:
        """A grouping that beats both at the κ where they tie; None if they are neighbours."""
        kappa = (fine.misordered - coarse.misordered) / (fine.well_ordered - coarse.well_ordered)
        middle = self.best(kappa)
        return middle if middle.loss(kappa) < coarse.loss(kappa) - self._slack else None


def _against_lower(by_pair: FloatArray) -> FloatArray:
    """At [end, start], the sum over pairs between entries start … end − 1 and all lower ones."""
    corner = np.pad(np.triu(by_pair, 1), (1, 0)).cumsum(axis=0).cumsum(axis=1)
    return np.ascontiguousarray(corner.T - corner.diagonal())
