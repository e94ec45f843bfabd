"""Design variances of weighted means."""

import numpy as np
import pytest
from scipy.linalg import hadamard

from lib.survey.design import Sample
from lib.survey.domains import Domains, rubins_rules
from lib.survey.replication import replication_of
from lib.survey.units import Units

ROWS = np.arange(120)
CLUSTERS, STRATA, WEIGHTS, GROUPS = ROWS // 10, ROWS // 20, 1.0 + ROWS % 7, 1 * (ROWS % 3 == 0)
VALUES = np.array([np.sin(ROWS * k) + np.cos(CLUSTERS) for k in (1, 2, 3)])
SIDES = (1 - 2 * (CLUSTERS % 2))[:, None]
BALANCED = hadamard(8)[1:7][STRATA] * SIDES


def replicated(multipliers):
    factors = replication_of(multipliers).factors
    return Sample(WEIGHTS, replicates=multipliers * WEIGHTS[:, None], factors=factors)


# Standard errors from svyby and MIcombine, in R's survey and mitools; the df are the design's.
DESIGNS = {
    "persons": (Sample(WEIGHTS), [0.140642349, 0.227856693], 119),
    "clusters": (Sample(WEIGHTS, CLUSTERS), [0.223377583, 0.294971424], 11),
    "strata": (Sample(WEIGHTS, CLUSTERS, strata=STRATA), [0.170972587, 0.243869526], 6),
    "Fay": (replicated(1 + BALANCED / 2), [0.169752798, 0.243959496], 6),
    "BRR": (replicated(1.0 + BALANCED), [0.168774626, 0.244779737], 6),
    "JK1": (replicated((CLUSTERS[:, None] != range(12)) * 12 / 11), [0.223617975, 0.297563044], 11),
    "JK2": (replicated(1.0 + SIDES * (STRATA[:, None] == range(6))), [0.168978699, 0.245032234], 6),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_means_and_errors_are_those_of_the_survey_package(name):
    sample, errors, df = DESIGNS[name]
    domains = Domains(Units(sample), GROUPS)
    means, variances = (
        np.array([f(x) for x in VALUES]) for f in (domains.means, domains.variances)
    )
    found = rubins_rules(means, variances, domains.df)
    assert found.mean == pytest.approx([0.01736943, -0.14531705], abs=1e-8)
    assert np.sqrt(found.sampling + found.imputation) == pytest.approx(errors, abs=1e-8)
    assert domains.covariance(VALUES[0]).diagonal() == pytest.approx(variances[0])
    assert domains.units.df == df


@pytest.mark.parametrize("name", ["clusters", "Fay", "JK1", "JK2"])
def test_a_domain_within_one_cluster_falls_back_to_its_persons(name):
    domains = Domains(Units(DESIGNS[name][0]), CLUSTERS)
    own = Domains(Units(Sample(WEIGHTS[:10])), np.zeros(10, int))
    assert domains.variances(VALUES[0])[0] == pytest.approx(own.variances(VALUES[0, :10])[0])


@pytest.mark.parametrize("name", ["clusters", "strata"])
def test_the_shortfall_makes_the_variance_of_few_clusters_unbiased(name):
    domains = Domains(Units(DESIGNS[name][0]), CLUSTERS // 3)
    # A quadratic form's expectation under independent effects is its sum over each effect alone.
    effects = [1.0 * (k == CLUSTERS) for k in range(12)]
    true = sum(domains.means(x) ** 2 for x in effects)
    assert sum(map(domains.variances, effects)) * domains.shortfall == pytest.approx(true)
