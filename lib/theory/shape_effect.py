"""Reliability against shape as causes of rank recovery: Proposition 20.1 of Lee (2026)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.errors import InputError
from lib.models.forms import ItemsLike, as_items
from lib.models.quadrature import gauss_panels, midpoint_quantiles
from lib.models.shapes import SHAPES, ShapeLike, as_shape
from lib.theory.concordance import concordance

LENGTHS = (6, 10, 16, 25, 40, 60, 90, 130, 180)
NEAR = 0.25


@dataclass(frozen=True, repr=False)
class ShapeEffect:
    """`curves` has a row for each shape and length; `matched` a column for each shape, by w̄."""

    curves: pd.DataFrame
    matched: pd.DataFrame

    @property
    def common_range(self) -> tuple[float, float]:
        """The lowest and highest w̄ at which the shapes are compared."""
        return float(self.matched.index[0]), float(self.matched.index[-1])

    @property
    def ends(self) -> tuple[float, float]:
        """Concordance at those two reliabilities, averaged over shapes."""
        return float(self.matched.iloc[0].mean()), float(self.matched.iloc[-1].mean())

    @property
    def effect(self) -> float:
        """The rise in mean concordance over the common range."""
        return self.ends[1] - self.ends[0]

    @property
    def gaps(self) -> pd.Series:
        """The range of concordance across shapes, at each w̄."""
        return self.matched.max(axis=1) - self.matched.min(axis=1)

    @property
    def gap(self) -> float:
        """The largest of `gaps`."""
        return float(self.gaps.max())

    @property
    def gap_at(self) -> float:
        """The w̄ at which it occurs."""
        return float(self.gaps.idxmax())

    @property
    def ratio(self) -> float:
        """The effect of reliability over the largest effect of shape."""
        return self.effect / self.gap

    def __repr__(self) -> str:
        return f"Reliability effect {self.effect:.4f}; shape gap {self.gap:.4f}; {self.ratio:.3f}:1"


def shape_effect(
    shapes: Sequence[ShapeLike] = SHAPES,
    lengths: Sequence[int] = LENGTHS,
    *,
    quadrature: str = "converged",
    nodes: int | None = None,
) -> ShapeEffect:
    """Compare shapes at equal w̄, on Rasch tests of the given lengths.

    Curves are interpolated linearly to 61 points on the range of w̄ that all shapes cover,
    rounded inward to 0.01.

    >>> shape_effect(quadrature="published")
    Reliability effect 0.1789; shape gap 0.0394; 4.539:1
    """
    populations = [as_shape(shape) for shape in shapes]
    if len(populations) < 2 or len(set(lengths)) < 2:
        raise InputError("Give at least two shapes and two lengths to compare.")
    names, rows = [shape.name for shape in populations], []
    for place, shape in enumerate(populations):
        label = shape.name if names.count(shape.name) == 1 else f"{shape.name} {place + 1}"
        for length in sorted(set(lengths)):
            one = concordance(shape, length, rule="proportion", quadrature=quadrature, nodes=nodes)
            if np.isnan(one.reliability):
                raise InputError(
                    f"w̄ does not exist for the {label} shape, so it cannot be matched on w̄. "
                    "Compare it by the empirical reliability that lib.concordance returns."
                )
            rows.append((label, length, one.reliability, one.concordance))
    curves = pd.DataFrame(rows, columns=["shape", "items", "reliability", "concordance"])

    by_shape = curves.groupby("shape", sort=False)
    low = np.ceil(100 * by_shape.reliability.min().max()) / 100
    high = np.floor(100 * by_shape.reliability.max().min()) / 100
    if low >= high:
        raise InputError("The shapes share no range of w̄: add shorter and longer tests.")
    grid = np.linspace(low, high, 61)
    matched = {name: np.interp(grid, one.reliability, one.concordance) for name, one in by_shape}
    return ShapeEffect(curves, pd.DataFrame(matched, index=pd.Index(grid, name="reliability")))


def near_tie_mass(shape: ShapeLike, within: float = NEAR, published: bool = False) -> float:
    """Pr(|θ_p - θ_q| < `within`) for two random persons; on the published nodes if asked.

    >>> round(near_tie_mass("bimodal", published=True), 6)
    0.230759
    """
    population = as_shape(shape)
    if published:
        theta, weights, _ = midpoint_quantiles(population)
        return float(weights @ (np.abs(np.subtract.outer(theta, theta)) < within) @ weights)
    theta, weights, _ = gauss_panels(population, breaks=np.arange(-10, 10, 0.05))
    return float(weights @ (population.cdf(theta + within) - population.cdf(theta - within)))


def long_test_error(shape: ShapeLike, items: ItemsLike) -> float:
    """(2/√π) ∫ g²/√J, the leading term of one minus concordance on a long Rasch test."""
    population = as_shape(shape)
    theta, weights, _ = gauss_panels(population)
    crowding: FloatArray = weights * population.density(theta)
    return float(2 / np.sqrt(np.pi) * crowding @ as_items(items).information(theta) ** -0.5)
