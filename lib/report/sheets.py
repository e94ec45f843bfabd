"""Tables for spreadsheets, in which the user's text stays text."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from traceback import clear_frames

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from lib.cells import text, texts
from lib.data.nouns import capital

_SHEET_ROWS = 1_048_575  # Excel's limit, below the headings
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])")


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula, behind an apostrophe.

    >>> [inert(cell) for cell in ("=1+1", "@home", "-12", "0042")]
    ["'=1+1", "'@home", '-12', '0042']
    """
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def fits_a_float(cells: pd.Series) -> bool:
    """Whether these are numbers whose whole part fits the 15 digits that a spreadsheet keeps."""
    if cells.dtype.kind not in "iuf":
        return False
    sizes = np.abs(cells.to_numpy(float, na_value=np.nan))
    return not (sizes[np.isfinite(sizes)] >= 1e15).any()


def write_csv(table: pd.DataFrame, path: Path, carried: int = 0) -> None:
    """Write UTF-8, with the mark that Excel needs if any letter is outside ASCII.

    Results get ten digits. The last `carried` columns are the user's, and keep every digit.
    """
    safe = table.rename(columns=inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(inert)
    for name in safe.iloc[:, safe.shape[1] - carried :].select_dtypes("floating"):
        safe[name] = texts(safe[name])
    content = safe.to_csv(index=False, lineterminator="\n", float_format="%.10g")
    path.write_text(content, "utf-8" if content.isascii() else "utf-8-sig", newline="")


def sheet_name(nouns: str, others: Iterable[str]) -> str:
    """The user's word as a name that Excel allows, and that no other sheet has.

    >>> sheet_name("wards/bays", []), sheet_name("tiers", ["Tiers"])
    ('Wards bays', 'Ranked tiers')
    """
    name = re.sub(r"[\[\]:*?/\\]", " ", nouns)[:24].strip("' ") or "units"
    taken = {other.casefold() for other in (*others, "About", "History")}
    return f"Ranked {name}" if name.casefold() in taken else capital(name)


def write_workbook(
    tables: Mapping[str, pd.DataFrame], about: Sequence[tuple[str, str]], path: Path
) -> None:
    """A sheet for each table, continued on others past Excel's last row; then the sheet About."""
    # Rows wait in temporary files, which belong beside the result and not in a shared folder.
    packed = io.BytesIO()
    book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": path.parent})
    for name, table in tables.items():
        for part, start in enumerate(range(0, len(table), _SHEET_ROWS)):
            title = f"{name} {part + 1}" if part else name
            _write_sheet(book, title, table.iloc[start : start + _SHEET_ROWS])
    sheet = book.add_worksheet("About")
    sheet.set_column(0, 0, 28, book.add_format({"bold": True, "valign": "top"}))
    sheet.set_column(1, 1, 110, book.add_format({"text_wrap": True}))
    for row, (label, line) in enumerate(about):
        sheet.write_string(row, 0, label)
        sheet.write_string(row, 1, line)
    try:
        book.close()
    except FileCreateError as error:
        (cause,) = error.args
        clear_frames(cause.__traceback__)  # or its open archive outlives `packed`, and complains
        raise cause from None
    path.write_bytes(packed.getbuffer())


def _write_sheet(book: xlsxwriter.Workbook, title: str, table: pd.DataFrame) -> None:
    """Each cell is written as a number or as a string, so none is taken for a formula or link."""
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    writers, columns = [], []
    for at, (name, cells) in enumerate(table.items()):
        numeric = fits_a_float(cells)
        if numeric:
            values = cells.to_numpy(float, na_value=np.nan)
            filled = np.isfinite(values)
            spread = np.abs(values[filled]).max(initial=0)
            fractional = (values[filled] % 1).any() and spread >= 0.1
            small = np.count_nonzero((values != 0) & (np.abs(values) < 0.1)) > filled.sum() / 2
            # Under "General", a number of twelve digits is shown as 2E+11.
            whole = "0" if spread >= 1e9 else "General"
            style = {"num_format": f"0.000{'0' * int(small)}" if fractional else whole}
        else:
            values, filled, style = cells.to_numpy(object), cells.notna(), {"num_format": "@"}
            spell = text if cells.dtype.kind == "f" else str
            values = np.array([spell(value) for value in values], dtype=object)
        sheet.set_column(at, at, max(12, len(str(name)) + 4), book.add_format(style))
        sheet.write_string(0, at, str(name), bold)
        writers.append(sheet.write_number if numeric else sheet.write_string)
        columns.append(np.ma.masked_array(values, ~np.asarray(filled)))
    for start in range(0, len(table), 10_000):
        rows = zip(*(column[start : start + 10_000].tolist() for column in columns), strict=True)
        for row, values in enumerate(rows, start + 1):
            for at, value in enumerate(values):
                if value is not None:
                    writers[at](row, at, value)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
