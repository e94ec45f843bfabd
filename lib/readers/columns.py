"""A column of a table: its distinct answers, its failed formulas, its copy for the output."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import IntArray
from lib.cells import BLANKS, Labelled, distinct, number, text, token
from lib.errors import InputError

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that was saved without its result
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#getting_data|err:\d{3}", re.I)


def is_error(word: str) -> bool:
    """Whether `word` is a spreadsheet's mark for a formula that failed, such as #REF!."""
    return _ERROR.fullmatch(word) is not None and word.casefold() not in BLANKS


def failed_formula(place: str, word: str, missing: bool = True) -> InputError:
    """The error for a cell, at `place`, of which `is_error` holds. It may be `missing`."""
    if word.upper() == UNCALCULATED:
        return InputError(
            f"{place}: found a formula that was saved without its result. Open the workbook in a "
            "spreadsheet program and save it again."
        )
    found = f'"{word.upper()}"'
    other = f" If it means missing, pass --missing {found}." if missing else ""
    return InputError(f"{place}: found {found}, from a formula that failed. Mend it.{other}")


@dataclass(frozen=True)
class Column:
    """A column as its distinct tokens, and each row's index into them."""

    codes: NDArray[np.unsignedinteger]
    tokens: list[str]
    counts: IntArray

    @classmethod
    def of(cls, cells: pd.Series, missing: Collection[str] = ()) -> "Column":
        """Read `cells`, taking the tokens in `missing` for blanks."""
        codes, tokens = distinct(cells, lambda cell: "" if (t := token(cell)) in missing else t)
        return cls(codes.astype(np.min_scalar_type(len(tokens))), tokens, np.bincount(codes))

    @property
    def numbers(self) -> NDArray[np.float64]:
        """The value of each token."""
        return np.array([number(word) for word in self.tokens], dtype=float)

    @property
    def answers(self) -> set[str]:
        """The tokens that are not blank."""
        return set(self.tokens) - {""}

    def share(self, test: Callable[[str], bool]) -> float:
        """The share of the filled cells whose token passes `test`; 0 if none is filled."""
        filled = [(word, n) for word, n in zip(self.tokens, self.counts, strict=True) if word]
        return sum(n for word, n in filled if test(word)) / max(1, sum(n for _, n in filled))

    def first(self, word: str) -> int:
        """The position of the first cell that holds `word`."""
        return int(np.argmax(self.codes == self.tokens.index(word)))


def carried(cells: pd.Series, comma: bool = False) -> pd.Series:
    """A column for the output: numbers if that loses nothing, and the user's text otherwise.

    1,234 is a number only if the `comma` is known to mark decimals.
    """
    if pd.api.types.is_numeric_dtype(cells):
        return cells.reset_index(drop=True)
    if cells.dtype == object and isinstance(next(iter(cells.dropna()), None), Labelled):
        # Labels keep the order of their numbers, by which a tie may be broken.
        codes, values = pd.factorize(cells, sort=True)
        return pd.Series(pd.Categorical.from_codes(codes, list(map(text, values)), ordered=True))
    codes, words = distinct(cells)
    filled = [word for word in words if word.casefold() not in BLANKS]
    fraction = r"[.,]\d+" if comma else r"\.\d+|,\d{1,2}|,\d{4,}"
    plain = re.compile(rf"-?(0|[1-9]\d{{0,14}})({fraction})?", re.ASCII)
    if filled and all(map(plain.fullmatch, filled)) and _stay_apart(filled):
        values = np.array([number(token(word)) for word in words])
        return pd.Series((values.astype(np.int64) if (values % 1 == 0).all() else values)[codes])
    return pd.Series(np.array([word or None for word in words], dtype=object)[codes])


def _stay_apart(words: list[str]) -> bool:
    """Whether no two are the same number, as the classes 1.1 and 1.10 are. −0.0 is only 0.0."""
    numbers = list(map(token, words))
    spellings = {
        x.removeprefix("-") if n == "0" else x for x, n in zip(words, numbers, strict=True)
    }
    return len(set(numbers)) == len(spellings)
