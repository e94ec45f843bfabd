"""Cells that hold a count, or the range in which a suppressed count lies."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.cells import distinct, text
from lib.data.counts import WIDEST_RANGE
from lib.errors import InputError, listing
from lib.readers.count_cells import GROUPED, column_limits
from lib.readers.scores.counting.owners import Owners

_LARGEST = 1e12
_HOW = 'If it was suppressed, write the range that it lies in, such as "<5" or "1-4".'
_EXACT = "Give the exact number, or leave the row out."
_BLANK = "If it means none, write 0. "
_NOT_WHOLE = "but a count is a whole number. Give the count itself, not a rate or a weighted total."
_POINT = 'but a count has no decimals. If the point marks thousands, pass --decimal ",".'
_TOO_WIDE = f"but a range may hold at most {WIDEST_RANGE} values. Narrow it, or leave the row out."


class Ranges(NamedTuple):
    """Counts that lie from `low` to `high`."""

    low: IntArray
    high: IntArray

    @property
    def middle(self) -> FloatArray:
        """The counts, with the middle of its range for one that was suppressed."""
        return (self.low + self.high) / 2


def count_ranges(cells: pd.DataFrame, owners: Owners, notes: list[str]) -> Ranges:
    """The counts as (row, column).

    Most publishers print a zero, which discloses nobody. So "<5" starts at 1 if any cell is 0.
    """
    found = [_column(column, owners) for _, column in cells.items()]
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


def exact_counts(cells: pd.Series, owners: Owners) -> IntArray:
    """Counts that may not be ranges, such as the numbers of cases."""
    return _column(cells, owners, exact=True)[0].astype(np.int64)


def _column(cells: pd.Series, owners: Owners, exact: bool = False) -> FloatArray:
    """The limits of each cell, as (2, row). An `exact` count may not be a range."""
    low, high = column_limits(cells, owners.decimal or ".")
    how, finite = _EXACT if exact else _HOW, np.where(np.isfinite(high), high, 0)
    unknown = ' If it is not known, pass --missing "{}".' if owners.decimal else ""
    faults = (
        (_pointed(cells, owners), _POINT),
        (~np.isfinite(high), f"expected a count. {how}{unknown}"),
        (high < 0, f"but a count cannot be negative. {how}{unknown}"),
        (np.abs(finite - np.round(finite)) > 1e-6, _NOT_WHOLE),
        (high > _LARGEST, "which is too large for a count."),
        (low > high, 'but a range must start with its lower end, as in "1-4".'),
        ((low < high) & exact, f"but this count cannot be a range. {how}{unknown}"),
        (high >= np.maximum(low, 0) + WIDEST_RANGE, _TOO_WIDE),
    )
    for bad, why in faults:
        for row in np.flatnonzero(bad)[:1]:
            cell = text(cells.iloc[row])
            found = (
                f'"{cell}", {why.format(cell)}' if cell else f"a blank. {_BLANK * (not exact)}{how}"
            )
            raise InputError(f'column "{cells.name}", {owners.place(row)}: found {found}')
    return np.round([low, high])


def _pointed(cells: pd.Series, owners: Owners) -> BoolArray:
    """A file's cells such as 1.000 or 1.200, among others that have no decimals."""
    if owners.decimal != "." or pd.api.types.is_numeric_dtype(cells):
        return np.zeros(len(cells), bool)
    codes, words = distinct(cells, lambda cell: text(cell) if isinstance(cell, str) else "")
    grouped = np.array([re.fullmatch(GROUPED[","], word) is not None for word in words])
    decimals = all(word.endswith(".000") for word in words)
    return grouped[codes] & (not decimals)
