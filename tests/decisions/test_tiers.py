"""`tiers` against closed forms and the truth."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm

import lib
from lib.decisions.separation import separation
from lib.models.forms import as_items


@pytest.mark.parametrize("units", [12, 700])
def test_the_stated_rate_is_that_of_the_pairs_themselves(known_league, units):
    """700 units are binned, which must not change what is said of the chosen tiers."""
    rng = np.random.default_rng(1)
    se = rng.uniform(0.2, 0.7, units)
    estimate = rng.normal(0, np.hypot(1, se))
    mean, variance = estimate / (1 + se**2), se**2 / (1 + se**2)
    exceeds = norm.cdf((mean[:, None] - mean) / np.sqrt(variance[:, None] + variance))
    found = lib.tiers(known_league(estimate, se), 0.05)
    tier = found.persons.tier.to_numpy(int)
    apart = tier[:, None] < tier
    assert found.misorder_rate == pytest.approx(exceeds[apart].mean(), abs=5e-4)
    assert 0.02 < found.misorder_rate <= 0.05
    assert found.separated == pytest.approx(apart.sum() / (units * (units - 1) / 2))
    assert found.table["size"].tolist() == np.bincount(tier)[1:].tolist()


def test_the_predicted_rate_is_the_realised_one(known_league):
    rng, gaps = np.random.default_rng(2), []
    for _ in range(60):
        theta, se = rng.normal(size=40), rng.uniform(0.2, 0.8, 40)
        found = lib.tiers(known_league(rng.normal(theta, se), se), 0.1)
        tier = found.persons.tier.to_numpy(int)
        gaps.append((theta[:, None] > theta)[tier[:, None] < tier].mean() - found.misorder_rate)
    assert abs(np.mean(gaps)) < 4 * np.std(gaps) / np.sqrt(60)


@pytest.mark.parametrize("prior", ["gaussian", "focused", "broad"])
def test_identical_units_give_one_tier(prior):
    rng = np.random.default_rng(3)
    se = rng.uniform(0.5, 2, 65)
    found = lib.tiers(lib.fit_estimates(rng.normal(50, se), se, prior))
    assert (found.n_tiers, found.separated) == (1, 0)
    assert "1 tier" in str(found)


def test_one_tie_class_is_one_tier(known_league):
    found = lib.tiers(known_league(np.zeros(9), 1.0), 0.49)
    assert found.persons.tier.tolist() == [1] * 9
    assert len(found.path) == 1


def test_tiers_follow_raw_scores_and_a_looser_limit_separates_more(aggression):
    strict, loose = lib.tiers(aggression, 0.02), lib.tiers(aggression, 0.1)
    by_score = loose.persons.tier.groupby(aggression.responses.raw_score)
    assert (by_score.nunique() == 1).all() and by_score.first().is_monotonic_increasing
    assert strict.separated < loose.separated
    assert loose.separated == loose.path.query("misorder_rate <= 0.1").separated.max()
    assert loose.table.last_rank.iloc[-1] == 316


def test_a_person_with_no_answers_has_no_tier(known_fit):
    scores = np.vstack([np.tri(8, dtype=np.int8), np.full(8, -1, np.int8)])
    found = lib.tiers(known_fit(scores, as_items(8)), 0.2)
    assert found.persons.tier.isna().tolist() == [False] * 8 + [True]
    assert found.table["size"].sum() == 8


@pytest.mark.parametrize("rate", [0, 0.5, 5, np.nan, "0.05"])
def test_an_impossible_rate_is_refused(aggression, rate):
    with pytest.raises(lib.InputError, match="misorder_rate must be"):
        lib.tiers(aggression, rate)


def test_a_large_step_at_the_limit_is_pointed_out(known_league):
    fit = known_league([-1.0, 1.0], 1.0)
    rate = norm.cdf(-1)
    assert "change sharply" in lib.tiers(fit, rate * 1.005).cautions[0]
    assert not lib.tiers(fit, rate * 1.1).cautions


def test_separation_counts_what_a_search_of_all_lists_finds(known_league):
    rng = np.random.default_rng(4)
    se = rng.uniform(0.1, 0.6, 9)
    estimate = rng.normal(0, 1.5, 9)
    mean, variance = estimate / (1 + se**2), se**2 / (1 + se**2)
    clear = norm.cdf((mean[:, None] - mean) / np.sqrt(variance[:, None] + variance)) >= 0.9
    fit = known_league(estimate, se)
    order = np.argsort(fit.persons().rank_mean)
    lists = (list(units) for n in range(1, 10) for units in combinations(order, n))
    longest = max(len(units) for units in lists if clear[units[1:], units[:-1]].all())
    expected = (clear.sum() / 36, clear[order[1:], order[:-1]].sum(), longest)
    assert separation(fit, 0.9) == pytest.approx(expected)
