"""The loop that drives the moves."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.sampler.gauge import Gauge
from lib.sampler.moves.atom_dynamics import atom_masses
from lib.sampler.moves.frame import move_frame, move_frame_with_atoms
from lib.sampler.moves.hamiltonian import Trajectory, hamiltonian_move
from lib.sampler.moves.metropolis import metropolis_moves
from lib.sampler.moves.state import State, copy_atoms, frame_of, gauge_of
from lib.sampler.population_prior import (
    LOG_SD,
    MEAN,
    WEIGHT,
    PopulationPrior,
    log_base,
    log_frame_prior,
)
from lib.sampler.seam import own_moves

BLOCK, ATOMS, BOTH = range(3)
_ACCEPTANCE = (0.9, 0.8, 0.8)
_LONGEST_STEP = 1.2
_MOST_BLOCK_STEPS = 48


class Tuning(NamedTuple):
    """What warm-up settles. The arrays have an entry for each kind of trajectory."""

    step_sizes: FloatArray
    n_steps: IntArray  # zero skips that kind; the block's number follows from `length`
    length: float  # of the block's trajectory
    n_jumps: int  # Metropolis moves in each iteration
    whitening: FloatArray
    scale: float  # a typical gauge, for trajectories in which the gauge itself moves
    per_person: FloatArray  # information about an atom's mean and log SD
    noise: float  # a typical person's error variance, on the working scale


class Segment(NamedTuple):
    """How to run the next iterations of a chain."""

    thin: int
    adaptation: float  # the first gain on the log step sizes; zero once warm-up is over
    climbing: bool  # see `Trajectory`
    signals: IntArray  # iterations done, written here; and a request to stop, read here


class Record(NamedTuple):
    """The draws of one segment, on the working scale."""

    positions: FloatArray
    atoms: FloatArray  # each draw's atoms after the last one's
    atom_start: IntArray
    log_likelihood: FloatArray
    height: FloatArray  # the log likelihood, with the log prior of the occupied atoms
    acceptance: FloatArray  # over the trajectories since the last draw: their mean chance,
    divergence: FloatArray  # and the share of them that diverged

    @classmethod
    def blank(cls, state: State, n_draws: int) -> "Record":
        """Room for this many draws. Memory is taken only for the atoms that come to be written."""
        positions = np.empty((n_draws, len(state.whole)))
        atoms, atom_start = (
            np.empty((n_draws * len(state.atoms), 3)),
            np.zeros(n_draws + 1, np.int64),
        )
        return cls(positions, atoms, atom_start, *np.zeros((4, n_draws)))

    def atoms_of(self, first: int, end: int) -> FloatArray:
        """The atoms of the draws from `first` up to `end`."""
        return self.atoms[self.atom_start[first] : self.atom_start[end]]


@bare_kernel
def advance(
    prior: PopulationPrior,
    tuning: Tuning,
    state: State,
    segment: Segment,
    record: Record,
    rng: np.random.Generator,
) -> None:
    """Fill the record. While adapting, this changes `tuning.step_sizes` in place."""
    n_steps, typical = tuning.n_steps, typical_log_base(prior)
    share = 1 / (segment.thin * (int(n_steps[BLOCK] > 0) + (n_steps[ATOMS] + n_steps[BOTH] > 0)))
    for iteration in range(len(record.log_likelihood) * segment.thin):
        if segment.signals[1]:
            break
        draw = iteration // segment.thin
        for kind in range(3):
            if tuning.n_steps[kind]:
                scale = frame_of(prior, state).scale
                path = _plan(prior, tuning, scale, kind, segment.climbing, rng)
                chance, diverged = hamiltonian_move(prior, state, path, rng)
                record.acceptance[draw] += share * chance
                record.divergence[draw] += share * diverged
                gain = segment.adaptation / (1 + iteration / 10)
                adapted = tuning.step_sizes[kind] * np.exp(gain * (chance - _ACCEPTANCE[kind]))
                tuning.step_sizes[kind] = min(adapted, _LONGEST_STEP)
        level = metropolis_moves(prior, state, tuning.n_jumps, rng)
        if prior.floats:
            move_frame(prior, state, rng)
            # The block's trajectory, where there is one, has already moved G's location and spread.
            level = move_frame_with_atoms(prior, state, 1 if n_steps[BLOCK] else 4, level, rng)
        level = own_moves(state.block, prior, state, level, rng)
        record.log_likelihood[draw] = level
        segment.signals[0] += 1
        if (iteration + 1) % segment.thin == 0:
            _write(record, draw, state.whole, state.atoms[: state.n_atoms[0]])
            record.height[draw] = level + _log_prior_of_occupied(prior, state, typical)


@bare_kernel
def _plan(
    prior: PopulationPrior,
    tuning: Tuning,
    current_scale: float,
    kind: int,
    climbing: bool,
    rng: np.random.Generator,
) -> Trajectory:
    """A trajectory with a jittered step, so that no direction can fall into resonance."""
    step, n_steps = tuning.step_sizes[kind], tuning.n_steps[kind]
    if kind == BLOCK:
        n_steps = min(int(tuning.length / step + rng.random()), _MOST_BLOCK_STEPS)
    step *= 0.7 + 0.5 * rng.random()
    scale = current_scale if kind == ATOMS or prior.floats else tuning.scale
    masses = atom_masses(prior, scale, tuning.per_person)
    block_step, atom_step = 0.0 if kind == ATOMS else step, 0.0 if kind == BLOCK else step
    return Trajectory(n_steps, block_step, atom_step, tuning.whitening, masses, climbing)


@bare_kernel
def _log_prior_of_occupied(prior: PopulationPrior, state: State, typical: float) -> float:
    """Each atom is measured against a typical one, or a chain would be low for having many."""
    frame, atoms = frame_of(prior, state), state.atoms
    total = log_frame_prior(gauge_of(state), frame)[0] if prior.floats else 0.0
    for k in range(state.n_atoms[0]):
        occupied = min(atoms[k, WEIGHT] * prior.n_persons, 1.0)
        total += occupied * (log_base(prior, frame, atoms[k, MEAN], atoms[k, LOG_SD])[0] - typical)
    return total


@bare_kernel
def typical_log_base(prior: PopulationPrior) -> float:
    """The mean of `log_base` over the base measure: a sum over log σ, and −½ for μ."""
    total = mass = 0.0
    for node in range(-40, 41):
        value = log_base(prior, Gauge(1.0, 0.0), 0.0, node / 4)[0]
        total, mass = total + value * np.exp(value), mass + np.exp(value)
    return total / mass - 0.5


@bare_kernel
def _write(record: Record, draw: int, position: FloatArray, atoms: FloatArray) -> None:
    for i in range(len(position)):
        record.positions[draw, i] = position[i]
    copy_atoms(atoms, record.atoms[record.atom_start[draw] :])
    record.atom_start[draw + 1] = record.atom_start[draw] + len(atoms)
