"""Whose each row of counts is, and how a message names it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.errors import listing
from lib.readers.scores.covariates import Described


class Owners(NamedTuple):
    """Each row's `unit`, the units' `names` if they have any, and the rows' `numbers` from 1.

    Rows from a file have its `decimal` mark, and their messages may name the reader's options.
    """

    unit: IntArray
    names: np.ndarray | None
    numbers: IntArray
    decimal: str | None = None

    @classmethod
    def of(cls, names: np.ndarray, numbers: IntArray, decimal: str) -> "Owners":
        """From each row's name. The units are in the order of their first rows."""
        unit, units = pd.factorize(names)
        return cls(unit, units, numbers, decimal)

    @property
    def n_units(self) -> int:
        """The number of units."""
        return int(self.unit.max(initial=-1)) + 1

    def total(self, values: np.ndarray) -> FloatArray:
        """Each unit's sum over its rows."""
        return np.bincount(self.unit, values).astype(float)

    def place(self, row: int) -> str:
        """Where a fault lies."""
        if self.names is None:
            return f"row {self.numbers[row]}"
        return f'row {self.numbers[row]} (unit "{self.names[self.unit[row]]}")'

    def described(self) -> Described:
        """For messages about the rows' covariates."""

        def named(some: BoolArray) -> str:
            rows = np.flatnonzero(some)
            more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
            return ", ".join(map(self.place, rows[:3])) + more

        return Described("rows", named, "--adjust-for" if self.decimal else "covariates")

    def without(self, empty: BoolArray, why: str, notes: list[str]) -> "Owners":
        """The other rows, among which every unit must still have one."""
        if empty.any():
            notes.append(f"Set aside row {listing(self.numbers[empty], quote='')}: {why}.")
        return self._replace(unit=self.unit[~empty], numbers=self.numbers[~empty])

    def shared(self, columns: pd.DataFrame) -> pd.DataFrame:
        """The columns that are the same in all of each unit's rows, with a row for each unit."""
        first = np.unique(self.unit, return_index=True)[1]
        codes = (pd.factorize(cells)[0] for _, cells in columns.items())
        same = [at for at, x in enumerate(codes) if (x == x[first][self.unit]).all()]
        return columns.iloc[first, same].reset_index(drop=True)
