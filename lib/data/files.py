"""From a file to a table whose index holds the row numbers that its author sees."""

import csv
import io
import re
import zipfile
from collections import Counter
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path

import charset_normalizer
import pandas as pd
from pandas.api.types import union_categoricals

from lib.data.headers import headed
from lib.data.options import MAX_CELLS, check_size, listing, refusal
from lib.data.tables import as_table
from lib.errors import InputError

MAX_BYTES = 2**30
MAX_ROWS = 50_000_000  # a long file has a row for each answer
FORMATS = "CSV, TSV, Excel, OpenDocument, Parquet, SPSS (.sav) or Stata (.dta)"
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_table(
    source: object, notes: list[str], sheet: str | int | None = None, encoding: str | None = None
) -> tuple[pd.DataFrame, list[str] | None]:
    """A file, a DataFrame or an array as a table; and its items, if it is an array."""
    if not isinstance(source, str | PathLike):
        return as_table(source)
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f'"{path}" is a folder.' if path.is_dir() else f'No file "{path}".')
    _check_bytes(path, path.stat().st_size)
    suffix = path.suffix.lower()
    if sheet is not None and suffix not in _WORKBOOKS:
        raise refusal(f'--sheet is for workbooks, and "{path.name}" is not one.')
    try:
        if suffix in _WORKBOOKS:
            return headed(_workbook(path, sheet, notes), notes), None
        if suffix in {".parquet", ".pq"}:
            return as_table(_parquet(path))
        if suffix in {".sav", ".zsav", ".dta"}:
            return as_table(_labelled(path))
        return headed(_delimited(path, encoding, notes), notes), None
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        raise InputError(
            f'Cannot read "{path.name}": {str(error).strip().rstrip(".")}. Check that it is '
            f"whole, and saved as {FORMATS} under the matching ending."
        ) from error


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f'"{path.name}" holds {size / 2**30:.1f} GB, and the limit is '
            f"{MAX_BYTES / 2**30:.0f} GB. Split it, or save it as Parquet."
        )


def _delimited(path: Path, encoding: str | None, notes: list[str]) -> pd.DataFrame:
    # The first that fits is taken: the detector's own ranking misreads a short list of names.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"]
    matches = charset_normalizer.from_path(path, cp_isolation=candidates, threshold=10)
    match = min(matches, key=lambda found: found.encoding == "cp1252", default=None)
    if match is None or "\0" in str(match):
        raise refusal(
            f'"{path.name}" is not text in {encoding or "UTF-8, UTF-16 or Windows-1252"}. '
            f"Name its encoding with --encoding, or save it as {FORMATS}."
        )
    if match.encoding == "cp1252" and not encoding:
        notes.append("Read as Windows-1252 text. If names look wrong, pass --encoding.")
    content = str(match).rstrip("\x1a")
    lines = list(islice(io.StringIO(content[: 2**20], newline=None), 200))
    separator, width = _separator(lines)
    check_size(max(content.count("\n"), content.count("\r")) - 1, width, MAX_ROWS)
    # Cells are read as text, which keeps leading zeros, and packed a chunk at a time.
    chunks = pd.read_csv(
        io.BytesIO(content.encode()),
        sep=separator,
        names=range(width),
        dtype=object,
        chunksize=max(1, 2**21 // width),
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    packed = [[_packed(chunk[at]) for at in chunk] for chunk in chunks]
    return pd.DataFrame(dict(enumerate(map(union_categoricals, zip(*packed, strict=True)))))


def _packed(cells: pd.Series) -> pd.Categorical:
    codes, words = pd.factorize(cells)
    return pd.Categorical.from_codes(codes, words)


def _separator(lines: list[str]) -> tuple[str, int]:
    """The separator that cuts most lines into equally many cells, and the widest line's cells.

    `csv.Sniffer` will not do: title rows and decimal commas both mislead it.
    """
    widths = {
        mark: [len(row) for row in csv.reader(lines, delimiter=mark, skipinitialspace=True)]
        for mark in "\t;,| "
    }

    def agreement(mark: str) -> tuple[bool, int, int]:
        counts = Counter(width for width in widths[mark] if width > 1)
        width, rows = counts.most_common(1)[0] if counts else (0, 0)
        usual = counts.total() > sum(map(bool, widths[mark])) / 2
        return usual and mark != " ", rows, width

    best = max(widths, key=agreement)
    return best, max([1, *widths[best]])


def _workbook(path: Path, sheet: str | int | None, notes: list[str]) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        _check_unpacked(path)
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        cells_of = partial(book.get_sheet_by_name, load_merged_cells=False)
        if sheet is None:
            shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            tables = [s.name for s in book.sheets_metadata if (s.typ, s.visible) == shown]
            if len(tables) > 1:
                tables = [name for name in tables if cells_of(name).width > 1]
            if len(tables) > 1:
                raise refusal(
                    f'"{path.name}" has tables in the sheets {listing(tables)}. '
                    f'Choose one with --sheet, such as --sheet "{tables[0]}".'
                )
            sheet = (tables or names)[0]
        by_number = {str(at + 1): name for at, name in enumerate(names)}
        name = (by_number | {name.casefold(): name for name in names}).get(str(sheet).casefold())
        if name is None:
            raise refusal(f'--sheet: "{path.name}" has {listing(names)}, but no "{sheet}".')
        if len(names) > 1:
            notes.append(f'Read the sheet "{name}".')
        cells = cells_of(name)
        check_size(cells.total_height, cells.total_width, MAX_ROWS)
        return pd.DataFrame(cells.to_python(skip_empty_area=False), dtype=object)


def _check_unpacked(path: Path) -> None:
    """A small workbook can unpack to a huge one, or span billions of cells by one stray entry."""
    with zipfile.ZipFile(path) as archive:
        _check_bytes(path, sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                columns = sum((c - 64) * 26**at for at, c in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f'A sheet of "{path.name}" reaches cell {corner[1].decode()}'
                        f"{int(corner[2])}, past the limit of {MAX_CELLS:,} cells. "
                        "Delete the unused rows and columns."
                    )


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns, MAX_ROWS)
        return file.read().to_pandas()


def _labelled(path: Path) -> pd.DataFrame:
    """SPSS and Stata files, by their codes. Values declared as missing come back blank."""
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    _, about = read(str(path), metadataonly=True)
    check_size(about.number_rows or 0, about.number_columns or 0, MAX_ROWS)
    return read(str(path))[0]
