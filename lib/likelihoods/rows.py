"""What the rows of counts and of grades have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from lib.arrays import FloatArray, IntArray


class Rule(NamedTuple):
    """Gauss-Hermite nodes and weights for a standard normal."""

    nodes: FloatArray
    weights: FloatArray

    @classmethod
    def of(cls, count: int) -> "Rule":
        """The rule with this many nodes."""
        nodes, weights = hermegauss(count)
        return cls(nodes, weights / weights.sum())

    def slopes(self, values: FloatArray, sds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """E f′ and −E f″ from f at the nodes of normals with these SDs, by Stein's lemma."""
        centred = (values - values[:, len(self.nodes) // 2, None]) * self.weights
        first, second = ((centred * x).sum(axis=1) for x in (self.nodes, 1 - self.nodes**2))
        return first / sds, second / sds**2


@dataclass(frozen=True, eq=False)
class Rows(ABC):
    """Rows in the order of their units. A row's η is its unit's θ, plus its covariates' effect."""

    unit: IntArray
    covariates: FloatArray
    sizes: FloatArray

    is_standardised: ClassVar[bool] = False
    """Whether results are averaged over the rows' covariates. If not, θ is taken at their mean."""

    @cached_property
    def _starts(self) -> IntArray:
        return np.flatnonzero(np.diff(self.unit, prepend=-1))

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The sums over each unit's rows."""
        return np.add.reduceat(values, self._starts)

    @property
    @abstractmethod
    def start(self) -> float:
        """A rough value of θ for all units together."""

    @abstractmethod
    def log_likelihoods(self, eta: FloatArray) -> FloatArray:
        """Each row's, at values (row, point), averaged over any parameters of its unit."""

    def unit_log_likelihoods(self, eta: FloatArray) -> FloatArray:
        """Each unit's, with any such parameters integrated out."""
        return self.totals(self.log_likelihoods(eta))

    def updated(self, eta: FloatArray, sds: FloatArray) -> Self:
        """With better values of parameters other than θ, given each row's normal η."""
        return self


def canonical(unit: IntArray, columns: FloatArray) -> tuple[IntArray, IntArray, IntArray]:
    """An order that depends on the data alone, so that the given one changes not even a rounding.

    Returns the rows in that order, each unit's new number, and for each new number the first that
    has the same data.
    """
    rows = np.lexsort([*columns.T, unit])
    ends = np.cumsum(np.bincount(unit))
    data = [part.tobytes() for part in np.split(columns[rows] + 0.0, ends[:-1])]
    order = sorted(range(len(data)), key=data.__getitem__)
    numbers = np.argsort(order)
    fresh = [at == 0 or data[order[at]] != data[order[at - 1]] for at in range(len(order))]
    firsts = np.maximum.accumulate(np.arange(len(order)) * np.array(fresh))
    return rows[np.argsort(numbers[unit[rows]], kind="stable")], numbers, firsts


def over_ranges(low: IntArray, high: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """Every value from each `low` to its `high`: its row, itself, and where each row's begin.

    >>> [x.tolist() for x in over_ranges(np.array([3, 0]), np.array([3, 2]))]
    [[0, 1, 1, 1], [3, 0, 1, 2], [0, 1]]
    """
    lengths = high - low + 1
    rows, starts = np.repeat(np.arange(len(low)), lengths), np.cumsum(lengths) - lengths
    return rows, low[rows] + np.arange(len(rows)) - starts[rows], starts


def summed(log_terms: FloatArray, starts: IntArray) -> FloatArray:
    """The log of the sum of each row's terms, which begin at `starts`."""
    exact = len(starts) == len(log_terms)
    return log_terms if exact else np.logaddexp.reduceat(log_terms, starts)
