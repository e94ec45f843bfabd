"""Which rows hold data, and whose they are: the same for persons and for units."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import IntArray
from lib.cells import distinct, text
from lib.errors import InputError, listing
from lib.headings import plain
from lib.readers.columns import failed_formula, is_error
from lib.readers.vocabulary import SUMMARY


def without_summaries(table: pd.DataFrame, names: set[str], notes: list[str]) -> pd.DataFrame:
    """Set aside totals and keys above or below the data, and repeats of the header."""
    aside = np.zeros(len(table), dtype=bool)
    for name in sorted(names):
        cells = table[name]
        if pd.api.types.is_numeric_dtype(cells):
            continue
        # Among names, "Max" is a pupil and not the maximum scores.
        by_name = not any(re.search(r"\d", text(cell)) for cell in cells.iloc[:10])
        for end in (range(len(table)), range(len(table) - 1, -1, -1)):
            for row in end:
                label = text(cells.iloc[row])
                if not SUMMARY.fullmatch(plain(label)) or (by_name and label.casefold() == "max"):
                    break
                if not aside[row]:
                    notes.append(f'Set aside row {table.index[row]}: "{label}" is a summary row.')
                aside[row] = True
    first, last = table.columns[0], table.columns[-1]
    if not pd.api.types.is_numeric_dtype(table[first]):
        header = ((table[first] == first) & (table[last] == last)).to_numpy(bool, na_value=False)
        if header.any():
            rows = listing(table.index[header], quote="")
            notes.append(f"Set aside row {rows}: the header is repeated there.")
        aside |= header
    return table[~aside] if aside.any() else table


def labels(table: pd.DataFrame, name: str) -> tuple[IntArray, list[str]]:
    """A column that says whose or what each row is, as `distinct` gives it. No row may lack one."""
    codes, words = distinct(table[name])
    if "" in words:
        blank = codes == words.index("")
        raise InputError(
            f'Column "{name}" is blank in row {listing(table.index[blank], quote="")}. '
            "Fill it in, delete the row, or name another column with --id."
        )
    for at, word in enumerate(words):
        # These two mean "no answer" among scores. As a name, they are a look-up that failed.
        if word[0] in "#E" and (is_error(word) or word in ("#N/A", "#NULL!")):
            row = table.index[np.argmax(codes == at)]
            raise failed_formula(f'column "{name}", row {row}', word, missing=False)
    return codes, words


def identified(
    table: pd.DataFrame, who: str, repeats: str | None, notes: list[str], advice: str = ""
) -> tuple[pd.DataFrame, NDArray[np.object_]]:
    """The rows of `table`, one for each id in the column `who`, and those ids."""
    codes, words = labels(table, who)
    ids = np.array(words, dtype=object)[codes]
    repeated = pd.Index(ids).duplicated(keep=repeats or "first")
    if not repeated.any():
        return table, ids
    if repeats is None:
        twice = ids[repeated][0]
        rows = table.index[ids == twice]
        raise InputError(
            f'Column "{who}": the id "{twice}" is in rows {rows[0]} and {rows[1]}. Correct it, '
            "name another column with --id, or keep one row with --repeats first or "
            f"--repeats last.{advice}"
        )
    rows = listing(table.index[repeated], quote="")
    notes.append(f"Set aside row {rows}: the id is repeated, and its {repeats} row is kept.")
    return table[~repeated], ids[~repeated]
