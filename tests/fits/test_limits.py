"""θ limited to the measurable range, against Bayes's rule on a fine even grid."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import logit
from scipy.stats import norm

import lib
from lib.fits.core import Settings
from lib.fits.item import Fit
from lib.models.items import Items
from lib.posterior.events import expected_shortfall, probability_below
from lib.posterior.groups import member_means
from lib.posterior.summaries import constrained_bayes_joint
from lib.posterior.waist import Limits

X = np.linspace(-90, 90, 90_001)


@pytest.fixture(scope="module")
def pair(written_fit):
    """A limited fit and an unlimited one, with a very wide atom and 20 scores at each end."""
    fit = written_fit("2pl", persons=120, items=8, draws=1).fit
    fit.responses.scores[:20], fit.responses.scores[20:40] = 0, 1
    draws = replace(fit.draws, sds=fit.draws.sds * [1, 25])
    settings = Settings(limits="measurable"), Settings(limits=None)
    return [Fit(fit.responses, fit.model, fit.prior, draws, each) for each in settings]


def population(fit):
    mass = (
        norm.pdf(X[:, None], fit.draws.means[0, 0], fit.draws.sds[0, 0]) @ fit.draws.weights[0, 0]
    )
    return mass / mass.sum()


@pytest.fixture(scope="module")
def posterior(pair):
    fit = pair[0]
    logs = np.log(np.maximum(fit.mean_items.probabilities(X), 1e-300))
    scores = fit.responses.scores
    mass = population(fit) * np.exp(scores @ logs[..., 1].T + (1 - scores) @ logs[..., 0].T)
    return mass / mass.sum(axis=1, keepdims=True)


def test_the_range_ends_a_tenth_of_a_mark_from_the_floor_and_the_ceiling():
    low, high = Items.binary(np.full(10, 0.5), 2.0, 0.2).measurable_range()
    chances = 0.2 + 0.8 / (1 + np.exp(-2 * (np.array([low, high]) - 0.5)))
    assert 10 * chances == pytest.approx([2.1, 9.9])


def test_summaries_describe_the_limited_theta(pair, posterior):
    fit, unlimited = pair
    persons, x = fit.persons(), X.clip(*fit.limits)
    mean = posterior @ x
    assert unlimited.persons().pm.abs().max() > 2 * np.abs(fit.limits).max()
    assert persons.pm.to_numpy() == pytest.approx(mean, abs=1e-3)
    assert persons.psd.to_numpy() == pytest.approx(np.sqrt(posterior @ x**2 - mean**2), abs=1e-3)
    median = x[(posterior.cumsum(axis=1) < 0.5).sum(axis=1)]
    assert persons["median"].to_numpy() == pytest.approx(median, abs=0.01)
    points = np.interp((np.arange(120) + 0.5) / 120, posterior.mean(axis=0).cumsum(), x)
    assert np.sort(persons.gr_spread) == pytest.approx(points, abs=0.01)
    assert member_means(fit, np.arange(120) < 20)["mean"][1] == pytest.approx(mean[0], abs=1e-3)


def test_nothing_reported_lies_beyond_the_limits(pair):
    fit = pair[0]
    columns = ["pm", "median", "cb", "cb_joint", "gr", "gr_spread"]
    groups = member_means(fit, np.arange(120) // 20)[["lower", "upper"]]
    for values in (fit.persons()[columns], fit.draw_abilities(), groups, fit.distribution().theta):
        assert fit.limits.low - 1e-9 <= np.min(values) and np.max(values) <= fit.limits.high + 1e-9


def test_ranks_ignore_the_limits(pair):
    ranks = [fit.persons().filter(like="rank_") for fit in pair]
    assert ranks[0].equals(ranks[1])


def test_shortfalls_and_the_population_describe_the_limited_theta(pair, posterior):
    fit = pair[0]
    x, mass = X.clip(*fit.limits), population(fit)
    for cut in (fit.limits.low - 1, -1.001, fit.limits.high + 1):
        below = probability_below(fit.posteriors, cut).mean[fit.classes]
        assert below == pytest.approx(posterior @ (cut > X), abs=1e-3)
        shortfall = expected_shortfall(fit.posteriors, cut).mean[fit.classes]
        assert shortfall == pytest.approx(posterior @ (cut - x).clip(0), abs=1e-3)
        assert fit.population_cdf(cut) == pytest.approx(mass @ (x < cut), abs=1e-3)
    assert fit.posterior.population_mean.item() == pytest.approx(mass @ x, abs=1e-5)
    assert fit.posterior.population_sd.item() ** 2 == pytest.approx(
        np.cov(x, aweights=mass, ddof=0)
    )


@given(st.integers(0, 10_000))
def test_constrained_bayes_within_limits_is_the_nearest_set_with_the_right_moments(seed):
    rng = np.random.default_rng(seed)
    means, sizes = np.r_[-0.99, 0.98, rng.uniform(-0.8, 0.8, 6)], rng.integers(1, 5, 8)
    centre = np.average(means, weights=sizes)
    spread = 1.15 * sizes @ (means - centre) ** 2
    best = minimize(
        lambda y: sizes @ (y - means) ** 2,
        means,
        bounds=[(-1, 1)] * 8,
        constraints={
            "type": "eq",
            "fun": lambda y: [sizes @ (y - means), sizes @ (y - centre) ** 2 - spread],
        },
        tol=1e-12,
    )
    assert constrained_bayes_joint(means, spread, sizes, Limits(-1, 1)) == pytest.approx(
        best.x, abs=1e-3
    )


def test_only_an_unlimited_fit_needs_a_caution_about_extreme_scores(pair):
    assert ["prior's tails" in " ".join(fit.cautions) for fit in pair] == [False, True]


def test_the_standard_scale_is_that_of_the_limited_theta():
    fit = lib.fit(lib.datasets.load("help_role_limits"), scale="standard", draws=100)
    assert float(fit.posterior.population_sd.mean()) == pytest.approx(1, abs=0.02)
    assert float(fit.posterior.population_mean.mean()) == pytest.approx(0, abs=0.02)


def test_the_standard_scale_of_persons_alike_leaves_the_items_as_they_are():
    alike = np.random.default_rng(0).random((200, 20)) < np.linspace(0.2, 0.8, 20)
    items = lib.fit(alike.astype(int), scale="standard").items()
    logits = items.difficulty * items.discrimination
    assert np.polyfit(-logit(alike.mean(axis=0)), logits, 1)[0] == pytest.approx(1, abs=0.4)


def test_a_cut_beyond_the_range_does_not_clear_the_zero_scores(pair):
    draws = pair[0].draws.map(lambda values: values.repeat(20, axis=1))
    fits = (Fit(fit.responses, fit.model, fit.prior, draws, fit.settings) for fit in pair)
    limited, unlimited = (lib.select(fit, below_score=0.05) for fit in fits)
    assert limited.persons.probability[:20].min() > 0.5
    assert limited.persons.probability.tolist() == list(unlimited.persons.probability)
    assert limited.cut == unlimited.cut
    assert "The test measures θ only from" in " ".join(limited.cautions)


def test_the_figure_of_the_population_states_the_shares_at_the_limits(pair):
    (low, high), mass = pair[0].limits, population(pair[0])
    limited, unlimited = (lib.figures.population_density(fit).axes[0].texts for fit in pair)
    shares = [f"{mass @ beyond:.0%}" for beyond in (low > X, high < X)]
    assert [label.get_text().split()[0] for label in limited] == shares
    assert not unlimited


def test_doubt_about_where_the_population_lies_adds_nothing_to_w_bar(pair):
    fit = pair[0]
    still = fit.draws.map(lambda values: values.repeat(2, axis=1))
    still = replace(still, sds=0 * still.sds + 0.1, means=0 * still.means)
    moving = replace(still, means=still.means + np.array([[-0.5], [0.5]]))
    found = [Fit(fit.responses, fit.model, fit.prior, x, fit.settings) for x in (still, moving)]
    assert found[1].reliability.w_bar == pytest.approx(found[0].reliability.w_bar)


@given(st.integers(0, 10_000))
def test_constrained_bayes_keeps_the_mean_when_few_classes_press_on_the_limits(seed):
    rng = np.random.default_rng(seed)
    means, sizes = np.sort(rng.uniform(-1, 1, 3)), rng.integers(1, 40, 3)
    centre = np.average(means, weights=sizes)
    spread = sizes @ ((means - centre) ** 2 + (1 - means**2) / 3)
    found = constrained_bayes_joint(means, spread, sizes, Limits(-1, 1))
    assert np.average(found, weights=sizes) == pytest.approx(centre)
    assert (np.diff(np.r_[-1, found, 1]) >= 0).all()
