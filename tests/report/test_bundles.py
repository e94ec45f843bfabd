"""A report says which items are in which bundle, and what that cost."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib.cli import main
from lib.report import results

SHORT = {"prior": "gaussian", "chains": 1, "draws": 60, "warmup": 60, "on_unconverged": "keep"}
NAMED = {"=<b>": "item1,item2,item3,item4", "rivers": "item5,item6,item7,item8"}


@pytest.fixture(scope="module")
def answers():
    return lib.simulate(400, items=12, bundles=np.arange(12) // 4, bundle_sd=1.5).responses


def test_the_bundles_and_their_cost_are_written_everywhere(answers, tmp_path):
    independent, bundled, retested = (
        lib.fit(answers, **options, **SHORT)
        for options in ({"bundles": None}, {"bundles": NAMED}, {"bundles": NAMED, "retest": 0.4})
    )
    claimed, left = independent.reliability.empirical, bundled.reliability.empirical
    printed = " ".join(repr(lib.write_report(retested, tmp_path)).split())
    page = (tmp_path / "report.html").read_text("utf-8")
    opening = page[: page.index('id="audit"')]
    book = pd.read_excel(tmp_path / "results.xlsx", sheet_name=None, engine="openpyxl", header=None)
    for text in (printed, opening, " ".join(book["About"][1])):
        assert f"reliability of {claimed:.2f}; allowing for their bundles, it is {left:.2f}" in text
        assert f"from {left:.2f} to 0.40" in text
    assert "<dt>=&lt;b&gt;</dt><dd>item1, item2, item3, item4</dd>" in opening
    assert "<td>item5</td><td>rivers</td>" in page
    written = pd.read_csv(tmp_path / "items.csv").bundle.fillna("")
    assert written.tolist() == ["'=<b>"] * 4 + ["rivers"] * 4 + [""] * 4


def test_a_report_without_bundles_claims_none_and_gives_the_way_out(answers, tmp_path, monkeypatch):
    monkeypatch.setattr(results, "MOST_ITEMS", 11)
    lib.write_report(lib.fit(answers, bundles=None, **SHORT), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "taken to be independent" in page[: page.index('id="audit"')]
    assert "AUDIT FAILED" in page and "name them all with --bundles" in page
    assert ">Bundle<" not in page
    assert "too many pairs" in page and not (tmp_path / "pairs.csv").exists()


def test_a_leading_equals_sign_is_an_item_and_not_an_empty_name(answers, tmp_path):
    sheet = pd.DataFrame(answers.scores, columns=["=a", *answers.items[1:]])
    sheet.to_csv(tmp_path / "in.csv", index=False)
    flags = "--items * --bundles =a,item2 --prior gaussian --draws 20 --on-unconverged keep --out"
    assert main(["report", str(tmp_path / "in.csv"), *flags.split(), str(tmp_path / "out")]) == 0
    assert lib.load(tmp_path / "out/fit.nc").bundles == {"=a,item2": ("=a", "item2")}
