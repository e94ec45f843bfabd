"""The prior on G, as a density over a variable number of atoms.

A Dirichlet process has infinitely many atoms, nearly all too light to hold anyone. Cut off weights
below ε = 0.01/P softly, and integrate α out. The K atoms that remain have, on the simplex,

    p(K, w, μ, σ) ∝ V(K)/K! · Π w/(w² + ε²) · base(μ, σ),
    V(K) = ∫ p(α) α^K Γ(α) exp(γα) ε^α dα,   with γ Euler's constant.

The Gaussian prior is one atom that stays alone.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammainccinv, gammaln, logsumexp

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.models.priors import (
    SMALLEST_ELICITED_SAMPLE,
    VARIANCE_RATE,
    VARIANCE_SHAPE,
    Gaussian,
    Prior,
)
from lib.sampler.elementary import exp, log
from lib.sampler.item_prior import Gauge

# Atoms are the rows of one array, on the working scale. These are its columns.
WEIGHT, MEAN, LOG_SD = range(3)

_MOST_ATOMS = 1000


class PopulationPrior(NamedTuple):
    """A prior on G in the form that the kernels read."""

    is_mixture: bool
    n_persons: float
    mean_variance: float
    cutoff: float
    log_growth: FloatArray  # at K: log V(K + 1)/((K + 1) V(K))

    @property
    def most_atoms(self) -> int:
        """The number of atoms past which births are refused."""
        return max(len(self.log_growth) - 1, 1)


@lru_cache(maxsize=32)
def tabulate(prior: Prior, n_persons: int) -> PopulationPrior:
    """Tabulate V for a sample of this size."""
    cutoff = 0.01 / max(n_persons, SMALLEST_ELICITED_SAMPLE)
    if isinstance(prior, Gaussian):
        return PopulationPrior(False, float(n_persons), prior.mean_variance, cutoff, np.empty(0))
    alpha, log_weights = prior.concentration_rule()
    # The formula for V assumes αε ≪ 1; no α beyond that leaves fewer than _MOST_ATOMS atoms.
    alpha, log_weights = alpha[alpha * cutoff < 0.1], log_weights[alpha * cutoff < 0.1]
    log_weights = log_weights + gammaln(alpha) + alpha * (np.euler_gamma + np.log(cutoff))
    counts = np.arange(_MOST_ATOMS + 1)
    log_v = logsumexp(log_weights + counts[:, None] * np.log(alpha), axis=1)
    # Leave room for what the largest likely α gives, and for many more atoms that data demand.
    most = min(
        _MOST_ATOMS, 100 + int(-np.log(cutoff) * gammainccinv(prior.shape, 1e-7) / prior.rate)
    )
    log_growth = np.append((np.diff(log_v) - np.log(counts[1:]))[:most], -np.inf)
    return PopulationPrior(True, float(n_persons), prior.mean_variance, cutoff, log_growth)


@bare_kernel
def log_weight_prior(weight: float, cutoff: float) -> float:
    """log w/(w² + ε²)."""
    return log(weight / (weight**2 + cutoff**2))


@bare_kernel
def log_base(
    prior: PopulationPrior, gauge: Gauge, mean: float, log_sd: float
) -> tuple[float, float, float]:
    """The log base density of one atom on the working scale, and its slopes in μ and log σ.

    It leaves out the normaliser, which is the same for all atoms.
    """
    by_mean = (gauge.shift - mean) / (prior.mean_variance * gauge.scale**2)
    rate = VARIANCE_RATE * gauge.scale**2 * exp(-2 * log_sd)
    value = by_mean * (mean - gauge.shift) / 2 - 2 * VARIANCE_SHAPE * log_sd - rate
    return value, by_mean, 2 * (rate - VARIANCE_SHAPE)


@bare_kernel
def draw_base(
    prior: PopulationPrior, gauge: Gauge, rng: np.random.Generator
) -> tuple[float, float]:
    """The mean and log SD of one atom from the base measure, on the working scale."""
    mean = gauge.shift + gauge.scale * np.sqrt(prior.mean_variance) * rng.standard_normal()
    variance = VARIANCE_RATE / rng.standard_gamma(VARIANCE_SHAPE)
    return mean, np.log(gauge.scale**2 * variance) / 2


@bare_kernel
def add_base_prior(
    prior: PopulationPrior, gauge: Gauge, atoms: FloatArray, by_atom: FloatArray
) -> tuple[float, Gauge]:
    """The log base density of all atoms and its gradient in (log A, D); adds to `by_atom`."""
    total = len(atoms) * (2 * VARIANCE_SHAPE - 1) * log(gauge.scale)
    by_log_scale, by_shift = 0.0, 0.0
    for k in range(len(atoms)):
        value, by_mean, by_log_sd = log_base(prior, gauge, atoms[k, MEAN], atoms[k, LOG_SD])
        total += value
        by_atom[k, MEAN] += by_mean
        by_atom[k, LOG_SD] += by_log_sd
        # Moving the gauge is moving the atoms the opposite way.
        by_shift -= by_mean
        by_log_scale -= 1 + by_mean * (atoms[k, MEAN] - gauge.shift) + by_log_sd
    return total, Gauge(by_log_scale, by_shift)
