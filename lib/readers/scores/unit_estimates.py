"""From the rows of a league table to an estimate and a standard error for each unit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.arrays import IntArray
from lib.cells import distinct, number, token
from lib.data.leagues import UnitHalves
from lib.errors import InputError, listing
from lib.readers.layouts.units import UnitLayout
from lib.readers.options import LeagueOptions
from lib.readers.scores.answers import missing_codes
from lib.readers.scores.decimals import decimal_mark, measurements, ungrouped
from lib.readers.scores.unit_means import unit_means


@dataclass(frozen=True, eq=False)
class Measured:
    """One row for each unit: its estimate and standard error, and the columns that go with it."""

    ids: np.ndarray
    numbers: pd.DataFrame
    others: pd.DataFrame
    halves: UnitHalves | None = None


def measure_units(layout: UnitLayout, options: LeagueOptions, notes: list[str]) -> Measured:
    """Read the numbers, and set aside the rows that lack one."""
    written, missing = layout.frame[layout.measures], missing_codes(options.missing)
    decimal = decimal_mark(written, options.decimal, missing)
    numbers = _complete(measurements(written, decimal, missing, notes), notes)
    if layout.observations:
        return _averaged(layout, numbers, notes)
    return _as_published(layout, numbers, decimal, notes)


def _averaged(layout: UnitLayout, numbers: pd.DataFrame, notes: list[str]) -> Measured:
    kept, by = layout.frame.index.isin(numbers.index), layout.split_by
    outcome, *covariate = layout.measures
    units = unit_means(
        layout.ids[kept],
        numbers[outcome],
        numbers[covariate[0]] if covariate else None,
        None if by is None else _in_order(layout.frame.loc[kept, by]),
    )
    allowing = f', allowing for "{covariate[0]}"' if covariate else ""
    notes.append(
        f'Took the mean of "{outcome}" for each "{layout.who}"{allowing}, from {len(numbers):,} '
        "rows. Standard errors use the variance within units, pooled."
    )
    if (halves := UnitHalves.of(units, by)) is None:
        notes.append(
            f'The rows run as if sorted by "{outcome}", so their two halves cannot audit the '
            "errors. Give them in their original order, or name a column to split them by."
        )
    if layout.others:
        notes.append(f"Not used: {listing(layout.others, len(layout.others))}.")
    return Measured(units.id.to_numpy(object), units[["estimate", "se"]], units[["n"]], halves)


def _in_order(cells: pd.Series) -> IntArray:
    """Each row's cluster, numbered in the order of the labels: the rows' may follow the values."""
    codes, words = distinct(cells, token)
    if "" in words:
        rows = listing(cells.index[codes == words.index("")], quote="")
        raise InputError(
            f'Column "{cells.name}" is blank in row {rows}. Fill it in, or leave out --split-by.'
        )
    order = np.lexsort([np.array(words), np.array(list(map(number, words)))])
    return np.argsort(order)[codes]


def _as_published(
    layout: UnitLayout, numbers: pd.DataFrame, decimal: str, notes: list[str]
) -> Measured:
    ids, errors = layout.ids, layout.measures[1]
    if (bad := numbers[errors][numbers[errors] <= 0]).size:
        raise InputError(
            f'column "{errors}", row {bad.index[0]}: found {bad.iloc[0]:g}, expected a standard '
            f"error above 0. If it means missing, pass --missing {bad.iloc[0]:g}."
        )
    kept = layout.frame.index.isin(numbers.index)
    if layout.who is not None and not kept.all():
        notes.append(f"Not ranked, and not in the results: {listing(ids[~kept], len(ids))}.")
    others = layout.frame.loc[kept, layout.others]
    if decimal == ",":
        others = pd.DataFrame({name: ungrouped(others[name]) for name in others})
    return Measured(ids[kept], numbers, others)


def _complete(numbers: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    blank = numbers.isna().any(axis=1)
    if blank.all():
        raise InputError(f"No row has a number in each of {listing(numbers.columns)}.")
    if blank.any():
        rows = listing(numbers.index[blank], quote="")
        notes.append(f"Set aside row {rows}: no number in one of {listing(numbers.columns)}.")
    return numbers[~blank]
