"""From the rows of a league table to an estimate and a standard error for each unit."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.cells import distinct, number, text, token
from lib.data.counts import Counts, Grades
from lib.data.leagues import UnitHalves, check_two_units, mix_of_units
from lib.errors import InputError, listing
from lib.readers.columns import Column
from lib.readers.grade_order import GradeList
from lib.readers.layouts.units import UnitLayout
from lib.readers.options import LeagueOptions
from lib.readers.scores.answers import missing_codes
from lib.readers.scores.counting.events import checked_events
from lib.readers.scores.counting.grades import checked_grades, grade_points, tally_of_pupils
from lib.readers.scores.covariates import encoded
from lib.readers.scores.unit_counts import crude
from lib.readers.scores.unit_means import NoVariance, adjusted_means
from lib.readers.scores.unit_rows import Measured, UnitRows, are_words, complete_rows, is_given

_CODE = re.compile("-?9+|-?9+[6-8]")


def measure_units(layout: UnitLayout, options: LeagueOptions, notes: list[str]) -> Measured:
    """Read the numbers, and set aside the rows that lack one."""
    if layout.holds == "observations":
        return _averaged(layout, options, notes)
    rows = complete_rows(layout, layout.measures, {}, options, notes)
    numbers, errors = rows.cells[layout.measures], layout.measures[1]
    if (bad := numbers[errors][numbers[errors] <= 0]).size:
        raise InputError(
            f'column "{errors}", row {bad.index[0]}: found {bad.iloc[0]:g}, expected a standard '
            "error above 0. If it is that of a rate with no events, fit the counts themselves, "
            f"with --events and --cases. If it means missing, pass --missing {bad.iloc[0]:g}."
        )
    check_two_units(len(numbers))
    covariates = encoded(rows.covariates, len(numbers), rows.owners.described())
    estimate, se = numbers.to_numpy().T
    mix = mix_of_units(covariates, estimate, se) if covariates.names else None
    return Measured(rows.ids, numbers, rows.others, mix=mix)


def _averaged(layout: UnitLayout, options: LeagueOptions, notes: list[str]) -> Measured:
    rows, values, counts = _observed(layout, options, notes)
    outcome, by = layout.measures[0], layout.split_by
    check_two_units(rows.owners.n_units)
    if counts is None:
        covariates = encoded(rows.covariates, len(values), rows.owners.described())
        notes.append(
            f'Took the mean of "{outcome}" for each "{layout.who}", from {len(values):,} rows. '
            "Standard errors use the variance within units, pooled."
        )
    else:
        covariates = counts.covariates
        what = "events" if isinstance(counts, Counts) else "grades"
        notes.append(
            f'Counted the {what} in "{outcome}" for each "{layout.who}", from {len(values):,} rows.'
        )
    if layout.others:
        notes.append(f"Not used: {listing(layout.others, len(layout.others))}.")
    clusters = None if by is None else _in_order(layout.frame.loc[rows.cells.index, by])
    try:
        units, mix = adjusted_means(rows.ids, values, covariates, clusters)
    except NoVariance:
        if counts is None:
            raise
        return crude(counts, rows.owners, pd.DataFrame({"n": np.bincount(counts.unit)}))
    if (halves := UnitHalves.of(units, by)) is None:
        notes.append(
            f'The rows run as if sorted by "{outcome}", so their two halves cannot audit the '
            "errors. Give them in their original order, or name a column to split them by."
        )
    ids, numbers = units.id.to_numpy(object), units[["estimate", "se"]]
    return Measured(ids, numbers, units[["n"]], halves, counts, mix if counts is None else None)


def _observed(
    layout: UnitLayout, options: LeagueOptions, notes: list[str]
) -> tuple[UnitRows, FloatArray, Counts | Grades | None]:
    """The complete rows and their values, and their counts if they are events or grades."""
    outcome, missing = layout.measures[0], missing_codes(options.missing)
    cells = layout.frame[outcome]
    events = layout.only_events or (layout.grades is None and _are_events(cells, missing))
    if layout.grades is None and not events:
        if are_words(cells, missing) and are_words(cells.map(token), missing):
            given = cells[is_given(cells, missing)]
            raise InputError(
                f'column "{outcome}", expected numbers, but found {listing(distinct(given)[1])}. '
                'If these are grades, list them from the lowest, as in --grades "C,B,A". Write '
                "an event as 1 or yes, and none as 0 or no."
            )
        rows = complete_rows(layout, [outcome], {}, options, notes)
        return rows, rows.cells[outcome].to_numpy(float), None
    rows = complete_rows(layout, [], {outcome: is_given(cells, missing)}, options, notes)
    if events:
        counts = checked_events(
            rows.cells[outcome], None, True, rows.covariates, rows.owners, notes
        )
        return rows, (counts.low + counts.high) / 2, counts
    tally = tally_of_pupils(rows.cells[outcome], layout.grades or GradeList([]), rows.owners)
    grades = checked_grades(tally, rows.covariates, rows.owners, notes)
    return rows, grades.low @ grade_points(grades.labels), grades


def _are_events(cells: pd.Series, missing: Collection[str]) -> bool:
    """Whether every value is 0 or 1, or a word for one of them.

    A stray 9 or "unknown" among these is refused. It would turn rates into means of a code.
    """
    if pd.api.types.is_numeric_dtype(cells) and cells.nunique() > 4 + len(missing):
        return False
    column = Column.of(cells, missing)
    strays = [word for word in column.tokens if word and number(word) not in (0, 1)]
    codes = all(np.isnan(number(word)) or _CODE.fullmatch(word) for word in strays)
    if 0 < len(strays) <= 2 and codes and {0, 1} <= set(column.numbers):
        row = column.first(strays[0])
        cell = text(cells.iloc[row])
        raise InputError(
            f'column "{cells.name}", row {cells.index[row]}: found "{cell}", where the others are '
            f'0 or 1, or yes or no. If it means missing, pass --missing "{cell}". If it is a '
            "grade, list all the grades with --grades."
        )
    return not strays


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
