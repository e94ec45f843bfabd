"""Three rules for integrating over a shape: the published one, and two that converge quickly."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike
from scipy.special import ndtr

from lib.arrays import FloatArray
from lib.models.shapes import Component, Shape

_ORDER = 8


class Nodes(NamedTuple):
    """Increasing values of θ, with weights that add up to one.

    The nodes come in panels of `len(within)`. `within[i, j]` is the share of node j's mass that
    counts as lying below node i of the same panel.
    """

    theta: FloatArray
    weights: FloatArray
    within: FloatArray

    def below(self, mass: FloatArray) -> FloatArray:
        """For each column of `mass`, given as (node, column), its integral up to each node."""
        panels = mass.reshape(-1, len(self.within), mass.shape[1])
        totals = panels.sum(axis=1, keepdims=True)
        return (totals.cumsum(axis=0) - totals + self.within @ panels).reshape(mass.shape)


def midpoint_quantiles(shape: Shape, n: int = 800) -> Nodes:
    """The rule of Lee (2026): equal weights on the quantiles (j - 1/2)/n.

    A mixture's components share the nodes in proportion to their weights. A node is never
    compared with itself.
    """
    counts = [max(1, round(part.weight * n)) for part in shape.components]
    parts = list(zip(shape.components, counts, strict=True))
    x = [part.quantile((np.arange(count) + 0.5) / count) for part, count in parts]
    weights = [np.full(count, part.weight / count) for part, count in parts]
    return _points(shape, x, weights, own_share=0.0)


def normal_scores(shape: Shape, n: int = 2000) -> Nodes:
    """The trapezoid rule in z, where θ is the Φ(z) quantile. It never evaluates a density."""
    z = np.linspace(-12, 12, n)
    x = [_at_normal_scores(part, z) for part in shape.components]
    weights = [part.weight * np.exp(-(z**2) / 2) for part in shape.components]
    return _points(shape, x, weights, own_share=0.5)


def gauss_panels(shape: Shape, breaks: ArrayLike = (), far_tails: bool = False) -> Nodes:
    """Gauss-Legendre panels in θ, with edges at quantiles of the shape and at `breaks`.

    They leave out 1e-12 of each tail. With `far_tails` they go on until the density is 1e-100,
    for an integrand that grows exponentially.
    """
    z = np.linspace(-7, 7, 29)
    x = np.concatenate([_at_normal_scores(part, z) for part in shape.components])
    edges = shape.shift + shape.stretch * x[np.isfinite(x)]
    low, high = edges.min(), edges.max()
    if far_tails:
        steps = (high - low) * np.geomspace(0.03, 100, 50)
        beyond = np.concatenate([low - steps, high + steps])
        edges = np.append(edges, beyond[shape.density(beyond) > 1e-100])
    bounds = shape.shift + shape.stretch * np.ravel([part.support for part in shape.components])
    extra = np.append(breaks, bounds)
    edges = np.unique(np.append(edges, extra[(extra > low) & (extra < high)]))

    points, weights, within = _legendre_panel()
    widths = np.diff(edges)[:, None]
    theta = edges[:-1, None] + widths * (points + 1) / 2
    mass = np.nan_to_num(shape.density(theta), posinf=0.0) * widths * weights / 2
    # Giving each panel its exact mass copes with a density that has a corner or a pole.
    exact, found = np.diff(shape.cdf(edges)), mass.sum(axis=1)
    trusted = (exact > 1e-7) & (found > 0)
    mass[trusted] *= (exact[trusted] / found[trusted])[:, None]
    return Nodes(theta.ravel(), mass.ravel() / mass.sum(), within)


def _legendre_panel() -> tuple[FloatArray, FloatArray, FloatArray]:
    """Points and weights on [-1, 1], and shares from integrating the interpolating polynomial."""
    points, weights = legendre.leggauss(_ORDER)
    cardinal = np.linalg.inv(legendre.legvander(points, _ORDER - 1))
    partial = legendre.legval(points, legendre.legint(cardinal, lbnd=-1)).T
    return points, weights, partial / weights


def _at_normal_scores(part: Component, z: FloatArray) -> FloatArray:
    """The Φ(z) quantiles for increasing z, each reached from its own tail to keep its digits."""
    return np.append(part.quantile(ndtr(z[z < 0])), part.upper_quantile(ndtr(-z[z >= 0])))


def _points(
    shape: Shape, x: list[FloatArray], weights: list[FloatArray], own_share: float
) -> Nodes:
    theta, mass = shape.shift + shape.stretch * np.concatenate(x), np.concatenate(weights)
    order = np.argsort(theta, kind="stable")
    order = order[np.isfinite(theta[order])]
    return Nodes(theta[order], mass[order] / mass[order].sum(), np.array([[own_share]]))
