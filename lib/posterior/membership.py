"""Who belongs to which group, and the strata in which groups cross tie classes."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import IntArray
from lib.cells import distinct, texts
from lib.data.row_columns import ColumnLike, Rows, blank_labels, check_spelling, column
from lib.errors import InputError, listing
from lib.posterior.moments import Averages
from lib.posterior.waist import Posteriors

__all__ = ["ColumnLike", "RankedRows", "Rows", "Strata", "check_grouped", "column", "group_column"]


class RankedRows(Protocol):
    """What grouping reads from a fit."""

    ids: NDArray[Any]
    extras: pd.DataFrame

    @property
    def classes(self) -> IntArray:
        """Each row's tie class; -1 for no answers."""

    @property
    def posteriors(self) -> Posteriors:
        """Every tie class's posterior."""

    @property
    def averages(self) -> Averages:
        """Each tie class's moments."""


def group_column(fit: Rows, given: ColumnLike, keyword: str) -> pd.Series:
    """As `column`, with any text read as a file's is, so that 7, "7" and "7 " are one group."""
    values = column(fit, given, keyword)
    if pd.api.types.infer_dtype(values) in ("string", "mixed", "mixed-integer"):
        return pd.Series(texts(values), dtype=str)
    return values


def check_grouped(keyword: str, ids: np.ndarray, groups: pd.Series) -> None:
    """Raise an `InputError` unless each of these persons has a group, which has one spelling."""
    codes, labels = distinct(groups)
    if (blank := blank_labels(labels)[codes]).any():
        raise InputError(
            f"{keyword}: no group is given for {listing(ids[blank])}. "
            "Fill it in, or give these persons a group of their own."
        )
    check_spelling(keyword, labels)


@dataclass(frozen=True)
class Strata:
    """Persons with the same group and the same tie class, sorted by group.

    Group g has the strata `starts[g]` to `starts[g + 1] − 1`. `of_row` is −1 for no answers.
    """

    labels: pd.Index
    starts: IntArray
    classes: IntArray
    sizes: IntArray
    of_row: IntArray

    @classmethod
    def ungrouped(cls, fit: RankedRows) -> "Strata":
        """Everybody in one group, so that the strata are the tie classes."""
        sizes = fit.posteriors.sizes
        count = len(sizes)
        return cls(pd.Index(["all"]), np.array([0, count]), np.arange(count), sizes, fit.classes)

    @classmethod
    def grouped(cls, fit: RankedRows, values: pd.Series) -> "Strata":
        """Groups in the sorted order of their `values`, without those in which nobody answered."""
        scored, count = fit.classes >= 0, len(fit.posteriors.sizes)
        check_grouped("by", fit.ids[scored], values[scored])
        group, labels = pd.factorize(values[scored], sort=True)
        of_row = np.full(len(scored), -1)
        of_row[scored], keys = pd.factorize(group * count + fit.classes[scored], sort=True)
        starts = np.searchsorted(keys, count * np.arange(len(labels) + 1))
        return cls(labels, starts, keys % count, np.bincount(of_row[scored]), of_row)

    @property
    def parts(self) -> list[slice]:
        """Each group's strata."""
        return list(map(slice, self.starts[:-1], self.starts[1:]))

    @property
    def groups(self) -> IntArray:
        """Each stratum's group."""
        return np.repeat(np.arange(len(self.labels)), np.diff(self.starts))

    def total(self, values: np.ndarray | int = 1) -> np.ndarray:
        """Each group's sum over its persons, of one value for each stratum."""
        return np.add.reduceat(self.sizes * values, self.starts[:-1])
