"""An item bank: anchors from a table with the columns of `Fit.items`."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray
from lib.cells import texts, token
from lib.errors import InputError, listing
from lib.linking.anchors import Anchors, difficulties
from lib.models.items import MODELS, ItemModel, Items
from lib.readers.files.opening import Source
from lib.readers.pipeline import read_table

_MOST_DISCRIMINATION, _MOST_GUESSING, _MOST_LOGITS = 50.0, 0.9, 1e3
# A test in logits lies within these, in its median item's size and distance from the middle one.
_MEDIAN_SIZE, _MEDIAN_SPREAD = 12.0, 5.0
IN_LOGITS = "Give difficulties in logits, as in the table of a fit's items."


def read_bank(source: pd.DataFrame | Path, model: ItemModel) -> Anchors:
    """The anchors in a DataFrame or a file. A value without an SD is fixed."""
    table = _table(source)
    names = tuple(texts(table["item"]))
    if "" in names:
        raise InputError(f"--anchors: row {table.index[names.index('')]} names no item.")
    if (twice := pd.Index(names).duplicated()).any():
        raise InputError(f"--anchors has {listing(np.array(names)[twice])} twice. Keep one row.")
    bank = _Columns(table, names)
    steps, step_sds = bank.steps()
    present = ~np.isnan(steps)
    tops = present.sum(axis=1)
    slopes = bank.values("discrimination", 1, lambda x: (x > 0) & (x < _MOST_DISCRIMINATION))
    guessing = bank.values("guessing", 0, lambda x: (x >= 0) & (x < _MOST_GUESSING))
    slope_sds = bank.sds("discrimination") / slopes
    # A Rasch fit's table has a discrimination of 1 with no error, which is no estimate.
    rasch = (slopes == 1).all() and not slope_sds.any() and "discrimination_sd" in table
    has_slopes = (slopes != 1).any() or (
        "discrimination" in table and not rasch and model.has_slopes
    )
    has_guessing = guessing.any() or ("guessing" in table and model.has_guessing)
    partial = tops.max() > 1 or (model.partial_credit and not has_guessing)
    kinds = {(x.has_slopes, x.has_guessing, x.partial_credit): x for x in MODELS.values()}
    if (kind := (has_slopes or has_guessing, has_guessing, partial)) not in kinds:
        raise InputError("--anchors has both steps and guessing, and no model takes both.")
    independent = np.sqrt((step_sds**2 * present).sum(axis=1)) / tops
    stated = bank.sds("difficulty")
    spread = np.where(stated > 0, stated, independent)
    _check_logits(difficulties(steps[present], tops))
    return Anchors(
        names,
        kinds[kind],
        Items(steps[present], slopes, guessing, tops),
        Items(step_sds[present], slope_sds, bank.sds("guessing"), tops),
        spread,
        np.diag(np.r_[spread, slope_sds] ** 2),
    )


def _table(source: pd.DataFrame | Path) -> pd.DataFrame:
    """The table under headings in lower case; of a report's workbook, the sheet of items."""
    try:
        table = _headed(_frame(source))
    except InputError as error:
        problem = error.written.split(" Choose one with --sheet")[0]
        raise InputError(
            f"--anchors: {problem} Give a saved fit, or a table with the columns item and "
            'difficulty; in a workbook, on the only sheet or one named "Items".'
        ) from error
    if "item" not in table and "id" in table and isinstance(source, pd.DataFrame):
        table = table.rename(columns={"id": "item"})  # The names were in the index.
    if "item" not in table or not {"difficulty", "step_1"} & set(table):
        raise InputError(
            '--anchors needs the columns "item" and "difficulty", or "step_1", "step_2" and so '
            f"on for partial credit. It has {listing(table.columns)}."
        )
    if table.columns.has_duplicates:
        twice = listing(table.columns[table.columns.duplicated()])
        raise InputError(f"--anchors has two columns headed {twice}. Keep one.")
    if table.empty:
        raise InputError("--anchors has no rows. Give a row for each anchor item.")
    return table


def _frame(source: pd.DataFrame | Path) -> pd.DataFrame:
    with suppress(InputError):  # unless it is no workbook, or has no such sheet
        return read_table(Source(source, "Items"), []).frame
    return read_table(Source(source), []).frame


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: re.sub(r"\s+", "_", name.lower()))


class _Columns:
    """A bank's columns as numbers, with errors that name the item."""

    def __init__(self, table: pd.DataFrame, names: tuple[str, ...]) -> None:
        self.table, self.names = table, names

    def refuse(self, column: str, bad: BoolArray, wanted: str) -> None:
        if bad.any():
            at = int(bad.argmax())
            found = token(self.table[column].iloc[at]) if column in self.table else ""
            raise InputError(
                f'--anchors, item "{self.names[at]}": the {column} is '
                f"{listing([found]) if found else 'empty'}, and must be {wanted}. Correct it, or "
                "remove the row."
            )

    def numbers(self, column: str) -> FloatArray:
        """NaN where the cell is empty, or there is no such column."""
        if column not in self.table:
            return np.full(len(self.names), np.nan)
        words = self.table[column].map(token).astype(object)
        values = pd.to_numeric(words, errors="coerce").to_numpy(float)
        bad = (words != "").to_numpy() & ~(np.abs(values) < np.inf)
        self.refuse(column, bad, "a number")
        return values

    def values(
        self, column: str, default: float, allowed: Callable[[FloatArray], BoolArray]
    ) -> FloatArray:
        if column not in self.table:
            return np.full(len(self.names), float(default))
        values = self.numbers(column)
        most = _MOST_DISCRIMINATION if default else _MOST_GUESSING
        self.refuse(column, ~allowed(values), f"between 0 and {most:g}")
        return values

    def sds(self, column: str) -> FloatArray:
        values = np.nan_to_num(self.numbers(f"{column}_sd"))
        self.refuse(f"{column}_sd", (values < 0) | (values > _MOST_LOGITS), "an SD, or empty")
        return values

    def steps(self) -> tuple[FloatArray, FloatArray]:
        """The steps and their SDs, as (item, step). An item without steps has its difficulty."""
        count = sum(bool(re.fullmatch(r"step_\d+", name)) for name in self.table)
        columns = [f"step_{step + 1}" for step in range(max(count, 1))]
        if count and (absent := [column for column in columns if column not in self.table]):
            raise InputError(f"--anchors has later steps, but no column {listing(absent)}.")
        steps = np.column_stack([self.numbers(column) for column in columns])
        sds = np.column_stack([self.sds(column) for column in columns])
        plain = np.isnan(steps).all(axis=1)
        steps[plain, 0] = self.numbers("difficulty")[plain]
        sds[plain, 0] = self.sds("difficulty")[plain]
        self.refuse("difficulty", plain & np.isnan(steps[:, 0]), "a number")
        for at, column in enumerate(columns):
            skipped = np.isnan(steps[:, at]) & ~np.isnan(steps[:, at:]).all(axis=1)
            self.refuse(column, skipped, "a number, because a later step is given")
        return steps, sds


def _check_logits(difficulty: FloatArray) -> None:
    middle = np.median(difficulty)
    spread = np.median(np.abs(difficulty - middle))
    if (
        abs(middle) > _MEDIAN_SIZE
        or spread > _MEDIAN_SPREAD
        or np.ptp(difficulty) > _MOST_LOGITS / 10
    ):
        raise InputError(
            f"--anchors has difficulties from {difficulty.min():g} to {difficulty.max():g}, which "
            f"are not logits. {IN_LOGITS}"
        )
