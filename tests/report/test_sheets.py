"""Spreadsheets, read back by another library."""

import csv

import numpy as np
import openpyxl
import pandas as pd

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
