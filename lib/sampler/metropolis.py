"""Metropolis moves on a mixture, for what a trajectory cannot do: change K, and jump."""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.sampler.birth_death import propose_birth, propose_death
from lib.sampler.item_prior import Gauge
from lib.sampler.marginal import integrate, marginal, write_shares
from lib.sampler.population_prior import (
    LOG_SD,
    MEAN,
    WEIGHT,
    PopulationPrior,
    draw_base,
    log_base,
    log_weight_prior,
)
from lib.sampler.state import State, copy_atoms, gauge_of


@bare_kernel
def metropolis_moves(
    prior: PopulationPrior, state: State, n_moves: int, rng: np.random.Generator
) -> float:
    """Make several moves, and return the log likelihood after them."""
    evidence, gauge, count = state.evaluation.evidence, gauge_of(state), state.n_atoms[0]
    atoms, spare, shares = state.atoms, state.work.spare_atoms, state.fitted.shares
    current = marginal(evidence, atoms[:count], state.fitted)
    for _ in range(n_moves):
        # The atoms' order means nothing. With the chosen one last, only its shares can change.
        kind, chosen, last = 12 * rng.random(), int(count * rng.random()), count - 1
        _swap(atoms, chosen, last)
        _swap(shares, chosen, last)
        copy_atoms(atoms[:count], spare)
        proposal, log_ratio = spare[:count], 0.0
        if kind < 3:
            if count == len(atoms):
                continue
            proposal = spare[: count + 1]
            log_ratio = propose_birth(prior, gauge, proposal, rng)
        elif kind < 5:
            proposal[last, MEAN], proposal[last, LOG_SD] = draw_base(prior, gauge, rng)
        elif kind < 7:
            log_ratio = _propose_walk(prior, gauge, proposal[last], rng)
        elif count == 1:
            continue
        elif kind < 10:
            proposal = spare[:last]
            log_ratio = propose_death(prior, proposal)
        else:
            log_ratio = _propose_transfer(prior, proposal, last, rng)
        write_shares(evidence, proposal[last:], shares[last:])
        proposed = integrate(evidence, proposal, state.fitted)
        if np.log(rng.random()) < log_ratio + proposed - current:
            copy_atoms(proposal, atoms)
            count, current = len(proposal), proposed
        else:
            write_shares(evidence, atoms[last:count], shares[last:])
    state.n_atoms[0] = count
    return current


@bare_kernel
def _swap(rows: FloatArray, a: int, b: int) -> None:
    for j in range(rows.shape[1]):
        rows[a, j], rows[b, j] = rows[b, j], rows[a, j]


@bare_kernel
def _propose_walk(
    prior: PopulationPrior, gauge: Gauge, atom: FloatArray, rng: np.random.Generator
) -> float:
    """Walk one atom, by a step between its likely precision and the width of the base measure."""
    step = (1 + prior.n_persons * atom[WEIGHT]) ** (-rng.random() / 2)
    before = log_base(prior, gauge, atom[MEAN], atom[LOG_SD])[0]
    atom[MEAN] += step * gauge.scale * rng.standard_normal()
    atom[LOG_SD] += step / 2 * rng.standard_normal()
    return log_base(prior, gauge, atom[MEAN], atom[LOG_SD])[0] - before


@bare_kernel
def _propose_transfer(
    prior: PopulationPrior, atoms: FloatArray, k: int, rng: np.random.Generator
) -> float:
    """Walk the log ratio of two weights with their sum fixed; the Jacobian is their product."""
    other = (k + 1 + int((len(atoms) - 1) * rng.random())) % len(atoms)
    both = atoms[k, WEIGHT] + atoms[other, WEIGHT]
    step = 4 * (1 + prior.n_persons * both) ** (-rng.random() / 2)
    odds = atoms[k, WEIGHT] / atoms[other, WEIGHT] * np.exp(step * rng.standard_normal())
    log_ratio = 0.0
    for index, new in ((k, both * odds / (1 + odds)), (other, both / (1 + odds))):
        old, atoms[index, WEIGHT] = atoms[index, WEIGHT], new
        log_ratio += np.log(new / old) + log_weight_prior(new, prior.cutoff)
        log_ratio -= log_weight_prior(old, prior.cutoff)
    return log_ratio
