"""A league table: as it was read, or as columns passed in Python, checked and matched by row."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.arrays import FloatArray, IntArray
from lib.data.alignment import in_row_order, is_row_numbers
from lib.data.case_mix import CaseMix, Covariates
from lib.data.counts import Counts, Grades
from lib.data.nouns import Noun
from lib.errors import InputError, as_array, as_numbers, check_type, listing

HALF_COLUMNS = ("first_half", "second_half", "n_first")
"""What a table of units says of the halves of their rows, beside the column `n`."""


class UnitHalves(NamedTuple):
    """The mean and the number of each unit's rows in two halves, as (half, unit).

    A unit whose rows could not be divided has none in one half, and NaN for its mean there. The
    rows were divided in their own order, or in that of the column `by`.
    """

    means: FloatArray
    rows: IntArray
    by: str | None = None

    @classmethod
    def of(cls, units: pd.DataFrame, by: str | None = None) -> "UnitHalves | None":
        """Those in a table of units, if it has the `HALF_COLUMNS` and `n`."""
        if not {*HALF_COLUMNS, "n"} <= set(units):
            return None
        *means, first, n = (as_numbers(f'"{x}"', units[x]) for x in (*HALF_COLUMNS, "n"))
        rows = np.array([first, n - first])
        if not (np.isfinite(rows).all() and (rows >= 0).all() and n.all()):
            raise InputError(
                '"n" must count each unit\'s rows, and "n_first" those in its first half. Mend '
                "them, or pass the estimates and standard errors alone."
            )
        return cls(np.array(means), rows.astype(np.int64), by)

    def moved(self, se: FloatArray, new_estimate: FloatArray, new_se: FloatArray) -> "UnitHalves":
        """The halves about other estimates, as many standard errors apart as they are in `se`."""
        whole = np.nansum(self.means * self.rows, axis=0) / self.rows.sum(axis=0)
        return self._replace(means=new_estimate + (self.means - whole) * new_se / se)

    def check(self, estimate: FloatArray, se: FloatArray) -> None:
        """Raise an `InputError` unless these are halves of the rows that gave the estimates."""
        whole = np.nansum(self.means * self.rows, axis=0) / self.rows.sum(axis=0)
        if whole.shape != estimate.shape or not (np.abs(whole - estimate) < se / 100).all():
            raise InputError(
                "The estimates are no longer the means of their two halves. Make the same change "
                "to the halves, or pass the estimates and standard errors alone."
            )


@dataclass(frozen=True, eq=False, repr=False)
class League:
    """Units with their estimates and standard errors, and a record of how they were read.

    If they were read from observations, `halves` holds what `lib.audit` compares. If they are
    `counts`, those are what is fitted, and the estimates only summarise them. Otherwise `mix` says
    how they depend on the slopes of any covariates. `ids` is None if Python gave no names.
    """

    ids: np.ndarray | None
    estimate: np.ndarray
    se: np.ndarray
    extras: pd.DataFrame
    notes: tuple[str, ...]
    halves: UnitHalves | None = None
    counts: Counts | Grades | None = None
    mix: CaseMix | None = None
    noun: Noun | None = None  # from the heading of the units' column
    harm: str | None = None  # the heading of the events, if it says that they are bad

    def __repr__(self) -> str:
        noun = self.noun or Noun("unit", "units")
        return "\n- ".join([f"{len(self.estimate):,} {noun.many}", *map(noun.in_notes, self.notes)])


class LeagueColumns(NamedTuple):
    """Columns in one order. The index of `extras` is that of the estimates, if they had one."""

    estimate: FloatArray
    se: FloatArray
    ids: np.ndarray | None
    extras: pd.DataFrame
    halves: UnitHalves | None = None


def checked_units(
    estimate: League | pd.DataFrame | ArrayLike,
    se: ArrayLike | None,
    ids: ArrayLike | None,
    extras: pd.DataFrame | None,
) -> LeagueColumns:
    """The arguments of `lib.fit_estimates`, in the order of `estimate`."""
    if not isinstance(estimate, League | pd.DataFrame):
        if se is None:
            raise InputError("Give se, a standard error for each estimate.")
        return _checked_columns(estimate, se, ids, extras)
    if se is not None:
        raise InputError(
            "A whole table has its own standard errors: leave se out, and name the other options."
        )
    own: tuple[Any, ...]
    if isinstance(estimate, League):
        own, halves = (
            (estimate.estimate, estimate.se, estimate.ids, estimate.extras),
            estimate.halves,
        )
    elif {"estimate", "se"} <= set(estimate):
        halves = UnitHalves.of(estimate)
        used = ["estimate", "se", "id", *(() if halves is None else HALF_COLUMNS)]
        others = estimate.drop(columns=used, errors="ignore")
        own = estimate["estimate"], estimate["se"], estimate.get("id"), others
    else:
        raise InputError(
            f'The table needs the columns "estimate" and "se", and has {listing(estimate, 12)}. '
            "Read it with lib.read_league first."
        )
    found = _checked_columns(
        own[0], own[1], own[2] if ids is None else ids, own[3] if extras is None else extras
    )
    if halves is not None:
        halves.check(found.estimate, found.se)
    return found._replace(halves=halves)


def mix_of_units(covariates: Covariates, estimate: FloatArray, se: FloatArray) -> CaseMix:
    """The case mix of covariates that describe whole units."""
    return CaseMix.of_units(covariates, float(max(np.sort(estimate).var(), np.median(se) ** 2)))


def with_mix(units: pd.DataFrame, mix: CaseMix | None) -> pd.DataFrame:
    """A table of ids and estimates that carries its case mix, in plain lists among its `attrs`."""
    if mix is not None:
        units = units.copy()
        held = {**mix._asdict(), "id": units["id"], "estimate": units["estimate"]}
        units.attrs["case_mix"] = {name: np.asarray(x).tolist() for name, x in held.items()}
    return units


def mix_of(units: object) -> CaseMix | None:
    """A league's case mix, or what `with_mix` left in a table whose estimates have not changed."""
    if isinstance(units, League):
        return units.mix
    if not isinstance(units, pd.DataFrame) or (held := units.attrs.get("case_mix")) is None:
        return None
    rows = pd.Index(held["id"]).get_indexer(units.get("id", units.index))
    if (rows < 0).any() or not np.array_equal(np.array(held["estimate"])[rows], units["estimate"]):
        return None
    mix = CaseMix(tuple(held["names"]), *(np.array(held[x]) for x in CaseMix._fields[1:]))
    return mix._replace(means=mix.means[rows])


def _checked_columns(
    estimate: ArrayLike, se: ArrayLike, ids: ArrayLike | None, extras: pd.DataFrame | None
) -> LeagueColumns:
    given = {"estimate": estimate, "se": se} | ({} if ids is None else {"ids": ids})
    shapes = [as_array(name, x, "one value for each unit").shape for name, x in given.items()]
    if len(shapes[0]) != 1 or len(set(shapes)) > 1:
        raise InputError(f"Give one estimate, se and id for each unit; the shapes are {shapes}.")
    check_two_units(shapes[0][0])
    rows = FirstArgument.of("estimate", estimate)
    names = rows.names(ids)
    others = rows.extras(extras, names)
    values = _numbers(estimate, "estimate", -np.inf, names)
    errors = _numbers(rows.matched("se", se, names), "standard error", 0, names)
    return LeagueColumns(values, errors, names, others)


def check_two_units(count: int) -> None:
    """Raise an `InputError` unless there are enough units to rank."""
    if count < 2:
        raise InputError(f"A league table needs at least two units; found {count}.")


class FirstArgument(NamedTuple):
    """The argument to whose rows the others are matched, and the `labels` of its index."""

    name: str
    labels: pd.Index

    @classmethod
    def of(cls, name: str, given: Any) -> "FirstArgument":
        """Without an index, the labels are row numbers."""
        indexed = isinstance(given, pd.Series | pd.DataFrame)
        return cls(name, given.index if indexed else pd.RangeIndex(len(given)))

    def matched(self, name: str, column: Any, names: np.ndarray | None) -> Any:
        """Another argument, in the order of these rows."""
        indexed = isinstance(column, pd.Series | pd.DataFrame)
        if indexed and is_row_numbers(column.index) and not is_row_numbers(self.labels):
            raise InputError(
                f"{self.name} and {name} have different indexes. Give them the same one or, if "
                f"they are in the same order already, pass {self.name}.to_numpy()."
            )
        return in_row_order(name, column, self.labels, names)

    def names(self, ids: ArrayLike | None) -> np.ndarray | None:
        """The `ids` as text, or else the labels unless they are numbers."""
        if ids is None and not pd.api.types.is_numeric_dtype(self.labels):
            ids = self.labels
        return None if ids is None else _names(self.matched("ids", ids, None))

    def extras(self, given: pd.DataFrame | None, names: np.ndarray | None) -> pd.DataFrame:
        """A copy of the other columns, under these labels."""
        check_type("extras", given, pd.DataFrame | None, "a DataFrame with a row for each unit")
        if given is None:
            return pd.DataFrame(index=self.labels)
        extras: pd.DataFrame = self.matched("extras", given, names)
        if not extras.columns.is_unique:
            twice = listing(extras.columns[extras.columns.duplicated()])
            raise InputError(
                f"extras has more than one column headed {twice}: rename or remove one."
            )
        return extras.set_axis(self.labels).copy()


def _names(ids: ArrayLike) -> np.ndarray:
    names = np.array([str(name) for name in np.asarray(ids, object)])
    if (repeated := pd.Index(names).duplicated()).any():
        raise InputError(f'Unit "{names[repeated][0]}" appears twice: give each unit one row.')
    return names


def _numbers(column: ArrayLike, what: str, above: float, names: np.ndarray | None) -> FloatArray:
    given = np.asarray(column, object)
    values = np.array(pd.to_numeric(pd.Series(given), errors="coerce"), float)
    for row in np.flatnonzero(~(np.isfinite(values) & (values > above)))[:1]:
        unit = f"in row {row + 1}" if names is None else f'"{names[row]}"'
        found = "missing" if pd.isna(given[row]) else str(given[row])
        need = "a positive number" if above == 0 else "a number"
        way = "drop the unit"
        if above == 0 and values[row] == 0:
            way = "if it is that of a rate with no events, fit the counts with lib.fit_counts"
        raise InputError(f"The {what} of unit {unit} is {found}. Give {need}, or {way}.")
    return values
