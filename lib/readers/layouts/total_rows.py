"""Rows of counts that add up other rows, and would count their cases twice."""

import re

import numpy as np
import pandas as pd

from lib.arrays import BoolArray
from lib.cells import distinct
from lib.errors import listing
from lib.headings import plain
from lib.readers.count_cells import is_sum, table_limits
from lib.readers.options import LeagueOptions
from lib.readers.vocabulary import EVERYBODY

_SUBTOTAL = re.compile(r"(.* )?(sub ?)?total( .*)?")
# A row that its label does not give away must add up this many rows, and this many cases.
_FEWEST_ROWS, _FEWEST_CASES = 3, 100


def without_totals(
    table: pd.DataFrame,
    who: str | None,
    counts: list[str],
    options: LeagueOptions,
    notes: list[str],
) -> pd.DataFrame:
    """Set aside the totals of all units, of runs of units, and of one unit's strata."""
    if table.empty:
        return table
    bounds = table_limits(table[counts], "," if options.decimal == "," else ".")
    rows, aside = np.arange(len(table)), np.zeros(len(table), bool)
    if who is not None:
        aside, start = _labelled(table[who], EVERYBODY), 0
        for row in np.flatnonzero(_labelled(table[who], _SUBTOTAL)).tolist():
            if row > start and is_sum(bounds, row, (start <= rows) & (rows < row) & ~aside):
                aside[row], start = True, row + 1
        unit = distinct(table[who])[0]
        for name in table.columns.drop([who, *counts]) if options.unit else ():
            whole = _labelled(table[name], EVERYBODY) & ~aside
            for own in pd.Series(unit).groupby(unit).indices.values() if whole.any() else ():
                parts = ~(whole | aside)[own]
                for at in np.flatnonzero(whole[own]).tolist() if parts.any() else ():
                    aside[own[at]] = is_sum(bounds[:, own], at, parts)
    sizes = np.where(aside, -1, bounds[0].sum(axis=1))
    others = ~aside & (rows != (largest := int(sizes.argmax())))
    if others.sum() >= _FEWEST_ROWS and sizes[largest] >= _FEWEST_CASES:
        aside[largest] = is_sum(bounds, largest, others)
    if aside.any():
        names = "" if who is None else f" ({listing(distinct(table[who][aside])[1])})"
        where = listing(table.index[aside], quote="")
        notes.append(f"Set aside row {where}{names}: a total of other rows.")
    return table[~aside]


def _labelled(cells: pd.Series, pattern: re.Pattern[str]) -> BoolArray:
    if pd.api.types.is_numeric_dtype(cells):
        return np.zeros(len(cells), bool)
    codes, words = distinct(cells)
    return np.array([pattern.fullmatch(plain(word)) is not None for word in words])[codes]
