"""A league's report: its noun, its order from the best, and what only it holds."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import lib
from lib import cli

VALUES = {"c": 6.0, "a": 1.0, "e": 9.1, "b": 1.1, "f": 14.0, "d": 9.0}


@pytest.fixture(scope="module")
def fit():
    extras = pd.DataFrame({"side": ["middle", "low", "high", "low", "high", "middle"]})
    given = list(VALUES.values()), [0.3] * 6
    return lib.fit_estimates(*given, prior="gaussian", ids=list(VALUES), extras=extras)


def words(folder):
    page = (folder / "report.html").read_text("utf-8")
    page = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def sheets(folder):
    return pd.read_excel(folder / "results.xlsx", None, engine="openpyxl")


@pytest.mark.parametrize(("lower", "order"), [(True, "abcdef"), (False, "fedcba")])
def test_everything_runs_from_the_best(fit, tmp_path, lower, order):
    selection = lib.select(fit, top=3, lower_is_better=lower)
    options = {"lower_is_better": lower, "noun": "authority", "groups": "side"}
    results = lib.write_report(fit, tmp_path, selection=selection, **options)
    book, page = sheets(tmp_path), words(tmp_path)
    for table in (book["Authorities"], pd.read_csv(tmp_path / "persons.csv")):
        assert "".join(table.id) == order
        assert list(table.tier) == ([1, 1, 2, 3, 3, 4] if lower else [1, 2, 2, 3, 4, 4])
        assert list(table.decision == "selected") == [True] * 3 + [False] * 3
        assert table.r_value.is_monotonic_increasing
        assert (table.joint_lower <= np.arange(1, 7)).all()
        assert (table.joint_upper >= np.arange(1, 7)).all()
        assert table.funnel.iloc[0] == "better, beyond 99.8%"
    assert list(book["Tiers"].first_place) == ([1, 3, 4, 6] if lower else [1, 2, 4, 5])
    assert book["Groups"].group[0] == ("low" if lower else "high")
    for said in (page, " ".join(repr(results).split())):
        assert f"best 3, with the {'lowest' if lower else 'highest'} values" in said
        assert "6 authorities" in said
        assert not re.search(r"\bunits?\b(?! of)|1 (is|are) the lowest|authoritys", said, re.I)
    assert list(results.persons.id) == list(VALUES) and fit.noun == "unit"
    assert lib.load(tmp_path / "fit.nc").nouns == "authorities"


def test_turning_the_values_and_the_direction_changes_no_tier(fit):
    turned = lib.fit_estimates(-fit.estimate, fit.se, prior="gaussian", ids=fit.ids)
    one, other = lib.tiers(fit, lower_is_better=False), lib.tiers(turned, lower_is_better=True)
    pd.testing.assert_frame_equal(one.persons, other.persons)
    assert one.table.boundary_rate.isna().tolist() == other.table.boundary_rate.isna().tolist()
    pd.testing.assert_frame_equal(one.from_best(True).persons, lib.tiers(fit).persons)


@pytest.mark.parametrize(("lower", "first"), [(True, "a"), (False, "f")])
def test_the_figure_starts_with_the_best(fit, lower, first):
    ax = lib.figures.caterpillar(fit, tiers=lib.tiers(fit), lower_is_better=lower).axes[0]
    assert ax.yaxis_inverted() and ax.get_yticklabels()[0].get_text() == first
    assert min(ax.texts, key=lambda text: text.get_position()[1]).get_text() == "Tier 1"
    assert ax.lines[0].get_xdata()[0] < 1.6


def test_a_selection_made_on_values_is_said_to_be_of_the_worst(fit, tmp_path):
    selection = lib.select(fit, top=1)
    results = lib.write_report(fit, tmp_path, selection=selection, lower_is_better=True)
    assert results.selection.target == "truly among the worst 1, with the highest values"


def test_the_noun_stays_text(fit, tmp_path):
    lib.write_report(fit, tmp_path, noun="=<b>$x^$[1]/,=<b>$x^$[2]/")
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")
    assert "6 =<b>$x^$[2]/" in words(tmp_path) and next(iter(sheets(tmp_path))) == "=<b>$x^$ 2"


def test_a_large_league_says_what_it_leaves_out(fit, tmp_path, monkeypatch):
    for limit in ("MOST_JOINT", "MOST_IN_FUNNEL"):
        monkeypatch.setattr(f"lib.report.league.{limit}", 5)
    results = lib.write_report(fit, tmp_path, noun="item")
    assert not {"r_value", "joint_lower", "funnel"} & set(results.persons)
    assert words(tmp_path).count("more than 5 items leaves out") == 2
    assert not (tmp_path / "items.csv").exists()


def test_the_command_takes_the_noun_from_the_heading(tmp_path, capsys):
    rows = "".join(f"{name},{value},0.3\n" for name, value in VALUES.items())
    (tmp_path / "waits.csv").write_text(f"Hospital name,estimate,se\n{rows}")
    assert cli.main(["league", str(tmp_path / "waits.csv"), "--out", str(tmp_path / "out")]) == 0
    said = capsys.readouterr().out
    assert "6 hospitals" in said and "unit" not in said.replace(str(tmp_path), "")
    assert "Hospitals" in sheets(tmp_path / "out")


@pytest.mark.parametrize("flags", [["--noun", "pupil"], ["--lower-is-better"]])
def test_a_tests_persons_take_no_words_of_a_league(tmp_path, capsys, flags):
    assert cli.main(["report", "none.csv", "--out", str(tmp_path), *flags]) == 2
    assert "add --rank groups" in capsys.readouterr().err


def test_rates_show_as_percentages_and_the_case_mix_as_odds_ratios(tmp_path):
    rows = pd.DataFrame({"ward": list("aabbcc"), "old": [0, 1] * 3, "cases": [900, 100] * 3})
    events = [0, "1-4", 12, 9, 30, 12]
    fit = lib.fit_counts(events, rows.cases, unit=rows.ward, covariates=rows[["old"]])
    selection = lib.select(fit, above=0.025)
    lib.write_report(fit, tmp_path, selection=selection, lower_is_better=True)
    page, slopes = words(tmp_path), sheets(tmp_path)["Slopes"]
    assert "3 wards" in page and "truly above 2.5% (lower is better)" in page
    assert "21 1,000 2.10%" in page and "1 to 4" in page
    assert slopes.odds_ratio[0] == pytest.approx(np.exp(fit.slopes().slope[0]))
    assert f"{slopes.odds_ratio[0]:.3g}" in page and "Who was tested" not in page


def test_a_turned_audit_calls_the_lowest_the_top():
    found = lib.audit(lib.fit_estimates(lib.datasets.league("london_schools"), prior="gaussian"))
    assert found.turned().table.loc["top"].equals(found.table.loc["bottom"].rename("top"))
