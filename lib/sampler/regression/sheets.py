"""The sheets' likelihoods on the grid of e, and their integrals against G.

The items' curves are evaluated once, at close and equal steps of θ. A log likelihood is so smooth
that a cubic through four of these gives it wherever a place carries a node of e.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.sampler.elementary import exp, log
from lib.sampler.grid import Grid
from lib.sampler.gridded import GridLikelihood
from lib.sampler.items.curves import Parameters
from lib.sampler.items.likelihood import Evaluation, exponentiate, log_rows
from lib.sampler.items.tallies import Tallies
from lib.sampler.regression.design import LOG_SPREAD, SHIFT
from lib.sampler.regression.layout import Axis, Layout

VALUE, BY_SHIFT, BY_SPREAD, TRAIT = range(4)
"""The columns of `Sheets.table`: log ∫ L dG, its slopes in the place, and the posterior mean."""

_THETA, _OFFSET, _CURVE, _RISE, _LEVER, _PERSONS = range(6)  # the rows of `by_node`
_WIDEST_STEP, _FINEST_STEP = 0.2, 0.06  # logits
_FARTHEST = 20.0  # logits from the middle, beyond which every θ answers alike


class Sheets(NamedTuple):
    """Room to evaluate a layout."""

    tallies: Tallies
    layout: Layout
    axis: Axis  # of θ
    curves: Evaluation  # its rows are logs, on that axis
    likelihood: GridLikelihood
    lattice_places: FloatArray
    places: FloatArray  # by profile
    pivot: FloatArray  # one number: the e about which spreads stretch
    scores: FloatArray  # by row: the multiple of θ to add to its family's curve
    log_scales: FloatArray
    table: FloatArray
    knots: IntArray  # this and `by_node` are scratch for one sheet
    by_node: FloatArray

    @classmethod
    def blank(cls, tallies: Tallies, layout: Layout, grid: Grid, unit: float = 1.0) -> "Sheets":
        """`unit` is the length of a logit on the grid's scale."""
        ends = grid.nodes[[0, -1]] + layout.lattice.shifts.values[[0, -1]]
        middle = np.median(grid.nodes) + unit * np.array([-_FARTHEST, _FARTHEST])
        low, high = np.clip(ends + unit * np.array([-1.5, 1.5]), *middle)
        axis = Axis.over(low, high, 8 * int((high - low) / (8 * _step(tallies) * unit) + 1))
        n_rows, n_nodes = len(layout.source), len(grid.nodes)
        return cls(
            tallies,
            layout,
            axis,
            Evaluation.blank(tallies, Grid(np.empty(0), axis.values)),
            GridLikelihood(grid, np.empty((n_rows, n_nodes)), np.zeros(n_rows), np.zeros(1)),
            layout.lattice.places,
            places=np.zeros((len(layout.cell_start) - 1, 2)),
            pivot=np.zeros(1),
            scores=np.empty(n_rows),
            log_scales=np.empty(n_rows),
            table=np.empty((n_rows, 4)),
            knots=np.empty(n_nodes, np.int64),
            by_node=np.empty((6, n_nodes)),
        )


def _step(tallies: Tallies) -> float:
    """The cubic's error falls as the fourth power of the step, and adds up over a form's takers."""
    takers = np.add.reduceat(tallies.sizes, tallies.class_start[:-1]).max()
    step = (takers + 1) ** -0.25 * (0.6 if tallies.has_slopes else 1.0)
    return float(np.clip(step, _FINEST_STEP, _WIDEST_STEP))


@bare_kernel
def evaluate_curves(sheets: Sheets, parameters: Parameters) -> float:
    """Evaluate the families' curves; return the part of the log likelihood that is free of θ."""
    constant, layout = log_rows(sheets.tallies, parameters, sheets.curves), sheets.layout
    by_row, by_class = sheets.curves.by_row, sheets.curves.narrow.by_class
    for s in range(len(layout.curve)):
        for r in range(layout.row_start[s], layout.row_start[s + 1]):
            source = layout.source[r]
            score = by_row[source] if source >= 0 else by_class[-1 - source, 0]
            sheets.scores[r] = score - by_row[layout.curve[s]]
    return constant


@bare_kernel
def _read_curve(sheets: Sheets, s: int) -> None:
    """Carry the nodes to sheet s's place, and write its curve and that curve's slope there."""
    layout, (first, spacing, length), out = sheets.layout, sheets.axis, sheets.by_node
    places = sheets.lattice_places if s < layout.n_on_lattice else sheets.places
    shift, spread = places[layout.profile[s], SHIFT], exp(places[layout.profile[s], LOG_SPREAD])
    nodes, pivot = sheets.likelihood.grid.nodes, sheets.pivot[0]
    for j in range(len(nodes)):
        position = (shift + pivot + spread * (nodes[j] - pivot) - first) / spacing
        # Written so that a NaN from a diverging trajectory gives knot 1, not a wild index.
        position = position if position > 1 else 1.0
        position = position if position < length - 3 else length - 3.0
        sheets.knots[j] = np.int32(position)
        out[_OFFSET, j], out[_THETA, j] = position - sheets.knots[j], first + spacing * position
        out[_LEVER, j] = out[_THETA, j] - shift - pivot
    curves, row, one = sheets.curves.likelihood.rows, np.uint64(layout.curve[s]), np.uint64(1)
    for j in range(len(nodes)):
        k, t = np.uint64(sheets.knots[j]), out[_OFFSET, j]
        before, low = curves[row, k - one], curves[row, k]
        high, after = curves[row, k + one], curves[row, k + one + one]
        bend, twist = (before + high) / 2 - low, (after - before) / 6 + (low - high) / 2
        bow = bend + (t + 1) * twist
        out[_CURVE, j] = low + t * (high - low) + t * (t - 1) * bow
        out[_RISE, j] = (high - low + (2 * t - 1) * bow + t * (t - 1) * twist) / spacing


@bare_kernel
def _write_rows(sheets: Sheets, s: int) -> None:
    rows, out = sheets.likelihood.rows, sheets.by_node
    start, end = sheets.layout.row_start[s], sheets.layout.row_start[s + 1]
    for r in range(np.uint64(start), np.uint64(end)):
        score = sheets.scores[r]
        for j in range(rows.shape[1]):
            rows[r, j] = out[_CURVE, j] + score * out[_THETA, j]
    exponentiate(rows[start:end], sheets.log_scales[start:end])


@bare_kernel
def fill(sheets: Sheets, first: int | np.int64) -> None:
    """Write the likelihood's rows, from the `first` sheet on."""
    for s in range(first, len(sheets.layout.curve)):
        _read_curve(sheets, s)
        _write_rows(sheets, s)


@bare_kernel
def tabulate(sheets: Sheets, mass: FloatArray, first: int | np.int64, refill: np.bool_) -> None:
    """Write the table for a G with these masses, from the `first` sheet on."""
    rows, out, table, layout = sheets.likelihood.rows, sheets.by_node, sheets.table, sheets.layout
    for s in range(first, len(layout.curve)):
        _read_curve(sheets, s)
        if refill:
            _write_rows(sheets, s)
        origin = out[_THETA, 0] - out[_LEVER, 0]
        for r in range(np.uint64(layout.row_start[s]), np.uint64(layout.row_start[s + 1])):
            total, rise, lever, both = 0.0, 0.0, 0.0, 0.0
            for j in range(len(mass)):
                term = rows[r, j] * mass[j]
                total += term
                rise += term * out[_RISE, j]
                lever += term * out[_LEVER, j]
                both += term * out[_RISE, j] * out[_LEVER, j]
            table[r, VALUE] = log(total) + sheets.log_scales[r]
            table[r, BY_SHIFT] = rise / total + sheets.scores[r]
            table[r, BY_SPREAD] = (both + sheets.scores[r] * lever) / total
            table[r, TRAIT] = origin + lever / total


@bare_kernel
def write_persons(
    sheets: Sheets, mass: FloatArray, marginals: FloatArray, persons: FloatArray
) -> None:
    """Write how many persons of each family stand at each step of θ, in its curve's row.

    This is the gradient of the log likelihood in the curves, so the cubic's weights deal them out.
    """
    (_, rows, counts, _), out, layout = sheets.likelihood, sheets.by_node, sheets.layout
    for r in range(len(persons)):
        for j in range(persons.shape[1]):
            persons[r, j] = 0.0
    for s in range(len(layout.curve)):
        _read_curve(sheets, s)
        for j in range(len(mass)):
            out[_PERSONS, j] = 0.0
        for r in range(np.uint64(layout.row_start[s]), np.uint64(layout.row_start[s + 1])):
            weight = counts[r] / marginals[r]
            for j in range(len(mass)):
                out[_PERSONS, j] += weight * rows[r, j] * mass[j]
        row, one = np.uint64(layout.curve[s]), np.uint64(1)
        for j in range(len(mass)):
            k, t, count = np.uint64(sheets.knots[j]), out[_OFFSET, j], out[_PERSONS, j]
            bend = count * t * (t - 1) / 2
            twist = bend * (t + 1) / 3
            persons[row, k - one] += bend - twist
            persons[row, k] += count * (1 - t) - 2 * bend + 3 * twist
            persons[row, k + one] += count * t + bend - 3 * twist
            persons[row, k + one + one] += twist
