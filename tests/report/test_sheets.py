"""Spreadsheets, read back by another library."""

import csv

import numpy as np
import openpyxl
import pandas as pd

import lib
from lib.report import sheets

TEXTS = ["=1+1", "+1", "-1+1", "@SUM(A1)", " =2", "{=A1}", "http://example.org", "0042", "Åsa"]
TABLE = pd.DataFrame({"=id": TEXTS, "pm": [-1.5, np.nan, *range(7)]})


def test_csv_has_no_formula_and_keeps_numbers(tmp_path):
    sheets.write_csv(TABLE, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["'=id", *(f"'{text}" for text in TEXTS[:5]), *TEXTS[5:]]
    assert [row[1] for row in rows[1:3]] == ["-1.5", ""]


def test_workbook_keeps_text_exactly_and_continues_long_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "_SHEET_ROWS", 5)
    sheets.write_workbook({"Persons": TABLE}, [("Note", "=1+1")], tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book.sheetnames == ["Persons", "Persons 2", "About"]
    cells = [*book["Persons"]["A"][1:], *book["Persons 2"]["A"][1:], book["About"]["B1"]]
    assert [cell.value for cell in cells] == [*TEXTS, "=1+1"]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert [cell.value for cell in book["Persons"]["B"][1:3]] == [-1.5, None]


def test_csv_takes_any_heading_and_leaves_the_table_alone(tmp_path):
    table = pd.DataFrame({"self": ["=1"], 7: ["@a"]})
    sheets.write_csv(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "self,7\n'=1,'@a\n"
    assert table.iloc[0].tolist() == ["=1", "@a"]


def test_carried_columns_keep_every_digit_through_a_saved_fit(tmp_path):
    written = {
        "national": ["200001011234", "", "999999999999999", "7"],
        "card": ["12345678901234567890", "", "1", "2"],
        "weight": ["0.123456789012345", "1234567.890123", "", "2"],
    }
    table = pd.DataFrame({"id": list("abcd"), "estimate": range(4), "se": 1, **written})
    table["exact"] = pd.array([2**60 + 1, None, 3, 4], "Int64")
    written["exact"] = [str(2**60 + 1), "", "3", "4"]
    units = lib.read_league(table)
    fit = lib.fit_estimates(units.estimate, units.se, ids=units.ids, extras=units.extras)
    fit.save(tmp_path / "fit.nc")
    lib.write_report(lib.load(tmp_path / "fit.nc"), tmp_path / "out", lower_is_better=True)

    in_csv = pd.read_csv(tmp_path / "out/persons.csv", dtype=str, keep_default_na=False)
    assert in_csv[list(written)].to_dict("list") == written
    page = openpyxl.load_workbook(tmp_path / "out/results.xlsx").worksheets[0]
    columns = {heading.value: cells for heading, *cells in page.columns}
    assert {name: [str(c.value or "") for c in columns[name]] for name in written} == written
    assert columns["national"][0].number_format == "0"
    assert str(2**60 + 1) in (tmp_path / "out/report.html").read_text("utf-8")
