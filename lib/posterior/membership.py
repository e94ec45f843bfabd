"""Who belongs to which group, and the strata in which groups cross tie classes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lib.arrays import BoolArray, IntArray
from lib.cells import BLANKS, distinct, texts
from lib.data.alignment import in_row_order
from lib.errors import InputError, as_array, listing
from lib.posterior.moments import Averages
from lib.posterior.waist import Posteriors

ColumnLike = str | ArrayLike
"""The name of one of the input's other columns, or one value for each row.

A Series is matched to the rows by its index; see `lib.data.alignment.in_row_order`.
"""


class Rows(Protocol):
    """Persons or units, with the input's other columns."""

    @property
    def ids(self) -> NDArray[Any]:
        """Each row's id."""

    @property
    def extras(self) -> pd.DataFrame:
        """The input's other columns."""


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


def column(fit: Rows, given: ColumnLike, keyword: str) -> pd.Series:
    """The values that `given` stands for, by row number from 0. `keyword` names it in errors."""
    if isinstance(given, str):
        if given in fit.extras:
            return fit.extras[given].reset_index(drop=True)
        names = list(map(str, fit.extras.columns))
        close = get_close_matches(given, names, n=1)
        raise InputError(
            f"{keyword}: there is no column {given!r}. "
            + (f"Did you mean {close[0]!r}? " if close else "")
            + (f"Name one of {listing(names)}, or give" if names else "Give")
            + " one value for each row."
        )
    wanted = f"a column's name, or one value for each of the {len(fit.ids):,} rows in input order"
    if (shape := as_array(keyword, given, wanted).shape) != (len(fit.ids),):
        raise InputError(f"{keyword} must be {wanted}; found shape {shape}.")
    given = in_row_order(keyword, given, fit.extras.index, fit.ids)
    return pd.Series(given).reset_index(drop=True)


def group_column(fit: Rows, given: ColumnLike, keyword: str) -> pd.Series:
    """As `column`, with any text read as a file's is, so that 7, "7" and "7 " are one group."""
    values = column(fit, given, keyword)
    if pd.api.types.infer_dtype(values) in ("string", "mixed", "mixed-integer"):
        return pd.Series(texts(values), dtype=str)
    return values


def blank_labels(labels: Sequence[str]) -> BoolArray:
    """Which stand for no label. Among codes of two capitals, NA is a place, such as Namibia.

    >>> blank_labels(["NA", "0107", ""]).tolist(), blank_labels(["NA", "ZA"]).tolist()
    ([True, False, True], [False, False])
    """
    coded = all(re.fullmatch("([A-Z]{2})?", label) for label in labels)
    return np.array([x.casefold() in BLANKS and not (coded and x == "NA") for x in labels], bool)


def check_spelling(place: str, labels: Sequence[str]) -> None:
    """Refuse labels that differ only in case, spaces or leading zeros."""
    seen: dict[str, str] = {}
    for label in sorted(labels):
        plain = label.lstrip("0") if label.isdigit() else " ".join(label.casefold().split())
        if (first := seen.setdefault(plain, label)) != label:
            raise InputError(
                f'{place}: "{first}" and "{label}" may be two spellings of one name. Spell them '
                "alike, or if they do differ, rename one."
            )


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
