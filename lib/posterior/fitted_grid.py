"""A grid that is fine only where some posterior is narrow, and has no cells where none has mass."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lib.arrays import FloatArray, IntArray
from lib.posterior.waist import Grid
from lib.posterior.windows import Windows

_GROWTH = 0.25  # of the spacing, from one point to the next
_SMOOTHING = 2.0  # in cells
_CORE = 4.0  # SDs either side of a mean, within which the cells do not grow
_FEWEST_CELLS, _MOST_PER_SD = 150, 40
_FINEST = 1e-13  # of a value: any finer, and rounding would disorder the edges


class Extents(NamedTuple):
    """Where each posterior lies, and how much detail it has."""

    mean: FloatArray
    sd: FloatArray
    detail: FloatArray  # the SD of one hump
    low: FloatArray  # with next to no mass below
    high: FloatArray


class FittedGrid(NamedTuple):
    """The cells, their weights in a sum over nodes, and the cells that each posterior covers.

    A stretch that no window covers is one cell, of weight zero.
    """

    grid: Grid
    widths: FloatArray
    windows: Windows


def fit_grid(extents: Extents) -> FittedGrid:
    """A few cells to each posterior's detail; more where there are few posteriors to pay for."""
    mean, sd, detail, low, high = extents
    spacing = detail / np.clip(30 / np.sqrt(len(mean)), 2.5, 8)
    spacing = np.maximum(spacing, np.maximum(sd / _MOST_PER_SD, _FINEST * np.abs(mean)))
    core = _CORE * np.maximum(sd, spacing)
    low, high = np.minimum(low, mean - core), np.maximum(high, mean + core)
    points = graded_points(
        np.append(mean - core, low.min()),
        np.append(mean + core, high.max()),
        np.append(spacing, max((high.max() - low.min()) / _FEWEST_CELLS, spacing.min() / 4)),
        parts=2,
    )
    # Sums over nodes converge fast only if the nodes are a smooth image of equal steps.
    margin = int(8 * _SMOOTHING) + 2
    points = np.pad(points, margin, "reflect", reflect_type="odd")
    points = gaussian_filter1d(points, 2 * _SMOOTHING)[margin - 2 : 2 - margin]
    edges, nodes = points[2:-2:2], points[1::2]
    widths = (8 * np.diff(edges) - (nodes[2:] - nodes[:-2])) / 6  # the slope of that image

    cells = len(widths)
    starts = np.maximum(np.searchsorted(edges, low) - 2, 0)
    stops = np.minimum(np.searchsorted(edges, high) + 1, cells)
    opened = np.bincount(starts, minlength=cells) - np.bincount(stops, minlength=cells + 1)[:-1]
    covered = opened.cumsum() > 0
    kept = np.flatnonzero(covered | np.append(True, covered[:-1]))
    edges = np.append(edges[kept], edges[-1])
    nodes = np.where(covered[kept], nodes[1:-1][kept], (edges[:-1] + edges[1:]) / 2)
    windows = Windows.between(np.searchsorted(kept, starts), np.searchsorted(kept, stops))
    return FittedGrid(Grid(edges, nodes), (widths * covered)[kept], windows)


def graded_points(
    lows: FloatArray, highs: FloatArray, spacings: FloatArray, parts: int = 1
) -> FloatArray:
    """Points at most `spacings[i]` apart from `lows[i]` to `highs[i]`, and gradually wider beyond.

    Each step is then divided into `parts`.

    >>> graded_points(np.array([0.0]), np.array([1.0]), np.array([0.3]))
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])
    """
    knots, places = np.unique([lows, highs], return_inverse=True)
    starts, stops = places.reshape(2, -1)
    most = _least_over(starts, stops, spacings, len(knots) - 1)
    at = np.minimum(np.append(most, np.inf), np.append(np.inf, most))
    rise = _GROWTH * knots
    at = np.minimum(at, np.minimum.accumulate(at - rise) + rise)
    at = np.minimum(at, np.minimum.accumulate((at + rise)[::-1])[::-1] - rise)
    # Between two knots the spacing grows from the left, may level off, and shrinks to the right.
    left, right, lengths = at[:-1], at[1:], np.diff(knots)
    top = np.minimum(most, (left + right + _GROWTH * lengths) / 2)
    up, down = np.log(top / left) / _GROWTH, np.log(top / right) / _GROWTH
    steps = up + down + (lengths - (2 * top - left - right) / _GROWTH) / top
    before = np.append(0, steps.cumsum())
    wanted = np.linspace(0, before[-1], parts * int(np.ceil(before[-1])) + 1)
    i = np.minimum(np.searchsorted(before, wanted, "right") - 1, len(steps) - 1)
    gone, to_go = wanted - before[i], before[i + 1] - wanted
    grown, to_shrink = np.minimum(gone, up[i]), np.minimum(to_go, down[i])
    from_left = knots[i] + left[i] * np.expm1(_GROWTH * grown) / _GROWTH + top[i] * (gone - grown)
    from_right = knots[i + 1] - right[i] * np.expm1(_GROWTH * to_shrink) / _GROWTH
    return np.where(to_go < down[i], from_right, from_left)


def _least_over(starts: IntArray, stops: IntArray, values: FloatArray, size: int) -> FloatArray:
    """At each index, the least of the values whose ranges hold it.

    A range is two overlapping runs whose length is a power of two, and a run is two of half that.
    """
    powers, least = np.frexp(stops - starts)[1] - 1, np.full(size, np.inf)
    for power in range(powers.max(), -1, -1):
        length, these = 2**power, powers == power
        least[length:] = np.minimum(least[length:], least[:-length])
        for begins in (starts[these], stops[these] - length):
            np.minimum.at(least, begins, values[these])
    return least
