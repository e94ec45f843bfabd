"""What only a league's report holds: its order from the best, and the key to its columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lib.fits.base import BaseFit

_LEADING = ("id", "tier", "place_mean", "place_lower", "place_upper")
_FROM_LOWEST = [
    f"{x}_{y}" for x in ("rank", "percentile") for y in ("mean", "sd", "lower", "upper")
]


@dataclass(frozen=True, eq=False)
class LeagueParts:
    """`persons` is the report's table, in the order of the input."""

    fit: BaseFit
    persons: pd.DataFrame

    @cached_property
    def best_first(self) -> pd.DataFrame:
        """The rows by expected place, and equal ones by id."""
        return self.persons.iloc[np.lexsort([self.fit.ids.astype(str), self.persons["place_mean"]])]

    @property
    def sheet(self) -> pd.DataFrame:
        """The workbook's table, which opens with the places and has nothing that counts upwards."""
        table = self.best_first.drop(columns=_FROM_LOWEST, errors="ignore")
        return table[[*_LEADING, *(name for name in table if name not in _LEADING)]]

    @property
    def key(self) -> list[tuple[str, str]]:
        """What the columns mean."""
        return []
