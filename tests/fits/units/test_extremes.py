"""Leagues at the edges of what the likelihoods' curves and the grid can hold."""

import numpy as np
import pytest
from scipy.special import expit

import lib

SHORT = {"chains": 1, "draws": 200, "progress": False}


def test_units_with_all_events_or_none_are_told_apart():
    cases = np.full(60, 50)
    every = np.arange(60) % 3 == 0
    fit = lib.fit_counts(cases * every, cases, **SHORT)
    table = fit.persons()
    assert table.pm.to_numpy() == pytest.approx(every * 1.0, abs=0.01)
    assert not table.select_dtypes("number").isna().any(axis=None)
    assert lib.select(fit, above="average", fdr=0.01).share == pytest.approx(every * 1.0, abs=0.02)


def test_a_ratio_stays_below_what_no_events_allow():
    """No events where 0.01 are expected have the chance exp(−0.01 ratio), under any population."""
    expected, rng = np.geomspace(0.01, 1e5, 40), np.random.default_rng(0)
    events = rng.poisson(expected * 1e-3 * np.exp(rng.normal(0, 2, 40)))
    table = lib.fit_counts(events, expected=expected).persons()[events == 0]
    assert ((table.pm > 0) & (table.pm * table.expected < 1)).all()
    assert (table.psd * table.expected < 2).all()


def _patients(rng, x, slope):
    unit = np.repeat(np.arange(40), len(x) // 40)
    died = rng.random(len(x)) < expit(rng.normal(-2, 0.5, 40)[unit] + slope * x)
    return lib.fit_counts(died * 1, unit=unit, covariates={"x": x}, **SHORT).slopes(0.99).iloc[0]


def test_one_far_out_covariate_does_not_hold_its_slope_back():
    rng = np.random.default_rng(1)
    x = np.append(rng.exponential(2, 3999), 200)
    found = _patients(rng, x, 0.5)
    assert found["lower"] < 0.5 < found["upper"]


def test_a_rare_condition_that_is_always_fatal_is_found_harmful():
    assert _patients(np.random.default_rng(1), (np.arange(2000) % 101 == 0) * 1.0, 30)["lower"] > 0


def test_the_order_of_units_with_covariates_changes_nothing():
    rng = np.random.default_rng(1)
    y, x, log_se = rng.normal(size=(3, 30))
    fits = [
        (lib.fit_estimates(y[at], np.exp(log_se[at] / 2), covariates={"x": x[at]}, **SHORT), at)
        for at in (np.arange(30), rng.permutation(30))
    ]
    first, second = (fit.persons().pm.to_numpy()[np.argsort(at)] for fit, at in fits)
    assert first == pytest.approx(second, abs=1e-12)
