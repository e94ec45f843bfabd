"""Fits under a sampling design: plausible values, weighted means, groups and slopes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard

import lib
from lib.studies.practice.surveys import QUICK, Survey, answers, coverage, trial
from lib.studies.runner import Runner

SCHOOLS, PUPILS = 126, 16


@pytest.fixture(scope="module")
def pupils():
    """Three tenths of the variance of θ lies between schools. Girls are 0.25 ahead."""
    rng, school = np.random.default_rng(1), np.arange(SCHOOLS).repeat(PUPILS)
    girl, wealth = np.arange(len(school)) % 2, rng.normal(size=SCHOOLS)[school]
    theta = rng.normal(0, 0.3**0.5, SCHOOLS)[school] + rng.normal(0, 0.7**0.5, len(school))
    columns = {"school": school, "girl": girl, "wealth": wealth, "half": school % 2}
    weight = rng.uniform(1, 3, len(school))
    return pd.DataFrame(columns | {"weight": weight, "theta": theta + 0.25 * girl})


@pytest.fixture(scope="module")
def responses(pupils):
    return answers(Survey(0.3, items=10), pupils, np.random.default_rng(2))


@pytest.fixture(scope="module")
def clustered(responses):
    return lib.fit(responses, weights="weight", clusters="school", **QUICK)


def variance_of_school_means(values, pupils):
    return values.groupby(pupils.school).mean().var().mean()


def test_plausible_values_vary_between_clusters_as_the_truth_does(clustered, responses, pupils):
    true = variance_of_school_means(pupils.theta, pupils)
    values = clustered.plausible_values().drop(columns="id")
    assert variance_of_school_means(values, pupils) == pytest.approx(true, rel=0.2)
    assert values.var().mean() == pytest.approx(pupils.theta.var(), rel=0.15)
    blind = lib.fit(responses, **QUICK).plausible_values().drop(columns="id")
    assert variance_of_school_means(blind, pupils) < 0.6 * true


def test_replicate_weights_alone_reveal_the_clusters(clustered, responses, pupils):
    signs = hadamard(64)[1:][pupils.school // 2] * (1 - 2 * pupils.half.to_numpy())[:, None]
    fit = lib.fit(responses, weights="weight", replicates=1 + signs / 2, **QUICK)
    paired = lib.fit(
        responses, weights="weight", clusters="half", strata=pupils.school // 2, **QUICK
    )
    ours, theirs = (x.survey_means(n=50) for x in (fit, paired))
    assert ours.se_sampling[0] == pytest.approx(theirs.se_sampling[0], rel=0.05)
    assert ours.se[0] == pytest.approx(clustered.survey_means().se[0], rel=0.3)


def test_survey_means_are_those_of_the_plausible_values(clustered, pupils):
    values = clustered.plausible_values(5, seed=3).drop(columns="id")
    means, found = np.average(values, 0, pupils.weight), clustered.survey_means(n=5, seed=3)
    assert found["mean"][0] == pytest.approx(means.mean())
    assert found.se_imputation[0] ** 2 == pytest.approx(1.2 * means.var(ddof=1))


def test_the_error_that_groups_share_does_not_blur_their_difference(clustered):
    league = clustered.group_league("girl")
    drawn = league.draw_abilities(1000)
    simple = np.sqrt(4 * (0.7 + 0.6) / (SCHOOLS * PUPILS))  # 0.6 is about the error's variance.
    assert np.diff(drawn).std() == pytest.approx(simple, rel=0.25)
    assert drawn.std(axis=0).min() > np.sqrt(0.3 / SCHOOLS)
    assert league.exceeds(1, 0) > 0.99


def test_groups_that_differ_only_by_their_sample_of_clusters_get_one_tier(pupils):
    thirds = pupils.assign(third=pupils.school % 12)
    responses = answers(Survey(0.3), thirds, np.random.default_rng(2))
    fit = lib.fit(responses, groups="third", clusters="school", **QUICK)
    assert lib.tiers(fit.group_league()).persons.tier.nunique() == 1


def test_the_slope_of_a_clusters_covariate_has_the_error_of_the_clusters_means(responses):
    fit = lib.fit(responses, covariates="wealth", clusters="school", **QUICK)
    wealth = responses.extras.wealth
    expected = np.sqrt((0.3 + (0.7 + 0.6) / PUPILS) / SCHOOLS) / wealth.std()
    assert fit.slopes().sd[0] == pytest.approx(expected, rel=0.25)
    assert lib.fit(responses, covariates="wealth", **QUICK).slopes().sd[0] < 0.7 * expected


def test_the_order_of_the_rows_and_saving_change_nothing(clustered, responses, tmp_path):
    order = np.random.default_rng(1).permutation(len(responses))
    shuffled = lib.fit(responses.take(order), weights="weight", clusters="school", **QUICK)
    clustered.save(tmp_path / "fit.nc")
    for other in (shuffled, lib.load(tmp_path / "fit.nc")):
        for table in (lambda x: x.survey_means(), lambda x: x.groups("girl")):
            pd.testing.assert_frame_equal(table(other), table(clustered), atol=1e-6)


def test_no_answers_give_no_values_and_no_weight_gives_no_influence(responses):
    scores, weights = responses.scores.copy(), 1.0 * (responses.raw_score > 2)
    scores[0] = -1
    fit = lib.fit(replace(responses, scores=scores), weights=weights, clusters="school", **QUICK)
    assert fit.plausible_values(2).pv_1.isna().tolist() == [True] + [False] * (len(scores) - 1)
    assert fit.survey_means().n[0] == weights[1:].sum()


def test_weighted_means_of_countries_are_those_of_a_latent_regression_in_tam():
    fit = lib.fit(
        lib.datasets.load("pirls"), "rasch", "gaussian", groups="country", weights="studwgt"
    )
    for table in (fit.groups(), fit.survey_means("country")):
        assert table["mean"].tolist() == pytest.approx([0.304, 0.754, 0.171, 0.802], abs=0.025)


def test_intervals_cover_under_informative_weights_only_if_the_design_is_given():
    found = coverage(trial([Survey(0.3)], 10, runner=Runner(workers=1, folder=None)))
    for quantity in ("group mean", "survey mean"):
        assert found.coverage[quantity, "nothing"] == pytest.approx(
            0.9, abs=3 * (0.09 / 120) ** 0.5
        )
    assert found.coverage["group mean", "design"] < 0.5
