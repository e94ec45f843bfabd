"""Flagged pairs and persons reach the page, the spreadsheets and the terminal."""

import numpy as np
import pandas as pd

import lib


def test_the_flags_are_written_everywhere(tmp_path):
    truth = lib.simulate(400, items=16)
    sheet = pd.DataFrame(truth.responses.scores).add_prefix("<i>Q").astype(float)
    sheet["<i>Q8"] = sheet["<i>Q7"]
    sheet.iloc[0] = np.repeat([0, 1], [9, 7])
    sheet.iloc[1, 8:] = np.nan
    fit = lib.fit(lib.read_responses(sheet, blanks="wrong"), prior="gaussian", draws=200)
    results = lib.write_report(fit, tmp_path)
    flags = lib.check_persons(fit).flag
    assert flags[:2].tolist() == ["answers look random", "left the end blank"]

    book = pd.read_excel(tmp_path / "results.xlsx", sheet_name=None, engine="openpyxl")
    for persons in (book["Persons"], pd.read_csv(tmp_path / "persons.csv")):
        assert persons.person_fit.fillna("").tolist() == flags.tolist()
    for pairs in (book["Pairs"], pd.read_csv(tmp_path / "pairs.csv")):
        assert len(pairs) == 120
        assert pairs.loc[0, ["first", "second", "flag"]].tolist() == [
            "<i>Q7",
            "<i>Q8",
            "go together",
        ]

    (caution,) = (line for line in results.cautions if "person_fit" in line)
    assert caution.startswith(f"{(flags != '').sum() - 1} of the 400 persons")
    assert "about 4.0. 1 left the end" in caution
    page = (tmp_path / "report.html").read_text("utf-8")
    assert caution in page and "answers look random" in page
    assert "<td>&lt;i&gt;Q7</td><td>&lt;i&gt;Q8</td>" in page
