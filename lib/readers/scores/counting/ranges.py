"""Cells that hold a count, or the range in which a suppressed count lies."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.cells import distinct, number, text, token
from lib.data.counts import WIDEST_RANGE
from lib.errors import InputError, listing
from lib.readers.scores.counting.owners import Owners

_BELOW = re.compile(r"(<=|=<|≤|⩽|<|(?:fewer|less)than|under)(\d{1,9})")
_BETWEEN = re.compile(r"(\d{1,9})(?:[-‐‒–—−]|to)(\d{1,9})")
_GROUPED = {".": r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", ",": r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"}
_LARGEST = 1e12
_HOW = 'If it was suppressed, write the range that it lies in, such as "<5" or "1-4".'


class Ranges(NamedTuple):
    """Counts that lie from `low` to `high`."""

    low: IntArray
    high: IntArray

    @property
    def middle(self) -> FloatArray:
        """The counts, with the middle of its range for one that was suppressed."""
        return (self.low + self.high) / 2


def limits(cell: str, decimal: str = ".") -> tuple[float, float]:
    """The least and the most that a cell stands for: −∞ if only the most is given, NaN for neither.

    >>> [limits(cell) for cell in ("1,200", "< 5", "≤5", "1–4", "yes", "*")]
    [(1200.0, 1200.0), (-inf, 4.0), (-inf, 5.0), (1.0, 4.0), (1.0, 1.0), (nan, nan)]
    """
    word = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell).casefold())
    if below := _BELOW.fullmatch(word.strip("[]()")):
        return -np.inf, float(below[2]) - (below[1] not in ("<=", "=<", "≤", "⩽"))
    if between := _BETWEEN.fullmatch(word.strip("[]()")):
        return float(between[1]), float(between[2])
    if re.fullmatch(_GROUPED[decimal], word):
        word = word.replace("," if decimal == "." else ".", "")
    return (number(token(word)),) * 2


def count_ranges(
    cells: pd.DataFrame, owners: Owners, notes: list[str], decimal: str = "."
) -> Ranges:
    """The counts as (row, column).

    Most publishers print a zero, which discloses nobody. So "<5" starts at 1 if any cell is 0.
    """
    found = [_column(column, owners, decimal) for _, column in cells.items()]
    low, high = np.transpose(found, (1, 2, 0))
    if (below := np.isinf(low)).any():
        zeros = bool((high[~below] == 0).any())
        low[below] = np.minimum(zeros, high[below])
        row, at = np.argwhere(below)[0]
        notes.append(
            f'Read "{text(cells.iat[row, at])}" as {low[row, at]:.0f} to {high[row, at]:.0f}, '
            f"since {'other counts are' if zeros else 'no count is'} shown as 0."
        )
    if hidden := np.count_nonzero(low < high):
        rows = listing(owners.numbers[(low < high).any(axis=1)], quote="")
        notes.append(f"Suppressed counts, fitted as ranges: {hidden:,}, in row {rows}.")
    return Ranges(low.astype(np.int64), high.astype(np.int64))


def exact_counts(cells: pd.Series, owners: Owners, decimal: str = ".") -> IntArray:
    """Counts that may not be ranges, such as the numbers of cases."""
    return _column(cells, owners, decimal, "Give the exact number, or leave the row out.")[
        0
    ].astype(np.int64)


def _column(cells: pd.Series, owners: Owners, decimal: str, exact: str = "") -> FloatArray:
    """The limits of each cell, as (2, row). If ranges are refused, `exact` is the way out."""
    if pd.api.types.is_numeric_dtype(cells):
        low = high = cells.to_numpy(float, na_value=np.nan)
    else:
        codes, words = distinct(cells, lambda x: text(x) if isinstance(x, str) else _stored(x))
        low, high = np.array([limits(word, decimal) for word in words]).T[:, codes]
    whole = np.round(high)
    faults = (
        (~np.isfinite(high), f"expected a count. {exact or _HOW}"),
        (high < 0, f"but a count cannot be negative. {exact or _HOW}"),
        (np.abs(np.nan_to_num(high) - np.nan_to_num(whole)) > 1e-6, _NOT_WHOLE),
        (high > _LARGEST, "which is too large for a count."),
        (low > high, 'but a range must start with its lower end, as in "1-4".'),
        ((low < high) & bool(exact), f"but this count cannot be a range. {exact}"),
        (
            high >= np.maximum(low, 0) + WIDEST_RANGE,
            f"but a range may hold at most {WIDEST_RANGE} values. Narrow it, or leave the row out.",
        ),
    )
    for bad, why in faults:
        for row in np.flatnonzero(bad)[:1]:
            cell = text(cells.iloc[row])
            found = f'"{cell}"' if cell else "a blank"
            if why == _NOT_WHOLE and isinstance(cells.iloc[row], str):
                why += ' If the point marks thousands, pass --decimal ",".' * bool(
                    re.fullmatch(_GROUPED[","], cell)
                )
            raise InputError(f'column "{cells.name}", {owners.place(row)}: found {found}, {why}')
    return np.array([np.round(low), whole])


_NOT_WHOLE = "but a count is a whole number. Give the count itself, not a rate or a weighted total."


def _stored(cell: object) -> str:
    """A cell that is not text, in a spelling whose point cannot be taken to mark thousands."""
    return f"{cell:.15e}" if isinstance(cell, float) else text(cell)
