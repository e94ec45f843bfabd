"""The likelihood of each row on the grid, given the items.

Without guessing, a person on form f with the weighted score t has

    log L(x) = t·x − Σ_{i in f} log Z_i(x) − Σ_{steps passed} c.

The last sum does not involve x, so over all persons it needs only each step's total. With
guessing, t·x − Σc becomes Σ_right log(γ + exp η) + Σ_wrong log(1 − γ).
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.curves import Parameters, guessing_curves, response_curves
from lib.sampler.design import Design
from lib.sampler.elementary import exp
from lib.sampler.forms import sum_into_forms
from lib.sampler.interpolation import STENCIL, node_position, node_share, stencil


class Evidence(NamedTuple):
    """All that the data say about G: log L = constant + Σ_r counts[r] · log ∫ rows[r] dG.

    A league table has no rows. Its `nodes` are the estimates, with their error `variances`.
    """

    nodes: FloatArray
    rows: FloatArray
    counts: FloatArray
    constant: float
    variances: FloatArray


class Evaluation(NamedTuple):
    """The evidence at some item parameters, with the by-products that their gradient reuses."""

    evidence: Evidence
    parameters: Parameters
    reach: FloatArray  # (step, node)
    known: FloatArray  # (item, node), with guessing
    positions: FloatArray  # by class: its place among its form's nodes, if interpolated
    log_scales: FloatArray  # by row: what was taken out to keep the row near one


@kernel
def evaluate(design: Design, parameters: Parameters, nodes: FloatArray) -> Evaluation:
    """Evaluate every row of the design at the nodes."""
    log_normaliser, reach = response_curves(parameters, design.step_start, nodes)
    by_form = sum_into_forms(design, log_normaliser)
    row_scores, counts, positions = _place_classes(design, parameters.slopes)
    rows = np.empty((len(counts), len(nodes)))
    for f in range(len(by_form)):
        for r in range(design.row_start[f], design.row_start[f + 1]):
            score = 0.0 if design.has_guessing else row_scores[r]
            for j in range(len(nodes)):
                rows[r, j] = score * nodes[j] - by_form[f, j]

    constant, known = 0.0, reach
    if design.has_guessing:
        log_odds, known = guessing_curves(parameters, nodes)
        for r in range(len(rows)):
            for i in range(len(log_odds)):
                if design.passed[i, r]:
                    for j in range(len(nodes)):
                        rows[r, j] += log_odds[i, j]
        for i in range(len(log_odds)):
            n_wrong = design.n_answered[i] - design.n_passed[i]
            constant += n_wrong * np.log1p(-parameters.guessing[i])
    else:
        for s in range(len(design.n_passed)):
            constant -= design.n_passed[s] * parameters.intercepts[s]

    log_scales = _exponentiate(rows)
    for r in range(len(rows)):
        constant += counts[r] * log_scales[r]
    evidence = Evidence(nodes, rows, counts, constant, np.empty(0))
    return Evaluation(evidence, parameters, reach, known, positions, log_scales)


@kernel
def _exponentiate(rows: FloatArray) -> FloatArray:
    """Turn log likelihoods into likelihoods that peak near one; return the shifts."""
    log_scales = np.empty(len(rows))
    last = rows.shape[1] - 1
    for r in range(len(rows)):
        # Any value near the peak will do, and a search of every node would cost more than exp.
        peak = rows[r, last]
        for j in range(0, last, 4):
            peak = rows[r, j] if rows[r, j] > peak else peak
        log_scales[r] = peak
        for j in range(rows.shape[1]):
            rows[r, j] = exp(rows[r, j] - peak)
    return log_scales


@kernel
def _place_classes(design: Design, slopes: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each row's weighted score and count of persons, and each class's position."""
    if not design.has_slopes or design.has_guessing:
        scores = np.empty(len(design.sizes))
        for c in range(len(scores)):
            scores[c] = slopes[0] * design.raw_scores[c]
        return scores, design.sizes, scores
    passed, sizes = design.passed, design.sizes
    scores = np.zeros(len(sizes))
    most = np.zeros((len(slopes), 1))
    for i in range(len(slopes)):
        slope = slopes[i]
        for s in range(design.step_start[i], design.step_start[i + 1]):
            most[i, 0] += slope
            for c in range(len(scores)):
                scores[c] += slope * passed[s, c]
    top_scores = sum_into_forms(design, most)

    row_scores, counts = np.zeros(design.row_start[-1]), np.zeros(design.row_start[-1])
    for f in range(len(top_scores)):
        start, end = design.class_start[f], design.class_start[f + 1]
        row, n_rows = design.row_start[f], design.row_start[f + 1] - design.row_start[f]
        if n_rows == end - start:
            for r in range(n_rows):
                row_scores[row + r], counts[row + r] = scores[start + r], sizes[start + r]
            continue
        top, positions = top_scores[f, 0], scores[start:end]
        for r in range(n_rows):
            row_scores[row + r] = top * node_share(r, n_rows)
        for c in range(len(positions)):
            positions[c] = node_position(positions[c] / top, n_rows)
        for c in range(len(positions)):
            first, weights = stencil(positions[c], n_rows)
            size = sizes[np.uint64(start + c)]
            for k in range(STENCIL):
                counts[np.uint64(row + first + k)] += size * weights[k]
    return row_scores, counts, scores


@kernel
def rows_to_classes(design: Design, positions: FloatArray, by_row: FloatArray) -> FloatArray:
    """Carry a smooth function of the weighted score from the rows to the classes."""
    by_class = np.empty(len(positions))
    for f in range(len(design.lists_lacking)):
        start, end = design.class_start[f], design.class_start[f + 1]
        row, n_rows = design.row_start[f], design.row_start[f + 1] - design.row_start[f]
        if n_rows == end - start:
            for r in range(n_rows):
                by_class[start + r] = by_row[row + r]
            continue
        for c in range(start, end):
            first, weights = stencil(positions[np.uint64(c)], n_rows)
            value = 0.0
            for k in range(STENCIL):
                value += weights[k] * by_row[np.uint64(row + first + k)]
            by_class[np.uint64(c)] = value
    return by_class
