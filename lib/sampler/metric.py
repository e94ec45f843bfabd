"""The items' mass matrix: the Hessian of the log posterior, averaged over warm-up."""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.target import State, Target, density, state_at

_NUDGE = 1e-4
_LEAST_CURVATURE = 0.3


@kernel
def curvature(target: Target, state: State) -> FloatArray:
    """Minus the Hessian in the items' position, from differences of the gradient."""
    size, nodes = len(state.position), state.evaluation.evidence.nodes
    # A constant flag would compile `density` a second time.
    of_items, of_atoms = size > 0, size < 0
    here, result = density(target, state, of_items, of_atoms).by_position, np.empty((size, size))
    for i in range(size):
        position = state.position.copy()
        position[i] += _NUDGE
        nudged = state_at(target.design, nodes, position, state.atoms)
        there = density(target, nudged, of_items, of_atoms).by_position
        for j in range(size):
            result[i, j] = (here[j] - there[j]) / _NUDGE
    return result


def whitening(hessian: FloatArray) -> FloatArray:
    """W with WᵀW the inverse of the Hessian, once that is made positive definite."""
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
    return np.ascontiguousarray((vectors / np.sqrt(np.abs(values).clip(_LEAST_CURVATURE))).T)
