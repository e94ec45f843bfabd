"""The chain over partitions, against enumeration and quadrature."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import gammaln

from lib.dependence import chain, prior
from lib.dependence.pairs import Pairs


def pairs_of(covariance, precision):
    count = len(covariance)
    ones, off = np.ones(count), 1 - np.eye(count)
    return Pairs(covariance, precision * off, 0 * off, ones, ones, ones, 0.0)


def partitions(count):
    """Every labelling of the items as loose (−1) or in a bundle, once."""
    found = [[]]
    for _ in range(count):
        found = [[*x, label] for x in found for label in range(-1, max([-1, *x]) + 2)]
    return np.array(found)


def log_prior(labels):
    sizes = np.bincount(labels[labels >= 0])
    own = gammaln(sizes + prior.EVENNESS) - gammaln(prior.EVENNESS)
    return prior.partition_prior(len(labels))[len(sizes), sizes.sum()] + own.sum()


def test_the_prior_adds_up_over_all_partitions():
    """Each of the 32 choices of K contributes one."""
    assert sum(np.exp(log_prior(labels)) for labels in partitions(6)) == pytest.approx(32)


@pytest.mark.parametrize(("score", "information"), [(0, 0), (3, 10), (-40, 30), (900, 600)])
def test_a_strength_follows_its_posterior(score, information):
    belief = stats.truncnorm(-2, np.inf, 0.5, 0.25)
    peak = max(score, 0) ** 2 / (2 * information + 1e-9)

    def moment(power):
        def density(x):
            return x**power * np.exp(x * score - x * x * information / 2 - peak) * belief.pdf(x)

        return integrate.quad(density, 0, 4, points=[0.05, 0.5, 1.5])[0]

    found = prior.log_evidence(score, information, 0.5, 0.25)
    assert found == pytest.approx(np.log(moment(0)) + peak, abs=1e-6)
    rng = np.random.default_rng(1)
    draws = [prior.draw_strength(score, information, 0.5, 0.25, rng) for _ in range(4000)]
    assert np.mean(draws) == pytest.approx(moment(1) / moment(0), abs=4 * stats.sem(draws))


@pytest.mark.parametrize("runs", [False, True])
def test_without_data_the_chain_keeps_to_its_prior(runs):
    every = partitions(6)
    sizes = [np.bincount(labels[labels >= 0], minlength=1) for labels in every]
    weights = np.exp([log_prior(labels) for labels in every])
    if runs:
        in_order = (every[:, 0] == 0) & (np.diff(every) >= 0).all(axis=1)
        weights = in_order * np.exp(prior.run_prior(6)[every.max(axis=1) + 1, 6])
    weights = weights * [x.max() <= prior.LARGEST * 6 for x in sizes]
    shared = np.average((every[:, 2] == every[:, 3]) & (every[:, 2] >= 0), weights=weights)
    means, sds, stray = prior.STRENGTHS
    strong = stats.truncnorm(-means / sds, np.inf, means, sds).sf(0.02)
    expected = shared * ((1 - stray) * strong[:-1].mean() + stray * strong[-1]) / 2

    rng, nothing = np.random.default_rng(2), pairs_of(np.ones((6, 6)), 0.0)
    visits = [chain.visit(nothing, rng, runs=runs) for _ in range(150)]
    seen = [x.together[2, 3] for x in visits]
    assert np.mean(seen) == pytest.approx(expected, abs=4 * stats.sem(seen))


def test_exact_covariances_give_back_their_bundles():
    labels, strengths = np.array([0, 1, 0, 2, -1, 1, 0, 2, 1, -1, 0, -1]), np.array([0.4, 1, 2, 0])
    loadings = np.linspace(0.7, 1.4, 12)
    same = (labels[:, None] == labels) & (labels >= 0) & ~np.eye(12, dtype=bool)
    shared = np.outer(loadings, loadings) * strengths[labels] * same
    pairs = pairs_of(np.outer(loadings, loadings) + shared, 2500.0)
    seen = chain.visit(pairs, np.random.default_rng(3))
    assert np.array_equal(seen.together > 0.5, same)
    assert seen.shared == pytest.approx(shared, abs=0.04)  # two standard errors of a pair
