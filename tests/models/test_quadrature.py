import numpy as np
import pytest
from scipy import stats

from lib.models.quadrature import gauss_panels, normal_scores
from lib.models.shapes import as_shape

# Half of Gini's mean difference, E|X - Y|/2, has a closed form for each of these.
CASES = [
    (stats.norm(), 1 / np.sqrt(np.pi)),
    (stats.logistic(), 1.0),
    (stats.laplace(), 3 / 4),
    (stats.uniform(), 1 / 6),
    (stats.gamma(0.5), 1 / np.pi),
    ([(0.5, stats.uniform(0, 1)), (0.5, stats.uniform(2, 1))], 7 / 12),
]


@pytest.mark.parametrize("rule", [gauss_panels, normal_scores])
@pytest.mark.parametrize("given, half_gini", CASES)
def test_integrals_over_ordered_pairs_match_closed_forms(rule, given, half_gini):
    shape = as_shape(given)
    nodes = rule(shape)
    below = nodes.below(nodes.weights[:, None])[:, 0]
    assert nodes.weights @ nodes.theta == pytest.approx(shape.mean, abs=1e-5)
    assert nodes.weights @ (nodes.theta * (2 * below - 1)) == pytest.approx(half_gini, abs=2e-5)


def test_the_running_integral_of_the_weights_is_the_cdf():
    shape = as_shape("bimodal")
    nodes = gauss_panels(shape)
    below = nodes.below(nodes.weights[:, None])[:, 0]
    assert below == pytest.approx(shape.cdf(nodes.theta), abs=1e-9)
