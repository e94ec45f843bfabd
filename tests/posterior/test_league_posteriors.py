"""League tables that no single even grid could hold, against samples of their normal mixtures."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from frequencies import QUADRATURE, assert_frequencies, ranks_of
from leagues import KINDS, NORMAL, league, table
from scipy.special import softmax
from scipy.stats import norm

import lib
from lib.decisions.within import probability_within
from lib.posterior.events import exceedance, probability_below
from lib.posterior.membership import Strata


def sample(fit, repeats):
    rng, y, se = np.random.default_rng(1), fit.estimate[:, None], fit.se[:, None]
    units, samples = np.arange(len(y)), []
    for w, mean, sd in zip(fit.draws.weights[0], fit.draws.means[0], fit.draws.sds[0], strict=True):
        chances = softmax(np.log(w) + norm.logpdf(y, mean, np.hypot(sd, se)), axis=1)
        atom = (rng.random((repeats // 2, len(y), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=2)
        share = sd**2 / (sd**2 + se**2)
        centre, spread = mean + share * (y - mean), np.sqrt(share) * se
        samples.append(rng.normal(centre[units, atom], spread[units, atom]))
    return np.concatenate(samples)


def assert_means(expected, values):
    error = values.std(axis=0) / np.sqrt(len(values))
    slack = 5 / len(values) + QUADRATURE * values.std(axis=0)
    assert (np.abs(expected - values.mean(axis=0)) <= 6 * error + slack).all()


@pytest.mark.parametrize("kind", KINDS)
def test_everything_read_through_the_waist_matches_brute_force(kind):
    (_, fit), repeats = table(*KINDS[kind]), 4000
    theta, found = sample(fit, repeats), fit.persons().select_dtypes("number").astype(float)
    ranks, size, posteriors = ranks_of(theta), fit.n_persons, fit.posteriors
    assert_means(found.rank_mean.to_numpy(), ranks)
    assert found.rank_sd.mean() == pytest.approx(ranks.std(axis=0).mean(), rel=0.005)
    noise = 5 * np.sqrt(0.05 * 0.95 / repeats) + QUADRATURE
    for level, end in ((0.05, found.rank_lower.to_numpy()), (0.95, found.rank_upper.to_numpy())):
        assert ((ranks <= end).mean(axis=0) > level - noise).all()
        assert ((ranks < end).mean(axis=0) < level + noise).all()
    for k in (1, size // 10, size // 2):
        assert_frequencies(fit.rank_probabilities(k), ranks <= k)

    cut = found.pm[0] + found.psd[0] / 2  # within the most precise unit's posterior
    assert_frequencies(probability_below(posteriors, cut).mean[fit.classes], theta < cut)
    assert_frequencies(np.full(size, 0.5), theta < found["median"].to_numpy())
    places = np.searchsorted(np.sort(theta, axis=None), np.sort(found.gr_spread)) / repeats
    assert places == pytest.approx(np.arange(size) + 0.5, abs=0.1 + size / 1000)
    shares = (theta < fit.draw_abilities(10)[:, None]).mean(axis=1)
    assert shares.var() == pytest.approx(1 / 12, rel=0.08)

    order = np.argsort(found.rank_mean.to_numpy())[size // 3 :][:40]
    groups = np.full(size, -1)
    groups[fit.classes[order]] = np.arange(40) // 2
    above = theta[:, order, None] > theta[:, None, order]
    pairs = above.reshape(-1, 20, 2, 20, 2).mean(axis=(0, 2, 4)) + np.eye(20) / 4
    assert exceedance(posteriors, groups) == pytest.approx(pairs, abs=2.5 / np.sqrt(repeats))

    strata = Strata.grouped(fit, pd.Series(np.arange(size) % 2))
    within = probability_within(posteriors, strata, np.array([20, 20])).mean[strata.of_row]
    assert_frequencies(within[::2], ranks_of(theta[:, ::2]) <= 20)


def test_a_long_precise_table_states_its_real_uncertainty():
    truth, fit = table(10_000, (0.005, 0.005), NORMAL)
    found, ranks = fit.persons(), ranks_of(truth[None])[0]
    assert ((found.rank_lower <= ranks) & (ranks <= found.rank_upper)).mean() == pytest.approx(
        0.9, abs=0.015
    )
    assert np.mean(found.rank_sd**2) == pytest.approx(
        np.mean((found.rank_mean - ranks) ** 2), rel=0.07
    )


@pytest.mark.parametrize("se", [1e-9, 1e-17, 1e-200])
def test_ranks_that_are_known_are_stated_as_known(se):
    y = np.append(np.random.default_rng(0).normal(size=199), 0)
    fit = league(y, np.full(200, se), [[1]], 0, 1)
    found, ranks = fit.persons(), ranks_of(y[None])[0]
    assert found.rank_lower.tolist() == found.rank_upper.tolist() == ranks.tolist()
    assert found.rank_sd.max() < 1e-3
    assert found.psd.to_numpy() == pytest.approx(se, rel=1e-6, abs=1e-100)
    assert found.gr.to_numpy() == pytest.approx(y, abs=1e-9)
    assert fit.rank_probabilities(17) == pytest.approx(1.0 * (ranks <= 17), abs=1e-6)
    assert fit.cautions == ()


def test_two_precise_neighbours_are_compared_at_their_own_scale():
    fit = league([-50, 3, 3 + 1e-9, 9], [5, 1e-9, 2e-9, 5], [[1]], 0, 20, ids=list("abcd"))
    assert fit.exceeds("c", "b") == pytest.approx(norm.cdf(1 / np.sqrt(5)), abs=1e-4)


def test_a_difference_under_a_known_normal_population_is_normal():
    fit = league([0, 2, 2, 5], [1, 2, 2, 1], [[1]], 0, 2, ids=list("abcd"))
    # The posteriors of a, and of b and c, are N(0, 0.8) and N(1, 2).
    for pair, truth in {"ba": norm(1, 2.8**0.5), "bc": norm(0, 2)}.items():
        found, back = fit.difference(*pair, level=0.8), fit.difference(*pair[::-1], level=0.8)
        expected = truth.mean(), truth.std(), *truth.interval(0.8), truth.sf(0), 0.8
        assert astuple(found) == pytest.approx(expected, abs=0.03)  # four Monte Carlo errors
        assert (back.lower, back.sd) == pytest.approx((-found.upper, found.sd), abs=0.04)
    assert fit.difference("a", "a").sd == 0


def test_a_fit_converges_when_the_estimates_are_all_but_exact():
    fit = lib.fit_estimates(np.linspace(-2, 2, 30), np.full(30, 1e-9), prior="gaussian")
    assert fit.converged


@pytest.mark.parametrize("errors", [(1e-9, 1e-9), (0.005, 0.005), (0.05, 1.5)])
def test_storage_grows_no_faster_than_the_table(errors):
    def stored(size):
        return next(table(size, errors, NORMAL)[1].posteriors.blocks(np.arange(1))).mass.size

    assert stored(10_000) < min(11 * stored(1000), 100 * 10_000)
