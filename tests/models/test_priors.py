import numpy as np
import pytest
from scipy import integrate, stats

from lib.errors import InputError
from lib.models.priors import DirichletProcess, elicit, resolve_prior


@pytest.mark.parametrize("persons", [50, 500, 5000])
@pytest.mark.parametrize(("arm", "target"), [("focused", (5, 6)), ("broad", (10, 45))])
def test_elicitation_hits_its_targets_by_direct_summation(persons, arm, target):
    prior, i = elicit(arm, persons), np.arange(persons)

    def moments(share):
        alpha = stats.gamma.ppf(share, prior.shape, scale=1 / prior.rate)
        mean = (alpha / (alpha + i)).sum()
        return np.array([mean, (alpha * i / (alpha + i) ** 2).sum() + (mean - target[0]) ** 2])

    assert integrate.quad_vec(moments, 0, 1, epsrel=1e-7)[0] == pytest.approx(target, rel=1e-5)


def test_small_samples_use_the_values_for_fifty():
    assert elicit("broad", 12) == elicit("broad", 50)


def test_stick_breaking_occupies_as_many_clusters_as_stated():
    rng, prior = np.random.default_rng(0), DirichletProcess(2, 1)
    counts = np.array(
        [np.count_nonzero(rng.multinomial(80, prior.draw(rng).weights)) for _ in range(3000)]
    )
    mean, variance = prior.cluster_moments(80)
    assert counts.mean() == pytest.approx(mean, abs=4 * np.sqrt(variance / 3000))
    assert counts.var() == pytest.approx(variance, abs=4 * ((counts - mean) ** 2).std() / 3000**0.5)


@pytest.mark.parametrize(("shape", "rate"), [(0, 1), (1, -1), (np.nan, 1), ("1", 1), (100, 1)])
def test_impossible_concentrations_are_refused(shape, rate):
    with pytest.raises(InputError, match="shape|rate"):
        DirichletProcess(shape, rate)


def test_a_misspelt_prior_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'focused'"):
        resolve_prior("focussed", 100)
