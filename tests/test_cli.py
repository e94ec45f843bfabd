"""The command, from a file to a folder."""

import argparse
import hashlib
import html
import inspect
import re
import shutil
import subprocess
import sys

import numba
import numpy as np
import openpyxl
import pandas as pd
import pytest

import lib
from lib import cli
from lib.errors import SWITCHES
from lib.report.commands import compile_notice

PRODUCTS = ["fit.nc", "items.csv", "pairs.csv", "persons.csv", "report.html", "results.xlsx"]


def answers():
    scores = lib.simulate(50, items=20, seed=6).responses.scores
    table = pd.DataFrame(scores, columns=[f"Q{at + 1}" for at in range(20)]).astype("Int8")
    table.iloc[1] = pd.NA
    table.iloc[2] = [1] * 4 + [pd.NA] * 16
    return table.assign(id=[f"{at:04d}" for at in range(50)], tier=["7A", "7B"] * 25)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A folder with class.xlsx, and the results of a report on it."""
    folder = tmp_path_factory.mktemp("cli")
    answers().to_excel(folder / "class.xlsx", index=False)
    flags = ["--bottom", "5", "--blanks", "missing", "--groups", "tier"]
    assert cli.main(["report", f"{folder}/class.xlsx", "--out", f"{folder}/results", *flags]) == 0
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    answers().to_csv("class.csv", index=False)

    def command(line):
        code = cli.main(line.split())
        return code, "".join(capsys.readouterr())

    return command


def persons(folder):
    return pd.read_csv(f"{folder}/persons.csv", dtype={"id": str})


def test_report_agrees_with_the_library(done):
    assert {path.name for path in (done / "results").iterdir()} == {*PRODUCTS, "groups.csv"}
    table, expected = persons(done / "results"), lib.fit(answers(), groups="tier").persons()
    assert list(table.id) == list(expected.id) and list(table.tier_input) == list(expected.tier)
    assert table.pm.to_numpy() == pytest.approx(expected.pm.to_numpy(), nan_ok=True)
    assert table.loc[1, ["status", "decision"]].tolist() == ["no_answers", "not scored"]
    assert table.probability.sum() == pytest.approx(5, abs=0.01)
    book = pd.read_excel(done / "results/results.xlsx", dtype=object, engine="openpyxl")
    assert list(book.id) == list(expected.id)
    page = (done / "results/report.html").read_text("utf-8")
    assert hashlib.sha256((done / "class.xlsx").read_bytes()).hexdigest() in page


def test_few_answers_are_shown_both_ways_and_stop_a_selection(done, run, tmp_path):
    code, said = run("report class.csv --out out --bottom 10")
    assert code == 2 and "--blanks wrong" in said and not (tmp_path / "out").exists()
    assert run("report class.csv --out out --bottom 10 --blanks wrong")[0] == 0
    missing, wrong = persons(done / "results").loc[2], persons("out").loc[2]
    assert wrong.decision in ("selected", "tied")
    for row in (missing, wrong):
        assert row.percentile_blanks_missing == pytest.approx(missing.percentile_mean, abs=4)
        assert row.percentile_blanks_wrong == pytest.approx(wrong.percentile_mean, abs=4)
    assert missing.percentile_mean > wrong.percentile_mean + 30


def test_score_matches_items_by_name(done, run):
    answers().iloc[[7], ::-1].to_csv("late.csv", index=False)
    assert run(f"score {done}/results/fit.nc late.csv --out late")[0] == 0
    assert persons("late").pm[0] == pytest.approx(persons(done / "results").pm[7])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report absent.csv --out out", "No file"),
        ("report class.csv --out class.csv/out", "not a folder"),
        ("report class.csv --out out --key absent.csv", "--key"),
        ("report class.csv --out out --chains 0", "--chains must be a whole number"),
        ("report class.csv --out out --cost-ratio 4", "one target"),
        ("report class.csv --out out --level 90", "--level must be between 0 and 1"),
        ("report class.csv --out out --misorder-rate 5", "--misorder-rate must be"),
        ("report class.csv --out out --boundary-rate 0.7", "--boundary-rate must be"),
        ("report class.csv --out out --below 0 --fdr 10", "--fdr must be between 0 and 1"),
        ("report class.csv --out out --below-score 50", "--below-score is 50, but"),
        ("league class.csv --out out --unit tier --id id", "Both --unit and --id"),
        ("report class.csv --out out --bottom 0", "--bottom must be a whole number"),
        ("report class.csv --out out --bottom 49", "--bottom is 49, but there are only 49"),
        ("report class.csv --out out --top 25 --by tier", "largest group has only 25"),
        ("report class.csv --out out --below 0 --capacity 50", "--capacity is 50"),
        ("report class.csv --out out --top 3 --below 0", "found --below and --top"),
        ("report class.csv --out out --top 3 --lottery-key 7", "needs --ties lottery"),
        ("score absent.nc class.csv --out out --level 90", "--level must be"),
        ("report class.csv --out out --groups school", '--groups: nothing matches "school"'),
        ("report class.csv --out out --top 3 --tie-break=-age", '--tie-break: "-age" is not'),
        ("league class.csv --out out", "--estimate and --se"),
        ("score class.csv class.csv --out out", "not a fit"),
    ],
)
def test_mistakes_exit_2_before_the_fit_and_write_nothing(
    run, tmp_path, monkeypatch, line, message
):
    for module in ("calibrated.calibration", "units.fitting"):
        monkeypatch.setattr(f"lib.fits.{module}.warmed_chains", None)
    monkeypatch.setattr("lib.fits.calibrated.calibration.Calibration.run", None)
    code, said = run(line)
    assert code == 2 and message in said
    assert [path.name for path in tmp_path.iterdir()] == ["class.csv"]


def flags_of(command):
    commands = next(a for a in cli.parser()._actions if isinstance(a, argparse._SubParsersAction))
    return [action for action in commands.choices[command]._actions[1:] if action.option_strings]


@pytest.mark.parametrize("start", ["report f", "league f", "score f g", "build"])
def test_a_repeated_flag_keeps_both_values_or_stops(start, capsys):
    parser = cli.parser()
    for action in flags_of(start.split()[0]):
        if action.nargs == 0:
            assert start == "build" or action.dest in SWITCHES
            continue
        flag, (one, other) = action.option_strings[0], (action.choices or "12")[:2]
        words = [*start.split(), *["--out", "out"] * (flag != "--out"), flag, one, flag]
        parser.parse_args([*words, one])
        try:
            assert getattr(parser.parse_args([*words, other]), action.dest) == [one, other]
        except SystemExit as stop:
            assert stop.code == 2 and f"{flag} takes one value" in capsys.readouterr().err


def test_an_unconverged_run_leaves_earlier_results_as_they_were(done, run, tmp_path):
    shutil.copytree(done / "results", tmp_path / "out")
    code, said = run("report class.csv --out out --draws 20 --force")
    assert code == 3 and "still holds the earlier results" in said
    after, before = (
        {p.name: p.read_bytes() for p in f.iterdir()} for f in (tmp_path / "out", done / "results")
    )
    assert after == before


@pytest.mark.parametrize(
    "line",
    [
        "report class.csv --groups tier --top 3 --blanks missing --ties include",
        "league units.csv",
        "score {done}/results/fit.nc class.csv",
    ],
)
def test_cautions_reach_the_terminal_the_workbook_and_the_page(
    done, run, tmp_path, monkeypatch, line
):
    monkeypatch.setattr("lib.fits.base.BaseFit.cautions", ("Mind the gap.",))
    (tmp_path / "units.csv").write_text("unit,mean,se\na,1,1\nb,2,1\nc,9,1\n")
    code, said = run(f"{line.format(done=done)} --out out")
    about = openpyxl.load_workbook("out/results.xlsx")["About"].values
    cautions = [text for label, text in about if label == "Caution"]
    assert code == 0 and "Mind the gap." in cautions[0]
    assert all(caution in " ".join(said.split()) for caution in cautions)
    for page in (tmp_path / "out").glob("*.html"):
        shown = re.findall("<li>([^<]*)</li>", html.unescape(page.read_text("utf-8")))
        assert all(text in cautions or text in said for text in shown) and cautions[0] in shown


def test_results_need_force_and_inputs_are_never_overwritten(run, tmp_path):
    (tmp_path / "persons.csv").write_bytes(before := (tmp_path / "class.csv").read_bytes())
    code, said = run("report class.csv --out .")
    assert code == 2 and "--force" in said
    code, said = run("report persons.csv --out . --force")
    assert code == 2 and "never overwritten" in said
    assert (tmp_path / "persons.csv").read_bytes() == before


def test_unconverged_run_writes_only_diagnostics_unless_kept(run, tmp_path):
    assert run("report class.csv --out out --draws 20")[0] == 3
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["diagnostics.csv"]
    code, _ = run(
        "report class.csv --out out --draws 20 --on-unconverged keep --force --sensitivity"
    )
    assert code == 0 and sorted(path.name for path in (tmp_path / "out").iterdir()) == PRODUCTS
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert page.index("NOT CONVERGED") < page.index("<h1>") and "Between seeds" in page
    assert "keep θ within the measurable range" in page and "adaptive prior, which gave" in page
    assert run("score out/fit.nc class.csv --out late")[0] == 0
    about = dict(openpyxl.load_workbook("late/results.xlsx")["About"].values)
    assert "NOT CONVERGED" in about["Warning"]
    digest = hashlib.sha256((tmp_path / "out/fit.nc").read_bytes()).hexdigest()
    assert about["SHA-256 of fit.nc"] == digest


@pytest.mark.parametrize(("flag", "best"), [("", "d"), ("--lower-is-better", "a")])
def test_league_knows_which_end_is_best(run, tmp_path, flag, best):
    (tmp_path / "waits.csv").write_text("unit;mean;se\nb;3,5;0,2\na;1,0;0,2\nd;9;0,2\nc;6;0,2\n")
    assert run(f"league waits.csv --out out --top 1 {flag}")[0] == 0
    table = persons("out").set_index("id")
    assert (
        list(table.query("decision == 'selected'").index) == [best] == [table.place_mean.idxmin()]
    )
    assert table.rank_mean.idxmin() == "a" and np.all(table.place_lower <= table.place_upper)


def test_help_loads_no_numerical_library():
    code = "import sys, lib.cli as c; c.parser().format_help(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_keyword_of_the_readers_has_a_flag():
    for command, reader in (("report", lib.read_responses), ("league", lib.read_league)):
        flags = vars(cli.parser().parse_args([command, "file", "--out", "out"]))
        assert set(inspect.signature(reader).parameters) - set(flags) <= {"source", "like"}


def test_every_keyword_of_the_fit_has_a_flag():
    flags = vars(cli.parser().parse_args(["report", "file", "--out", "out"]))
    assert set(inspect.signature(lib.fit).parameters) - set(flags) == {"responses", "progress"}


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    for notices in (1, 0):
        with compile_notice():
            first(), second()
        assert capsys.readouterr().err.count("Compiling") == notices


def test_score_never_replaces_the_tables_of_a_report(done, run):
    before = (done / "results/persons.csv").read_bytes()
    code, said = run(f"score {done}/results/fit.nc class.csv --out {done}/results --force")
    assert code == 2 and "another folder" in said
    assert (done / "results/persons.csv").read_bytes() == before


def test_a_cut_on_ratings_is_on_their_total_as_written(run):
    ratings = lib.simulate(60, model="pcm", items=5, seed=5).responses.scores + 1
    pd.DataFrame(ratings).add_prefix("R").assign(age=20.5).to_csv("ratings.csv", index=False)
    code, said = run(
        "report ratings.csv --out out --model pcm --items R* --below-score 11 --tie-break=-age"
    )
    assert code == 0 and "raw score of 11.0 out of 20" in " ".join(said.split())
    assert list(persons("out").raw_score) == list(ratings.sum(axis=1))


def test_one_note_stays_one_note(done, tmp_path):
    results = lib.write_report(lib.load(done / "results/fit.nc"), tmp_path, notes="A resit.")
    assert results.notes[-1] == "A resit."


def test_score_gives_the_reports_level_tier_and_decision(run):
    assert (
        run("report class.csv --out out --below 0 --cost-ratio 3 --level 0.5 --blanks wrong")[0]
        == 0
    )
    code, said = run("score out/fit.nc class.csv --out late")
    fitted, late = persons("out"), persons("late")
    same = ["id", "status", "raw_score", "pm", "tier", "probability", "decision"]
    pd.testing.assert_frame_equal(late[same], fitted[same], atol=1e-6)
    assert (late.rank_upper - fitted.rank_upper).dropna().isin([0, 1]).all()
    assert code == 0 and "above 0.25 are selected" in " ".join(said.split())


def test_score_says_what_took_the_last_of_the_places(run):
    assert run("report class.csv --out out --top 8 --blanks wrong")[0] == 0
    listed = persons("out").query("decision in ['selected', 'tied']")
    said = " ".join(run("score out/fit.nc class.csv --out late")[1].split())
    assert f"last place went to a probability of {listed.probability.min():.2f}." in said
