"""Leagues of counts, against brute force and against lme4."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, softmax

import lib

ONE_NORMAL = {"prior": "gaussian", "precision": "independent"}
SHORT = {"chains": 1, "draws": 30, "warmup": 40}
CASES = np.array([1, 3, 12, 20, 35, 50, 80, 120, 400, 900, 2500, 6])
EVENTS = np.array([0, 3, 0, 1, 0, 4, 2, 9, 11, 70, 90, 1])


@pytest.mark.parametrize("of_cases", [True, False])
def test_rates_and_ratios_are_those_of_the_exact_likelihood_at_the_same_draws(of_cases):
    given = {"cases": CASES} if of_cases else {"expected": CASES / 20}
    fit = lib.fit_counts(EVENTS, **given, **SHORT)
    units, draws = fit.table.units, fit.draws.map(lambda x: x[0])
    theta = np.linspace(-25, 25, 20_001)
    value = expit(theta) if of_cases else np.exp(theta)
    law = (
        stats.binom(CASES[:, None], value)
        if of_cases
        else stats.poisson(np.outer(CASES / 20, value))
    )
    likelihood, masses = law.pmf(EVENTS[:, None]), []
    for weights, means, sds, (beta, gamma) in zip(
        draws.weights, draws.means, draws.sds, draws.size_slopes, strict=True
    ):
        z = units.z[:, None]
        e = units.origin + (theta - units.origin - beta * z) * np.exp(-gamma * z)
        atoms = zip(weights[weights > 0], means, sds, strict=False)
        joint = likelihood * sum(w / sd * np.exp(-(((e - m) / sd) ** 2) / 2) for w, m, sd in atoms)
        masses.append(joint / joint.sum(axis=1, keepdims=True))
    mass, persons = np.mean(masses, axis=0), fit.persons()
    sds = np.sqrt(mass @ value**2 - (mass @ value) ** 2)
    assert (np.abs(persons.pm - mass @ value) < 0.01 * sds).all()
    assert persons.psd.to_numpy() == pytest.approx(sds, rel=0.02)
    cut = 0.04 if of_cases else 0.8
    above = lib.select(fit, above=cut).persons.probability.to_numpy()
    assert above == pytest.approx(mass @ (value > cut), abs=0.01)


def test_case_mix_agrees_with_the_full_likelihood():
    """The slope's posterior, by quadrature over it and θ, and sampling of the population."""
    rng = np.random.default_rng(0)
    unit = np.repeat(np.arange(8), 30)
    x = rng.normal(rng.normal(0, 1, 8)[unit], 1)
    y = rng.random(240) < expit(-1.5 + x + rng.normal(0, 0.5, 8)[unit])
    fit = lib.fit_counts(y, unit=unit, covariates={"x": x}, **ONE_NORMAL, draws=1000)
    slopes, theta = np.linspace(0, 2.2, 45), np.linspace(-6, 3, 181)
    eta = theta[:, None, None] + slopes[:, None] * (x - x.mean())
    own = stats.bernoulli.logpmf(y, expit(eta)).reshape(181, 45, 8, 30).sum(axis=3)
    own = np.exp(own - own.max(axis=(0, 1)))
    # The population's SD has about the fit's prior: a half-normal times an inverse gamma's root.
    sds = 0.7 * np.abs(rng.normal(size=300)) * np.sqrt(1.01 / rng.gamma(2.01, size=300))
    means = rng.normal(-1.5, 0.8, 300)
    priors = softmax(stats.norm.logpdf(theta, means[:, None], sds[:, None]), axis=1)
    marginals = np.einsum("gt,tsu->gsu", priors, own)
    weights = marginals.prod(axis=2) * stats.norm.pdf(slopes * x.std(), 0, 2)
    weights /= stats.norm.pdf(means, -1.5, 0.8)[:, None]
    by_slope = weights.sum(axis=0) / weights.sum()
    mean = by_slope @ slopes
    sd = np.sqrt(by_slope @ (slopes - mean) ** 2)
    found = fit.slopes().iloc[0]
    assert found.slope == pytest.approx(mean, abs=0.25 * sd) and found.sd == pytest.approx(
        sd, rel=0.1
    )


def test_the_hospitals_slopes_and_the_melanoma_population_are_lme4s():
    """The values are those of `glmer` with nine quadrature points, in lme4 1.1."""
    rows = lib.datasets.observations("hospitals")
    mixed = lib.fit_counts(
        rows.died, unit=rows.hospital, covariates=rows[["age80", "type"]], **ONE_NORMAL
    )
    assert mixed.slopes().slope.to_numpy() == pytest.approx([0.654, 0.650, 0.357], abs=0.03)
    assert np.average(mixed.persons().pm, weights=mixed.exposure) == pytest.approx(
        513 / 1495, abs=0.004
    )
    counties = lib.fit_counts(lib.datasets.league("melanoma"), **ONE_NORMAL).posterior
    found = float(counties.population_mean.mean()), float(counties.population_sd.mean())
    assert found == pytest.approx((-0.168, 0.446), abs=0.006)


def test_the_slopes_error_widens_units_whose_mix_is_unusual():
    """With huge counts, all that is unknown of a unit's own value is what the covariate adds."""
    x, rng = np.append(np.linspace(-1, 1, 11), 4), np.random.default_rng(0)
    events = rng.poisson(1e6 * np.exp(0.2 * x + rng.normal(0, 0.1, 12)))
    fit = lib.fit_counts(events, expected=np.full(12, 1e6), covariates={"x": x}, **ONE_NORMAL)
    persons, distance = fit.persons(), np.abs(x - np.average(x, weights=events))
    far = distance > 0.5
    wanted = distance[far] * fit.slopes().sd[0]
    assert (persons.psd / persons.pm)[far].to_numpy() == pytest.approx(wanted, rel=0.1)


def test_a_range_lies_between_its_ends_and_is_less_sure():
    fit = lib.fit_counts([*EVENTS, 1, "1-4", 4], [*CASES, 50, 50, 50], **SHORT)
    low, hidden, high = fit.persons().tail(3).itertuples()
    assert low.pm < hidden.pm < high.pm and hidden.psd / hidden.pm > high.psd / high.pm
    assert hidden.events == "1 to 4"


@settings(derandomize=True, max_examples=5, deadline=None)
@given(st.permutations(range(24)), st.booleans())
def test_the_order_of_the_rows_changes_nothing(order, adjusted):
    rows = pd.DataFrame({"y": [*EVENTS, *EVENTS // 2], "n": [*CASES] * 2, "x": np.sqrt(range(24))})
    rows["unit"] = list("abcdefghijkl") * 2
    first, second = (
        lib.fit_counts(x.y, x.n, unit=x.unit, covariates=x[["x"]] if adjusted else None, **SHORT)
        .persons()
        .set_index("id")
        .sort_index()
        for x in (rows, rows.iloc[order])
    )
    pd.testing.assert_frame_equal(first, second, rtol=1e-9)


def test_the_population_is_given_in_rates():
    fit = lib.fit_counts(lib.datasets.league("hospitals"), **SHORT)
    curve = fit.distribution()
    assert curve.theta.min() > 0 and curve.theta.max() < 1
    assert np.trapezoid(curve.density, curve.theta) == pytest.approx(1, abs=0.02)
    below = fit.population_cdf([-1, 0, 513 / 1495, 1])
    assert below == pytest.approx([0, 0, 0.5, 1], abs=0.15) and below[1] == 0


def test_leave_one_out_is_on_the_scale_of_the_counts_probabilities():
    fit = lib.fit_counts(EVENTS, CASES, **ONE_NORMAL, chains=1, draws=100)
    theta = fit.draws.means[0] + fit.draws.sds[0] * stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
    wanted = np.log(stats.binom.pmf(EVENTS[:, None], CASES[:, None], expit(theta[7])).mean(axis=1))
    assert fit.log_likelihood(fit.observations(), np.array([7]))[0] == pytest.approx(
        wanted, abs=0.03
    )
    assert np.isfinite(lib.loo(fit).elpd)


def test_a_retest_correlation_becomes_about_the_reliability():
    counties = lib.datasets.league("melanoma")
    fit = lib.fit_counts(counties, retest=0.4, **ONE_NORMAL)
    assert fit.reliability.empirical == pytest.approx(0.4, abs=0.07)
