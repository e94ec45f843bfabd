"""Shapes of the population distribution G: the book's four, and any that a reader supplies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from lib.arrays import FloatArray
from lib.errors import InputError, check_option

BIMODAL_SD = 0.3
"""The SD of each mode of the bimodal shape, when the modes are at -1 and 1."""

SHAPES = ("normal", "bimodal", "skewed", "logistic")

ShapeLike = Any
"""A name in `SHAPES`, a `Shape`, a scipy distribution, or (weight, distribution) pairs."""


class Component(NamedTuple):
    """One distribution of a mixture, with the same methods for either of scipy's interfaces."""

    weight: float
    log_density: Callable[..., FloatArray]
    cdf: Callable[..., FloatArray]
    quantile: Callable[..., FloatArray]
    upper_quantile: Callable[..., FloatArray]
    draw: Callable[[int, np.random.Generator], FloatArray]
    support: tuple[float, float]
    mean: float
    variance: float


@dataclass(frozen=True, repr=False)
class Shape:
    """The distribution of `shift + stretch * X`, where X is a mixture of `components`.

    Make one with `as_shape`.
    """

    name: str
    components: tuple[Component, ...]
    shift: float = 0.0
    stretch: float = 1.0

    def __repr__(self) -> str:
        return f"Shape({self.name}, mean {self.mean:z.2f}, SD {self.variance**0.5:.2f})"

    @property
    def mean(self) -> float:
        """E θ."""
        return self.shift + self.stretch * sum(part.weight * part.mean for part in self.components)

    @property
    def variance(self) -> float:
        """Var θ, which may be infinite."""
        centre = (self.mean - self.shift) / self.stretch
        spread = sum(c.weight * (c.variance + (c.mean - centre) ** 2) for c in self.components)
        return self.stretch**2 * spread if np.isfinite(spread) else np.inf

    def standardised(self, mean: float = 0.0, sd: float = 1.0) -> "Shape":
        """The same shape, moved and stretched to the given mean and SD."""
        if not np.isfinite(self.variance):
            raise InputError(f"The {self.name} shape has no variance: set its scale yourself.")
        if not (np.isfinite(mean) and 0 < sd < np.inf):
            raise InputError(f"Give a finite mean and a positive sd, not {mean} and {sd}.")
        factor = sd / self.variance**0.5
        shift = mean + factor * (self.shift - self.mean)
        return replace(self, shift=shift, stretch=factor * self.stretch)

    def density(self, theta: ArrayLike) -> FloatArray:
        """The density of G."""
        x = (np.asarray(theta, dtype=float) - self.shift) / self.stretch
        with np.errstate(all="ignore"):
            parts = [c.weight * np.exp(c.log_density(x)) for c in self.components]
        return np.sum(parts, axis=0) / self.stretch

    def cdf(self, theta: ArrayLike) -> FloatArray:
        """The share of the population at or below `theta`."""
        x = (np.asarray(theta, dtype=float) - self.shift) / self.stretch
        return np.sum([c.weight * c.cdf(x) for c in self.components], axis=0)

    def component_quantiles(self, below: ArrayLike) -> FloatArray:
        """Each component's quantiles on the scale of θ, along a new first axis."""
        return self.shift + self.stretch * np.array([c.quantile(below) for c in self.components])

    def quantile(self, below: ArrayLike) -> FloatArray:
        """The θ with the share `below` of the population under it."""
        # A mixture's quantile lies between its components', and bisection finds it.
        ends = self.component_quantiles(below)
        low, high = ends.min(axis=0), ends.max(axis=0)
        for _ in range(60 if len(ends) > 1 else 0):
            middle = (low + high) / 2
            under = self.cdf(middle) < np.asarray(below)
            low, high = np.where(under, middle, low), np.where(under, high, middle)
        return (low + high) / 2

    def draw(self, n: int, rng: np.random.Generator) -> FloatArray:
        """`n` independent values of θ."""
        source = rng.choice(len(self.components), n, p=[c.weight for c in self.components])
        x = np.empty(n)
        for index, part in enumerate(self.components):
            chosen = source == index
            x[chosen] = part.draw(int(chosen.sum()), rng)
        return self.shift + self.stretch * x

    @cached_property
    def tail_rates(self) -> tuple[float, float]:
        """The r for which the density falls like exp(-r|θ|), far to the left and far to the right.

        It is about zero for a t or lognormal tail, huge for a normal one, infinite at a bound.
        """
        left, right = (min(_tail_rate(c, side) for c in self.components) for side in (-1, 1))
        return left / self.stretch, right / self.stretch


def _tail_rate(part: Component, side: int) -> float:
    """The slope of the log density at the farthest point where it can still be computed."""
    if np.isfinite(part.support[side > 0]):
        return np.inf
    lower, median, upper = part.quantile(np.array([0.25, 0.5, 0.75]))
    distance = (upper - lower) * np.geomspace(0.5, 1e7, 50)
    with np.errstate(all="ignore"):
        height = part.log_density(median + side * distance)
    near, far = np.flatnonzero(np.isfinite(height))[-2:]
    return float((height[near] - height[far]) / (distance[far] - distance[near]))


def as_shape(shape: ShapeLike) -> Shape:
    """Turn what a user passes as `shape` into a `Shape`.

    The four named shapes have mean 0 and variance 1. Any other distribution is taken as it
    stands, on the logit scale; call `standardised()` on the result to compare it with those four.

    >>> as_shape("skewed")
    Shape(skewed, mean 0.00, SD 1.00)
    >>> from scipy import stats
    >>> as_shape([(0.8, stats.norm(0, 1)), (0.2, stats.norm(3, 0.5))])
    Shape(mixture, mean 0.60, SD 1.51)
    >>> as_shape(stats.t(5)).standardised()
    Shape(t, mean 0.00, SD 1.00)
    """
    if isinstance(shape, Shape):
        return shape
    if isinstance(shape, str):
        check_option("shape", shape, SHAPES)
        return _named(shape)
    if isinstance(shape, stats.Mixture):
        return _mixture(list(zip(shape.weights, shape.components, strict=True)))
    if isinstance(shape, list | tuple):
        return _mixture(shape)
    name = getattr(getattr(shape, "dist", None), "name", type(shape).__name__)
    return Shape(name, (_component(shape),))


@cache
def _named(name: str) -> Shape:
    raw = {
        "normal": stats.norm(),
        "bimodal": [(0.5, stats.norm(-1, BIMODAL_SD)), (0.5, stats.norm(1, BIMODAL_SD))],
        "skewed": stats.gamma(2),
        "logistic": stats.logistic(),
    }[name]
    return replace(as_shape(raw).standardised(), name=name)


def _mixture(pairs: Sequence[Any]) -> Shape:
    if not pairs or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise InputError("Give a mixture as (weight, distribution) pairs: [(0.5, a), (0.5, b)].")
    weights = np.array([weight for weight, _ in pairs], dtype=float)
    if not (np.all(weights > 0) and np.isclose(weights.sum(), 1)):
        raise InputError(f"A mixture's weights must be positive and add up to 1, not {weights}.")
    shares = weights / weights.sum()
    parts = (_component(one, float(share)) for share, (_, one) in zip(shares, pairs, strict=True))
    return Shape("mixture", tuple(parts))


def _component(source: Any, weight: float = 1.0) -> Component:
    if isinstance(getattr(source, "dist", None), stats.rv_continuous):
        lower, upper, variance = source.ppf, source.isf, source.var()

        def draw(n: int, rng: np.random.Generator) -> FloatArray:
            return source.rvs(size=n, random_state=rng)

    elif hasattr(source, "iccdf") and not _is_discrete(source):
        lower, upper, variance = source.icdf, source.iccdf, source.variance()

        def draw(n: int, rng: np.random.Generator) -> FloatArray:
            return source.sample(n, rng=rng)

    else:
        raise InputError(
            f"Cannot use {type(source).__name__} as a shape. Give one of {', '.join(SHAPES)}, a "
            "continuous scipy distribution with its parameters, such as scipy.stats.t(5), or a "
            "list of (weight, scipy distribution) pairs."
        )
    median = lower(0.5)
    if np.ndim(median) or not np.isfinite(median):
        raise InputError("A shape must be one distribution with valid parameters: check its scale.")
    low, high = map(float, source.support())
    moments = float(source.mean()), float(variance)
    return Component(weight, source.logpdf, source.cdf, lower, upper, draw, (low, high), *moments)


def _is_discrete(source: Any) -> bool:
    return hasattr(source, "pmf") and bool(np.any(source.pmf(source.median()) > 0))
