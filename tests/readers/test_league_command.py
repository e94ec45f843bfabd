"""From a file of counts to a fit, through the command's flags."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib.cli import main

SHORT = {"chains": 1, "draws": 50, "warmup": 50, "on_unconverged": "keep"}


def commanded(tmp_path, table, flags):
    table.to_csv(tmp_path / "in.csv", index=False)
    short = "--chains 1 --draws 50 --warmup 50 --on-unconverged keep"
    words = [str(tmp_path / "in.csv"), *f"{flags} {short} --out".split(), str(tmp_path / "out")]
    assert main(["league", *words]) == 0
    return lib.load(tmp_path / "out" / "fit.nc")


def assert_same(one, other):
    assert type(one) is type(other) and list(one.ids) == list(other.ids)
    assert one.persons().pm.to_numpy() == pytest.approx(other.persons().pm.to_numpy())


def test_suppressed_counts_and_the_choice_of_precision(tmp_path):
    rng = np.random.default_rng(1)
    cases, ids = rng.integers(20, 400, 14), list("abcdefghijklmn")
    events = ["<5" if 0 < x < 5 else x for x in rng.binomial(cases, 0.03)]
    table = pd.DataFrame({"ward": ids, "falls": events, "stays": cases})
    fit = commanded(tmp_path, table, "--events falls --cases stays --precision independent")
    assert_same(fit, lib.fit_counts(events, cases, ids=ids, precision="independent", **SHORT))
    assert (fit.low < fit.high).any()


def test_patients_with_their_case_mix(tmp_path):
    rows = lib.datasets.observations("hospitals")
    fit = commanded(tmp_path, rows, "--unit hospital --value died --adjust-for age80,type")
    mix = rows[["age80", "type"]]
    assert_same(fit, lib.fit_counts(rows.died, unit=rows.hospital, covariates=mix, **SHORT))


def test_grades_that_are_printed_from_the_highest(tmp_path):
    counts = np.random.default_rng(1).multinomial(30, [0.2, 0.5, 0.3], 8)
    table = pd.DataFrame(counts, list("abcdefgh"), list("ABC"))
    fit = commanded(tmp_path, table.assign(Total=30).reset_index(), "--grades C,B,A")
    assert_same(fit, lib.fit_grades(table[["C", "B", "A"]], **SHORT))


def test_a_covariate_in_the_file_is_one_given_to_the_fit(tmp_path):
    table = lib.datasets.league("london_schools")[["id", "estimate", "se", "n"]][:15]
    fit = commanded(tmp_path, table, "--adjust-for n")
    assert_same(fit, lib.fit_estimates(table, covariates="n", **SHORT))


def test_a_data_set_has_the_slope_of_its_pupils():
    rows = lib.datasets.observations("london_schools")
    read = lib.read_league(rows, unit="school", value="normexam", adjust_for="standLRT")
    table = lib.datasets.league("london_schools", adjusted=True)
    assert_same(lib.fit_estimates(read, **SHORT), fit := lib.fit_estimates(table, **SHORT))
    assert len(fit.slopes()) == 1


@pytest.mark.parametrize("share", [0, 1])
def test_no_events_or_nothing_else_is_fitted_and_reported(tmp_path, share):
    cases = np.array([20, 50, 100, 400, 1000])
    table = pd.DataFrame({"ward": list("abcde"), "events": share * cases, "cases": cases})
    fit = commanded(tmp_path, table, "")
    # With none in n cases, the rule of three puts the rate below 3 / n.
    assert (np.abs(fit.persons().pm - share) < 3 / cases).all() and lib.tiers(fit).n_tiers == 1
    assert "only their sizes tell" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("class_sd", "passed"), [(0, True), (1, False)])
def test_grades_by_pupil_are_audited(class_sd, passed, tmp_path):
    rng = np.random.default_rng(1)
    means = rng.normal(0, 0.4, (80, 1, 1)) + rng.normal(0, class_sd, (80, 2, 1))
    grades = np.digitize(rng.normal(means, 1, (80, 2, 25)), [-1, 0, 1]).ravel()
    rows = pd.DataFrame({"school": np.arange(80).repeat(50), "grade": grades})
    read = lib.read_league(rows, unit="school", value="grade", grades="auto")
    lib.fit_grades(read, **SHORT).save(tmp_path / "fit.nc")
    assert lib.audit(lib.load(tmp_path / "fit.nc")).passed == passed


SURGERY = pd.DataFrame({"ward": list("abc"), "deaths": [40, 2, 20], "operations": 200})


def first_place(tmp_path):
    return pd.read_csv(tmp_path / "out" / "persons.csv").id[0]


@pytest.mark.parametrize(("flags", "best"), [("", "b"), ("--higher-is-better --top 1", "a")])
def test_the_most_deaths_are_not_the_best_by_default(tmp_path, capsys, flags, best):
    commanded(tmp_path, SURGERY, flags)
    assert first_place(tmp_path) == best
    assert ('Took fewer "deaths" to be better' in capsys.readouterr().out) == (not flags)


def test_a_leaderboard_needs_no_flags(tmp_path):
    fit = commanded(tmp_path, SURGERY.set_axis(["model", "correct", "total"], axis=1), "")
    assert first_place(tmp_path) == "a" and fit.nouns == "models"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--top 1", "--lower-is-better or --higher-is-better"),
        ("--lower-is-better --higher-is-better", "not both"),
        ("--above 2", 'pass --above "2%" or 0.02'),
        ("--below 0", "above 0"),
        ("--above 150%", "below 1"),
        ("--above two%", "a number"),
        ("--groups region", "--adjust-for"),
    ],
)
def test_what_is_in_doubt_stops_before_the_fit(tmp_path, capsys, flags, message):
    SURGERY.to_csv(tmp_path / "in.csv", index=False)
    assert main(["league", str(tmp_path / "in.csv"), *flags.split(), "--out", f"{tmp_path}/o"]) == 2
    assert message in capsys.readouterr().err


def test_cuts_are_said_on_the_scale_of_the_league():
    rates = lib.fit_counts([0, "<5", 20], [200] * 3, **SHORT)
    percent, share = (lib.select(rates, above=cut) for cut in ("7 %", 0.07))
    assert percent.target == share.target == "truly above 7%"
    assert percent.persons.equals(share.persons)
    ratios = lib.fit_counts([3, 9, 20], expected=[10] * 3, **SHORT)
    assert lib.select(ratios, below=1).target == "truly below 1"
    with pytest.raises(lib.InputError, match="only a league of counts"):
        lib.select(lib.fit_estimates([70, 80, 90], [2, 2, 2], **SHORT), above="75%")
    assert "1 unit has no events" in repr(rates) and "Notes\n  - Read" in repr(rates)


@pytest.mark.parametrize("stray", ["urgent.", "ｕｒｇｅｎｔ"])
def test_a_stray_spelling_gets_no_slope_of_its_own(stray):
    kind = pd.Series(["urgent", "planned"] * 4 + [stray])
    with pytest.raises(lib.InputError, match="two spellings"):
        lib.fit_counts([1] * 9, [20] * 9, covariates=kind)


def test_rare_rates_keep_their_digits():
    fit = lib.fit_counts([18, 20, 25], [100_000] * 3, **SHORT)
    assert "median 0.02" in dict(fit.facts())["Population"]
