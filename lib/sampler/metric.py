"""The items' mass matrix: the Hessian of the log posterior, averaged over warm-up."""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.sampler.affine import AFFINE
from lib.sampler.state import State, displace
from lib.sampler.target import Target, log_density

_NUDGE = 1e-4
_LEAST_CURVATURE = 0.3


def curvature(target: Target, state: State, affine: bool) -> FloatArray:
    """Minus the Hessian in the position and, if `affine`, in G's location and spread."""
    size = len(state.position) + AFFINE * affine
    gradients = np.empty((size + 1, size))
    _nudged_gradients(target, state, gradients)
    return (gradients[-1] - gradients[:-1]) / _NUDGE


@bare_kernel
def _nudged_gradients(target: Target, state: State, gradients: FloatArray) -> None:
    """Nudge each coordinate in turn, undoing the nudge before; the last row has none."""
    size = gradients.shape[1]
    step = state.work.step[:size]
    for i in range(size + 1):
        for j in range(size):
            step[j] = _NUDGE * (int(j == i) - int(j == i - 1))
        displace(target.design, state, step)
        # A constant flag would compile `log_density` a second time.
        log_density(target, state, size > 0, size > len(state.position))
        for j in range(size):
            gradients[i, j] = state.work.by_position[j]


def whitening(hessian: FloatArray) -> FloatArray:
    """W with WᵀW the inverse of the Hessian, once that is made positive definite."""
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
    return np.ascontiguousarray((vectors / np.sqrt(np.abs(values).clip(_LEAST_CURVATURE))).T)
