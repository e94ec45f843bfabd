"""One Hamiltonian Monte Carlo move of the items, of the atoms of G, or of both together."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.atom_dynamics import Masses, atom_energy, drift_atoms, kick_atoms, launch
from lib.sampler.target import State, Target, density, state_at

_DIVERGED = 1000.0


class Trajectory(NamedTuple):
    """How to move. A block with a step size of zero is held still."""

    n_steps: int
    item_step: float
    atom_step: float
    whitening: FloatArray  # W, with WᵀW the inverse of the items' mass matrix
    masses: Masses
    climbing: bool  # early in warm-up, also accept whatever raises the density


@kernel
def hamiltonian_move(
    target: Target, start: State, path: Trajectory, rng: np.random.Generator
) -> tuple[State, float]:
    """Returns the next state, and the probability with which the proposal was accepted."""
    of_items, of_atoms, prior = path.item_step > 0, path.atom_step > 0, target.population
    speeds = np.empty(len(start.position) if of_items else 0)
    for i in range(len(speeds)):
        speeds[i] = rng.standard_normal()
    coordinates = momenta = start.atoms
    energy = _kinetic(speeds)
    if of_atoms:
        coordinates, momenta = launch(prior, path.masses, start.atoms, rng)
        energy += atom_energy(prior, path.masses, coordinates, momenta)

    state, first, gain = start, 0.0, 0.0
    for step in range(path.n_steps + 1):
        here = density(target, state, of_items, of_atoms)
        first = here.value if step == 0 else first
        gain = here.value - first
        if not gain > -_DIVERGED - energy:
            return start, 0.0
        share = 0.5 if step in (0, path.n_steps) else 1.0
        if of_items:
            _kick_items(path.whitening, speeds, here.by_position, share * path.item_step)
        if of_atoms:
            kick = share * path.atom_step
            kick_atoms(prior, path.masses, coordinates, momenta, here.by_atom, kick)
        if step == path.n_steps:
            break
        if of_atoms:
            atoms = drift_atoms(prior, path.masses, coordinates, momenta, path.atom_step)
            state = State(state.position, state.gauge, state.evaluation, atoms)
        if of_items:
            position = _drift_items(path.whitening, speeds, state.position, path.item_step)
            state = state_at(target.design, state.evaluation.evidence.nodes, position, state.atoms)

    log_ratio = gain + energy - _kinetic(speeds)
    if of_atoms:
        log_ratio -= atom_energy(prior, path.masses, coordinates, momenta)
    if not np.isfinite(log_ratio):
        return start, 0.0
    chance = 1.0 if log_ratio > 0 or (path.climbing and gain > 0) else np.exp(log_ratio)
    return (state if rng.random() < chance else start), chance


@kernel
def _kinetic(speeds: FloatArray) -> float:
    energy = 0.0
    for i in range(len(speeds)):
        energy += speeds[i] ** 2 / 2
    return energy


@kernel
def _kick_items(
    whitening: FloatArray, speeds: FloatArray, gradient: FloatArray, step: float
) -> None:
    for i in range(len(speeds)):
        force = 0.0
        for j in range(len(gradient)):
            force += whitening[i, j] * gradient[j]
        speeds[i] += step * force


@kernel
def _drift_items(
    whitening: FloatArray, speeds: FloatArray, position: FloatArray, step: float
) -> FloatArray:
    moved = position.copy()
    for i in range(len(speeds)):
        distance = step * speeds[i]
        for j in range(len(moved)):
            moved[j] += distance * whitening[i, j]
    return moved
