"""The gradient of the marginal log likelihood in the item parameters.

By Fisher's identity it is the posterior expectation of the gradient with θ known: observed minus
expected passes for an intercept, and the same weighted by x for a slope.
"""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.curves import Parameters
from lib.sampler.design import Design
from lib.sampler.forms import sum_into_items
from lib.sampler.likelihood import Evaluation, rows_to_classes


@kernel
def likelihood_gradient(
    design: Design, evaluation: Evaluation, mass: FloatArray, marginals: FloatArray
) -> Parameters:
    """`mass` is G on the grid, and `marginals` is each row's integral against it."""
    nodes, rows, counts, _, _ = evaluation.evidence
    reach, n_items = evaluation.reach, len(design.n_answered)
    persons = np.zeros((len(design.lists_lacking), len(nodes)))
    row_means = np.empty(len(rows))
    for f in range(len(persons)):
        for r in range(design.row_start[f], design.row_start[f + 1]):
            weight, moment = counts[r] / marginals[r], 0.0
            for j in range(len(nodes)):
                joint = rows[r, j] * mass[j]
                persons[f, j] += weight * joint
                moment += joint * nodes[j]
            row_means[r] = moment / marginals[r]
    exposed = sum_into_items(design, persons)

    gradient = Parameters(np.zeros(n_items), np.zeros(len(reach)), np.zeros(n_items))
    for i in range(n_items):
        for s in range(design.step_start[i], design.step_start[i + 1]):
            expected, moment = 0.0, 0.0
            for j in range(len(nodes)):
                passes = exposed[i, j] * reach[s, j]
                expected += passes
                moment += passes * nodes[j]
            gradient.intercepts[s] = expected
            gradient.slopes[i] -= moment

    if design.has_guessing:
        _add_observed_with_guessing(design, evaluation, mass, marginals, gradient)
    else:
        _add_observed(design, evaluation.positions, row_means, gradient)
    return gradient


@kernel
def _add_observed(
    design: Design, positions: FloatArray, row_means: FloatArray, gradient: Parameters
) -> None:
    for s in range(len(design.n_passed)):
        gradient.intercepts[s] -= design.n_passed[s]
    if not design.has_slopes:
        return
    passed, totals = design.passed, rows_to_classes(design, positions, row_means)
    for c in range(len(totals)):
        totals[c] *= design.sizes[c]
    for i in range(len(gradient.slopes)):
        for s in range(design.step_start[i], design.step_start[i + 1]):
            moment = 0.0
            for c in range(len(totals)):
                moment += totals[c] * passed[s, c]
            gradient.slopes[i] += moment


@kernel
def _add_observed_with_guessing(
    design: Design,
    evaluation: Evaluation,
    mass: FloatArray,
    marginals: FloatArray,
    gradient: Parameters,
) -> None:
    nodes, rows, counts, _, _ = evaluation.evidence
    right = np.zeros(evaluation.known.shape)
    for r in range(len(rows)):
        weight = counts[r] / marginals[r]
        for i in range(len(right)):
            if design.passed[i, r]:
                for j in range(len(nodes)):
                    right[i, j] += weight * rows[r, j]
    for i in range(len(right)):
        earned, moment = 0.0, 0.0
        for j in range(len(nodes)):
            passes = right[i, j] * mass[j] * evaluation.known[i, j]
            earned += passes
            moment += passes * nodes[j]
        gradient.intercepts[i] -= earned
        gradient.slopes[i] += moment
        guessing, n_right = evaluation.parameters.guessing[i], design.n_passed[i]
        n_wrong = design.n_answered[i] - n_right
        gradient.guessing[i] = (n_right - earned) / guessing - n_wrong / (1 - guessing)
