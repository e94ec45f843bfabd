"""A column that describes the rows: found by its name or matched to them, and its labels."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lib.arrays import BoolArray
from lib.cells import BLANKS
from lib.data.alignment import in_row_order
from lib.errors import InputError, as_array, listing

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
            raise two_spellings(place, first, label)


def two_spellings(place: str, first: str, second: str) -> InputError:
    """The error for labels that are too alike."""
    return InputError(
        f'{place}: "{first}" and "{second}" may be two spellings of one name. Spell them alike, or '
        "if they do differ, rename one."
    )


def bare(label: str) -> str:
    """A label in ordinary letters, without closing punctuation."""
    return unicodedata.normalize("NFKC", label).rstrip(".,;")
