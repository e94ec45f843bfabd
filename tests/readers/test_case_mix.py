"""Covariates in a league table."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib import InputError
from lib.data.leagues import mix_of


def pupils(seed=1):
    rng = np.random.default_rng(seed)
    school = rng.integers(12, size=300)
    rows = pd.DataFrame({"school": school, "intake": rng.normal(school / 6)})
    rows["set"] = rng.choice(["top", "middle", "bottom"], 300)
    rows["budget"] = rng.normal(1e6, 1e5, 12)[school]
    return rows.assign(exam=rng.normal(rows.intake + (rows.set == "top") + school % 3))


def read(rows, adjust_for="intake,set,budget", **more):
    return lib.read_league(rows, unit="school", value="exam", adjust_for=adjust_for, **more)


@pytest.mark.parametrize("seed", range(3))
def test_the_mix_gives_the_likelihood_of_the_rows_at_any_slopes(seed):
    rows = pupils(seed)
    found, rng = read(rows), np.random.default_rng(seed)
    mix, n = found.mix, found.extras.n.to_numpy()
    assert mix.names == ("intake", "set: middle", "set: top", "budget")
    assert mix.slopes[3] == 0 and not mix.information[3].any()
    x = np.column_stack([rows.intake, rows.set == "middle", rows.set == "top", rows.budget])
    unit, gaps = pd.factorize(rows.school)[0], []
    for _ in range(5):
        theta, slopes = rng.normal(size=12), rng.normal(size=4) / x.std(axis=0)
        residuals = rows.exam - theta[unit] - (x - x.mean(axis=0)) @ slopes
        d = slopes - mix.slopes
        between = (((found.estimate - mix.means @ d - theta) / found.se) ** 2).sum()
        whole = (residuals**2).sum() / (found.se[0] ** 2 * n[0])
        gaps.append(whole - between - d @ mix.information @ d + 2 * mix.score @ d)
    assert gaps == pytest.approx([300 - 12 - 3] * 5)


def test_the_order_of_the_rows_changes_no_estimate():
    one, other = read(pupils()), read(pupils().sample(frac=1, random_state=1))
    order = pd.Index(other.ids).get_indexer(one.ids)
    assert other.estimate[order] == pytest.approx(one.estimate)
    assert other.mix.information == pytest.approx(one.mix.information)


def test_a_row_without_a_covariate_is_set_aside():
    rows = pupils()
    rows.loc[0, "set"], rows.loc[1, "intake"], rows.loc[2, "set"] = None, -99, "-99"
    found = read(rows, missing=-99)
    assert found.extras.n.sum() == 297 and "row 1, 2, 3" in repr(found)


def test_covariates_that_cannot_be_told_apart_are_refused():
    with pytest.raises(InputError, match='"twice" is collinear with "intake"'):
        read(pupils().eval("twice = 2 * intake"), ["intake", "twice"])
    with pytest.raises(InputError, match='both name "exam"'):
        read(pupils(), "exam")


def test_a_row_for_each_unit_may_have_covariates(read):
    text = "school;estimate;se;poor;kind\nA;1;1;0,5;x\nB;2;1;1,5;y\nC;4;1;4;y\nD;1;1;2;x\n"
    found = read(text, reader=lib.read_league, adjust_for=["poor", "kind"])
    assert list(found.estimate) == [1, 2, 4, 1] and list(found.extras) == ["poor", "kind"]
    assert found.mix.means.T.tolist() == [[-1.5, -0.5, 2, 0], [-0.5, 0.5, 0.5, -0.5]]


def test_a_data_set_carries_its_mix_while_its_estimates_stand():
    rows = lib.datasets.observations("london_schools")
    mix = lib.read_league(rows, unit="school", value="normexam", adjust_for="standLRT").mix
    table = lib.datasets.league("london_schools", adjusted=True)
    carried = mix_of(table[:9:-1])
    assert carried.means == pytest.approx(mix.means[:9:-1])
    assert carried.information == pytest.approx(mix.information)
    changed = table[["id", "estimate", "se"]].assign(estimate=-table.estimate)
    assert mix_of(changed) is None
    assert len(pd.concat([table, lib.datasets.league("us_high_schools", adjusted=True)])) == 225
