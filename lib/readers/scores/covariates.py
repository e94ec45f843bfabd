"""Covariates as columns of numbers: measures as they are, categories as indicators."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.cells import distinct, number, text
from lib.data.case_mix import Covariates
from lib.data.row_columns import bare, blank_labels, check_spelling, two_spellings
from lib.errors import InputError, listing, wrong
from lib.readers.scores.decimals import column_numbers

MOST_COLUMNS = 200
_COLLINEAR = 1e-8  # the share of a column's variance that the others leave
_NUMBER = r"[-+−(]?[$€£]?[\d.,\s']*\d[\d.,]*([eE][-+]?\d+)?\s?[%$€£]?[-)]?"
# Surveys write 9, 97 or −9999 for no value. It is a code if it lies `_FAR` ranges from the rest.
_NINES, _FAR = [9, *(10**digits - less for digits in range(2, 10) for less in (1, 2, 3, 4))], 5
_MEASURE = 'with a number; or turn the whole column into words such as "low", "high" and "unknown"'


class Described(NamedTuple):
    """How messages speak of the rows that the covariates describe."""

    noun: str  # in the plural
    named: Callable[[BoolArray], str]  # lists some of them
    keyword: str = "covariates"
    instead: str = ""  # another way out, for a column with too many categories


def encoded(
    cells: Mapping[str, pd.Series], count: int, rows: Described, missing: Collection[str] = ()
) -> Covariates:
    """The covariates in these columns of `count` cells. `missing` has the codes for no answer."""
    columns: list[FloatArray] = []
    names: list[str] = []
    for name, values in cells.items():
        found = _numbers_or_indicators(name, values, rows)
        if name in found:
            _check_codes(name, found[name], missing, rows)
        names += found
        columns += found.values()
        if len(names) > MOST_COLUMNS:
            raise _too_many(name, rows)
    table = np.transpose(columns).reshape(count, len(names))
    check_independent(table, names, rows.keyword)
    return Covariates(table, tuple(names))


def named_covariates(given: Any) -> dict[str, Any]:
    """Each covariate's values, or the name of its column, from the keyword `covariates`."""
    if given is None:
        return {}
    if isinstance(given, pd.DataFrame | Mapping):
        return {str(name): values for name, values in given.items()}
    if isinstance(given, pd.Series):
        return {str(given.name or "covariate"): given}
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple | pd.Index) or not all(isinstance(x, str) for x in names):
        raise wrong("covariates", 'names of columns, such as ["age", "sex"], or a DataFrame', given)
    return {name.strip(): name.strip() for name in names}


def _too_many(name: str, rows: Described) -> InputError:
    return InputError(
        f'{rows.keyword}: "{name}" brings the number of slopes above {MOST_COLUMNS}, with one '
        f"for each category. Merge some categories{rows.instead}."
    )


def are_categories(cells: pd.Series) -> bool:
    """Whether these are labels. Text is a number if most of it looks so."""
    if pd.api.types.is_numeric_dtype(cells):
        return False
    codes, words = distinct(cells)
    numeric = pd.Series(words, dtype=str).str.fullmatch(_NUMBER).to_numpy(bool)
    return isinstance(cells.dtype, pd.CategoricalDtype) or bool(numeric[codes].mean() < 0.5)


def _numbers_or_indicators(name: str, cells: pd.Series, rows: Described) -> dict[str, FloatArray]:
    """The first category in order is the baseline."""
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.to_numpy(float, na_value=np.nan)
    else:
        if are_categories(cells):
            codes, words = distinct(cells)
            _check_given(name, blank_labels(words)[codes], rows, 'with a word such as "unknown"')
            check_spelling(f'{rows.keyword}, column "{name}"', words)
            _check_apart(f'{rows.keyword}, column "{name}"', words)
            levels = sorted(words)
            if len(levels) > MOST_COLUMNS + 1:
                raise _too_many(name, rows)
            if len(levels) > max(len(cells) / 2, 2):
                raise InputError(
                    f'{rows.keyword}: "{name}" is text, with {len(levels):,} categories among '
                    f"{len(cells):,} {rows.noun}. Merge them, or write a measure as plain numbers."
                )
            kept = levels[1:] or levels
            return {f"{name}: {x}": (codes == words.index(x)).astype(float) for x in kept}
        values = column_numbers(f'{rows.keyword}, column "{name}"', cells, rows.noun[:-1])
    _check_given(name, ~np.isfinite(values), rows)
    return {name: values}


def _check_apart(place: str, words: Sequence[str]) -> None:
    """A stray full stop would give its row a slope of its own, or make it the baseline."""
    seen: dict[str, str] = {}
    for word in sorted(words):
        if (first := seen.setdefault(bare(word), word)) != word:
            raise two_spellings(place, first, word)


def _check_given(name: str, missing: np.ndarray, rows: Described, way: str = _MEASURE) -> None:
    if missing.any():
        raise InputError(
            f'{rows.keyword}: "{name}" has no value for {rows.named(missing)}. Leave those '
            f"{rows.noun} out, or fill it in {way}."
        )


def _check_codes(name: str, values: FloatArray, codes: Collection[str], rows: Described) -> None:
    """An age of 9 may be real although 9 means no answer. A code lies apart from the rest."""
    coded = np.isin(values, [number(code) for code in codes])
    real = np.unique(values[~coded])
    if len(real) > 1:
        reach = 2 * np.diff(real).max()
        _check_given(name, coded & ((values < real[0] - reach) | (values > real[-1] + reach)), rows)
    if len(rest := np.unique(values[~np.isin(np.abs(values), _NINES)])) > 1:
        beyond = np.maximum(rest[0] - values, values - rest[-1]) > _FAR * np.ptp(rest)
        if beyond.any():
            raise InputError(
                f'{rows.keyword}: "{name}" is {text(values[beyond][0])} for {rows.named(beyond)}, '
                f"and otherwise from {rest[0]:g} to {rest[-1]:g}. If that means no value, leave "
                f"those {rows.noun} out, or fill it in {_MEASURE}. If it is real, change the units."
            )


def independent_columns(table: FloatArray) -> IntArray:
    """The columns that a constant and the earlier columns do not determine."""
    centred = table - table.mean(axis=0)
    products = centred.T @ centred
    whole, kept = products.diagonal() * (np.ptp(table, axis=0) > 0), []
    for k in range(len(whole)):
        if whole[k] > 0 and products[k, k] > _COLLINEAR * whole[k]:
            kept.append(k)
            products = products - np.outer(products[k], products[k]) / products[k, k]
    return np.array(kept, np.int64)


def check_independent(table: FloatArray, names: Sequence[str], keyword: str) -> None:
    """Raise an `InputError` unless every column can have a slope of its own."""
    kept = independent_columns(table)
    for k in np.setdiff1d(np.arange(len(names)), kept):
        if np.ptp(table[:, k]) == 0:
            raise InputError(f'{keyword}: "{names[k]}" is the same for everybody. Leave it out.')
        columns = table[:, [*kept, k]]
        standard = (columns - columns.mean(axis=0)) / columns.std(axis=0)
        parts = np.abs(np.linalg.lstsq(standard[:, :-1], standard[:, -1])[0]) > 1e-3
        others = listing([names[j] for j in kept[parts]])
        raise InputError(
            f'{keyword}: "{names[k]}" is collinear with {others}, '
            "so their slopes cannot be told apart. Leave one of them out."
        )
