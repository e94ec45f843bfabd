"""Group means against closed forms and plain joint draws."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib.posterior.groups import member_means
from tests.fixtures.leagues import league as written_league


def league(estimate, centres):
    """Units with a standard error of 1, from N(centre, 1) with one centre for each draw."""
    return written_league(estimate, np.ones(len(estimate)), 1, np.reshape(centres, (-1, 1)), 1)


def test_small_and_large_groups_share_the_uncertainty_of_g():
    rng, sizes = np.random.default_rng(1), np.array([1, 8, 60, 100])
    group = np.repeat(np.arange(4), sizes)
    estimate, centres = rng.normal(0.1 * group, 1.4), rng.normal(0, 0.5, 2000)
    found = member_means(league(estimate, centres), group, draws=2000)
    observed = pd.Series(estimate).groupby(group).mean().to_numpy()
    assert found["n"].tolist() == sizes.tolist()
    assert found["mean"].to_numpy() == pytest.approx((observed + centres.mean()) / 2, abs=1e-6)
    sd = np.sqrt(0.5 / sizes + centres.var() / 4)
    assert found["sd"].to_numpy() == pytest.approx(sd, rel=4 / np.sqrt(2 * 2000))
    assert (found.upper - found.lower).to_numpy() == pytest.approx(2 * 1.645 * sd, rel=0.1)
    # The centre moves all groups alike, so it must not reach their ranks.
    ranks = rng.normal(observed / 2, np.sqrt(0.5 / sizes), (100_000, 4)).argsort().argsort() + 1
    error = 4 * ranks.std(axis=0).max() / np.sqrt(2000)
    assert found.rank_mean.to_numpy() == pytest.approx(ranks.mean(axis=0), abs=error)
    assert found.rank_sd.to_numpy() == pytest.approx(ranks.std(axis=0), abs=error)


def test_one_g_shrinks_a_difference_by_the_reliability():
    rng, group = np.random.default_rng(2), np.arange(2000) % 2
    theta = rng.normal(0.6 * group - 0.3, np.sqrt(1 - 0.09))
    found = member_means(league(rng.normal(theta), np.zeros(20)), group, draws=20)
    true = theta[group == 1].mean() - theta[group == 0].mean()
    assert found["mean"].diff()[1] == pytest.approx(0.5 * true, abs=4 * 0.5 * np.sqrt(2 / 1000))


def test_a_2pl_fit_agrees_with_plausible_values_and_ignores_row_order():
    responses = lib.datasets.load("verbal_aggression")
    options = {"model": "2pl", "prior": "gaussian", "draws": 150, "warmup": 60, "chains": 2}
    fit, group = lib.fit(responses, **options), np.minimum(np.arange(316) // 20, 3)
    found = member_means(fit, group, draws=600)
    means = pd.DataFrame(fit.draw_abilities(600, seed=7).T).groupby(group).mean().T
    assert (abs(found["mean"] - means.mean()) < 4 * means.std() / np.sqrt(600)).all()
    assert found["sd"].to_numpy() == pytest.approx(means.std(), rel=4 / np.sqrt(600))
    order = np.random.default_rng(3).permutation(316)
    shuffled = member_means(lib.fit(responses.take(order), **options), group[order], draws=600)
    pd.testing.assert_frame_equal(found, shuffled)


def test_one_group_has_rank_one():
    found = member_means(league(np.arange(3.0), np.zeros(4)), ["x"] * 3)
    assert found[["group", "n", "rank_lower", "rank_upper"]].values.tolist() == [["x", 3, 1, 1]]


@pytest.mark.parametrize(
    ("by", "options", "message"),
    [
        ("school", {}, "no column 'school'"),
        (["a", None, "b"], {}, 'no group is given for "2"'),
        ([1, 1, 2], {"level": 90}, "between 0 and 1"),
        ([1, 1, 2], {"draws": 3}, "at least 20"),
    ],
)
def test_bad_input_is_refused(by, options, message):
    with pytest.raises(lib.InputError, match=message):
        member_means(league(np.arange(3.0), np.zeros(4)), by, **options)
