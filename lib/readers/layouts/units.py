"""The units of a league table: one row for each, or several."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.cells import distinct
from lib.data.nouns import Noun
from lib.data.responses import row_numbers
from lib.data.row_columns import bare, check_spelling
from lib.errors import InputError, listing
from lib.headings import column_for, in_order_named, named, plain
from lib.readers.count_cells import hold_counts
from lib.readers.grade_order import GradeList, check_none_left_out
from lib.readers.layouts.count_columns import event_columns, has_counts
from lib.readers.layouts.rows import identified, labels, without_summaries
from lib.readers.layouts.total_rows import without_totals
from lib.readers.options import LeagueOptions
from lib.readers.table.frames import Table
from lib.readers.vocabulary import ESTIMATE_NAMES, ID_NAMES, SE_NAMES, TOTAL, UNIT_NAMES

_WHO = (ID_NAMES[0], *UNIT_NAMES, *ID_NAMES[1:])
_NOT_SPLIT = "--split-by: this needs a row for each observation. Name --unit and --value too."
_ROLES = ("estimate", "se", "value", "events", "cases", "expected", "split_by")


@dataclass(frozen=True, eq=False)
class UnitLayout:
    """The rows of a league table, the unit of each, and what the columns hold.

    `measures` names the estimate and its standard error; the value of an observation; the events
    and their cases or expected number; or the grades and any total. `who` names the units, unless
    they are numbered by row. `split_by` names the clusters of observations, if any.
    """

    holds: Literal["estimates", "observations", "events", "grades"]
    frame: pd.DataFrame
    ids: NDArray[np.object_]
    who: str | None
    measures: list[str]
    others: list[str]
    covariates: list[str] = field(default_factory=list)
    split_by: str | None = None
    of_cases: bool = True
    only_events: bool = False  # whether the value was said to be 0 or 1
    grades: GradeList | None = None  # as they were named: empty if they order themselves


def find_units(table: Table, options: LeagueOptions, notes: list[str]) -> UnitLayout:
    """The units in `table`. Decisions go into `notes`."""
    frame = table.frame
    if options.split_by and not (options.unit or options.value or options.adjust_for):
        raise InputError(_NOT_SPLIT)
    covariates = in_order_named(options.adjust_for, list(frame.columns), "--adjust-for")
    roles = [("--unit" if options.unit else "--id", options.unit or options.id)]
    roles += [(f"--{name.replace('_', '-')}", getattr(options, name)) for name in _ROLES]
    _check_distinct([*roles, *(("--adjust-for", name) for name in covariates)])
    free = [name for name in frame.columns if name not in covariates]
    layout = _by_kind(frame, free, options, notes)
    if layout.holds == "observations":
        return replace(layout, covariates=covariates)
    if options.split_by:
        raise InputError(_NOT_SPLIT)
    others = [name for name in frame.columns if name in {*layout.others, *covariates}]
    return replace(layout, covariates=covariates, others=others)


def _by_kind(
    table: pd.DataFrame, free: list[str], options: LeagueOptions, notes: list[str]
) -> UnitLayout:
    """The flags decide. Without any, published errors come before counts."""
    if options.estimate or options.se:
        if options.unit:
            raise InputError("Pass --estimate and --se, or --unit and --value, but not both pairs.")
        return _estimates(table, free, options, notes)
    if options.value:
        return _observations(table, free, options, notes)
    if options.grades is not None:
        return _grades(table, free, options, notes)
    if options.events or options.cases or options.expected:
        return _events(table, free, options, notes)
    if not options.unit and named(free, SE_NAMES) and named(free, ESTIMATE_NAMES):
        if has_counts(free):
            notes.append("The table also seems to hold counts. To fit those, name their column.")
        return _estimates(table, free, options, notes)
    if has_counts(free):
        return _events(table, free, options, notes)
    if options.unit or (options.adjust_for and not named(free, SE_NAMES)):
        return _observations(table, free, options, notes)
    return _estimates(table, free, options, notes)


def _take(free: list[str], given: str | None, flag: str, patterns: Iterable[str]) -> str | None:
    """A column, which is then no longer among the `free` ones."""
    name = column_for(given, flag, patterns, free)
    if name is not None:
        free.remove(name)
    return name


def _check_distinct(roles: list[tuple[str, str | None]]) -> None:
    for (one, name), (other, again) in combinations(roles, 2):
        if name is not None and name == again:
            raise InputError(f'{one} and {other} both name "{name}". Each needs its own column.')


def _rows(
    table: pd.DataFrame,
    free: list[str],
    options: LeagueOptions,
    notes: list[str],
    counts: list[str] | None = None,
) -> tuple[pd.DataFrame, NDArray[np.object_], str | None]:
    """The rows that are not summaries, their ids, and the column of these."""
    given = options.unit or options.id
    who = column_for(given, "--unit" if options.unit else "--id", _WHO, free)
    if who is None and table.columns[0] in free:
        who = table.columns[0]
    if counts and given is None and (who is None or not table[who].is_unique):
        found = next((name for name in free if _are_names(table[name], who is None)), who)
        if found != who:
            notes.append(f'Took the names from "{found}".')
        who = found
    if who is not None:
        free.remove(who)
        table = without_summaries(table, {who}, notes)
    if counts:
        table = without_totals(table, who, counts, options, notes)
    if who is None:
        return table, row_numbers(len(table)).astype(object), None
    if options.unit:
        return table, _each_rows_unit(table, who, notes), who
    several = " If a unit has several rows, name its column with --unit." if counts else ""
    return *identified(table, who, options.repeats, notes, several), who


def _are_names(cells: pd.Series, any_words: bool) -> bool:
    """Whether no two are alike, and they are headed as units or, if that will do, are words."""
    words = distinct(cells)[1]
    worded = any_words and all(any(map(str.isalpha, word)) for word in words)
    return len(words) == len(cells) and (worded or Noun.in_heading(cells.name) is not None)


def _each_rows_unit(table: pd.DataFrame, who: str, notes: list[str]) -> NDArray[np.object_]:
    codes, words = labels(table, who)
    check_spelling(f'column "{who}"', words)
    if (alike := pd.Index(map(bare, words)).duplicated(keep=False)).any():
        notes.append(f"Ranked apart, though spelt nearly alike: {listing(np.array(words)[alike])}.")
    return np.array(words, object)[codes]


def _estimates(
    table: pd.DataFrame, free: list[str], options: LeagueOptions, notes: list[str]
) -> UnitLayout:
    errors = _take(free, options.se, "--se", SE_NAMES)
    estimates = _take(free, options.estimate, "--estimate", ESTIMATE_NAMES)
    if not (errors and estimates):
        raise InputError(
            f"Found no column of {'estimates' if errors else 'standard errors'} among "
            f"{listing(table.columns, 12)}. Name the columns with --estimate and --se or, if each "
            "row is one observation, with --unit and --value. For counts, name --events and "
            "--cases or --expected; for counts by grade, --grades."
        )
    rows = _rows(table, free, options, notes)
    notes.append(f'Read estimates from "{estimates}" and standard errors from "{errors}".')
    return UnitLayout("estimates", *rows, [estimates, errors], free)


def _events(
    table: pd.DataFrame, free: list[str], options: LeagueOptions, notes: list[str]
) -> UnitLayout:
    events, size, of_cases = event_columns(free, options)
    if size is None:
        layout = _observations(table, free, replace(options, value=events, events=None), notes)
        return replace(layout, only_events=True)
    free = [name for name in free if name not in (events, size)]
    rows = _rows(table, free, options, notes, [events, size])
    against = "out of the cases" if of_cases else "against the number expected"
    notes.append(f'Read events from "{events}", {against} in "{size}".')
    return UnitLayout("events", *rows, [events, size], free, of_cases=of_cases)


def _grades(
    table: pd.DataFrame, free: list[str], options: LeagueOptions, notes: list[str]
) -> UnitLayout:
    who = column_for(options.unit or options.id, "--unit" if options.unit else "--id", _WHO, free)
    listed = GradeList.of(options.grades, free)
    try:
        grades = in_order_named(listed.names, [x for x in free if x != who], "--grades")
    except InputError as error:
        raise InputError(
            f"{error.written} If each row is one pupil, name the column of grades with --value."
        ) from None
    totals = [x for x in free if x not in grades and TOTAL.fullmatch(plain(x))]
    free = [name for name in free if name not in grades + totals]
    rows = _rows(table, free, options, notes, grades)
    check_none_left_out(grades, hold_counts(rows[0][free]))
    return UnitLayout("grades", *rows, grades + totals, free, grades=listed)


def _observations(
    table: pd.DataFrame, free: list[str], options: LeagueOptions, notes: list[str]
) -> UnitLayout:
    who = _take(free, options.unit or options.id, "--unit", UNIT_NAMES)
    split_by = _take(free, options.split_by, "--split-by", ())
    outcome = _take(free, options.value, "--value", ESTIMATE_NAMES)
    if not outcome and len(free) == 1:
        outcome = free.pop()
    if not (who and outcome):
        raise InputError(f"Name --unit and --value among {listing(table.columns, 12)}.")
    table = without_summaries(table, {who}, notes)
    grades = None
    if options.grades is not None:
        grades = GradeList.of(options.grades)
        grades = GradeList([]) if grades.names == ["auto"] else grades
    ids = _each_rows_unit(table, who, notes)
    return UnitLayout("observations", table, ids, who, [outcome], free, [], split_by, grades=grades)
