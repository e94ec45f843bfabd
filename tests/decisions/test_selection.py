"""`select` against closed forms, brute force and the truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

import lib
from lib.data.simulate import draw_scores
from lib.decisions.allocation import close_calls
from lib.models.forms import as_items
from lib.posterior.blocks import BatchMeans
from lib.posterior.population import standard_scale

ESTIMATE = np.array([-2.6, -0.9, -1.1, -0.3, 0.2, -2.0, 0.9, 1.7])
SE = np.array([2.0, 0.1, 0.6, 0.3, 1.0, 0.5, 0.2, 0.8])
MEAN, SD = ESTIMATE / (1 + SE**2), SE / np.hypot(1, SE)
LISTS = np.array(list(product([0, 1], repeat=8)))


@pytest.fixture(scope="module")
def eight(known_league):
    return known_league(ESTIMATE, SE)


@pytest.fixture(scope="module")
def truths():
    return np.random.default_rng(1).normal(MEAN, SD, (200_000, 8))


@pytest.mark.parametrize("target", [{"below": -0.8}, {"above": 0.1}, {"bottom": 3}, {"top": 2}])
def test_every_rule_finds_the_best_of_all_lists(eight, truths, target):
    ((name, value),) = target.items()
    ranks = truths.argsort(axis=1).argsort(axis=1) + 1
    events = {"below": truths < value, "above": truths > value}
    chance = (events | {"bottom": ranks <= value, "top": ranks > 8 - value})[name].mean(axis=0)
    length, false_alarms, misses = LISTS.sum(axis=1), LISTS @ (1 - chance), (1 - LISTS) @ chance
    losses = [
        ({"cost_ratio": 3}, false_alarms + 3 * misses),
        ({"cost_ratio": 0.5}, false_alarms + 0.5 * misses),
        ({"capacity": 3}, np.where(length == 3, misses, np.inf)),
        (
            {"capacity": 2, "cost_ratio": 9},
            np.where(length <= 2, false_alarms + 9 * misses, np.inf),
        ),
        ({"fdr": 0.25}, np.where(false_alarms <= 0.25 * length, misses, np.inf)),
    ]
    for rule, loss in losses:
        found, best = lib.select(eight, **target, **rule), loss.argmin()
        assert found.persons.probability.to_numpy() == pytest.approx(chance, abs=0.005)
        assert found.share.tolist() == LISTS[best].tolist()
        assert found.expected_false_alarms == pytest.approx(false_alarms[best], abs=0.01)
        assert found.expected_misses == pytest.approx(misses[best], abs=0.01)


@pytest.mark.parametrize(("side", "sign"), [("below", -1), ("above", 1)])
def test_shortfall_leaves_the_least_need_unmet(eight, side, sign):
    z = sign * (MEAN + 0.8) / SD
    need = SD * (z * norm.cdf(z) + norm.pdf(z))
    found = lib.select(eight, **{side: -0.8}, capacity=3, shortfall=True)
    assert found.persons.shortfall.to_numpy() == pytest.approx(need, abs=1e-3)
    unmet = np.where(LISTS.sum(axis=1) == 3, (1 - LISTS) @ need, np.inf)
    assert found.share.tolist() == LISTS[unmet.argmin()].tolist()


def test_the_habit_goes_by_posterior_means_and_can_do_worse(eight):
    chance = norm.cdf((-1.2 - MEAN) / SD)
    found, lowest = lib.select(eight, below=-1.2, capacity=3), np.argsort(MEAN)[:3]
    assert found.habit.false_alarms == pytest.approx((1 - chance[lowest]).sum(), abs=1e-3)
    assert found.habit.misses > found.expected_misses + 0.1
    habit = lib.select(eight, below=-1.2, cost_ratio=9).habit
    assert habit.places == (MEAN < -1.2).sum()
    assert habit.misses == pytest.approx(chance[MEAN >= -1.2].sum(), abs=1e-3)


def test_the_trade_off_is_the_frontier_of_all_lists(eight):
    found = lib.select(eight, below=-0.8)
    chance, curve = found.persons.probability.to_numpy(), found.trade_off()
    for n in range(9):
        lists = LISTS[LISTS.sum(axis=1) == n]
        assert np.interp(n, curve.places, curve.misses) == pytest.approx(
            ((1 - lists) @ chance).min(), abs=1e-9
        )


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_predicted_errors_are_the_realised_ones(known_fit, model):
    rng, items, gaps = np.random.default_rng(2), as_items(14, model), []
    group = np.arange(120) % 3
    for _ in range(40):
        theta = rng.normal(size=120)
        fit = known_fit(draw_scores(items, theta, rng), items, model)
        within = pd.Series(theta).groupby(group).rank(ascending=False).to_numpy()
        requests = [
            ({"below": -0.5, "cost_ratio": 4}, theta < -0.5),
            ({"above_score": 8, "fdr": 0.2}, items.expected_score(theta) > 8),
            ({"bottom": 20, "ties": "lottery"}, theta <= np.sort(theta)[19]),
            ({"top": 6, "by": group, "ties": "include"}, within <= 6),
        ]
        row = []
        for request, event in requests:
            found = lib.select(fit, **request)
            false_alarms, misses = found.share @ ~event, (1 - found.share) @ event
            row += [false_alarms - found.expected_false_alarms, misses - found.expected_misses]
            row += [false_alarms / found.places - found.false_discovery_rate]
            assert found.false_discovery_rate <= request.get("fdr", 1) + 1e-9
        gaps.append(row)
    z = np.mean(gaps, axis=0) / np.std(gaps, axis=0, ddof=1) * np.sqrt(len(gaps))
    assert np.abs(z).max() < 4


def test_ranks_within_groups_match_brute_force(eight, truths):
    group = np.array(list("abababbc"))
    for name, sign in (("bottom", 1), ("top", -1)):
        chance = np.empty(8)
        for label in "abc":
            ranks = (sign * truths[:, group == label]).argsort(axis=1).argsort(axis=1)
            chance[group == label] = (ranks < 2).mean(axis=0)
        found = lib.select(eight, **{name: 2}, by=group)
        assert found.persons.probability.to_numpy() == pytest.approx(chance, abs=0.005)
        assert found.groups.places.tolist() == [2, 2, 1]
        assert found.groups.expected_misses.sum() == pytest.approx(found.expected_misses)
        assert 'whatever their answers: "c"' in found.cautions[0]


def test_a_rule_applies_to_each_group_alone(eight, known_league):
    group = np.arange(8) % 2
    found = lib.select(eight, below=-0.5, fdr=0.2, by=group)
    for label in (0, 1):
        alone = known_league(ESTIMATE[group == label], SE[group == label])
        expected = lib.select(alone, below=-0.5, fdr=0.2).share
        assert found.share[group == label].tolist() == expected.tolist()


@pytest.mark.parametrize("target", [{"above": -30.0}, {"above": 9.0}, {"top": 150}, {"top": 2}])
@pytest.mark.parametrize("capacity", [7, 30, 290])
def test_one_rasch_form_is_selected_by_raw_score_even_where_all_is_certain(
    aggression, target, capacity
):
    raw = aggression.responses.raw_score
    edge = np.sort(raw)[-capacity]
    left = capacity - (raw > edge).sum()
    expected = np.where(raw == edge, left / (raw == edge).sum(), raw > edge)
    found = lib.select(aggression, **target, capacity=capacity)
    assert found.share == pytest.approx(expected)
    assert found.places == capacity
    assert not any("Monte Carlo" in caution for caution in found.cautions)


def test_bottom_k_probabilities_add_up_to_k(aggression):
    found = lib.select(aggression, bottom=10)
    assert found.persons.probability.sum() == pytest.approx(10, abs=0.01)
    assert found.expected_false_alarms == pytest.approx(found.expected_misses, abs=0.01)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_shuffling_rows_changes_nobodys_result(model):
    responses = lib.datasets.load("verbal_aggression")
    order = np.random.default_rng(3).permutation(len(responses))
    options = {"model": model, "prior": "gaussian", "draws": 30, "warmup": 30, "chains": 2}
    first, second = (lib.fit(data, **options) for data in (responses, responses.take(order)))
    for decide in (
        lambda fit: lib.select(fit, top=30, ties="lottery").persons,
        lambda fit: lib.select(fit, bottom=9, by="gender", tie_break="anger").persons,
        lambda fit: lib.select(fit, below_score=8, fdr=0.1).persons,
        lambda fit: lib.tiers(fit).persons,
    ):
        expected = decide(first).iloc[order].reset_index(drop=True)
        pd.testing.assert_frame_equal(decide(second), expected, check_exact=True)
    assert "NOT CONVERGED" in lib.select(first, top=30).cautions[0]
    assert "NOT CONVERGED" in str(lib.tiers(first))


@pytest.mark.parametrize("model", ["rasch", "2pl", "3pl", "gpcm"])
def test_a_cut_is_echoed_on_both_scales(known_fit, model):
    rng, items = np.random.default_rng(4), as_items(10, model)
    fit = known_fit(draw_scores(items, rng.normal(size=50), rng), items, model)
    score = items.expected_score(np.array([0.7]))[0]
    by_theta, by_score = lib.select(fit, above=0.7), lib.select(fit, above_score=score)
    for cut in (by_theta.cut, by_score.cut):
        assert (cut.theta, cut.score, cut.share) == pytest.approx(
            (0.7, score, norm.sf(0.7)), abs=1e-5
        )
    pd.testing.assert_frame_equal(by_theta.persons, by_score.persons, atol=1e-4)
    assert f"{score:.1f} out of {items.max_scores.sum()}; 24.2% of" in str(by_theta.cut)


def test_a_score_cut_moves_with_each_draws_items(aggression):
    found, tops = aggression.cut_at_raw_score("below_score", 20)[0], aggression.responses.max_scores
    levels = (np.arange(2000) + 0.5) / 2000
    for draw in (0, 77, len(found) - 1):
        curve = aggression.draws.items(draw, tops).expected_score
        luck = norm.ppf(levels) * np.sqrt(aggression.noise.variances[draw])
        root = brentq(lambda x, curve=curve, luck=luck: curve(x + luck).mean() - 20, -9, 9)
        assert found[draw] == pytest.approx(root, abs=1e-3)  # The library takes four nodes.


def test_a_score_cut_does_not_depend_on_the_scale(aggression):
    fit = aggression
    other = fit.changed(draws=fit.draws.rescaled(*standard_scale(fit.draws)))
    first, second = (lib.select(x, above_score=16).persons.probability for x in (fit, other))
    assert first.to_numpy() == pytest.approx(second.to_numpy(), abs=3e-4)


def test_a_raw_score_given_as_theta_is_queried(aggression):
    assert "Almost everybody" in lib.select(aggression, below=12).cautions[0]


def test_close_calls_use_the_error_of_the_difference():
    wobble, mean = np.array([[0.05], [-0.05]] * 4), np.array([0.9, 0.501, 0.5, 0.1])
    share = np.array([1.0, 1.0, 0.0, 0.0])
    together, apart = (
        BatchMeans(mean, mean + wobble),
        BatchMeans(mean, mean + wobble * [1, 1, -1, 1]),
    )
    assert not close_calls(together, share, None).any()
    assert close_calls(apart, share, None).tolist() == [False, True, True, False]
    assert close_calls(together, share, 0.11).tolist() == [False, False, False, True]


def test_a_threshold_within_monte_carlo_error_is_reported(aggression):
    persons = lib.select(aggression, above=1.0).persons
    row = (persons.probability - 0.5).abs().idxmin()
    for gap, warned in ((1e-6, True), (0.03, False)):
        ratio = 1 / (persons.probability[row] + gap) - 1
        text = " ".join(lib.select(aggression, above=1.0, cost_ratio=ratio).cautions)
        assert ("Monte Carlo" in text and f'"{persons.id[row]}"' in text) == warned


def test_users_text_is_escaped_in_a_notebook(eight):
    page = lib.select(eight, bottom=1, by=["<b>x"] + ["y"] * 7)._repr_html_()
    assert "&lt;b&gt;x" in page and "<b>x" not in page
