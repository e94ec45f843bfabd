"""Where a chain is, with all the room that its moves need. Moves change it in place."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.sampler.affine import AFFINE, carry_frame, move_affinely, population_mean
from lib.sampler.gauge import Gauge
from lib.sampler.population_prior import PopulationPrior
from lib.sampler.seam import Evidence, Likelihood, Marginal, move_to


class Work(NamedTuple):
    """Gradients, momenta and spare copies. Nothing here outlives a move."""

    by_position: FloatArray
    speeds: FloatArray
    step: FloatArray
    spare_position: FloatArray
    by_atom: FloatArray
    momenta: FloatArray
    spare_atoms: FloatArray
    z: FloatArray


class State(NamedTuple):
    """The position and the first `n_atoms` atoms. The rest follows the position."""

    whole: FloatArray  # the position, with any coordinates that the block holds back
    position: FloatArray  # a view of the others
    atoms: FloatArray
    n_atoms: IntArray  # one number
    gauge: FloatArray  # scale and shift
    frame: FloatArray  # the base measure's scale and shift; used only if it floats
    likelihood: Likelihood
    block: tuple
    fitted: Marginal
    work: Work

    @property
    def live_atoms(self) -> FloatArray:
        """The atoms in use."""
        return self.atoms[: self.n_atoms[0]]


def new_state(
    evidence: Evidence, position: FloatArray, atoms: FloatArray, most_atoms: int
) -> State:
    """A state with a workspace of its own, and its frame at the mean of the atoms."""
    room, by_atom, momenta, spare_atoms = np.zeros((4, most_atoms, 3))
    room[: len(atoms)] = atoms
    whole, free = position.copy(), len(position) - evidence.hints.held
    by_position, speeds, step, spare = np.zeros((4, free + AFFINE))
    likelihood, block = evidence.workspace()
    state = State(
        whole=whole,
        position=whole[:free],
        atoms=room,
        n_atoms=np.array([len(atoms)], np.int64),
        gauge=np.array([1.0, 0.0]),
        frame=np.array([1.0, population_mean(atoms)]),
        likelihood=likelihood,
        block=block,
        fitted=Marginal.blank(likelihood, most_atoms),
        work=Work(
            by_position, speeds, step, spare, by_atom, momenta, spare_atoms, np.zeros(most_atoms)
        ),
    )
    refresh(state)
    return state


def copied(evidence: Evidence, state: State) -> State:
    """A state at the same place, in a new workspace of this evidence."""
    copy = new_state(evidence, state.whole, state.live_atoms, len(state.atoms))
    copy.frame[:] = state.frame
    return copy


@bare_kernel
def refresh(state: State) -> None:
    """Bring the gauge, the block and the likelihood up to date with the position."""
    state.gauge[0], state.gauge[1] = move_to(state.block, state.whole)


@bare_kernel
def displace(state: State, step: FloatArray) -> None:
    """Add a step to the position and, if it has two entries more, to G's location and spread."""
    for i in range(len(state.position)):
        state.position[i] += step[i]
    if len(step) > len(state.position):
        atoms = state.atoms[: state.n_atoms[0]]
        centre, frame = population_mean(atoms), Gauge(state.frame[0], state.frame[1])
        move_affinely(atoms, centre, step[-2], step[-1])
        state.frame[0], state.frame[1] = carry_frame(frame, centre, step[-2], step[-1])
    refresh(state)


@bare_kernel
def gauge_of(state: State) -> Gauge:
    """The gauge, by name."""
    return Gauge(state.gauge[0], state.gauge[1])


@bare_kernel
def frame_of(prior: PopulationPrior, state: State) -> Gauge:
    """Where the base measure sits."""
    return Gauge(state.frame[0], state.frame[1]) if prior.floats else gauge_of(state)


@bare_kernel
def copy_atoms(atoms: FloatArray, into: FloatArray) -> None:
    """Copy atoms to the start of an array with room for them."""
    for k in range(len(atoms)):
        for column in range(3):
            into[k, column] = atoms[k, column]
