"""The gradient of the marginal log likelihood in the item parameters.

By Fisher's identity it is the posterior expectation of the gradient with θ known: expected minus
observed passes for an intercept, and the reverse, weighted by x, for a slope.
"""

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.sampler.curves import Parameters
from lib.sampler.design import Design
from lib.sampler.forms import sum_into_items
from lib.sampler.interpolation import interpolate
from lib.sampler.likelihood import Evaluation
from lib.sampler.marginal import Marginal
from lib.sampler.patterns import sum_into_steps


@bare_kernel
def likelihood_gradient(
    design: Design,
    parameters: Parameters,
    evaluation: Evaluation,
    fitted: Marginal,
    gradient: Parameters,
) -> None:
    """Write the gradient, given the rows in `evaluation` and their integrals in `fitted`."""
    (_, nodes), rows, counts, _, _ = evaluation.evidence
    exposed, persons, _, _, _ = evaluation.wide
    mass, reach = fitted.mass, evaluation.reach
    for f in range(len(persons) - 1):
        for j in range(len(nodes)):
            persons[f, j] = 0.0
        for r in range(design.row_start[f], design.row_start[f + 1]):
            weight = counts[r] / fitted.marginals[r]
            for j in range(len(nodes)):
                persons[f, j] += weight * rows[r, j] * mass[j]
    sum_into_items(design, persons, exposed)

    for i in range(len(exposed)):
        gradient.slopes[i] = 0.0
        for s in range(design.step_start[i], design.step_start[i + 1]):
            expected, moment = _moments(exposed[i], reach[s], nodes)
            gradient.intercepts[s] = expected
            gradient.slopes[i] -= moment

    if design.has_guessing:
        _add_observed_with_guessing(design, parameters.guessing, evaluation, fitted, gradient)
        return
    for s in range(len(reach)):
        gradient.intercepts[s] -= design.n_passed[s]
    if design.has_slopes:
        _add_observed_traits(design, evaluation, fitted, gradient.slopes)


@bare_kernel
def _moments(persons: FloatArray, share: FloatArray, nodes: FloatArray) -> tuple[float, float]:
    """Σ persons · share, and the same weighted by x."""
    total, moment = 0.0, 0.0
    for j in range(len(nodes)):
        total += persons[j] * share[j]
        moment += persons[j] * share[j] * nodes[j]
    return total, moment


@bare_kernel
def _add_observed_traits(
    design: Design, evaluation: Evaluation, fitted: Marginal, by_slope: FloatArray
) -> None:
    """Add to each slope the posterior means of everyone who passed its steps."""
    (_, nodes), rows, _, _, _ = evaluation.evidence
    _, _, by_step, by_class, by_code = evaluation.narrow
    for r in range(len(rows)):
        evaluation.by_row[r] = _moments(rows[r], fitted.mass, nodes)[1] / fitted.marginals[r]
    for f in range(len(design.lists_lacking)):
        classes = slice(design.class_start[f], design.class_start[f + 1])
        row_means = evaluation.by_row[design.row_start[f] : design.row_start[f + 1]]
        means = by_class[classes, 0]
        if len(row_means) == len(means):
            for r in range(len(means)):
                means[r] = row_means[r]
        else:
            interpolate(row_means, evaluation.positions[classes], means, evaluation.by_stencil)
    for c in range(len(by_class)):
        by_class[c, 0] *= design.sizes[c]
    sum_into_steps(design.codes, by_class, by_step, by_code, 1)
    for i in range(len(by_slope)):
        for s in range(design.step_start[i], design.step_start[i + 1]):
            by_slope[i] += by_step[s, 0]


@bare_kernel
def _add_observed_with_guessing(
    design: Design,
    guessing: FloatArray,
    evaluation: Evaluation,
    fitted: Marginal,
    gradient: Parameters,
) -> None:
    """A right answer counts as a pass only as far as it was not a guess."""
    (_, nodes), rows, counts, _, _ = evaluation.evidence
    _, _, right, persons, by_code = evaluation.wide
    for r in range(len(rows)):
        weight = counts[r] / fitted.marginals[r]
        for j in range(len(nodes)):
            persons[r, j] = weight * rows[r, j] * fitted.mass[j]
    sum_into_steps(design.codes, persons, right, by_code, len(nodes))
    for i in range(len(right)):
        earned, moment = _moments(right[i], evaluation.known[i], nodes)
        gradient.intercepts[i] -= earned
        gradient.slopes[i] += moment
        n_right, n_wrong = design.n_passed[i], design.n_answered[i] - design.n_passed[i]
        gradient.guessing[i] = (n_right - earned) / guessing[i] - n_wrong / (1 - guessing[i])
