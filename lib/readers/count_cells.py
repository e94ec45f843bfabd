"""What a cell says of a count, which may have been suppressed, and which counts are sums."""

import re
import unicodedata

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray
from lib.cells import distinct, number, text, token

_BELOW = re.compile(r"(<=|=<|≤|⩽|<|(?:fewer|less)than|under)(\d{1,9})")
_BETWEEN = re.compile(r"(\d{1,9})(?:[-‐‒–—−]|to)(\d{1,9})")
GROUPED = {".": r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", ",": r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"}


def limits(cell: str, decimal: str = ".") -> tuple[float, float]:
    """The least and the most that a cell stands for: −∞ if only the most is given, NaN for neither.

    >>> [limits(cell) for cell in ("1,200", "< 5", "≤5", "1–4", "yes", "*")]
    [(1200.0, 1200.0), (-inf, 4.0), (-inf, 5.0), (1.0, 4.0), (1.0, 1.0), (nan, nan)]
    """
    word = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell).casefold())
    if below := _BELOW.fullmatch(word.strip("[]()")):
        return -np.inf, float(below[2]) - (below[1] not in ("<=", "=<", "≤", "⩽"))
    if between := _BETWEEN.fullmatch(word.strip("[]()")):
        return float(between[1]), float(between[2])
    if re.fullmatch(GROUPED[decimal], word):
        word = word.replace("," if decimal == "." else ".", "")
    return (number(token(word)),) * 2


def column_limits(cells: pd.Series, decimal: str = ".") -> FloatArray:
    """The `limits` of each cell, as (2, row)."""
    if pd.api.types.is_numeric_dtype(cells):
        return np.tile(cells.to_numpy(float, na_value=np.nan), (2, 1))
    # The point in a stored number never marks thousands.
    codes, words = distinct(cells, lambda x: f"{x:.15e}" if isinstance(x, float) else text(x))
    return np.array([limits(word, decimal) for word in words]).reshape(-1, 2).T[:, codes]


def table_limits(cells: pd.DataFrame, decimal: str = ".") -> FloatArray:
    """The same as (2, row, column), from 0 to ∞ where a cell does not say."""
    low, high = np.stack([column_limits(x, decimal) for _, x in cells.items()], axis=-1)
    return np.array([np.where(np.isfinite(low), low, 0), np.where(np.isnan(high), np.inf, high)])


def hold_counts(cells: pd.DataFrame) -> list[str]:
    """The columns in which some cell is a count above 0."""
    return [str(name) for name, x in cells.items() if (column_limits(x)[1] > 0).any()]


def is_sum(bounds: FloatArray, row: int, others: BoolArray) -> bool:
    """Whether in every column a row could be the sum of the `others`, and is known in some."""
    (low, high), (least, most) = bounds[:, row], bounds[:, others].sum(axis=1)
    rounded = (bounds[0, others] % 1 != 0).any(axis=0)  # as expected numbers are
    slack = rounded * np.minimum(0.5 + 0.05 * others.sum(), 0.01 * least)
    known = np.isfinite(most + high).any()
    return bool(known and ((low <= most + slack) & (high >= least - slack)).all())
