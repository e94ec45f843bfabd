"""Normal posteriors, given outright, on a fitted grid."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from lib.arrays import FloatArray, IntArray
from lib.errors import InputError
from lib.jit import bare_kernel
from lib.posterior.fitted_grid import Extents, fit_grid
from lib.posterior.waist import UNLIMITED, Block
from lib.sampler.elementary import exp

TAIL = 5.5
"""A normal is followed to this many SDs from its mean."""


@bare_kernel
def _normal_rows(
    normals: FloatArray,
    nodes: FloatArray,
    widths: FloatArray,
    starts: IntArray,
    offsets: IntArray,
    out: FloatArray,
) -> None:
    for r in range(len(normals)):
        mean, sd, row = normals[r, 0], normals[r, 1], out[offsets[r] : offsets[r + 1]]
        x, width = nodes[starts[r] :], widths[starts[r] :]
        for j in range(len(row)):
            row[j] = max(-0.5 * ((x[j] - mean) / sd) ** 2, -1e300)
        normalise(row, width)


@bare_kernel
def normalise(row: FloatArray, widths: FloatArray) -> None:
    """Turn log densities at the nodes into masses that sum to one."""
    highest, total = -1e300, 0.0
    for j in range(len(row)):
        if row[j] > highest:
            highest = row[j]
    for j in range(len(row)):
        row[j] = exp(row[j] - highest) * widths[j]
        total += row[j]
    for j in range(len(row)):
        row[j] /= total


class NormalPosteriors:
    """Independent normal posteriors, each a tie class of one person, in the order given.

    >>> NormalPosteriors(means=[-1.0, 0.0, 2.0], variances=[0.5, 0.3, 0.4]).sizes
    array([1, 1, 1])
    """

    shape = (1, 1)
    limits = UNLIMITED

    def __init__(self, means: ArrayLike, variances: ArrayLike) -> None:
        centres, spreads = np.asarray(means, dtype=float), np.asarray(variances, dtype=float)
        if centres.ndim != 1 or not centres.size or spreads.shape != centres.shape:
            raise InputError("Give one mean and one variance for each person, as two flat lists.")
        if not (np.isfinite(centres).all() and np.isfinite(spreads).all() and spreads.min() > 0):
            raise InputError("Every mean must be finite, and every variance finite and positive.")
        sds = np.sqrt(spreads)
        fitted = fit_grid(Extents(centres, sds, sds, centres - TAIL * sds, centres + TAIL * sds))
        self.grid, mass = fitted.grid, np.empty((1, fitted.windows.size))
        self.classes = np.arange(len(centres))
        self.sizes = np.ones(len(centres), np.int64)
        layout = fitted.widths, fitted.windows.starts, fitted.windows.offsets
        _normal_rows(np.column_stack([centres, sds]), self.grid.nodes, *layout, mass[0])
        self._block = Block.of_classes(mass, fitted.windows)

    def blocks(self, draws: IntArray) -> Iterator[Block]:
        """The same posteriors for every draw."""
        return (self._block for _ in draws)
