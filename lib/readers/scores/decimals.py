"""Measurements as people write them: decimal commas, grouped thousands, per cent signs."""

import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.cells import BLANKS, distinct, token
from lib.errors import InputError, check_option
from lib.readers.columns import failed_formula, is_error

_OTHER = {".": ",", ",": "."}
_FORMS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER.items()
}


def _bare(cell: str) -> str:
    """Without spaces, currency signs and apostrophes, which never change a number."""
    return re.sub(r"[\s'’$€£\u200b]", "", unicodedata.normalize("NFKC", cell).lower()).replace(
        "−", "-"
    )


def _written(table: pd.DataFrame, missing: Collection[str]) -> dict[str, str]:
    """Each distinct piece of text, and the first column that has it."""
    return {
        cell: name
        for name in reversed(table.columns)
        for cell in table[name].unique().tolist()
        if isinstance(cell, str) and (word := token(cell)) and word not in missing
    }


def _place(table: pd.DataFrame, cell: object, name: str) -> str:
    return f'column "{name}", row {table.index[table[name] == cell][0]}'


def decimal_mark(table: pd.DataFrame, stated: str | None, missing: Collection[str]) -> str:
    """The `stated` decimal mark, or else the one that fits more of the text in `table`."""
    if stated is not None:
        check_option("decimal", stated, _FORMS)
        return stated
    written = _written(table, missing)
    fits = {
        mark: {cell for cell in written if form.fullmatch(_bare(cell).rstrip("%"))}
        for mark, form in _FORMS.items()
    }
    doubtful = [cell for cell in written if "," in cell and cell in fits[","]]
    if doubtful and fits[","] == fits["."]:
        raise InputError(
            f'{_place(table, doubtful[0], written[doubtful[0]])}: found "{doubtful[0]}", where the '
            'comma could mark decimals or thousands. Pass --decimal "," or --decimal ".".'
        )
    return "," if len(fits[","]) > len(fits["."]) else "."


def has_decimal_commas(cells: pd.Series) -> bool:
    """Whether the cells are numbers, some with a comma that cannot mark thousands.

    >>> [has_decimal_commas(pd.Series(x)) for x in (["18,605", "0,360"], ["18,605", "950"])]
    [True, False]
    """
    if pd.api.types.is_numeric_dtype(cells):
        return False
    words = [word for word in distinct(cells)[1] if word.casefold() not in BLANKS]
    return any("," in word and not _FORMS["."].fullmatch(word) for word in words) and all(
        map(_FORMS[","].fullmatch, words)
    )


def ungrouped(cells: pd.Series) -> pd.Series:
    """Numbers with a decimal comma, without the points between thousands. Other cells stay.

    >>> ungrouped(pd.Series(["1.200", "892", ""])).tolist()
    ['1200', '892', '']
    """
    words = [cell for cell in cells.unique().tolist() if token(cell)]
    if all(isinstance(word, str) and _FORMS[","].fullmatch(word) for word in words):
        return cells.astype(object).str.replace(".", "") if words else cells
    return cells


def measurements(
    table: pd.DataFrame, decimal: str | None, missing: Collection[str], notes: list[str]
) -> pd.DataFrame:
    """Every column of `table` as floats, NaN where blank. The columns share one decimal mark.

    >>> measurements(pd.DataFrame({"x": ["1.234,5", "−0,25", ""]}), None, (), []).x.tolist()
    [1234.5, -0.25, nan]
    """
    factors = {name: pd.factorize(table[name], use_na_sentinel=False) for name in table}
    written = _written(table, missing)
    decimal = decimal_mark(table, decimal, missing)

    def place(cell: object, name: str) -> str:
        return f'{_place(table, cell, name)}: found "{cell}"'

    if decimal == "," and written:
        notes.append("Read commas as decimal marks.")

    def value(cell: object, name: str) -> float:
        if not token(cell) or token(cell) in missing:
            return np.nan
        if isinstance(cell, str) and _FORMS[decimal].fullmatch(bare := _bare(cell).rstrip("%")):
            number = float(bare.replace(_OTHER[decimal], "").replace(decimal, "."))
        else:
            number = float(cell) if isinstance(cell, int | float | Decimal) else np.inf
        if np.isfinite(number):
            return number / 100 if "%" in str(cell) else number
        if is_error(token(cell)):
            raise failed_formula(_place(table, cell, name), token(cell))
        if re.fullmatch(r"\([\d.,]+%?\)|[\d.,]+%?-", _bare(str(cell))):
            raise InputError(f"{place(cell, name)}. If it is negative, put a minus sign in front.")
        raise InputError(
            f"{place(cell, name)}, expected a number such as 12{decimal}5. If it means missing, "
            f'pass --missing "{cell}". --decimal sets the decimal mark.'
        )

    numbers = {
        name: np.array([value(cell, name) for cell in cells.tolist()], dtype=float)[codes]
        for name, (codes, cells) in factors.items()
    }
    if any("%" in cell for cell in written):
        if unmarked := [cell for cell in written if "%" not in cell]:
            raise InputError(
                f"{place(unmarked[0], written[unmarked[0]])}, but other cells have a per cent "
                "sign. Write them all with it, or all without."
            )
        notes.append("Read percentages as proportions.")
    return pd.DataFrame(numbers, index=table.index)


def column_numbers(place: str, cells: pd.Series, row: str = "person") -> FloatArray:
    """One of the input's other columns as numbers, NaN where blank. Errors begin with `place`."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        raise InputError(f"{place}: found dates, expected numbers.")
    try:
        return cells.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        pass
    codes, words = distinct(cells)
    table = pd.DataFrame({"x": np.array(words, object)}, cells.index[np.unique(codes, True)[1]] + 1)
    try:
        return measurements(table, None, (), []).x.to_numpy()[codes]
    except InputError as error:
        found = error.written.removeprefix('column "x", row ').split(". ")[0]
        raise InputError(
            f"{place}, {row} {found}. Write each as a plain number, such as -1234.5."
        ) from None
