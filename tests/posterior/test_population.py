import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import lib
from lib.models.priors import Mixture
from lib.posterior.population import mixture_quantiles, population_moments, standard_scale

ATOM = st.tuples(st.floats(1e-4, 1), st.floats(-50, 50), st.floats(1e-3, 30))


@given(st.lists(ATOM, min_size=1, max_size=5))
def test_quantiles_invert_any_mixture(atoms):
    weights, means, sds = np.array([*atoms, (0, 0, 1)]).T.copy()
    weights /= weights.sum()
    levels = np.array([0.001, 0.25, 0.5, 0.75])
    found = mixture_quantiles(Mixture(weights[None], means[None], sds[None]), levels)[0]
    assert norm.cdf(found[:, None], means, sds) @ weights == pytest.approx(levels, abs=1e-8)


def test_the_standard_scale_changes_no_response_probability(written_fit):
    fit = written_fit("gpcm").fit
    standard, tops = fit.draws.rescaled(*standard_scale(fit.draws)), fit.responses.max_scores
    mean, sd = (x[0, 3] for x in population_moments(fit.draws))
    z = np.linspace(-2, 2, 5)
    expected = fit.draws.items(3, tops).probabilities(mean + sd * z)
    assert standard.items(3, tops).probabilities(z) == pytest.approx(expected)
    assert np.array(population_moments(standard))[:, 0, 3] == pytest.approx([0, 1])


def test_the_distribution_is_the_mean_of_the_draws_with_bands_around_it(written_fit):
    fit = written_fit(draws=41).fit
    found, draws = fit.distribution(level=0.5), fit.draws
    x = found.theta.to_numpy()[:, None, None]
    density = (draws.weights[0] * norm.pdf(x, draws.means[0], draws.sds[0])).sum(axis=2)
    assert found.density.to_numpy() == pytest.approx(density.mean(axis=1))
    assert found.density_upper.to_numpy() == pytest.approx(np.sort(density)[:, 30])
    assert found.cdf.iloc[[0, -1]].tolist() == pytest.approx([0.001, 0.999])
    assert fit.population_cdf(found.theta[100]) == pytest.approx(found.cdf[100])
    mean = np.trapezoid(found.theta * found.density, found.theta)
    square = np.trapezoid((found.theta - mean) ** 2 * found.density, found.theta)
    assert np.sqrt(square) == pytest.approx(fit.posterior.population_sd.values.mean(), rel=0.02)


def test_the_density_of_units_alike_has_one_peak():
    density = lib.fit_estimates([5.0] * 10, [1.0] * 10).distribution().density.to_numpy()
    body = density[density > density.max() / 4]
    assert np.abs(np.diff(body)).sum() < 1.02 * (2 * body.max() - body[0] - body[-1])
