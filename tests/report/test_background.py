"""Groups, designs, forms and anchors, from the command line to the files."""

import html
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import lib
from lib import cli

QUICK = "--prior gaussian --bundles none"
DESIGN = "--groups region --covariates FEMALE --weights w --clusters school --replicates rep*"
OTHERS = "--carry w,school,female,rep*"


@pytest.fixture(scope="module")
def done(tmp_path_factory, survey):
    """A report with groups, a covariate and a design; Q1 is harder in one region."""
    folder = tmp_path_factory.mktemp("survey")
    survey(harder_in_30=2.5).to_csv(folder / "survey.csv", index=False)
    flags = f"{DESIGN} {QUICK} --plausible-values 8".split()
    assert cli.main(["report", f"{folder}/survey.csv", "--out", f"{folder}/out", *flags]) == 0
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, survey):
    monkeypatch.chdir(tmp_path)
    survey().to_csv("survey.csv", index=False)

    def command(line):
        code = cli.main(line.split())
        return code, " ".join("".join(capsys.readouterr()).split())

    return command


def sheets(folder):
    return pd.read_excel(f"{folder}/results.xlsx", None, engine="openpyxl")


def section(folder, name):
    page = (folder / "report.html").read_text("utf-8")
    found = re.search(rf'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", found)).split())


def test_the_command_agrees_with_the_library_and_the_truth(done):
    named = {"groups": "region", "covariates": "female", "weights": "w", "clusters": "school"}
    table = pd.read_csv(done / "survey.csv")
    fit = lib.fit(table, prior="gaussian", bundles=None, replicates="rep*", **named)
    book, groups = sheets(done / "out"), pd.read_csv(done / "out/groups.csv")
    assert list(book["Items"]["item"]) == [f"Q{at}" for at in range(1, 13)]
    pd.testing.assert_frame_equal(groups.iloc[:, :10], fit.groups(), check_dtype=False)
    pd.testing.assert_frame_equal(book["Slopes"], fit.slopes())
    assert list(groups.tier) == [3, 2, 1] and list(groups.place_mean.round()) == [3, 2, 1]
    assert abs(book["Slopes"].slope[0] - 0.8) < 3 * book["Slopes"].sd[0]
    assert "ranked by value added" in section(done / "out", "groups")
    assert "12 replicate weights" in section(done / "out", "design")


def test_plausible_values_carry_what_gives_the_published_means(done):
    values = pd.read_csv(done / "out/plausible_values.csv")
    assert values.filter(like="pv_").shape == (360, 8) and "rep12" in values
    weighted = values.filter(like="pv_").mean(axis=1) * values.w
    by_hand = weighted.groupby(values.region).sum() / values.groupby("region").w.sum()
    means = sheets(done / "out")["Survey means"].iloc[1:]
    # Both average independent draws: 8 here, and 20 there.
    error = means.se_imputation * np.sqrt(1 / 8 + 1 / 20)
    assert (np.abs(by_hand.to_numpy() - means["mean"]) < 4 * error).all()


def test_an_item_that_works_differently_is_named(done):
    flagged = sheets(done / "out")["Items by group"].query("flag == 'harder'")
    assert flagged[["item", "group"]].to_numpy().tolist() == [["Q1", 30]]
    assert "Q1 30 harder" in section(done / "out", "items")
    assert "differently by group" in section(done / "out", "summary")


def test_a_league_of_groups_selects_among_them(run, tmp_path):
    line = f"report survey.csv --groups region {OTHERS} {QUICK} --rank groups --top 1 --out out"
    assert run(line)[0] == 0
    table = sheets("out")["Regions"]
    assert list(table.id) == [30, 20, 10] and list(table.decision == "selected") == [1, 0, 0]
    assert list(table.tier) == [1, 2, 3] and list(table.n) == [120] * 3
    assert "value added" not in section(tmp_path / "out", "summary")
    code, said = run("score out/fit.nc survey.csv --out late")
    assert code == 2 and "league of groups" in said and "leave out --rank" in said


def test_a_league_of_groups_names_the_items_that_differ(run, tmp_path, survey):
    survey(harder_in_30=2.5).to_csv("unlike.csv", index=False)
    code, said = run(f"report unlike.csv --groups region {OTHERS} {QUICK} --rank groups --out out")
    assert code == 0 and 'equal ability: "Q1"' in said
    assert "how items vary between groups" in section(tmp_path / "out", "summary")


def test_anchors_give_the_gain_and_the_drift_and_still_score(run, tmp_path, survey):
    common = f"--groups region --weights w --carry school,female,rep* {QUICK}"
    survey(seed=1, gain=0.7, harder=2).to_csv("later.csv", index=False)
    assert run(f"report survey.csv {common} --out first")[0] == 0
    code, said = run(f"report later.csv {common} --anchors first/fit.nc --out second")
    gain, sd = map(float, re.search(r"Gain (\S+) ± (\S+)", said).groups())
    assert code == 0 and abs(gain - 0.7) < 3 * sd < 0.7
    assert list(sheets("second")["Anchors"].dropna(subset="flag")["item"]) == ["Q1"]
    assert "linking error" in section(tmp_path / "second", "design")
    assert "Q1 harder" in section(tmp_path / "second", "anchors")
    assert "SHA-256 of fit.nc" in dict(
        openpyxl.load_workbook("second/results.xlsx")["About"].values
    )

    assert run("score second/fit.nc later.csv --out late")[0] == 0
    fitted, late = (pd.read_csv(f"{name}/persons.csv") for name in ("second", "late"))
    same = ["raw_score", "pm", "psd", "tier"]
    pd.testing.assert_frame_equal(late[same], fitted[same], atol=1e-6)
    assert late.percentile_mean.to_numpy() == pytest.approx(fitted.percentile_mean, abs=0.6)

    renamed = pd.read_csv("later.csv").rename(columns={"Q1": "Q101"})
    renamed.to_csv("renamed.csv", index=False)
    assert "Gain" in run(f"report renamed.csv {common} --anchors first/fit.nc --out third")[1]
    assert len(sheets("third")["Anchors"]) == 11

    code, said = run(f"report later.csv {common} --anchors first/fit.nc --out first --force")
    assert code == 2 and "never overwritten" in said


def test_other_groups_are_fitted_for_and_leave_the_persons_alone(survey, tmp_path):
    table = survey().filter(regex="Q|region").replace({"region": {10: "=1+1", 20: "<b>", 30: "c"}})
    fit = lib.fit(table, prior="gaussian", bundles=None)
    results = lib.write_report(fit, tmp_path, groups="region")
    direct = lib.fit(table, prior="gaussian", bundles=None, groups="region").groups()
    assert results.groups["mean"].to_numpy() == pytest.approx(direct["mean"], abs=0.03)
    assert np.array_equal(results.persons.pm, fit.persons().pm)
    assert "'=1+1" in (tmp_path / "groups.csv").read_text("utf-8")
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")
    lib.write_report(fit, tmp_path, force=True)
    assert not (tmp_path / "groups.csv").exists()


def test_long_codes_stay_whole_beside_an_absent_persons_blank(run, survey):
    table = survey().filter(regex="Q|region").astype("Int64")
    table["region"] += 123456789000
    table.loc[0] = pd.NA
    table.assign(id=range(360)).to_csv("codes.csv", index=False)
    assert run(f"report codes.csv --groups region {QUICK} --out out")[0] == 0
    written = pd.read_csv("out/groups.csv", dtype=str).group
    assert list(written) == ["123456789010", "123456789020", "123456789030"]


def test_a_league_tables_groups_are_written(run, tmp_path):
    (tmp_path / "units.csv").write_text("unit,mean,se,area\na,1,1,N\nb,2,1,N\nc,9,1,S\nd,7,1,S\n")
    assert run("league units.csv --groups area --out out")[0] == 0
    assert len(pd.read_csv("out/groups.csv")) == 2


def test_the_verdict_on_forms_is_shown(run, tmp_path, survey):
    table = survey().filter(like="Q").astype("Int8")
    table.iloc[:180, 8:] = table.iloc[180:, :4] = pd.NA
    table.to_csv("forms.csv", index=False)
    assert run(f"report forms.csv {QUICK} --forms different --conditioned --out out")[0] == 0
    assert "taken to differ, as stated" in section(tmp_path / "out", "design")
    assert "on their answers alone" in run("score out/fit.nc forms.csv --out late")[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--groups regoin", 'Did you mean "region"?'),
        ("--covariates female,age", '--covariates: nothing matches "age"'),
        ("--replicates W_FSTR*", "--replicates: nothing matches"),
        ("--weights rep*", "--weights takes one column"),
        ("--id school --clusters school", "Both --id and"),
        ("--groups w", "--groups: every person is in a group of their own"),
        ("--replicate-factor 0.05", "--replicate-factor needs"),
        ("--conditioned", "--conditioned needs"),
        ("--anchors absent.nc", "No file"),
        ("--plausible-values 0", "--plausible-values must be"),
        ("--rank groups", "name their column with --groups"),
        ("--rank groups --groups region --top 3", "--top is 3, but there are only 3"),
        ("--rank groups --groups region --below-score 0", "--below-score is about persons"),
    ],
)
def test_mistakes_stop_before_the_fit(run, tmp_path, monkeypatch, flags, message):
    monkeypatch.setattr("lib.fits.calibrated.calibration.Calibration.run", None)
    code, said = run(f"report survey.csv {OTHERS},region --out out {flags}")
    assert code == 2 and message in said and not (tmp_path / "out").exists()
