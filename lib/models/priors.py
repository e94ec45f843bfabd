"""Priors on the items and on the population G, and the elicitation of the two flexible arms."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import digamma, gammainccinv, log_softmax, zeta

from lib.arrays import FloatArray
from lib.errors import InputError, check_count, check_number, check_option


class ItemPrior(NamedTuple):
    """Steps ~ N(0, ·), log discrimination ~ N(·, ·) and guessing ~ Beta(·, ·)."""

    step_variance: float = 3.0
    log_slope_mean: float = 0.5
    log_slope_variance: float = 0.5
    guessing_right: float = 4.0
    guessing_wrong: float = 12.0


ITEM_PRIOR = ItemPrior()


class EffectPrior(NamedTuple):
    """Variances, in logits at a mean slope of one, of what sets persons' populations apart.

    `slope` is that of each uncorrelated, standardised combination of the covariates, so their
    coding changes nothing (Zellner's g-prior). The SDs of the groups' effects and of their log
    spreads are half-normal, so groups may be all alike.
    """

    slope: float = 4.0
    effect_sd: float = 1.0
    log_spread: float = 0.0625


EFFECT_PRIOR = EffectPrior()


class SizePrior(NamedTuple):
    """How a league's population changes with one SD of the log standard errors.

    Its location, in SDs of the estimates, and its log spread each have the slope
    scale · sinh(`tails` · u), with u standard normal. So half of the prior is on slopes too small
    to matter, and yet a strong dependence is hardly shrunk.
    """

    location: float = 0.03
    log_spread: float = 0.012
    tails: float = 2.0

    def slopes(self, u: FloatArray) -> FloatArray:
        """The two slopes, from pairs on the last axis."""
        return np.sinh(self.tails * u) * [self.location, self.log_spread]


SIZE_PRIOR = SizePrior()

# A floating base measure has a normal centre and a half-normal spread, which can be near zero.
CENTRE_VARIANCE = 3.0
SPREAD_VARIANCE = 1.0

CLUSTER_TARGETS = {"focused": (5.0, 6.0), "broad": (10.0, 45.0)}
"""The prior mean and variance of the number of occupied clusters in each arm."""

SOURCE_PRIORS = ("gaussian", *CLUSTER_TARGETS)
PRIOR_NAMES = ("adaptive", *SOURCE_PRIORS)
SMALLEST_ELICITED_SAMPLE = 50
LARGEST_CONCENTRATION = 20.0


class Mixture(NamedTuple):
    """One population: a mixture of normals."""

    weights: FloatArray
    means: FloatArray
    sds: FloatArray

    def floated(self, rng: np.random.Generator) -> "Mixture":
        """The same shape at a centre and a spread drawn from their priors."""
        centre, spread = rng.normal(0, np.sqrt([CENTRE_VARIANCE, SPREAD_VARIANCE]))
        return Mixture(self.weights, centre + abs(spread) * self.means, abs(spread) * self.sds)


class BaseMeasure(NamedTuple):
    """An atom has μ ~ N(0, `mean_variance`) and, independently, σ² ~ InvGamma(`shape`, `rate`).

    With a finite `rate_shape` each atom has a rate of its own: gamma, with the mean `rate`.
    """

    mean_variance: float
    shape: float = 2.01
    rate: float = 1.01
    rate_shape: float = np.inf


def _with_atoms(weights: FloatArray, base: BaseMeasure, rng: np.random.Generator) -> Mixture:
    means = rng.normal(0, np.sqrt(base.mean_variance), len(weights))
    variances = base.rate / rng.gamma(base.shape, 1, len(means))
    if np.isfinite(base.rate_shape):
        variances *= rng.gamma(base.rate_shape, 1 / base.rate_shape, len(means))
    return Mixture(weights, means, np.sqrt(variances))


@dataclass(frozen=True)
class Gaussian:
    """θ ~ N(μ, σ²), with μ ~ N(0, 3) and σ² ~ InvGamma(2.01, 1.01)."""

    base: ClassVar[BaseMeasure] = BaseMeasure(3.0)

    def draw(self, rng: np.random.Generator) -> Mixture:
        """One population from the prior."""
        return _with_atoms(np.ones(1), self.base, rng)


@dataclass(frozen=True)
class DirichletProcess:
    """A Dirichlet process mixture of normals, with concentration α ~ Gamma(shape, rate).

    An atom has μ ~ N(0, 2) and, independently, σ² ~ InvGamma(2.01, 1.01). The prior mean of α,
    shape / rate, may be at most 20.

    >>> mean, variance = DirichletProcess(shape=1, rate=3).cluster_moments(500)
    >>> round(mean, 1)
    3.0
    """

    shape: float
    rate: float
    base: ClassVar[BaseMeasure] = BaseMeasure(2.0)

    def __post_init__(self) -> None:
        for name, value in (("shape", self.shape), ("rate", self.rate)):
            check_number(name, value, 0, wanted="a positive number")
        if self.shape / self.rate > LARGEST_CONCENTRATION:
            raise InputError(
                f"shape / rate is {self.shape / self.rate:g}, which asks for hundreds of atoms. "
                f"Raise the rate until it is at most {LARGEST_CONCENTRATION:g}."
            )

    def concentration_rule(self) -> tuple[FloatArray, FloatArray]:
        """Nodes and log weights for expectations over α."""
        return _gamma_rule(self.shape, self.rate)

    def cluster_moments(self, n_persons: int) -> tuple[float, float]:
        """The prior mean and variance of the number of clusters that `n_persons` occupy."""
        check_count("n_persons", n_persons, 1)
        return _cluster_moments(self.shape, self.rate, n_persons)

    def draw(self, rng: np.random.Generator) -> Mixture:
        """One population from the prior, by breaking sticks until under 1e-10 is left."""
        alpha = max(rng.gamma(self.shape, 1 / self.rate), 1e-12)
        left = [1.0]
        while left[-1] > 1e-10:
            left.append(left[-1] * rng.random() ** (1 / alpha))
        weights = -np.diff(left)
        return _with_atoms(weights / weights.sum(), self.base, rng)


@dataclass(frozen=True)
class Adaptive(DirichletProcess):
    """A Dirichlet process mixture that is then stretched and shifted as a whole.

    The stretch is half-normal, so the persons may be all alike, or very different. An atom's
    variance has the usual median and heavier tails, so that a close group stays close beside
    outliers, or beside another group far away.
    """

    base: ClassVar[BaseMeasure] = BaseMeasure(2.0, shape=1.01, rate=0.5, rate_shape=2.0)

    def draw(self, rng: np.random.Generator) -> Mixture:
        """One population from the prior."""
        return super().draw(rng).floated(rng)


Prior = Gaussian | DirichletProcess


def _gamma_rule(shape: float, rate: float) -> tuple[FloatArray, FloatArray]:
    """The trapezoid rule in log α, stretched to follow the long left tail of a small shape."""
    width = min(1, shape**-0.5)
    ends = np.array([-12 * width - 25 / shape, np.log(gammainccinv(shape, 1e-30) / shape)])
    first, last = np.arcsinh(ends / width)
    points = np.linspace(first, last, 300)
    log_ratio = width * np.sinh(points)
    log_density = shape * (log_ratio - np.exp(log_ratio)) + np.log(np.cosh(points))
    return np.exp(np.maximum(log_ratio, -300)) * shape / rate, log_softmax(log_density)


def _cluster_moments(shape: float, rate: float, n_persons: int) -> tuple[float, float]:
    alpha, log_weights = _gamma_rule(shape, rate)
    weights = np.exp(log_weights)
    # Σ α/(α + i) and Σ αi/(α + i)² over i = 1 … P − 1; the first person always opens a cluster.
    opened = alpha * (digamma(alpha + n_persons) - digamma(alpha + 1))
    variance = opened - alpha**2 * (zeta(2, alpha + 1) - zeta(2, alpha + n_persons))
    mean = weights @ opened
    return float(1 + mean), float(weights @ (variance + (opened - mean) ** 2))


@cache
def elicit(name: str, n_persons: int) -> DirichletProcess:
    """The focused or broad arm for a sample size: match the mean and variance of the clusters.

    >>> prior = elicit("focused", 500)
    >>> round(prior.shape, 2), round(prior.rate, 2)
    (5.53, 8.23)
    """
    from scipy.optimize import fsolve

    check_option("elicitation", name, CLUSTER_TARGETS)
    size = max(n_persons, SMALLEST_ELICITED_SAMPLE)

    def miss(logs: FloatArray) -> FloatArray:
        shape, rate = np.exp(logs)
        return np.log(_cluster_moments(shape, rate, size)) - np.log(CLUSTER_TARGETS[name])

    shape, rate = np.exp(fsolve(miss, [1.0, 1.0]))
    return DirichletProcess(float(shape), float(rate))


def resolve_prior(prior: str | Prior, n_persons: int) -> Prior:
    """The prior that a name stands for at this sample size."""
    if isinstance(prior, Prior):
        return prior
    check_option("prior", prior, PRIOR_NAMES)
    if prior == "adaptive":
        return Adaptive(**vars(elicit("focused", n_persons)))
    return Gaussian() if prior == "gaussian" else elicit(prior, n_persons)
