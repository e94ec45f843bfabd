"""The rows of a league table that have all that is needed, with their numbers read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.arrays import BoolArray
from lib.cells import distinct, token
from lib.data.case_mix import CaseMix
from lib.data.counts import Counts, Grades
from lib.data.leagues import UnitHalves
from lib.data.row_columns import blank_labels
from lib.errors import InputError, listing
from lib.readers.layouts.units import UnitLayout
from lib.readers.options import LeagueOptions
from lib.readers.scores.answers import missing_codes
from lib.readers.scores.counting.owners import Owners
from lib.readers.scores.covariates import are_categories
from lib.readers.scores.decimals import decimal_mark, measurements, ungrouped


@dataclass(frozen=True, eq=False)
class Measured:
    """One row for each unit: its estimate and standard error, and the columns that go with it."""

    ids: np.ndarray
    numbers: pd.DataFrame
    others: pd.DataFrame
    halves: UnitHalves | None = None
    counts: Counts | Grades | None = None
    mix: CaseMix | None = None


@dataclass(frozen=True, eq=False)
class UnitRows:
    """Complete rows. `cells` has the measures, as numbers or as they were written."""

    ids: np.ndarray
    owners: Owners
    cells: pd.DataFrame
    covariates: dict[str, pd.Series]
    others: pd.DataFrame


def is_given(cells: pd.Series, missing: Collection[str]) -> BoolArray:
    """Which cells are neither blank nor a code for no value."""
    codes, words = distinct(cells, token)
    return np.array([bool(word) and word not in missing for word in words], bool)[codes]


def are_words(cells: pd.Series, missing: Collection[str]) -> bool:
    """Whether most of the cells that are given are not numbers. A file's may be categorical."""
    if pd.api.types.is_numeric_dtype(cells):
        return False
    given = cells[is_given(cells, missing)].astype(object)
    return len(given) > 0 and are_categories(given)


def _are_numbered_categories(cells: pd.Series) -> bool:
    kind = cells.dtype
    return isinstance(kind, pd.CategoricalDtype) and pd.api.types.is_numeric_dtype(kind.categories)


def complete_rows(
    layout: UnitLayout,
    numeric: list[str],
    given: Mapping[str, BoolArray],
    options: LeagueOptions,
    notes: list[str],
) -> UnitRows:
    """Read the `numeric` measures and the covariates. The other measures say which are `given`."""
    frame, missing, present = layout.frame, missing_codes(options.missing), dict(given)
    for name in layout.covariates:
        cells = frame[name]
        if are_words(cells, missing) or _are_numbered_categories(cells):
            codes, words = distinct(cells)
            coded = np.array([token(word) in {*missing} - {""} for word in words])
            present[name] = ~(blank_labels(words) | coded)[codes]
    measured = [name for name in layout.covariates if name not in present]
    decimal = decimal_mark(frame[numeric + measured], options.decimal, missing)
    cells = frame[layout.measures + layout.covariates].copy()
    for names in filter(None, (numeric, *([name] for name in measured))):
        for name, values in measurements(frame[names], decimal, missing, notes).items():
            cells[name], present[str(name)] = values, values.notna().to_numpy()
    kept = _complete(pd.DataFrame(present, frame.index), notes)
    lost = pd.Index(pd.unique(layout.ids[~kept])).difference(layout.ids[kept], sort=False)
    if layout.who is not None and len(lost):
        notes.append(f"Not ranked, and not in the results: {listing(lost, len(lost))}.")
    if layout.covariates:
        names = [f'"{x}"' + " (categories)" * (x not in measured) for x in layout.covariates]
        notes.append(f"Allowing for {', '.join(names)}.")
    cells, ids, others = cells[kept], layout.ids[kept], frame.loc[kept, layout.others]
    if decimal == "," and layout.holds != "observations":
        others = pd.DataFrame({name: ungrouped(others[name]) for name in others}, others.index)
    owners = Owners.of(ids, cells.index.to_numpy(), decimal)
    return UnitRows(ids, owners, cells, {name: cells[name] for name in layout.covariates}, others)


def _complete(present: pd.DataFrame, notes: list[str]) -> BoolArray:
    kept = present.all(axis=1).to_numpy(bool)
    if not kept.any():
        raise InputError(f"No row has a value in each of {listing(present.columns)}.")
    if not kept.all():
        rows, names = listing(present.index[~kept], quote=""), present.columns[~present.all()]
        notes.append(
            f"Set aside row {rows}: no value in {'one of ' * (len(names) > 1)}{listing(names)}."
        )
    return kept
