"""Metropolis moves on a mixture, for what a trajectory cannot do: change K, and jump."""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.birth_death import propose_birth, propose_death
from lib.sampler.item_prior import Gauge
from lib.sampler.marginal import marginal
from lib.sampler.population_prior import (
    LOG_SD,
    MEAN,
    WEIGHT,
    PopulationPrior,
    draw_base,
    log_base,
    log_weight_prior,
)
from lib.sampler.target import State


@kernel
def metropolis_moves(
    prior: PopulationPrior, state: State, n_moves: int, rng: np.random.Generator
) -> tuple[State, float]:
    """Make several moves; return the new state and its log likelihood."""
    position, gauge, evaluation, atoms = state
    current = marginal(evaluation.evidence, atoms).value
    for _ in range(n_moves):
        kind, chosen = 12 * rng.random(), int(len(atoms) * rng.random())
        if kind < 3:
            proposal, log_ratio = propose_birth(prior, gauge, atoms, rng)
        elif kind < 6:
            proposal, log_ratio = propose_death(prior, atoms, chosen)
        elif kind < 8:
            proposal, log_ratio = atoms.copy(), 0.0
            proposal[chosen, MEAN], proposal[chosen, LOG_SD] = draw_base(prior, gauge, rng)
        elif kind < 10:
            proposal, log_ratio = _propose_walk(prior, gauge, atoms, chosen, rng)
        else:
            proposal, log_ratio = _propose_transfer(prior, atoms, chosen, rng)
        if log_ratio > -np.inf:
            proposed = marginal(evaluation.evidence, proposal).value
            if np.log(rng.random()) < log_ratio + proposed - current:
                atoms, current = proposal, proposed
    return State(position, gauge, evaluation, atoms), current


@kernel
def _propose_walk(
    prior: PopulationPrior, gauge: Gauge, atoms: FloatArray, k: int, rng: np.random.Generator
) -> tuple[FloatArray, float]:
    """Walk one atom, by a step between its likely precision and the width of the base measure."""
    step = (1 + prior.n_persons * atoms[k, WEIGHT]) ** (-rng.random() / 2)
    moved = atoms.copy()
    moved[k, MEAN] += step * gauge.scale * rng.standard_normal()
    moved[k, LOG_SD] += step / 2 * rng.standard_normal()
    after = log_base(prior, gauge, moved[k, MEAN], moved[k, LOG_SD])[0]
    return moved, after - log_base(prior, gauge, atoms[k, MEAN], atoms[k, LOG_SD])[0]


@kernel
def _propose_transfer(
    prior: PopulationPrior, atoms: FloatArray, k: int, rng: np.random.Generator
) -> tuple[FloatArray, float]:
    """Walk the log ratio of two weights with their sum fixed; the Jacobian is their product."""
    if len(atoms) == 1:
        return atoms, -np.inf
    other = (k + 1 + int((len(atoms) - 1) * rng.random())) % len(atoms)
    both = atoms[k, WEIGHT] + atoms[other, WEIGHT]
    step = 4 * (1 + prior.n_persons * both) ** (-rng.random() / 2)
    odds = atoms[k, WEIGHT] / atoms[other, WEIGHT] * np.exp(step * rng.standard_normal())
    moved, log_ratio = atoms.copy(), 0.0
    moved[k, WEIGHT], moved[other, WEIGHT] = both * odds / (1 + odds), both / (1 + odds)
    for index in (k, other):
        new, old = moved[index, WEIGHT], atoms[index, WEIGHT]
        log_ratio += np.log(new / old) + log_weight_prior(new, prior.cutoff)
        log_ratio -= log_weight_prior(old, prior.cutoff)
    return moved, log_ratio
