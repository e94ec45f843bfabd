"""The loop that drives the moves."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import kernel
from lib.sampler.atom_dynamics import atom_masses
from lib.sampler.hamiltonian import Trajectory, hamiltonian_move
from lib.sampler.metropolis import metropolis_moves
from lib.sampler.rescale import move_everything, move_gauge
from lib.sampler.target import State, Target

ITEMS, ATOMS, BOTH = range(3)
_TARGET_ACCEPTANCE = 0.8
_MOST_ITEM_STEPS = 48


class Tuning(NamedTuple):
    """What warm-up settles. The arrays have an entry for each kind of trajectory."""

    step_sizes: FloatArray
    n_steps: IntArray  # none skips that kind; the items' number follows from `length`
    length: float
    n_jumps: int
    whitening: FloatArray
    scale: float  # a typical gauge, for trajectories in which the gauge itself moves
    atom_variance: float  # a typical atom's, on the scale of the priors
    noise: float  # a typical person's error variance, on the working scale


class Stretch(NamedTuple):
    """One run of a chain."""

    n_draws: int
    thin: int
    adaptation: float  # the first gain on the log step sizes; zero once warm-up is over
    climbing: bool
    signals: IntArray  # iterations done, written here; and a request to stop, read here


class Record(NamedTuple):
    """The draws of one stretch, on the working scale."""

    slopes: FloatArray
    intercepts: FloatArray
    guessing: FloatArray
    atoms: FloatArray  # (draw, atom, column), padded with zeros
    log_likelihood: FloatArray


@kernel
def advance(
    target: Target, tuning: Tuning, state: State, stretch: Stretch, rng: np.random.Generator
) -> tuple[State, Record]:
    """Run a stretch. While adapting, this changes `tuning.step_sizes` in place."""
    n_draws, prior = stretch.n_draws, target.population
    n_items, n_steps = len(target.design.n_answered), len(target.design.n_passed)
    slopes, guessing = np.empty((n_draws, n_items)), np.empty((n_draws, n_items))
    intercepts, log_likelihood = np.empty((n_draws, n_steps)), np.empty(n_draws)
    atoms = np.zeros((n_draws, len(state.atoms), 3))
    for iteration in range(n_draws * stretch.thin):
        if stretch.signals[1]:
            break
        for kind in range(3):
            if tuning.n_steps[kind]:
                path = _plan(target, tuning, state, kind, stretch.climbing, rng)
                state, chance = hamiltonian_move(target, state, path, rng)
                gain = stretch.adaptation / (1 + iteration / 10)
                adapted = tuning.step_sizes[kind] * np.exp(gain * (chance - _TARGET_ACCEPTANCE))
                tuning.step_sizes[kind] = min(adapted, 1.2)
        if len(state.evaluation.evidence.variances):
            state = move_everything(prior, move_gauge(prior, state, rng), rng)
        draw = iteration // stretch.thin
        state, log_likelihood[draw] = metropolis_moves(prior, state, tuning.n_jumps, rng)
        stretch.signals[0] += 1
        if (iteration + 1) % stretch.thin == 0:
            parameters = state.evaluation.parameters
            for i in range(n_items):
                slopes[draw, i], guessing[draw, i] = parameters.slopes[i], parameters.guessing[i]
            for s in range(n_steps):
                intercepts[draw, s] = parameters.intercepts[s]
            atoms = _store(atoms, draw, state.atoms)
    return state, Record(slopes, intercepts, guessing, atoms, log_likelihood)


@kernel
def _plan(
    target: Target,
    tuning: Tuning,
    state: State,
    kind: int,
    climbing: bool,
    rng: np.random.Generator,
) -> Trajectory:
    """A trajectory with a jittered step, so that no direction can fall into resonance."""
    step, n_steps = tuning.step_sizes[kind], tuning.n_steps[kind]
    if kind == ITEMS:
        n_steps = min(int(tuning.length / step + rng.random()), _MOST_ITEM_STEPS)
    step *= 0.7 + 0.5 * rng.random()
    scale = state.gauge.scale if kind == ATOMS else tuning.scale
    masses = atom_masses(target.population, scale, tuning.atom_variance * scale**2, tuning.noise)
    item_step, atom_step = 0.0 if kind == ATOMS else step, 0.0 if kind == ITEMS else step
    return Trajectory(n_steps, item_step, atom_step, tuning.whitening, masses, climbing)


@kernel
def _store(stored: FloatArray, draw: int, atoms: FloatArray) -> FloatArray:
    """Write one draw's atoms, widening the store if they do not fit."""
    if len(atoms) > stored.shape[1]:
        wider = np.zeros((len(stored), len(atoms) + len(atoms) // 2, 3))
        for earlier in range(draw):
            for k in range(stored.shape[1]):
                for column in range(3):
                    wider[earlier, k, column] = stored[earlier, k, column]
        stored = wider
    for k in range(len(atoms)):
        for column in range(3):
            stored[draw, k, column] = atoms[k, column]
    return stored
