import numpy as np
import pytest
from scipy import stats

from lib.models.forms import as_items
from lib.models.items import Items
from lib.models.quadrature import midpoint_quantiles
from lib.models.reliability import empirical_reliability, population_w_bar, w_bar, w_bar_exists
from lib.models.shapes import as_shape

ALIKE = Items.binary(np.zeros(20))


@pytest.mark.parametrize(
    "shape, variance, mean_cosh",
    [
        (stats.norm(0.5, 2), 4, np.exp(2) * np.cosh(0.5)),
        (stats.laplace(scale=0.9), 1.62, 1 / (1 - 0.81)),
        (stats.uniform(-2, 4), 4 / 3, np.sinh(2) / 2),
        ("logistic", 1, np.sqrt(3) / np.sin(np.sqrt(3))),
        ("skewed", 1, sum(np.exp(-t * 2**0.5) / (1 - t / 2**0.5) ** 2 for t in (-1, 1)) / 2),
    ],
)
def test_w_bar_of_identical_items_follows_from_the_moment_generating_function(
    shape, variance, mean_cosh
):
    error = (2 + 2 * mean_cosh) / 20
    assert population_w_bar(ALIKE, shape) == pytest.approx(variance / (variance + error), rel=1e-7)


@pytest.mark.parametrize(
    "shape",
    [
        stats.t(5),
        stats.t(100),
        stats.lognorm(0.3),
        stats.cauchy(),
        stats.expon(),
        stats.laplace(0, 1.2),
    ],
)
def test_w_bar_does_not_exist_for_heavy_tails(shape):
    assert np.isnan(population_w_bar(ALIKE, shape))


def test_guessing_and_steep_items_demand_lighter_tails():
    assert w_bar_exists(ALIKE, "logistic")
    assert not w_bar_exists(Items.binary(np.zeros(20), guessing=0.2), "logistic")
    assert w_bar_exists(Items.binary(np.zeros(20), guessing=0.2), "skewed")
    assert not w_bar_exists(Items.binary(np.zeros(20), discrimination=1.5), "skewed")


def test_a_finite_rule_hides_that_w_bar_does_not_exist():
    heavy = as_shape(stats.t(5)).standardised()
    found = [w_bar(as_items(25), *midpoint_quantiles(heavy, n)[:2], 1) for n in (800, 200_000)]
    assert found == pytest.approx([0.81, 0.28], abs=0.005)


def test_weights_act_as_repeats():
    values, counts = np.array([-1.0, 0.2, 2.0]), np.array([3, 1, 2])
    spelt = values.repeat(counts)
    assert w_bar(ALIKE, values, counts) == pytest.approx(w_bar(ALIKE, spelt, np.ones(6)))
    expected = spelt.var() / (spelt.var() + np.mean(spelt**2))
    assert empirical_reliability(values, values**2, counts) == pytest.approx(expected)
