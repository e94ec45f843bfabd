"""Rank sets, pairs and r-values, as each kind of fit gives them."""

from functools import cache

import leagues
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm, rankdata

import lib
from lib.data.case_mix import Covariates
from lib.data.counts import Counts
from lib.fits.units.pairwise import count_tests
from lib.likelihoods.counted import prepare_events
from lib.studies.practice.rank_sets import held


def answers():
    table = pd.DataFrame(lib.simulate(150, items=12, seed=1).responses.scores).add_prefix("Q")
    return table.astype("Int8").mask(np.tile(table.index.to_numpy()[:, None] == 3, 12))


FITS = {
    "test": lambda: lib.fit(answers(), prior="gaussian"),
    "groups": lambda: fitted("estimates").group_league(np.arange(65) % 13),
    "estimates": lambda: lib.fit_estimates(lib.datasets.league("london_schools", adjusted=True)),
    "counts": lambda: lib.fit_estimates(lib.datasets.league("hospitals", adjusted=True)),
    "ratios": lambda: lib.fit_counts([0, 0, 3, 9, 30, 41], expected=[2, 2, 8.5, 7, 12, 50]),
    "grades": lambda: lib.fit_grades([[30, 9, 5], [9, 20, 15], [9, 20, 15], [0, 2, 30], [0, 0, 1]]),
}
LEAGUES = ["estimates", "counts", "ratios", "grades"]


@cache
def fitted(kind):
    return FITS[kind]()


@pytest.mark.parametrize("kind", FITS)
def test_posterior_sets_hold_fresh_draws_and_contain_those_of_persons(kind):
    fit = fitted(kind)
    each, together, ranked = fit.rank_sets(0.8, False), fit.rank_sets(0.8), fit.classes >= 0
    pd.testing.assert_frame_equal(each, fit.persons(0.8)[list(each)])
    assert together.rank_lower.isna().tolist() == (~ranked).tolist()
    assert (together.rank_lower <= each.rank_lower).all()
    assert (together.rank_upper >= each.rank_upper).all()
    assert together.groupby(fit.classes)[["rank_lower", "rank_upper"]].nunique().max(axis=None) == 1
    lower, upper = together.iloc[ranked, 1:].to_numpy(int).T
    ranks = rankdata(fit._sample(seed=7)[:, ranked], axis=1)
    coverage = ((lower <= ranks) & (ranks <= upper)).all(axis=1).mean()
    error = 3 * np.sqrt(0.16 / len(ranks))
    assert 0.8 - error < coverage <= (0.8 + error if fit.n_persons > 50 else 1)


@pytest.mark.parametrize("kind", FITS)
def test_pairs_add_up_to_the_expected_ranks(kind):
    fit = fitted(kind)
    pairs, ranked = fit.pairs(), fit.classes >= 0
    assert pairs.index.tolist() == pairs.columns.tolist() == fit.ids.tolist()
    assert pairs.iloc[~ranked].isna().all(axis=None)
    pairs = pairs.iloc[ranked, ranked].to_numpy()
    assert pairs + pairs.T == pytest.approx(1 - np.eye(len(pairs)), abs=1e-4)
    expected = fit.estimates().rank_mean[ranked]
    assert 1 + pairs.sum(axis=1) == pytest.approx(expected, abs=0.01 * len(pairs))


def test_pairs_of_500_match_the_closed_form():
    rng = np.random.default_rng(1)
    estimate, se = rng.normal(size=500), np.geomspace(0.05, 2, 500)
    means, variances = estimate / (1 + se**2), se**2 / (1 + se**2)
    exact = norm.cdf((means[:, None] - means) / np.sqrt(variances[:, None] + variances))
    found = leagues.league(estimate, se, [[1.0]], [[0.0]], [[1.0]]).pairs().to_numpy()
    assert found == pytest.approx(exact - np.eye(500) / 2, abs=1e-3)


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize("end", ["top", "bottom"])
def test_whoever_is_selected_for_a_list_has_an_r_value_within_it(kind, end):
    fit, k = fitted(kind), 2 + fitted(kind).n_persons // 5
    r, chosen = fit.r_values(end).r_value, lib.select(fit, **{end: k}).share == 1
    assert r.isna().tolist() == (fit.classes < 0).tolist()
    assert r[chosen].max() <= (k + 1) / fit.n_persons and r.min() > 0 and r.max() <= 1


@pytest.mark.parametrize("kind", LEAGUES)
def test_frequentist_sets_survive_saving_and_hold_the_unshrunken_order(kind, tmp_path):
    fit = fitted(kind)
    fit.save(tmp_path / "fit.nc")
    sets = fit.rank_sets(method="frequentist")
    pd.testing.assert_frame_equal(
        sets, lib.load(tmp_path / "fit.nc").rank_sets(0.9, True, "frequentist")
    )
    assert held(fit.estimate, sets.iloc[:, 1:].to_numpy(int).T)["all"]


def test_frequentist_value_added_is_the_regression_with_a_term_for_each_school():
    pupils = lib.datasets.observations("london_schools")
    fit = lib.fit_estimates(
        lib.read_league(pupils, unit="school", value="normexam", adjust_for="standLRT")
    )
    design = np.column_stack(
        [pupils.school.astype(str).to_numpy()[:, None] == fit.ids, pupils.standLRT]
    ).astype(float)
    solution, (squares,), *_ = np.linalg.lstsq(design, pupils.normexam.to_numpy(float))
    covariance = np.linalg.inv(design.T @ design) * squares / (len(design) - 66)
    contrasts = np.eye(65)[1:] - np.eye(65)[0]
    estimate, se, shared = fit.pair_tests()
    assert contrasts @ estimate == pytest.approx(contrasts @ solution[:65], abs=1e-6)
    ours, theirs = np.diag(se**2) + shared @ shared.T, covariance[:65, :65]
    assert contrasts @ ours @ contrasts.T == pytest.approx(
        contrasts @ theirs @ contrasts.T, rel=1e-3
    )


@pytest.mark.parametrize(("rate", "most_cases", "slope"), [(0.02, 2000, 0.7), (0.3, 20_000, 1.5)])
def test_tied_hospitals_are_held_under_strong_case_mix(rate, most_cases, slope):
    rng, truth, hits = np.random.default_rng(1), np.repeat([-1.0, 0, 1], 8), []
    unit, risk = np.repeat(np.arange(24), 7), np.tile(np.arange(-3.0, 4), 24)
    shares = norm.pdf(risk - rng.uniform(-2, 2, 24)[unit])
    cases = np.ceil(rng.uniform(0.1, 1, 24)[unit] * most_cases * shares)
    for _ in range(60):
        deaths = rng.binomial(cases.astype(int), expit(logit(rate) + truth[unit] + slope * risk))
        counts = Counts(unit, deaths, deaths, cases, True, Covariates(risk[:, None], ("risk",)))
        prepared, totals = prepare_events(counts, None)
        hits.append(held(truth, count_tests(prepared.table, totals).rank_sets(0.9, True, rng)))
    found = pd.DataFrame(hits).mean()
    assert found["all"] >= 0.9 and found["width"] < 20


def test_a_retest_correlation_widens_frequentist_sets():
    for data in (([1, 3, 5, 7.0], [0.1] * 4), ([100, 200, 300, 400], [2000] * 4)):
        fit = lib.fit_counts if data[0][0] == 100 else lib.fit_estimates
        sure, unsure = (fit(*data, retest=x).rank_sets(method="frequentist") for x in (None, 0.3))
        assert (sure.rank_lower == sure.rank_upper).all()
        assert (unsure.rank_lower < unsure.rank_upper).all()


def test_what_cannot_be_done_is_refused_with_the_way_out():
    for kind in ("test", "groups"):
        with pytest.raises(lib.InputError, match='no estimates with known errors.*"posterior"'):
            fitted(kind).rank_sets(method="frequentist")
    by_unit = lib.fit_estimates(
        [1, 2, 2, 5.0], [1] * 4, covariates=pd.DataFrame({"beds": [1, 3, 2, 4]})
    )
    with pytest.raises(lib.InputError, match='within units.*"beds"'):
        by_unit.rank_sets(method="frequentist")
    many = leagues.league(np.arange(2501.0), np.ones(2501), [[1.0]], [[0.0]], [[1e3]])
    for call in (many.pairs, lambda: many.rank_sets(method="frequentist")):
        with pytest.raises(lib.InputError, match="at most 2,500 units, and the fit has 2,501"):
            call()
    assert "posteriors" not in vars(many)


def test_the_order_of_the_rows_changes_nothing():
    league = lib.datasets.league("pisa_countries")
    ours, turned = (lib.fit_estimates(x.estimate, x.se, ids=x.id) for x in (league, league[::-1]))
    for call in (
        lambda x: x.rank_sets(),
        lambda x: x.rank_sets(0.9, False, "frequentist"),
        lambda x: x.r_values(),
        lambda x: lib.select(x, above="average").persons,
    ):
        pd.testing.assert_frame_equal(call(ours), call(turned)[::-1].reset_index(drop=True))
