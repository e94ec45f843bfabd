"""The joint posterior of two persons or units, and how sure of their order more data would make it.

Everything is summed on a grid: over the two true values, and over both units' further outcomes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from lib.arrays import FloatArray
from lib.fits.kind import Measured
from lib.posterior.blocks import affordable, group_mass
from lib.posterior.waist import Posteriors
from lib.theory.further.measurements import Measurement

_MOST_DRAWS = 2000
_CELLS = 400
_TAIL = 1e-5
_SHARPEST = 2  # cells in the SD of a sampling error
_BINS = 397, 431  # Unequal, so that the edge of a verdict does not run along a line of outcomes.


class Margin(NamedTuple):
    """One unit's cells, on the scale that its data measure."""

    x: FloatArray
    widths: FloatArray


class Pair(NamedTuple):
    """The mass of each pair of cells, and the part of it in which the first unit is the higher."""

    margins: tuple[Margin, Margin]
    mass: FloatArray
    above: FloatArray
    lasting: float  # the variance of the difference that no data remove

    @classmethod
    def of(
        cls, measured: Measured, classes: Sequence[int], link: Callable[[FloatArray], FloatArray]
    ) -> "Pair":
        """That of a member of each of two tie classes, which may be the same one."""
        posteriors, errors = measured
        first, second = _masses(posteriors, classes)
        (a, onto_a), (b, onto_b) = (
            _refined(posteriors, x.mean(axis=0), link) for x in (first, second)
        )
        with threadpool_limits(1):  # A product split between threads can round differently.
            mass = ((first @ onto_a).T @ (second @ onto_b)).clip(0)
        mass /= mass.sum()
        gaps, blur = np.subtract.outer(a.x, b.x), np.add.outer(a.widths**2, b.widths**2) / 12
        against = np.sort(errors[:, classes[1]] - errors[:, classes[0]])
        if against.var() > np.vdot(mass, blur):
            higher = np.interp(gaps, against, np.linspace(0, 1, len(against)))
        else:
            higher = ndtr(gaps / np.sqrt(blur + against.var()))
        return cls((a, b), mass, mass * higher, float(against.var()))

    def chances(self, further: Sequence[Measurement], certainty: float) -> tuple[float, float]:
        """Those that the further data make it this certain that the first is higher, and lower.

        Data sharper than the cells leave in doubt only the pairs within a few errors of a tie. That
        chance is in proportion to the error, so it is found at a coarser one and scaled down.
        """
        tables, true, used = [], self.lasting, self.lasting
        for axis, ((x, widths), data) in enumerate(zip(self.margins, further, strict=True)):
            mass = self.mass.sum(axis=1 - axis)
            error = max(mass @ data.information(x), np.finfo(float).tiny) ** -0.5
            coarse = max(error, _SHARPEST * (mass @ widths), data.noise_sd / 10)
            tables.append(data.widened(coarse / error).outcomes(x, coarse, _BINS[axis]))
            true, used = true + error**2 + data.noise_sd**2, used + coarse**2 + data.noise_sd**2
        with threadpool_limits(1):
            total, above = (tables[0].T @ x @ tables[1] for x in (self.mass, self.above))
        shares = np.array([above, total - above])
        coarsely = (total * (shares >= certainty * total)).sum(axis=(1, 2))
        endless = shares.sum(axis=(1, 2))
        higher, lower = endless + (coarsely - endless) * np.sqrt(true / used)
        return float(higher), float(lower)


def _masses(posteriors: Posteriors, classes: Sequence[int]) -> FloatArray:
    """The two classes' masses on the whole grid, as (2, draw, cell)."""
    distinct, which = np.unique(classes, return_inverse=True)
    groups = np.full(len(posteriors.sizes), -1)
    groups[distinct] = np.arange(len(distinct))
    parts = []
    for block in posteriors.blocks(affordable(posteriors, _MOST_DRAWS, effort=5)):
        mass, windows = group_mass(block, posteriors.sizes, groups)
        part = np.zeros((2, len(mass), len(posteriors.grid.nodes)))
        for out, k in zip(part, which, strict=True):
            cells, values = slice(windows.starts[k], windows.stops[k]), windows.offsets[k : k + 2]
            out[:, cells] = mass[:, values[0] : values[1]]
        parts.append(part)
    return np.concatenate(parts, axis=1)


def _refined(
    posteriors: Posteriors, mass: FloatArray, link: Callable[[FloatArray], FloatArray]
) -> tuple[Margin, FloatArray]:
    """Cells that cover this mass, and the matrix that carries the grid's masses onto them."""
    edges, cdf = posteriors.grid.edges, mass.cumsum()
    start, last = np.searchsorted(cdf, [_TAIL, cdf[-1] - _TAIL])
    places = np.arange(start, last + 2)
    finer = np.linspace(start, last + 1, _CELLS + 1)
    below = (np.arange(len(mass)) < places[:, None]).astype(float)
    onto = np.diff(CubicSpline(places, below)(finer), axis=0).T
    ends = link(PchipInterpolator(places, edges[places])(finer))
    return Margin((ends[1:] + ends[:-1]) / 2, np.diff(ends).clip(np.finfo(float).eps)), onto
