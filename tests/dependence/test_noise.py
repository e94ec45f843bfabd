"""A sitting that measures θ + δ, against Bayes's rule on a fine grid."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from lib.dependence.result import Dependence
from lib.posterior.population import population_moments
from lib.posterior.suppliers.noise import SharedEffects, without_noise
from lib.sampler.draws import Draws


def two_bundles(count, variance):
    side = np.arange(count) % 2
    shared = variance * (side[:, None] == side) * (1 - np.eye(count))
    return SharedEffects.of(shared, np.ones(count))


def test_a_form_has_the_mean_covariance_of_its_pairs():
    forms = np.array([[1, 1, 1, 1], [1, 0, 1, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 0, 0]], bool)
    assert two_bundles(4, 0.6).variances(forms) == pytest.approx([0.2, 0.6, 0, 0.2, 0.2])


@pytest.mark.parametrize("model", ["rasch", "2pl", "3pl", "gpcm"])
def test_posteriors_are_those_of_the_convolved_likelihood(written_fit, model):
    plain = written_fit(model, persons=40, items=10, draws=120, missing=0.3, jitter=0).fit
    effects = two_bundles(10, 0.15)
    fit = plain.changed(dependence=Dependence(effects=effects, day_variance=0.05))
    scores, draws = fit.responses.scores, fit.draws
    logits = np.exp(2 * np.log(draws.discrimination[0, 0]).mean())
    x = np.linspace(-8, 8, 641)
    curves = np.log(draws.items(0, fit.responses.max_scores).probabilities(x).clip(1e-300))
    noises = (effects.variances(scores >= 0) + 0.05) / logits
    sds = np.sqrt(draws.sds[0, 0] ** 2 - noises.mean())
    prior = norm.pdf(x[:, None], draws.means[0, 0], sds) @ draws.weights[0, 0]
    persons = fit.persons()
    for person, row in enumerate(scores):
        asked = np.flatnonzero(row >= 0)
        likelihood = np.exp(curves[:, asked, row[asked]].sum(axis=1))
        posterior = prior * (norm.pdf(x[:, None], x, np.sqrt(noises[person])) @ likelihood)
        mean = np.average(x, weights=posterior)
        sd = np.sqrt(np.average((x - mean) ** 2, weights=posterior))
        assert (persons.pm[person], persons.psd[person]) == pytest.approx((mean, sd), abs=0.002)


@given(
    st.lists(st.tuples(st.floats(-3, 3), st.floats(0.05, 2)), min_size=1, max_size=4),
    st.floats(0, 0.9),
)
def test_the_variances_add_up_however_narrow_the_atoms(atoms, share):
    means, sds = np.array(atoms).T[:, None, None]
    weights = np.full(means.shape, 1 / len(atoms))
    draws = Draws(weights=weights, means=means, sds=sds, log_likelihood=np.zeros((1, 1)))
    mean, sd = population_moments(draws)
    trait_mean, trait_sd = population_moments(without_noise(draws, share * sd.ravel() ** 2))
    assert trait_mean == pytest.approx(mean, abs=1e-9)
    assert trait_sd**2 == pytest.approx((1 - share) * sd**2, rel=1e-6)
