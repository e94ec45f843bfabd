import numpy as np
import pandas as pd
import pytest

import lib
from lib.auditing.agreement import agreement
from lib.auditing.units import audit_units
from lib.cli import main

SHORT = {"prior": "gaussian", "chains": 1, "draws": 40, "warmup": 40, "on_unconverged": "keep"}


def pupils(seed=1, class_sd=0.0, schools=200):
    """Two classes in each school, of 3 to 20 pupils, one after the other."""
    rng = np.random.default_rng(seed)
    group = np.arange(2 * schools).repeat(rng.integers(3, 21, schools).repeat(2))
    intake = rng.normal(size=len(group))
    exam = rng.normal(0, 0.5, schools)[group // 2] + rng.normal(0, class_sd, 2 * schools)[group]
    exam += rng.normal(size=len(group))
    return pd.DataFrame({"school": group // 2, "class": group % 2, "intake": intake, "exam": exam})


def read(rows, **options):
    return lib.read_league(rows, unit="school", value="exam", **options)


def audited(rows, **options):
    league = read(rows, **options)
    return audit_units(league.estimate, league.se, league.halves, np.random.default_rng(1))


def test_independent_rows_pass_with_an_interval_of_the_right_width():
    tables = (audited(pupils(seed, schools=80)).table for seed in range(60))
    observed, predicted, _, upper = np.arctanh([t.loc["correlation"] for t in tables]).T
    gaps = 2.6 * (observed - predicted) / (upper - predicted)
    assert abs(gaps.mean()) < 3 / np.sqrt(60) and abs(gaps.std() - 1) < 3 / np.sqrt(120)


def test_classes_fail_in_file_order_or_by_name_but_not_shuffled():
    rows = pupils(class_sd=0.4, schools=1000)
    rows = rows.groupby(["school", "class"]).head(3)
    # The mean of two classes of three has variance 0.16/2 + 1/6. The pooled one is 1 + 0.16 × 0.6.
    ratio = np.sqrt((0.16 / 2 + 1 / 6) / (1.096 / 6))
    found = audited(rows)
    assert not found.passed and found.error_ratio == pytest.approx(ratio, abs=3 * ratio / 2000**0.5)
    shuffled = rows.sample(frac=1, random_state=1)
    assert audited(shuffled).outcome == "holds"
    by_class = audited(shuffled, split_by="class")
    assert not by_class.passed and 'split by "class"' in by_class.verdict
    assert by_class.table.observed.to_numpy() == pytest.approx(found.table.observed.to_numpy())


def test_value_added_is_audited_after_its_adjustment_and_a_common_trend_is_no_error():
    rows = pupils()
    rows["intake"] += np.random.default_rng(2).normal(size=400)[2 * rows.school + rows["class"]]
    rows["exam"] += rows.intake
    assert not audited(rows).passed and audited(rows, adjust_for="intake").outcome == "holds"
    assert audited(pupils().eval("exam = exam + 0.5 * `class`")).outcome == "holds"


@pytest.mark.parametrize("by", [["exam"], ["school", "class", "exam"]])
def test_rows_sorted_by_value_raise_no_false_alarm(by):
    rows = pupils().assign(pupil=lambda t: t.index).sort_values(by, ascending=False)
    league = read(rows)
    assert league.halves is None and "sorted" in repr(league)
    assert audited(rows, split_by="pupil").outcome == "holds"


def test_equal_means_of_yes_and_no_tie():
    rng = np.random.default_rng(1)
    passed = (rng.normal(0, 0.4, (3000, 1)) + rng.normal(size=(3000, 6)) > 0).astype(int)
    found = audited(pd.DataFrame({"school": np.arange(3000).repeat(6), "exam": passed.ravel()}))
    counted = agreement(passed[None, :, :3].sum(axis=2), passed[None, :, 3:].sum(axis=2))[0]
    assert found.table.observed.to_numpy() == pytest.approx(counted) and found.passed


def test_two_rows_to_a_unit_cannot_test_the_variance_that_they_gave():
    assert audited(pupils().groupby(["school", "class"]).head(1)).outcome == "undecided"


def test_the_halves_reach_the_fit_and_its_file(tmp_path):
    rows = lib.datasets.observations("us_high_schools")
    league = lib.read_league(rows, unit="school", value="mAch", adjust_for="ses")
    table = lib.datasets.league("us_high_schools", adjusted=True)
    fit = lib.fit_estimates(league, **SHORT)
    fit.save(tmp_path / "fit.nc")
    for other in (lib.load(tmp_path / "fit.nc"), lib.fit_estimates(table[::-1], **SHORT)):
        pd.testing.assert_frame_equal(lib.audit(other).table, lib.audit(fit).table)
        assert other.persons().columns[-1] == "n"
    assert lib.audit(fit).verdict in " ".join(repr(fit).split())
    with pytest.raises(lib.InputError, match="split_by"):
        lib.audit(fit, halves="a")
    with pytest.raises(lib.InputError, match="no longer the means"):
        lib.fit_estimates(table.eval("estimate = 2 * estimate"))


def test_a_retest_that_covers_the_classes_mends_a_failed_audit():
    league = read(pupils(class_sd=0.4, schools=600), split_by="class")
    # What lasts has variance 0.25. Two classes add 0.16 / 2, and their pupils 1 / n.
    true = 0.25 / (0.25 + 0.08 + np.mean(1 / league.extras.n))
    bare, mended = (lib.fit_estimates(league, retest=x, **SHORT) for x in (None, true))
    assert "AUDIT FAILED" in repr(bare) and "AUDIT FAILED" not in repr(mended)
    found = lib.audit(mended)
    assert found.error_ratio == lib.audit(bare).error_ratio
    assert found.error_ratio / found.widened == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("change", [{"n_first": np.nan}, {"n_first": 999}, {"first_half": "a"}])
def test_spoilt_halves_are_named(change):
    with pytest.raises(lib.InputError, match=next(iter(change))):
        lib.fit_estimates(lib.datasets.league("london_schools").assign(**change))


def test_bare_estimates_say_that_they_cannot_be_audited():
    fit = lib.fit_estimates([1, 2, 3], [1, 1, 1], **SHORT)
    assert "cannot be audited" in repr(fit)
    with pytest.raises(lib.InputError, match=r"cannot be audited.*read_league"):
        lib.audit(fit)


def test_what_cannot_be_split_is_refused():
    rows = pupils(schools=3).astype({"class": float})
    rows.loc[4, "class"] = None
    with pytest.raises(lib.InputError, match='"class" is blank in row 5'):
        read(rows, split_by="class")
    with pytest.raises(lib.InputError, match='both name "school"'):
        read(rows, split_by="school")
    with pytest.raises(lib.InputError, match="a row for each observation"):
        lib.read_league(rows, split_by="class")


def test_the_command_takes_a_split_and_a_retest(tmp_path, capsys):
    pupils(class_sd=0.6, schools=40).sample(frac=1, random_state=1).to_csv(tmp_path / "in.csv")
    flags = "--unit school --value exam --split-by class --retest 0.5 --prior gaussian --out"
    assert main(["league", str(tmp_path / "in.csv"), *flags.split(), str(tmp_path / "out")]) == 0
    fit = lib.load(tmp_path / "out/fit.nc")
    assert fit.retest == 0.5 and fit.halves.by == "class"
    assert fit.audit_verdict in " ".join(capsys.readouterr().out.split())
