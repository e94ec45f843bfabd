"""A few weighted units that stand in for a crowd of similar ones, when G is sampled.

A unit's log marginal likelihood is a smooth function of its estimate and its error. So within a
small box of those two, any weights that reproduce the sums of all cubics in them reproduce its sum
too. By Carathéodory's theorem ten units are enough, and non-negative least squares finds them.
"""

import numpy as np
from numpy.polynomial.legendre import legvander2d
from scipy.optimize import nnls

from lib.arrays import BoolArray, FloatArray, IntArray

_DEGREE = 3
_CUBICS = np.add.outer(range(_DEGREE + 1), range(_DEGREE + 1)).ravel() <= _DEGREE
_CROWD = 16
_BANDS_PER_OCTAVE = 2  # of the error; a box is as wide as the least error in its band


def stand_in_weights(
    estimates: FloatArray, errors: FloatArray, sizes: IntArray, simple: BoolArray
) -> FloatArray:
    """How many units each row is to count for. Only `simple` rows in a crowd change.

    >>> estimates = np.linspace(0, 0.9, 100)
    >>> weights = stand_in_weights(estimates, np.ones(100), np.ones(100), np.ones(100, bool))
    >>> int(np.count_nonzero(weights)), bool(np.isclose(weights @ estimates**3, sum(estimates**3)))
    (4, True)
    """
    weights = sizes.astype(float)
    height = _BANDS_PER_OCTAVE * np.log2(errors / errors.min())
    place = estimates / (errors.min() * 2 ** (np.floor(height) / _BANDS_PER_OCTAVE))
    boxes = np.column_stack([simple, np.floor(place), np.floor(height)])
    _, box, counts = np.unique(boxes, axis=0, return_inverse=True, return_counts=True)
    order, ends = np.argsort(box, kind="stable"), counts.cumsum()
    for crowd in np.flatnonzero(counts >= _CROWD):
        rows = order[ends[crowd] - counts[crowd] : ends[crowd]]
        if simple[rows[0]]:
            across, up = 2 * (place[rows] % 1) - 1, 2 * (height[rows] % 1) - 1
            cubics = legvander2d(across, up, [_DEGREE, _DEGREE])[:, _CUBICS].T
            weights[rows] = nnls(cubics, cubics @ weights[rows], maxiter=10_000)[0]
    return weights
