"""With the likelihood switched off, the moves must return the prior."""

import numpy as np
import pytest
from scipy import stats

from lib.models.priors import CLUSTER_TARGETS, Gaussian, elicit, resolve_prior
from lib.sampler.evidence.units import UnitEvidence
from lib.sampler.run.diagnostics import mcse_mean
from lib.sampler.sampling import prior_chains, warmed_chains
from lib.sampler.units.model import UnitModel


def assert_mean(values, expected):
    assert values.mean() == pytest.approx(expected, abs=4 * mcse_mean(values[..., None])[0])


@pytest.mark.parametrize("persons", [50, 5000])
@pytest.mark.parametrize("arm", CLUSTER_TARGETS)
def test_prior_on_the_clusters_is_recovered(arm, persons):
    weights = prior_chains(elicit(arm, persons), persons, seed=1).sample(2000, thin=8).weights
    occupied = (1 - (1 - weights) ** persons).sum(axis=2)
    assert_mean(occupied, CLUSTER_TARGETS[arm][0])
    # Two persons share a cluster with probability E 1/(1 + α).
    alpha, log_weights = elicit(arm, persons).concentration_rule()
    assert_mean((weights**2).sum(axis=2), np.exp(log_weights) @ (1 / (1 + alpha)))


@pytest.mark.parametrize("prior", [Gaussian(), elicit("focused", 50)], ids=["gaussian", "focused"])
def test_base_measure_is_recovered(prior):
    draws = prior_chains(prior, 50, seed=1).sample(3000)
    # On the reporting scale an atom's mean also carries the mean of the two difficulties.
    assert_mean((draws.weights * draws.means**2).sum(axis=2), prior.base.mean_variance + 3 / 2)
    assert_mean((draws.weights / draws.sds**2).sum(axis=2), 2.01 / 1.01)
    assert_mean(draws.steps[..., 0] ** 2, 3 / 2)


def test_adaptive_prior_is_recovered():
    draws = prior_chains(resolve_prior("adaptive", 50), 50, seed=1).sample(4000, thin=2)
    log_sd = stats.halfnorm.expect(np.log) + stats.betaprime(2, 1.01, scale=0.25).expect(np.log) / 2
    assert_mean((draws.weights * np.log(draws.sds)).sum(axis=2), log_sd)
    assert_mean((draws.weights * draws.means**2).sum(axis=2), 3 + 2 + 3 / 2)
    assert_mean((1 - (1 - draws.weights) ** 50).sum(axis=2), 5)


@pytest.mark.parametrize("prior", [Gaussian(), elicit("focused", 50)], ids=["gaussian", "focused"])
def test_league_prior_is_recovered(prior):
    chains = warmed_chains(
        UnitEvidence(UnitModel.normal(np.array([-1.0, 1.0]), np.full(2, 1e6))), prior, seed=1
    )
    draws = chains.sample(4000)
    log_sd = stats.halfnorm.expect(np.log) + stats.invgamma(2.01, scale=1.01).expect(np.log) / 2
    assert_mean((draws.weights * np.log(draws.sds)).sum(axis=2), log_sd)
    assert_mean((draws.weights * draws.means**2).sum(axis=2), 3 + prior.base.mean_variance)
