"""A funnel's limits against SciPy's distributions, and against simulated leagues."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from lib.checks.funnel import TAILS, Funnel
from lib.fits.kind import OwnResults
from lib.models.priors import Mixture

LINKS = {"normal": (0.3, np.positive), "binomial": (logit(0.05), expit), "poisson": (0.1, np.exp)}


def funnel(noise, results, size, sd=0.4, slope=0.0, high=None, cases=None):
    centre, transform = LINKS[noise]

    def population(at):
        means = centre + slope * np.log(at / 100)[:, None]
        return Mixture(np.ones_like(means), means, np.full_like(means, sd))

    high, average = results if high is None else high, transform(centre)
    return Funnel(OwnResults(results, high, size, average, noise, population, transform, cases))


def observed(noise, truth, size, rng):
    if noise == "normal":
        return rng.normal(truth, size**-0.5)
    counts = rng.poisson(truth * size) if noise == "poisson" else rng.binomial(size, truth)
    return counts / size


def check_shares(zones):
    """Each tail holds its stated share, within four standard errors."""
    for some, share in zip(([0], [0, 1], [4], [3, 4]), [0.001, 0.025] * 2, strict=True):
        error = np.sqrt(share * (1 - share) / len(zones))
        assert np.isin(zones, some).mean() == pytest.approx(share, abs=4 * error), some


@pytest.mark.parametrize("noise", LINKS)
@pytest.mark.parametrize("wide", [False, True])
def test_the_stated_shares_fall_outside(noise, wide):
    rng, (centre, transform) = np.random.default_rng(1), LINKS[noise]
    size = np.exp(rng.uniform(np.log(200), np.log(3000), 6000)).astype(int)
    theta = centre + wide * (0.2 * np.log(size / 100) + rng.normal(0, 0.4, len(size)))
    results = observed(noise, transform(theta), size, rng)
    found = funnel(noise, results, size.astype(float), slope=0.2)
    check_shares(found.zones["funnel_wide" if wide else "funnel"])


@pytest.mark.parametrize("noise", ["binomial", "poisson"])
def test_limits_of_counts_are_within_half_an_event_of_the_exact_quantiles(noise):
    size = np.array([1.0, 7, 40, 333, 100_000])
    found = funnel(noise, size * 0, size)
    n, mean = size[:, None], found.own.average
    law = stats.binom(n, mean) if noise == "binomial" else stats.poisson(n * mean)
    r = law.ppf(TAILS)
    by_hand = (r + 0.5 - (law.cdf(r) - TAILS) / law.pmf(r)).clip(0, n if mean < 1 else None)
    assert found.limits(size) * n == pytest.approx(by_hand, abs=0.01)


def test_normal_limits_add_the_two_variances():
    size = np.array([1.0, 30, 400])
    found, z = funnel("normal", size * 0, size), stats.norm.ppf(TAILS)
    assert found.limits(size) == pytest.approx(0.3 + z * size[:, None] ** -0.5, abs=1e-4)
    spread = np.sqrt(1 / size + 0.16)[:, None]
    assert found.limits(size, wide=True) == pytest.approx(0.3 + z * spread, abs=0.005)


@pytest.mark.parametrize("noise", LINKS)
def test_the_verdicts_are_those_of_the_drawn_limits(noise):
    rng, (centre, transform) = np.random.default_rng(2), LINKS[noise]
    size = rng.integers(1, 300, 400)
    results = observed(noise, transform(rng.normal(centre, 0.6, 400)), size, rng)
    found = funnel(noise, results, size.astype(float))
    limits, sides = found.limits(found.own.size), found.sides()["funnel"]
    assert list(sides.str.startswith("above")) == list(results > limits[:, 2])
    assert list(sides == "below, beyond 99.8%") == list(results < limits[:, 0])


def test_no_events_are_never_too_many_and_a_range_is_outside_only_as_a_whole():
    size = np.array([1.0, 2, 400, 130, 10])
    low, high = np.array([[0, 0, 1, 1, 1], [0, 0, 4, 4, 4]]) / size
    sides = funnel("binomial", low, size, high=high).sides()["funnel"]
    assert list(sides) == ["", "", "below, beyond 99.8%", "", ""]


def test_with_case_mix_each_unit_is_judged_at_its_own_risk():
    rng = np.random.default_rng(3)
    cases, risk = rng.integers(200, 900, 6000), rng.uniform(0.03, 0.8, 6000)
    size = cases * risk / 0.05
    results = rng.binomial(cases, risk) / size
    check_shares(funnel("binomial", results, size, cases=cases.astype(float)).zones["funnel"])
