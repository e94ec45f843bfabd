"""Proposals that add an atom to G or take one away.

A birth draws its atom from the base measure and its weight u from u/(u² + ε²), and scales the K
other weights by 1 − u. The newborn's prior cancels against its proposal, leaving the normaliser
of that density, the growth of V(K)/K!, the Jacobian (1 − u)^(K − 1), and the others' weight prior.
A death undoes a birth.
"""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.item_prior import Gauge
from lib.sampler.population_prior import (
    LOG_SD,
    MEAN,
    WEIGHT,
    PopulationPrior,
    draw_base,
    log_weight_prior,
)


@kernel
def propose_birth(
    prior: PopulationPrior, gauge: Gauge, atoms: FloatArray, rng: np.random.Generator
) -> tuple[FloatArray, float]:
    """The new atoms, and the log acceptance ratio apart from the likelihood."""
    weight = prior.cutoff * np.sqrt(np.expm1(2 * _normaliser(prior) * rng.random()))
    born = np.empty((len(atoms) + 1, 3))
    for k in range(len(atoms)):
        born[k, WEIGHT] = atoms[k, WEIGHT] * (1 - weight)
        born[k, MEAN], born[k, LOG_SD] = atoms[k, MEAN], atoms[k, LOG_SD]
    born[-1, WEIGHT] = weight
    born[-1, MEAN], born[-1, LOG_SD] = draw_base(prior, gauge, rng)
    return born, _log_birth_ratio(prior, atoms, 1 - weight)


@kernel
def propose_death(
    prior: PopulationPrior, atoms: FloatArray, dying: int
) -> tuple[FloatArray, float]:
    """The remaining atoms, and the log acceptance ratio apart from the likelihood."""
    if len(atoms) == 1:
        return atoms, -np.inf
    left, kept = np.empty((len(atoms) - 1, 3)), 0.0
    for k in range(len(left)):
        for column in range(3):
            left[k, column] = atoms[k + (k >= dying), column]
        kept += left[k, WEIGHT]
    for k in range(len(left)):
        left[k, WEIGHT] /= kept
    return left, -_log_birth_ratio(prior, left, kept)


@kernel
def _normaliser(prior: PopulationPrior) -> float:
    return np.log1p(1 / prior.cutoff**2) / 2


@kernel
def _log_birth_ratio(prior: PopulationPrior, before: FloatArray, kept: float) -> float:
    count = len(before)
    ratio = prior.log_growth[count] + np.log(_normaliser(prior))
    ratio += (count - 1) * np.log(kept)
    for k in range(count):
        ratio += log_weight_prior(before[k, WEIGHT] * kept, prior.cutoff)
        ratio -= log_weight_prior(before[k, WEIGHT], prior.cutoff)
    return ratio
