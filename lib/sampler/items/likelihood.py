"""The likelihood of each row on the grid, given the items.

Without guessing, a person on form f with the weighted score t has

    log L(x) = t·x − Σ_{i in f} log Z_i(x) − Σ_{steps passed} c.

The last sum does not involve x, so over all persons it needs only each step's total. With
guessing, t·x − Σc becomes Σ_right log(γ + exp η) + Σ_wrong log(1 − γ).
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.sampler.elementary import exp
from lib.sampler.grid import Grid
from lib.sampler.gridded import GridLikelihood
from lib.sampler.items.curves import Parameters, guessing_curves, response_curves
from lib.sampler.items.form_sums import sum_into_forms
from lib.sampler.items.interpolation import STENCIL, node_position, node_share, spread_to_nodes
from lib.sampler.items.patterns import CODES, add_into_classes
from lib.sampler.items.tallies import Tallies


class Scratch(NamedTuple):
    """Scratch arrays of one width: a column for each node, or a single column."""

    by_item: FloatArray
    by_form: FloatArray
    by_step: FloatArray
    by_class: FloatArray
    by_code: FloatArray

    @classmethod
    def blank(cls, tallies: Tallies, width: int, n_classes: int) -> "Scratch":
        """Room for these tallies."""
        n_items, n_forms = len(tallies.n_answered), len(tallies.lists_lacking)
        heights = n_items, n_forms + 1, len(tallies.n_passed), n_classes, CODES
        return cls(*(np.empty((height, width)) for height in heights))


class Evaluation(NamedTuple):
    """The likelihood at some item parameters, with the by-products that their gradient reuses."""

    likelihood: GridLikelihood
    at_least: FloatArray  # (step, node): the chance of reaching the step, without guessing
    unguessed: FloatArray  # (item, node): the chance that a right answer was no guess
    positions: FloatArray  # by class: its place among its form's nodes, if interpolated
    log_scales: FloatArray  # by row: what was taken out to keep the row near one
    by_row: FloatArray
    by_stencil: FloatArray
    wide: Scratch
    narrow: Scratch

    @classmethod
    def blank(cls, tallies: Tallies, grid: Grid) -> "Evaluation":
        """Room to evaluate these tallies on a grid."""
        n_rows, n_nodes, n_classes = tallies.row_start[-1], len(grid.nodes), len(tallies.sizes)
        rows, counts = np.empty((n_rows, n_nodes)), tallies.sizes[:n_rows].copy()
        return cls(
            GridLikelihood(grid, rows, counts, np.zeros(1)),
            at_least=np.empty((len(tallies.n_passed), n_nodes)),
            unguessed=np.empty((len(tallies.n_answered), n_nodes)),
            positions=np.empty(n_classes),
            log_scales=np.empty(n_rows),
            by_row=np.empty(n_rows),
            by_stencil=np.empty((n_rows, STENCIL)),
            wide=Scratch.blank(tallies, n_nodes, n_classes * tallies.has_guessing),
            narrow=Scratch.blank(tallies, 1, n_classes),
        )


@bare_kernel
def evaluate(tallies: Tallies, parameters: Parameters, evaluation: Evaluation) -> None:
    """Evaluate every row of the tallies on the grid."""
    _, rows, counts, constant = evaluation.likelihood
    total = log_rows(tallies, parameters, evaluation)
    exponentiate(rows, evaluation.log_scales)
    for r in range(len(rows)):
        total += counts[r] * evaluation.log_scales[r]
    constant[0] = total


@bare_kernel
def log_rows(tallies: Tallies, parameters: Parameters, evaluation: Evaluation) -> float:
    """Write the rows as logs, and return the part of the log likelihood that is free of x."""
    (_, nodes), rows, _, _ = evaluation.likelihood
    by_item, by_form, _, _, by_code = evaluation.wide
    response_curves(parameters, tallies.step_start, nodes, by_item, evaluation.at_least)
    sum_into_forms(tallies, by_item, by_form)
    scores = evaluation.by_row
    if tallies.has_slopes and not tallies.has_guessing:
        _place_classes(tallies, parameters.slopes, evaluation)
    else:
        for r in range(len(rows)):
            scores[r] = (
                0.0 if tallies.has_guessing else parameters.slopes[0] * tallies.raw_scores[r]
            )
    for f in range(len(by_form) - 1):
        for r in range(tallies.row_start[f], tallies.row_start[f + 1]):
            score = scores[r]
            for j in range(len(nodes)):
                rows[r, j] = score * nodes[j] - by_form[f, j]

    constant = 0.0
    if tallies.has_guessing:
        guessing_curves(parameters, nodes, by_item, evaluation.unguessed)
        add_into_classes(tallies.codes, by_item, rows, by_code, len(nodes))
        for i in range(len(by_item)):
            n_wrong = tallies.n_answered[i] - tallies.n_passed[i]
            constant += n_wrong * np.log1p(-parameters.guessing[i])
    else:
        for s in range(len(tallies.n_passed)):
            constant -= tallies.n_passed[s] * parameters.intercepts[s]
    return constant


@bare_kernel
def exponentiate(rows: FloatArray, log_scales: FloatArray) -> None:
    """Turn log likelihoods into likelihoods that peak near one, and note the shifts."""
    last = rows.shape[1] - 1
    for r in range(len(rows)):
        # Any value near the peak will do, and a search of every node would cost more than exp.
        peak = rows[r, last]
        for k in range((last + 3) // 4):
            peak = rows[r, 4 * k] if rows[r, 4 * k] > peak else peak
        log_scales[r] = peak
    for r in range(len(rows)):
        peak = log_scales[r]
        for j in range(rows.shape[1]):
            rows[r, j] = exp(rows[r, j] - peak)


@bare_kernel
def _place_classes(tallies: Tallies, slopes: FloatArray, evaluation: Evaluation) -> None:
    """Find each row's weighted score and count of persons, and each class's position."""
    item_tops, form_tops, by_step, class_scores, by_code = evaluation.narrow
    for i in range(len(slopes)):
        item_tops[i, 0] = slopes[i] * (tallies.step_start[i + 1] - tallies.step_start[i])
        for s in range(tallies.step_start[i], tallies.step_start[i + 1]):
            by_step[s, 0] = slopes[i]
    sum_into_forms(tallies, item_tops, form_tops)
    for c in range(len(class_scores)):
        class_scores[c, 0] = 0.0
    add_into_classes(tallies.codes, by_step, class_scores, by_code, 1)

    for f in range(len(form_tops) - 1):
        classes = slice(tallies.class_start[f], tallies.class_start[f + 1])
        rows = slice(tallies.row_start[f], tallies.row_start[f + 1])
        scores, sizes = class_scores[classes], tallies.sizes[classes]
        row_scores, counts = evaluation.by_row[rows], evaluation.likelihood.counts[rows]
        if len(counts) == len(sizes):
            for r in range(len(counts)):
                row_scores[r], counts[r] = scores[r, 0], sizes[r]
            continue
        top, positions = form_tops[f, 0], evaluation.positions[classes]
        for r in range(len(counts)):
            row_scores[r] = top * node_share(r, len(counts))
        for c in range(len(positions)):
            positions[c] = node_position(scores[c, 0] / top, len(counts))
        spread_to_nodes(positions, sizes, counts, evaluation.by_stencil)
