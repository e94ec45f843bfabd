"""Errors that were worked out from the estimates must not be taken to predict the truth."""

import numpy as np
import pytest
from scipy.special import expit

import lib
from lib.likelihoods.precision import errors_follow_estimates


def _rates(rng):
    cases = np.ceil(60 * np.exp(rng.normal(0, 0.4, 200))).astype(int)
    truth = expit(rng.normal(-2.2, 0.4, 200))
    rates = (rng.binomial(cases, truth) + 0.5) / (cases + 1)
    return truth, rates, cases


@pytest.mark.parametrize("form", ["rate", "survival", "percent", "per 100,000", "log", "log odds"])
def test_usual_formulas_are_recognised_with_unequal_sizes(form):
    _, p, n = _rates(np.random.default_rng(1))
    se = np.sqrt(p * (1 - p) / n)
    forms = {
        "rate": (p, se),
        "survival": (1 - p, se),
        "percent": (100 - 100 * p, 100 * se),
        "per 100,000": (1e5 * p, 1e5 * np.sqrt(p / n)),
        "log": (np.log(p), se / p),
        "log odds": (np.log((1 - p) / p), se / (p * (1 - p))),
    }
    assert errors_follow_estimates(*forms[form])


@pytest.mark.parametrize("correlation", [-0.8, 0, 0.5, 0.8])
def test_errors_that_predict_the_truth_are_left_to_do_so(correlation):
    rng, found = np.random.default_rng(1), []
    for _ in range(40):
        z, own = rng.normal(size=(2, 300))
        truth, se = correlation * z + np.sqrt(1 - correlation**2) * own, np.exp(z / 2)
        found.append(errors_follow_estimates(rng.normal(truth, se), se))
    assert np.mean(found) < 0.1


def test_rates_with_their_usual_errors_get_honest_intervals():
    truth, p, n = _rates(np.random.default_rng(2))
    table = lib.fit_estimates(p, np.sqrt(p * (1 - p) / n), chains=1, draws=200).persons()
    assert np.mean(abs(table.pm - truth) < 1.645 * table.psd) > 0.75
