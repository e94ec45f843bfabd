"""Between the cells and the sheets' rows: each cell is a weighted sum of a few rows."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.sampler.items.interpolation import STENCIL, lagrange_weight, locate
from lib.sampler.regression.design import LOG_SPREAD, SHIFT
from lib.sampler.regression.sheets import BY_SHIFT, BY_SPREAD, TRAIT, VALUE, Sheets

SHIFT_SQUARES, SPREAD_SQUARES = 3, 4
"""The columns of a profile's totals, after `VALUE`, `BY_SHIFT` and `BY_SPREAD`."""

_MOST_SPREADS = 5


class Corners(NamedTuple):
    """Scratch: the lattice's sheets around one place, and the rows around one weighted score."""

    sheets: IntArray
    weights: FloatArray
    by_shift: FloatArray
    by_score: FloatArray

    @classmethod
    def blank(cls) -> "Corners":
        """Room for any lattice."""
        most = STENCIL * _MOST_SPREADS
        return cls(np.empty(most, np.int64), np.empty(most), np.empty(STENCIL), np.empty(STENCIL))


@bare_kernel
def _around_place(sheets: Sheets, p: int, corners: Corners) -> int:
    """Write the corners of profile p, and return their number. Beyond the lattice, go straight."""
    if not sheets.layout.n_on_lattice:
        return 0
    shifts, spreads = sheets.layout.lattice
    position = (sheets.places[p, SHIFT] - shifts.first) / shifts.spacing
    inside = min(max(position, 0.0), shifts.length - 1.0)
    first, offset = locate(inside, shifts.length)
    for k in range(STENCIL):
        corners.by_shift[k] = lagrange_weight(offset, k)
    end = 0 if position < 0 else STENCIL - 2
    corners.by_shift[end] -= position - inside
    corners.by_shift[end + 1] += position - inside

    position = (sheets.places[p, LOG_SPREAD] - spreads.first) / spreads.spacing
    inside = min(max(position, 0.0), spreads.length - 1.0)
    end = 0 if position < 0 else spreads.length - 2
    for level in range(spreads.length):
        weight = 1.0
        for other in range(spreads.length):
            weight *= 1.0 if other == level else (inside - other) / (level - other)
        weight += (position - inside) * (int(level == end + 1) - int(level == end))
        for k in range(STENCIL):
            corners.sheets[level * STENCIL + k] = level * shifts.length + np.int64(first) + k
            corners.weights[level * STENCIL + k] = weight * corners.by_shift[k]
    return STENCIL * spreads.length


@bare_kernel
def _around_score(sheets: Sheets, c: np.int64, corners: Corners) -> int:
    """Write the weights of the rows that interpolated cell c lies among, and return the first."""
    layout = sheets.layout
    first, offset = locate(sheets.curves.positions[layout.tie_class[c]], layout.score_nodes[c])
    for k in range(STENCIL):
        corners.by_score[k] = lagrange_weight(offset, k)
    return layout.row[c] + np.int64(first)


@bare_kernel
def count_persons(sheets: Sheets, corners: Corners) -> None:
    """Write the counts at the rows that stand in for the cells."""
    layout, counts = sheets.layout, sheets.likelihood.counts
    for r in range(len(counts)):
        counts[r] = 0.0
    for p in range(len(sheets.places)):
        n_corners = _around_place(sheets, p, corners)
        for c in range(np.uint64(layout.cell_start[p]), np.uint64(layout.cell_start[p + 1])):
            stride, size, by_score = layout.stride[c], layout.sizes[c], layout.score_nodes[c] > 0
            row = _around_score(sheets, np.int64(c), corners) if by_score else layout.row[c]
            for k in range(n_corners if stride else 1):
                at = np.uint64(row + corners.sheets[k] * stride)
                weight = size * corners.weights[k] if stride else size
                if not by_score:
                    counts[at] += weight
                    continue
                for i in range(STENCIL):
                    counts[at + np.uint64(i)] += weight * corners.by_score[i]


@bare_kernel
def _add_row(
    sums: tuple[float, float, float, float], weight: float, table: FloatArray, r: np.uint64
) -> tuple[float, float, float, float]:
    return (
        sums[0] + weight * table[r, VALUE],
        sums[1] + weight * table[r, BY_SHIFT],
        sums[2] + weight * table[r, BY_SPREAD],
        sums[3] + weight * table[r, TRAIT],
    )


@bare_kernel
def total_profiles(sheets: Sheets, corners: Corners, totals: FloatArray) -> None:
    """Write each profile's log likelihood, its slopes, and the squares of its persons' slopes.

    With slopes, each class's total of posterior means is left where `add_traits` reads it.
    """
    layout, table, traits = sheets.layout, sheets.table, sheets.curves.narrow.by_class
    has_slopes = sheets.tallies.has_slopes
    for c in range(len(traits)):
        traits[c, 0] = 0.0
    for p in range(len(sheets.places)):
        n_corners = _around_place(sheets, p, corners)
        value = by_shift = by_spread = shift_squares = spread_squares = 0.0
        for c in range(np.uint64(layout.cell_start[p]), np.uint64(layout.cell_start[p + 1])):
            stride, size, by_score = layout.stride[c], layout.sizes[c], layout.score_nodes[c] > 0
            row = _around_score(sheets, np.int64(c), corners) if by_score else layout.row[c]
            sums = 0.0, 0.0, 0.0, 0.0
            for k in range(n_corners if stride else 1):
                at = np.uint64(row + corners.sheets[k] * stride)
                weight = corners.weights[k] if stride else 1.0
                if not by_score:
                    sums = _add_row(sums, weight, table, at)
                    continue
                for i in range(STENCIL):
                    sums = _add_row(sums, weight * corners.by_score[i], table, at + np.uint64(i))
            value += size * sums[0]
            by_shift += size * sums[1]
            by_spread += size * sums[2]
            shift_squares += size * sums[1] ** 2
            spread_squares += size * sums[2] ** 2
            if has_slopes:
                traits[layout.tie_class[c], 0] += size * sums[3]
        totals[p, VALUE], totals[p, BY_SHIFT], totals[p, BY_SPREAD] = value, by_shift, by_spread
        totals[p, SHIFT_SQUARES], totals[p, SPREAD_SQUARES] = shift_squares, spread_squares


@bare_kernel
def total_groups(group: IntArray, by_profile: FloatArray, by_group: FloatArray) -> None:
    """Add up the profiles' totals."""
    for g in range(len(by_group)):
        for column in range(by_group.shape[1]):
            by_group[g, column] = 0.0
    for p in range(len(by_profile)):
        for column in range(by_group.shape[1]):
            by_group[np.uint64(group[p]), column] += by_profile[p, column]
