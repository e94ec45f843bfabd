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
from lib.sampler.curves import Parameters, guessing_curves, response_curves
from lib.sampler.design import Design
from lib.sampler.elementary import exp
from lib.sampler.forms import sum_into_forms
from lib.sampler.grid import Grid
from lib.sampler.interpolation import STENCIL, node_position, node_share, spread_to_nodes
from lib.sampler.patterns import CODES, add_into_classes


class Evidence(NamedTuple):
    """All that the data say about G: log L = constant + Σ_r counts[r] · log ∫ rows[r] dG.

    A league table has no rows. Its grid's nodes are the estimates, with their error `variances`.
    """

    grid: Grid
    rows: FloatArray
    counts: FloatArray
    constant: FloatArray  # one number
    variances: FloatArray


class Sheets(NamedTuple):
    """Scratch arrays of one width: a column for each node, or a single column."""

    by_item: FloatArray
    by_form: FloatArray
    by_step: FloatArray
    by_class: FloatArray
    by_code: FloatArray

    @classmethod
    def blank(cls, design: Design, width: int, n_classes: int) -> "Sheets":
        """Room for a design."""
        n_items, n_forms = len(design.n_answered), len(design.lists_lacking)
        heights = n_items, n_forms + 1, len(design.n_passed), n_classes, CODES
        return cls(*(np.empty((height, width)) for height in heights))


class Evaluation(NamedTuple):
    """The evidence at some item parameters, with the by-products that their gradient reuses."""

    evidence: Evidence
    reach: FloatArray  # (step, node)
    known: FloatArray  # (item, node), with guessing
    positions: FloatArray  # by class: its place among its form's nodes, if interpolated
    log_scales: FloatArray  # by row: what was taken out to keep the row near one
    by_row: FloatArray
    by_stencil: FloatArray
    wide: Sheets
    narrow: Sheets

    @classmethod
    def blank(cls, design: Design, grid: Grid) -> "Evaluation":
        """Room to evaluate a design on a grid."""
        n_rows, n_nodes, n_classes = design.row_start[-1], len(grid.nodes), len(design.sizes)
        rows, counts = np.empty((n_rows, n_nodes)), design.sizes[:n_rows].copy()
        return cls(
            Evidence(grid, rows, counts, np.zeros(1), np.empty(0)),
            reach=np.empty((len(design.n_passed), n_nodes)),
            known=np.empty((len(design.n_answered), n_nodes)),
            positions=np.empty(n_classes),
            log_scales=np.empty(n_rows),
            by_row=np.empty(n_rows),
            by_stencil=np.empty((n_rows, STENCIL)),
            wide=Sheets.blank(design, n_nodes, n_classes * design.has_guessing),
            narrow=Sheets.blank(design, 1, n_classes),
        )


@bare_kernel
def evaluate(design: Design, parameters: Parameters, evaluation: Evaluation) -> None:
    """Evaluate every row of the design on the grid."""
    (_, nodes), rows, counts, _, _ = evaluation.evidence
    by_item, by_form, _, _, by_code = evaluation.wide
    response_curves(parameters, design.step_start, nodes, by_item, evaluation.reach)
    sum_into_forms(design, by_item, by_form)
    scores = evaluation.by_row
    if design.has_slopes and not design.has_guessing:
        _place_classes(design, parameters.slopes, evaluation)
    else:
        for r in range(len(rows)):
            scores[r] = 0.0 if design.has_guessing else parameters.slopes[0] * design.raw_scores[r]
    for f in range(len(by_form) - 1):
        for r in range(design.row_start[f], design.row_start[f + 1]):
            score = scores[r]
            for j in range(len(nodes)):
                rows[r, j] = score * nodes[j] - by_form[f, j]

    constant = 0.0
    if design.has_guessing:
        guessing_curves(parameters, nodes, by_item, evaluation.known)
        add_into_classes(design.codes, by_item, rows, by_code, len(nodes))
        for i in range(len(by_item)):
            n_wrong = design.n_answered[i] - design.n_passed[i]
            constant += n_wrong * np.log1p(-parameters.guessing[i])
    else:
        for s in range(len(design.n_passed)):
            constant -= design.n_passed[s] * parameters.intercepts[s]

    _exponentiate(rows, evaluation.log_scales)
    for r in range(len(rows)):
        constant += counts[r] * evaluation.log_scales[r]
    evaluation.evidence.constant[0] = constant


@bare_kernel
def _exponentiate(rows: FloatArray, log_scales: FloatArray) -> None:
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
def _place_classes(design: Design, slopes: FloatArray, evaluation: Evaluation) -> None:
    """Find each row's weighted score and count of persons, and each class's position."""
    item_tops, form_tops, by_step, class_scores, by_code = evaluation.narrow
    for i in range(len(slopes)):
        item_tops[i, 0] = slopes[i] * (design.step_start[i + 1] - design.step_start[i])
        for s in range(design.step_start[i], design.step_start[i + 1]):
            by_step[s, 0] = slopes[i]
    sum_into_forms(design, item_tops, form_tops)
    for c in range(len(class_scores)):
        class_scores[c, 0] = 0.0
    add_into_classes(design.codes, by_step, class_scores, by_code, 1)

    for f in range(len(form_tops) - 1):
        classes = slice(design.class_start[f], design.class_start[f + 1])
        rows = slice(design.row_start[f], design.row_start[f + 1])
        scores, sizes = class_scores[classes], design.sizes[classes]
        row_scores, counts = evaluation.by_row[rows], evaluation.evidence.counts[rows]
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
