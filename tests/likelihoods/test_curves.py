"""Each unit's curves, integrated against a normal, against SciPy's own probabilities."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logsumexp

from lib.data.case_mix import Covariates
from lib.data.counts import Counts, Grades
from lib.likelihoods.counted import prepare_events, prepare_grades
from lib.likelihoods.grades import GradeRows
from lib.likelihoods.pilot import pilot_fit
from lib.likelihoods.transform import Transform

Z = np.linspace(-7, 7, 2801)


def by_curves(table, mean, sd):
    centres, sds, areas = np.moveaxis(table.units.curves, 2, 0)
    terms = stats.norm.logpdf(centres, mean, np.hypot(sds, sd))
    return logsumexp(terms, b=areas, axis=1) + table.constants


def by_quadrature(log_likelihoods):
    return logsumexp(log_likelihoods + stats.norm.logpdf(Z), axis=-1) + np.log(Z[1] - Z[0])


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.integers(0, 999),
    st.sampled_from([0.002, 0.03, 0.5, 0.98]),
    st.sampled_from([3, 40, 1000]),
    st.booleans(),
    st.booleans(),
)
def test_counts_have_their_exact_marginal_probabilities(seed, rate, size, of_cases, suppressed):
    rng = np.random.default_rng(seed)
    n = np.ceil(size * np.exp(rng.normal(0, 1, 12))).astype(int)
    y = rng.binomial(n, expit(np.log(rate / (1 - rate)) + rng.normal(0, 0.5, 12)))
    hidden = suppressed & (y < 5)
    low, high = np.where(hidden, 0, y), np.where(hidden, np.minimum(4, n), y)
    exposure = n * (1.0 if of_cases else rate)
    counts = Counts(np.arange(12), low, high, exposure, of_cases, Covariates.none(12))
    table = prepare_events(counts, None)[0].table
    for shift, sd in [(0, 0.5), (-0.5, 1.2)]:
        theta = table.units.origin + shift + sd * Z
        law = stats.binom(n[:, None], expit(theta))
        law = law if of_cases else stats.poisson(exposure[:, None] * np.exp(theta))
        values = np.where(hidden[:, None], law.logcdf(high[:, None]), law.logpmf(y[:, None]))
        found = by_curves(table, table.units.origin + shift, sd)
        assert found == pytest.approx(by_quadrature(values), abs=0.02)


def simulated_grades(units, pupils, log_sd_spread, seed=0):
    rng, cuts = np.random.default_rng(seed), np.array([-1.2, -0.2, 0.3, 1.5])
    means, sds = rng.normal(0, 0.6, (units, 1)), np.exp(rng.normal(0, log_sd_spread, (units, 1)))
    chances = np.diff(stats.norm.cdf(np.r_[-np.inf, cuts, np.inf], means, sds))
    counts = rng.multinomial(pupils, chances)
    grades = Grades(np.arange(units), counts, counts, tuple("abcde"), Covariates.none(units))
    return grades, cuts / np.sqrt(0.36 + np.exp(2 * log_sd_spread**2))


def test_a_units_sd_is_integrated_out():
    grades = simulated_grades(15, 25, 0.3)[0]
    pilot = pilot_fit(GradeRows.of(grades), ())
    rows, theta = pilot.rows, pilot.means[:, None] + [-0.4, 0, 0.4]
    sds = np.exp(rows.log_sd_centre + rows.log_sd_spread * Z)[:, None]
    edges = np.r_[-np.inf, rows.cuts, np.inf]
    chances = np.diff(stats.norm.cdf(edges, theta[..., None, None], sds)).clip(1e-300)
    exact = by_quadrature((grades.low[:, None, None] * np.log(chances)).sum(axis=-1))
    found = pilot.log_likelihoods(theta)
    assert found - found[:, 1:2] == pytest.approx(exact - exact[:, 1:2], abs=0.005)


@pytest.mark.parametrize("pupils", [5, 60])
def test_the_cuts_are_recovered_even_from_tiny_units(pupils):
    """Maximising over each unit's mean and SD, in place of averaging, would stretch them."""
    grades, cuts = simulated_grades(50_000 // pupils, pupils, 0.2)
    found = prepare_grades(grades, None)[1].cuts
    assert np.diff(found) == pytest.approx(np.diff(cuts), rel=0.05)


@pytest.mark.parametrize("name", ["rate", "ratio"])
def test_a_standardised_rate_is_the_mean_over_everybodys_cases(name):
    offsets, theta = np.random.default_rng(0).normal(0, 1.5, 5000), np.linspace(-7, 3, 9)
    transform = Transform.over(name, offsets, np.ones(5000))
    wanted = (expit if name == "rate" else np.exp)(theta[:, None] + offsets).mean(axis=1)
    assert transform(theta) == pytest.approx(wanted, rel=1e-3)
    assert transform.inverse(transform(theta)) == pytest.approx(theta, abs=1e-9)
    slopes = (transform(theta + 1e-5) - transform(theta - 1e-5)) / 2e-5
    assert transform.slope(theta) == pytest.approx(slopes, rel=1e-6)
    assert transform.inverse([-1.0, 0.0]).tolist() == [-np.inf, -np.inf]
