"""The waist of a league of groups: each one's likelihood times a normal, draw by draw."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.posterior.fitted_grid import Extents, FittedGrid, fit_grid
from lib.posterior.suppliers.normals import TAIL, normalise
from lib.posterior.waist import UNLIMITED, Block, Grid

_BLOCK_NUMBERS = 500_000
_FINEST_DETAIL = 1 / 16  # of a posterior's SD
_NARROWEST = 0.8  # cells in the SD of one draw's posterior


class GroupCurves(NamedTuple):
    """At draw d, the value of a group of class c is `offsets[d, c]` plus its effect.

    The effect has a normal prior. Its log likelihood is the cubic between the `knots` that has the
    given heights and slopes at them, and is straight beyond.
    """

    knots: FloatArray  # (class, knot)
    curves: FloatArray  # (draw, class, knot, height or slope)
    offsets: FloatArray  # (draw, class), as are the next two
    prior_means: FloatArray
    prior_sds: FloatArray

    @classmethod
    def normal(cls, means: FloatArray, sds: FloatArray) -> "GroupCurves":
        """Normal posteriors, given outright as (draw, class)."""
        knots = np.tile([-1.0, 1.0], (means.shape[1], 1))
        return cls(knots, np.zeros((*means.shape, 2, 2)), means, np.zeros_like(means), sds)

    def rough_normals(self) -> tuple[FloatArray, FloatArray]:
        """Each draw's modes, and the SDs that the curvature there implies."""
        pull = (self.knots - self.prior_means[..., None]) / self.prior_sds[..., None] ** 2
        slopes, knots = self.curves[..., 1] - pull, np.broadcast_to(self.knots, pull.shape)
        after = np.count_nonzero(slopes > 0, axis=2, keepdims=True).clip(1, pull.shape[2] - 1)
        (low, rise), (high, fall) = (
            [np.take_along_axis(x, at, axis=2)[..., 0] for x in (knots, slopes)]
            for at in (after - 1, after)
        )
        curvatures = np.maximum((rise - fall) / (high - low), self.prior_sds**-2)
        return self.offsets + low + rise / curvatures, curvatures**-0.5


class GroupPosteriors:
    """The posteriors of the groups' values. `classes` gives each group its class."""

    limits = UNLIMITED

    def __init__(self, curves: GroupCurves, classes: IntArray, shape: tuple[int, int]) -> None:
        self._curves = GroupCurves(*(np.ascontiguousarray(x, float) for x in curves))
        self.sizes, self.shape = np.bincount(classes), shape

    @cached_property
    def _normals(self) -> tuple[FloatArray, FloatArray]:
        return self._curves.rough_normals()

    @cached_property
    def _fitted(self) -> FittedGrid:
        modes, sds = self._normals
        sd = np.sqrt(modes.var(axis=0) + (sds**2).mean(axis=0))
        detail = np.maximum(np.quantile(sds, 0.25, axis=0), _FINEST_DETAIL * sd)
        low, high = (modes - TAIL * sds).min(axis=0), (modes + TAIL * sds).max(axis=0)
        return fit_grid(Extents(modes.mean(axis=0), sd, detail, low, high))

    @cached_property
    def _powers(self) -> FloatArray:
        """A posterior too narrow for its cell is raised to a power below one, which widens it."""
        (modes, sds), edges = self._normals, self.grid.edges
        widths = np.diff(edges)[(np.searchsorted(edges, modes) - 1).clip(0, len(edges) - 2)]
        return np.minimum((sds / (_NARROWEST * widths)) ** 2, 1)

    @property
    def grid(self) -> Grid:
        """Cells fitted to the groups' posteriors."""
        return self._fitted.grid

    def blocks(self, draws: IntArray) -> Iterator[Block]:
        """Stream the groups' posteriors at the given draws."""
        (_, nodes), widths, windows = self._fitted
        length, layout = max(_BLOCK_NUMBERS // windows.size, 1), (windows.starts, windows.offsets)
        for start in range(0, len(draws), length):
            part = np.array(draws[start : start + length], np.int64)
            mass = np.empty((len(part), windows.size))
            _fill(self._curves, self._powers, nodes, widths, *layout, part, mass)
            yield Block.of_classes(mass, windows)


@bare_kernel
def _fill(
    given: GroupCurves,
    powers: FloatArray,
    nodes: FloatArray,
    widths: FloatArray,
    starts: IntArray,
    offsets: IntArray,
    draws: IntArray,
    mass: FloatArray,
) -> None:
    for d in range(len(draws)):
        at = draws[d]
        for c in range(len(starts)):
            row, x = mass[d, offsets[c] : offsets[c + 1]], nodes[starts[c] :]
            offset, mean, sd = (
                given.offsets[at, c],
                given.prior_means[at, c],
                given.prior_sds[at, c],
            )
            _write_curve(given.knots[c], given.curves[at, c], x, offset, row)
            for j in range(len(row)):
                row[j] = powers[at, c] * (row[j] - ((x[j] - offset - mean) / sd) ** 2 / 2)
            normalise(row, widths[starts[c] :])


@bare_kernel
def _write_curve(
    knots: FloatArray, curve: FloatArray, x: FloatArray, offset: float, row: FloatArray
) -> None:
    """Hermite's cubics, at the rising points x − offset."""
    j, last = np.uint64(0), len(knots) - 1
    for k in range(-1, last + 1):
        start, end = max(k, 0), knots[k + 1] if k < last else np.inf
        height, slope, bend, twist = curve[start, 0], curve[start, 1], 0.0, 0.0
        if 0 <= k < last:
            width = end - knots[k]
            chord = (curve[k + 1, 0] - height) / width
            bend = (3 * chord - 2 * slope - curve[k + 1, 1]) / width
            twist = (slope + curve[k + 1, 1] - 2 * chord) / width**2
        while j < len(row) and x[j] - offset < end:
            t = x[j] - offset - knots[start]
            row[j] = height + t * (slope + t * (bend + t * twist))
            j += np.uint64(1)
