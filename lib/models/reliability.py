"""The two reliabilities: w̄, from the test information, and the empirical one, from posteriors."""

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.models.items import Items
from lib.models.quadrature import gauss_panels
from lib.models.shapes import ShapeLike, as_shape


def w_bar(
    items: Items, nodes: FloatArray, weights: FloatArray, variance: float | None = None
) -> float:
    """w̄ = Var(θ) / (Var(θ) + E[1/J(θ)]), for the population with `weights` on `nodes`.

    The weights need not add up to one. Var(θ) is that of the nodes unless it is given.

    >>> w_bar(Items.binary(np.zeros(16)), np.zeros(1), np.ones(1), variance=1.0)
    0.8
    """
    if variance is None:
        centred = nodes - np.average(nodes, weights=weights)
        variance = float(np.average(centred**2, weights=weights))
    return variance / (variance + mean_error_variance(items, nodes, weights / weights.sum()))


def mean_error_variance(items: Items, nodes: FloatArray, weights: FloatArray) -> float:
    """Σ weight / J(node), which is E[1/J] when the weights add up to one."""
    used = weights > 0
    with np.errstate(divide="ignore", over="ignore"):
        return float(np.sum(weights[used] / items.information(nodes[used])))


def w_bar_exists(items: Items, shape: ShapeLike) -> bool:
    """Whether E[1/J] is finite: 1/J grows exponentially, and the tails of G must fall faster.

    >>> from scipy import stats
    >>> items = Items.binary(np.zeros(25))
    >>> w_bar_exists(items, "logistic"), w_bar_exists(items, stats.t(5))
    (True, False)
    """
    # Far out, the flattest item carries the information. Guessing doubles its decay on the left.
    slopes = items.discrimination
    growth = np.array([np.min(slopes * np.where(items.guessing > 0, 2, 1)), slopes.min()])
    return bool(np.all(as_shape(shape).tail_rates > growth * (1 + 1e-6)))


def population_w_bar(items: Items, shape: ShapeLike) -> float:
    """w̄ over the whole of a shape, or NaN where it does not exist.

    >>> round(population_w_bar(Items.binary(np.linspace(-1.6, 1.6, 25)), "normal"), 6)
    0.813483
    """
    population = as_shape(shape)
    if not w_bar_exists(items, population):
        return np.nan
    nodes = gauss_panels(population, far_tails=True)
    return w_bar(items, nodes.theta, nodes.weights, population.variance)


def empirical_reliability(
    means: FloatArray, variances: FloatArray, weights: FloatArray | IntArray | None = None
) -> float:
    """Var(PM) / (Var(PM) + mean posterior variance). It exists for every shape with a variance.

    `weights` are the sizes of tie classes, when each entry stands for several persons.

    >>> empirical_reliability(np.array([-1.0, 1.0]), np.array([0.25, 0.25]))
    0.8
    """
    between = np.average((means - np.average(means, weights=weights)) ** 2, weights=weights)
    return float(between / (between + np.average(variances, weights=weights)))
