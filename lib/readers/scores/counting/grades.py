"""Counts in ordered grades: from a column for each grade, or from a grade for each pupil."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.cells import distinct, number, text, token
from lib.data.counts import Grades
from lib.data.leagues import check_two_units
from lib.errors import InputError, listing
from lib.headings import plain
from lib.readers.count_cells import is_sum, table_limits
from lib.readers.grade_order import GradeList
from lib.readers.scores.counting.owners import Owners
from lib.readers.scores.counting.ranges import Ranges, count_ranges
from lib.readers.scores.covariates import encoded
from lib.readers.vocabulary import SIZE, TOTAL

MOST_GRADES = 40
_NO_ACCIDENT = 5  # rows in which a pattern must hold


class Tally(NamedTuple):
    """Counts as (row, grade), and the grades' labels."""

    counts: Ranges
    labels: Sequence[str]


def tally_of_columns(
    cells: pd.DataFrame, order: GradeList, owners: Owners, notes: list[str]
) -> Tally:
    """From a column for each grade. A column of totals is checked, and narrows any ranges."""
    totals = _totals(cells, owners.decimal or ".")
    labels = [x for x in cells if x not in totals]
    _check_number(len(labels))
    order.check(labels)
    low, high = count_ranges(cells[labels], owners, notes)
    if not totals:
        _check_not_percentages(high.sum(axis=1), len(labels))
    for name in totals:
        total = count_ranges(cells[[name]], owners, [])
        least, most = low.sum(axis=1, keepdims=True), high.sum(axis=1, keepdims=True)
        for row in np.flatnonzero((total.high < least) | (total.low > most))[:1]:
            added = " to ".join(dict.fromkeys(f"{x[row, 0]:,}" for x in (least, most)))
            raise InputError(
                f'column "{name}", {owners.place(row)}: found {text(cells[name].iloc[row])}, but '
                f"the grades {listing(labels, 12)} add up to {added}. Include every grade, as "
                "counts and not percentages. If it is not their total, remove the column."
            )
        low, high = (
            np.maximum(low, total.low - (most - high)),
            np.minimum(high, total.high - (least - low)),
        )
        notes.append(f'"{name}" is not a grade: it agrees with their total.')
    return Tally(Ranges(low, high), labels)


def _totals(cells: pd.DataFrame, decimal: str) -> list[str]:
    """The columns headed as totals, or else an outer one that is the sum of the others.

    Among letters, N may be a grade.
    """
    names = list(cells)
    headed = [
        x for x in names if TOTAL.fullmatch(plain(x)) or SIZE.fullmatch(plain(x)) and x != "N"
    ]
    if headed or len(names) < 3:
        return headed
    bounds = table_limits(cells, decimal).transpose(0, 2, 1)
    for at, name in enumerate(names):
        likely = name == "N" or (at in (0, len(names) - 1) and len(cells) >= _NO_ACCIDENT)
        if likely and is_sum(bounds, at, np.arange(len(names)) != at):
            return [name]
    return []


def _check_not_percentages(sizes: IntArray, grades: int) -> None:
    """Rounded percentages add up to 100 or nearly. Units of exactly 100 may be a design."""
    if len(sizes) >= 2 * _NO_ACCIDENT and np.ptp(sizes) and np.abs(sizes - 100).max() <= grades / 2:
        raise InputError(
            "Every row adds up to about 100, as percentages do. Give the numbers in each grade. "
            'If these are the numbers, add a column "Total" with their sum.'
        )


def tally_of_pupils(cells: pd.Series, listed: GradeList, owners: Owners) -> Tally:
    """From a grade in each row: one of those `listed`, a number, or an ordered category."""
    if not listed.names and isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        listed = GradeList(list(map(text, cells.cat.categories)))
    order = listed.names or None
    codes, words = distinct(cells, _spelt)
    if order is None:
        known = sorted((x for x in words if np.isfinite(number(x))), key=number)
    else:
        known = list(map(_spelt, order))
        if len(set(known)) < len(known) or "" in known:
            raise InputError(f"The grades {listing(order, 12)} must differ, and none be blank.")
        listed.check(order)
    for word in (x for x in words if x not in known):
        row = int(np.argmax(codes == words.index(word)))
        place = f'column "{cells.name}", {owners.place(row)}'
        drop = f'pass --missing "{text(cells.iloc[row])}"' if owners.decimal else "drop its rows"
        if not word:
            raise InputError(f"{place}: there is no grade. Fill it in, or leave the row out.")
        raise InputError(
            f'{place}: found "{text(cells.iloc[row])}", '
            + (
                "and text has no order of its own. List the grades from the lowest, as in "
                '--grades "C,B,A".'
                if order is None
                else f"which is not among the grades {listing(order, 12)}. Add it in its place or, "
                f"if it means no grade, {drop}."
            )
        )
    _check_number(len(known))
    grade: IntArray = np.array([known.index(word) for word in words])[codes]
    counts = np.eye(len(known), dtype=np.int64)[grade]
    return Tally(Ranges(counts, counts), known if order is None else order)


def _spelt(cell: object) -> str:
    return token(cell).replace(" ", "")


def _check_number(grades: int) -> None:
    if grades < 2:
        raise InputError(
            f"At least two grades must be in use, to tell the units apart; found {grades}."
        )
    if grades > MOST_GRADES:
        raise InputError(
            f"Found {grades:,} grades, and the most is {MOST_GRADES}. Merge some or, if they are "
            "marks, rank the units by their means."
        )


def checked_grades(
    tally: Tally,
    covariates: Mapping[str, pd.Series],
    owners: Owners,
    notes: list[str],
) -> Grades:
    """Without the grades that nobody has, nor the empty rows of units that have others."""
    check_two_units(owners.n_units)
    (low, high), labels = tally.counts, np.array(tally.labels, object)
    size, used = high.sum(axis=1), high.any(axis=0)
    for row in np.flatnonzero((owners.total(size) == 0)[owners.unit])[:1]:
        raise InputError(f"{owners.place(row)}: the count is 0 in every grade. Leave the unit out.")
    _check_number(used.sum())
    if not used.all():
        notes.append(f"Left out the grade {listing(labels[~used], 12)}, which nobody has.")
    notes.append(f"The grades, from the lowest: {listing(labels[used], MOST_GRADES)}.")
    owners, kept = owners.without(size == 0, "nobody in any grade", notes), size > 0
    cells = {name: x[kept] for name, x in covariates.items()}
    mix = encoded(cells, len(owners.unit), owners.described())
    return Grades(owners.unit, low[kept][:, used], high[kept][:, used], tuple(labels[used]), mix)


def grade_points(labels: Sequence[str]) -> FloatArray:
    """The labels if they are rising numbers, and otherwise 1, 2, 3 and so on."""
    points = np.array([number(token(label)) for label in labels])
    return points if (np.diff(points) > 0).all() else np.arange(1.0, len(labels) + 1)


def mean_grades(grades: Grades) -> tuple[FloatArray, FloatArray]:
    """Each unit's mean of the `grade_points`, and its standard error from the pooled variance."""
    points = grade_points(grades.labels)
    table = pd.DataFrame((grades.low + grades.high) / 2).groupby(grades.unit).sum().to_numpy()
    size = table.sum(axis=1)
    means = table @ points / size
    squares, freedom = (table * (points - means[:, None]) ** 2).sum(), size.sum() - len(size)
    variance = squares / freedom if freedom >= 1 and squares > 1e-12 else points.var()
    return means, np.sqrt(variance / size)
