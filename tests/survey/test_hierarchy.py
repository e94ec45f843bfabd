"""The normal hierarchy of groups, and the errors that it is given."""

import numpy as np
import pytest
from scipy.stats import halfnorm, multivariate_normal

from lib.survey.design import Sample
from lib.survey.domains import Domains
from lib.survey.hierarchy import draw_groups
from lib.survey.moderation import Errors, errors_of, share_errors
from lib.survey.slopes import with_design_errors
from lib.survey.units import Units

DRAWS = 40_000


@pytest.mark.parametrize("shared", [0, 0.9])
def test_the_draws_have_the_moments_of_the_posterior(shared):
    y, se = np.array([-0.3, 0.1, 0.6]), np.array([0.2, 0.3, 0.25])
    correlation = shared + (1 - shared) * np.eye(3)
    errors, total, first, second = correlation * np.outer(se, se), 0, 0, 0
    for sd in np.arange(0.005, 5, 0.01):  # The flat prior of the centre is a very wide normal.
        prior = sd**2 * np.eye(3) + 1e4
        weight = halfnorm.pdf(sd) * multivariate_normal.pdf(y, cov=prior + errors)
        gain = prior @ np.linalg.inv(prior + errors)
        total, first = total + weight, first + weight * gain @ y
        second += weight * (gain @ errors + np.outer(gain @ y, gain @ y))
    mean = first / total
    rng = np.random.default_rng(1)
    found = draw_groups(np.tile(y, (DRAWS, 1)), Errors(se, correlation if shared else None), 1, rng)
    drawn = rng.normal(found.means, found.sds)
    assert drawn.mean(axis=0) == pytest.approx(mean, abs=4 * se.max() / DRAWS**0.5)
    assert np.cov(drawn.T) == pytest.approx(second / total - np.outer(mean, mean), abs=0.003)


@pytest.mark.parametrize(("groups", "each"), [(2, 3), (30, 2), (30, 6)])
def test_intervals_cover_though_the_clusters_are_few(groups, each):
    rng, clusters = np.random.default_rng(1), np.arange(groups * each * 4) // 4
    domains = Domains(Units(Sample(np.ones(len(clusters)), clusters)), clusters // each)
    covered = []
    for _ in range(3000 // groups):
        values = rng.normal(size=len(clusters)) + rng.normal(size=groups * each)[clusters]
        se, _, widening = errors_of(domains, domains.variances(values), 2 / domains.sizes)
        covered.append(np.abs(domains.means(values)) < 1.645 * se * widening)
    assert 0.87 < np.mean(covered) < 0.93


def test_groups_in_the_same_clusters_share_their_errors_and_others_do_not():
    rng, rows = np.random.default_rng(1), np.arange(4000)
    units, values = Units(Sample(np.ones(4000), rows // 40)), rng.normal(size=4000)
    values += rng.normal(size=100)[rows // 40]
    sexes = Domains(units, rows % 2)
    assert share_errors(sexes)
    assert not share_errors(Domains(units, rows // 400))
    assert not share_errors(Domains(units, rows // 20))
    se, correlation, _ = errors_of(sexes, sexes.covariance(values), 2 / sexes.sizes)
    difference = np.sqrt(se @ se - 2 * correlation[0, 1] * se.prod())
    assert difference == pytest.approx(np.sqrt(2 / 2000), rel=0.25)
    assert se == pytest.approx(np.sqrt(1 / 100 + 1 / 2000), rel=0.25)


@pytest.mark.parametrize("count", [20, 4000])
def test_slopes_take_the_design_errors_in_any_units_and_from_few_draws(count):
    units = np.geomspace(1e-6, 1e3, 30)
    draws = np.random.default_rng(1).normal(0, units, (count, 30))
    drawn = np.cov(draws.T)
    widened = with_design_errors(draws, 4 * drawn, drawn)
    assert widened.std(axis=0) == pytest.approx(2 * draws.std(axis=0), rel=1e-3)
