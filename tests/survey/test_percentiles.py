"""Percentiles in a weighted population."""

from copy import copy

import numpy as np
import pytest

import lib
from lib.survey.design import sample_of

PERCENTILES = ["percentile_mean", "percentile_sd", "percentile_lower", "percentile_upper"]


@pytest.fixture(scope="module")
def fit():
    return lib.fit(lib.datasets.load("verbal_aggression"), prior="gaussian", bundles=None)


def reweighted(fit, weights):
    """The same posteriors, in a population with these weights."""
    other = copy(fit)
    other.sample = sample_of(fit.responses, weights)
    return other


@pytest.fixture(scope="module")
def weighted(fit):
    return reweighted(fit, np.where(fit.responses.raw_score < 9, 4.0, 1.0))


def test_weights_that_are_all_but_equal_change_nothing(fit):
    nearly = reweighted(fit, 7 + 1e-9 * np.arange(fit.n_persons))
    for table in (
        lambda x: x.persons()[PERCENTILES],
        lambda x: x.persons(estimator="draws")[PERCENTILES],
        lambda x: x.percentiles()[["p_bar", "p_hat"]],
    ):
        assert table(nearly).to_numpy() == pytest.approx(table(fit).to_numpy(), abs=1e-4)


def test_percentiles_are_the_share_of_the_weight_below(fit, weighted):
    theta, weights = fit.draw_abilities(400), weighted.sample.weights
    below = 100 * (theta[:, :, None] > theta[:, None, :]) @ weights / weights.sum()
    lower, upper = np.quantile(below, [0.05, 0.95], axis=0)
    brute = np.column_stack([below.mean(axis=0), below.std(axis=0), lower, upper])
    for estimator in ("exact", "draws"):
        persons = weighted.persons(estimator=estimator)
        assert np.abs(persons[PERCENTILES] - brute).mean().max() < 1.5
    assert (persons.percentile_mean - fit.persons().percentile_mean).mean() > 10


def test_equal_answers_keep_equal_results_and_ranks_stay_among_the_tested(fit):
    uneven = reweighted(fit, np.random.default_rng(1).lognormal(size=fit.n_persons))
    persons = uneven.persons()
    assert (persons.groupby("raw_score")[PERCENTILES].nunique() == 1).all(axis=None)
    assert persons.rank_mean.equals(fit.persons().rank_mean)
    assert uneven.percentiles().p_bar.to_numpy() == pytest.approx(persons.percentile_mean)


def test_a_newcomer_gets_the_percentile_of_a_fitted_twin(weighted):
    new, old = weighted.score(weighted.responses), weighted.persons()
    assert np.abs(new[PERCENTILES] - old[PERCENTILES]).max(axis=None) < 1
