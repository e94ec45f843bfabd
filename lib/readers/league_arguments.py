"""The arguments of `lib.fit_counts` and `lib.fit_grades`, checked and matched by row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lib.cells import distinct, text
from lib.data.case_mix import Covariates
from lib.data.counts import Counts, Grades
from lib.data.leagues import FirstArgument, League, LeagueColumns, check_two_units, checked_units
from lib.data.nouns import Noun
from lib.data.responses import row_numbers
from lib.data.row_columns import blank_labels, check_spelling, column
from lib.errors import InputError, as_array, check_type, listing, wrong
from lib.headings import Names, check_names, in_order_named, plain
from lib.readers.count_cells import hold_counts, is_sum
from lib.readers.grade_order import GradeList, check_none_left_out
from lib.readers.scores.counting.events import checked_events, crude_rates
from lib.readers.scores.counting.grades import (
    checked_grades,
    mean_grades,
    tally_of_columns,
    tally_of_pupils,
)
from lib.readers.scores.counting.owners import Owners
from lib.readers.scores.covariates import Described, check_independent, encoded, named_covariates
from lib.readers.vocabulary import EVERYBODY, TOTAL


def league_of_counts(
    events: Any,
    cases: Any = None,
    expected: Any = None,
    ids: Any = None,
    unit: Any = None,
    covariates: Any = None,
    extras: pd.DataFrame | None = None,
) -> League:
    """The arguments of `lib.fit_counts`, in the order of `events`.

    >>> league_of_counts([0, "<5", 12], [40, 50, 60]).counts.high
    array([ 0,  4, 12])
    """
    if isinstance(events, League):
        own = {"cases": cases, "expected": expected, "unit": unit}
        return _as_read(events, Counts, own, ids, covariates, extras)
    table = None
    if isinstance(events, pd.DataFrame):
        if "events" not in events:
            raise InputError(
                'The table needs the columns "events", and "cases" or "expected", and has '
                f"{listing(events, 12)}. Read it with lib.read_league first."
            )
        if cases is None and expected is None:
            cases, expected = events.get("cases"), events.get("expected")
        events, table = events["events"], events.drop(columns="events")
    if (cases is not None and expected is not None) or all(
        x is None for x in (cases, expected, unit)
    ):
        raise InputError(
            "Give one of cases, the number that the events are out of, and expected, the number "
            "of events expected. If each row is one case, give unit instead."
        )
    rows = _Rows.of("events", events, (1,), table, ids, unit, extras)
    name, size = ("cases", cases) if expected is None else ("expected", expected)
    notes: list[str] = []
    counts = checked_events(
        rows.cells("events", events),
        None if size is None else rows.cells(name, size),
        expected is None,
        rows.covariates(covariates),
        rows.owners,
        notes,
    )
    _check_no_total(rows.owners.names, counts)
    others = rows.of_units(["cases", "expected"])
    known = rows.owners.names, *crude_rates(counts), others, tuple(notes)
    return League(*known, counts=counts, noun=Noun.of_columns(unit, ids))


def league_of_grades(
    counts: Any,
    ids: Any = None,
    unit: Any = None,
    covariates: Any = None,
    extras: pd.DataFrame | None = None,
    grades: Names = None,
) -> League:
    """The arguments of `lib.fit_grades`, in the order of `counts`.

    >>> league_of_grades([2, 1, 2, 3], unit=["a", "a", "b", "b"]).estimate
    array([1.5, 2.5])
    """
    if isinstance(counts, League):
        return _as_read(counts, Grades, {"unit": unit, "grades": grades}, ids, covariates, extras)
    check_names("grades", grades)
    listed = GradeList([]) if grades is None else GradeList.of(grades)
    if listed.names == ["auto"]:
        grades, listed = None, GradeList([])
    table = None
    if isinstance(counts, pd.DataFrame):
        named = ["id", ids, unit, *named_covariates(covariates).values()]
        aside = [*dict.fromkeys(x for x in named if isinstance(x, str) and x in counts)]
        counts, table = counts.drop(columns=aside), counts[aside]
        counts = counts.iloc[:, 0] if counts.shape[1] == 1 and unit is not None else counts
    rows = _Rows.of("counts", counts, (1, 2), table, ids, unit, extras)
    notes: list[str] = []
    if np.ndim(counts) == 2:
        cells = pd.DataFrame(counts if table is not None else np.asarray(counts, object))
        labels = row_numbers(cells.shape[1]) if table is None else list(map(text, cells))
        if len(set(labels)) < len(labels):
            raise InputError(f"counts has two columns with one heading, among {listing(labels)}.")
        cells = cells.set_axis(list(map(str, labels)), axis=1)
        if grades is not None:
            named_cells, listed = _as_listed(cells, grades, headed=table is not None)
            if table is not None:
                rows = rows._with(cells.drop(columns=named_cells.columns))
            cells = named_cells
        tally = tally_of_columns(cells, listed, rows.owners, notes)
    elif unit is None:
        raise InputError(
            "counts needs a row for each unit and a column for each grade, lowest first. If it "
            "holds a grade for each pupil, give unit too."
        )
    else:
        tally = tally_of_pupils(rows.cells("counts", counts), listed, rows.owners)
    graded = checked_grades(tally, rows.covariates(covariates), rows.owners, notes)
    _check_no_total(rows.owners.names, graded)
    others = rows.of_units([])
    known = rows.owners.names, *mean_grades(graded), others, tuple(notes)
    return League(*known, counts=graded, noun=Noun.of_columns(unit, ids))


def _as_listed(cells: pd.DataFrame, grades: Names, headed: bool) -> tuple[pd.DataFrame, GradeList]:
    """The columns that `grades` names, and any total. It gives its names to those of an array."""
    listed = GradeList.of(grades, list(cells))
    if not headed:
        if not len(set(listed.names)) == len(listed.names) == cells.shape[1]:
            raise wrong("grades", f"a name for each of the {cells.shape[1]} columns", grades)
        return cells.set_axis(listed.names, axis=1), listed
    names = in_order_named(listed.names, list(cells), "grades")
    others = [x for x in cells if x not in names]
    check_none_left_out(names, hold_counts(cells[others]))
    return cells[names + [x for x in others if TOTAL.fullmatch(plain(x))]], listed


def unit_covariates(covariates: Any, columns: LeagueColumns) -> Covariates:
    """From names of the extras' columns, or a table or mapping with a value for each unit."""
    count = len(columns.estimate)
    rows = _Named(row_numbers(count) if columns.ids is None else columns.ids, columns.extras)
    named = named_covariates(covariates)
    cells = {name: column(rows, values, "covariates") for name, values in named.items()}
    return encoded(cells, count, Described("units", lambda some: listing(rows.ids[some])))


def _check_no_total(names: np.ndarray | None, counts: Counts | Grades) -> None:
    """A table's margin would be ranked as a unit, and count everybody twice."""
    if names is None or len(counts.unit) > len(names):
        return
    bounds = np.array([counts.low, counts.high], float).reshape(2, len(names), -1)
    for at, name in enumerate(names[counts.unit]):
        if EVERYBODY.fullmatch(plain(name)) and is_sum(bounds, at, np.arange(len(names)) != at):
            raise InputError(f'"{name}" is the total of the other units. Leave that row out.')


def _as_read(
    league: League, kind: type, own: dict[str, Any], ids: Any, covariates: Any, extras: Any
) -> League:
    """A league that has its counts, with any new names, columns and covariates of its units."""
    if league.counts is None or not isinstance(league.counts, kind):
        held = {Counts: ("events", "counts"), Grades: ("grades", "grades")}
        what, call = held.get(type(league.counts), ("estimates", "estimates"))
        raise InputError(f"This league table holds {what}: fit it with lib.fit_{call}.")
    for name in (name for name, given in own.items() if given is not None):
        raise InputError(f"A whole table has its own counts and units: leave {name} out.")
    columns, counts = checked_units(league, None, ids, extras), league.counts
    if (more := unit_covariates(covariates, columns)).names:
        values = np.hstack([counts.covariates.values, more.values[counts.unit]])
        both = Covariates(values, counts.covariates.names + more.names)
        check_independent(*both, "covariates")
        counts = counts._replace(covariates=both)
    return replace(league, ids=columns.ids, extras=columns.extras, counts=counts)


@dataclass(frozen=True)
class _Named:
    ids: np.ndarray
    extras: pd.DataFrame


@dataclass(frozen=True)
class _Rows:
    """The rows of the first argument, with the other `columns` that may be named."""

    first: FirstArgument
    owners: Owners
    columns: pd.DataFrame
    several: bool  # whether a unit may have several rows
    extras: pd.DataFrame | None  # if they were given, with a row for each unit

    @classmethod
    def of(
        cls,
        name: str,
        given: Any,
        dimensions: tuple[int, ...],
        table: pd.DataFrame | None,
        ids: Any,
        unit: Any,
        extras: pd.DataFrame | None,
    ) -> "_Rows":
        wanted = "a table of counts" if 2 in dimensions else "a count for each row"
        if as_array(name, given, wanted).ndim not in dimensions:
            raise wrong(name, wanted, given)
        check_type("extras", extras, pd.DataFrame | None, "a DataFrame with a row for each unit")
        check_two_units(len(given))
        first, numbers = FirstArgument.of(name, given), np.arange(1, len(given) + 1)
        rows = cls(
            first, Owners(numbers - 1, None, numbers), first.extras(table, None), False, None
        )
        if unit is None:
            ids = rows.columns.get("id") if ids is None else ids
            names = first.names(None if ids is None else rows.cells("ids", ids).to_numpy())
            own = None if extras is None else first.extras(extras, names)
            return replace(rows, owners=rows.owners._replace(names=names), extras=own)
        if ids is not None:
            raise InputError("Both ids and unit name the units: pass one.")
        if by_row := extras is not None and len(extras) == len(given):
            rows = rows._with(first.extras(extras, None))
        owners = _owners(rows.cells("unit", unit))
        own = None
        if extras is not None and not by_row:
            own = FirstArgument("unit", pd.RangeIndex(owners.n_units)).extras(extras, owners.names)
        return cls(first, owners, rows.columns, True, own)

    def _with(self, more: pd.DataFrame) -> "_Rows":
        kept = self.columns.drop(columns=more.columns, errors="ignore")
        return replace(self, columns=pd.concat([kept, more], axis=1))

    def cells(self, name: str, given: Any) -> pd.Series:
        """An argument with a value for each row, or the column that it names."""
        count, rows = len(self.owners.unit), self
        if isinstance(given, str):
            if self.extras is not None:
                rows = self._with(self.extras.iloc[self.owners.unit].set_axis(self.first.labels))
            return column(_Named(self.owners.numbers, rows.columns), given, name).rename(given)
        wanted = f"one value for each of the {count:,} rows of {self.first.name}"
        if (shape := as_array(name, given, wanted).shape) != (count,):
            raise InputError(f"{name} must have {wanted}; found shape {shape}.")
        given = self.first.matched(name, given, None if self.several else self.owners.names)
        return pd.Series(given).reset_index(drop=True).rename(name)

    def covariates(self, given: Any) -> dict[str, pd.Series]:
        """Each covariate's cells."""
        return {name: self.cells("covariates", x) for name, x in named_covariates(given).items()}

    def of_units(self, used: list[str]) -> pd.DataFrame:
        """The extras, or else the table's other columns that describe whole units."""
        if self.extras is not None:
            return self.extras
        others = self.columns.drop(columns=["id", *used], errors="ignore")
        return self.owners.shared(others) if self.several else others


def _owners(unit: pd.Series) -> Owners:
    codes, words = distinct(unit)
    if (blank := blank_labels(words)[codes]).any():
        rows = listing(np.flatnonzero(blank) + 1, quote="")
        raise InputError(f"unit is blank in row {rows}. Fill it in, or leave the row out.")
    check_spelling("unit", words)
    return Owners(codes, np.array(words), np.arange(1, len(codes) + 1))
