"""The gradient of the marginal log likelihood in the item parameters.

By Fisher's identity it is the posterior expectation of the gradient with θ known: expected minus
observed passes for an intercept, and the reverse, weighted by x, for a slope.
"""

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.sampler.items.curves import Parameters
from lib.sampler.items.form_sums import sum_into_items
from lib.sampler.items.interpolation import interpolate
from lib.sampler.items.likelihood import Evaluation
from lib.sampler.items.patterns import sum_into_steps
from lib.sampler.items.tallies import Tallies
from lib.sampler.seam import Marginal


@bare_kernel
def likelihood_gradient(
    tallies: Tallies,
    parameters: Parameters,
    evaluation: Evaluation,
    fitted: Marginal,
    gradient: Parameters,
) -> None:
    """Write the gradient, given the rows in `evaluation` and their integrals in `fitted`."""
    gradient_but_for_traits(tallies, parameters, evaluation, fitted, gradient)
    if tallies.has_slopes and not tallies.has_guessing:
        _total_traits(tallies, evaluation, fitted)
        add_traits(tallies, evaluation, gradient.slopes)


@bare_kernel
def gradient_but_for_traits(
    tallies: Tallies,
    parameters: Parameters,
    evaluation: Evaluation,
    fitted: Marginal,
    gradient: Parameters,
) -> None:
    """All but what `add_traits` adds. Without guessing, only the sum over a form's rows counts."""
    (_, nodes), rows, counts, _ = evaluation.likelihood
    exposed, persons, _, _, _ = evaluation.wide
    mass, at_least = fitted.mass, evaluation.at_least
    for f in range(len(persons) - 1):
        for j in range(len(nodes)):
            persons[f, j] = 0.0
        for r in range(tallies.row_start[f], tallies.row_start[f + 1]):
            weight = counts[r] / fitted.marginals[r]
            for j in range(len(nodes)):
                persons[f, j] += weight * rows[r, j] * mass[j]
    sum_into_items(tallies, persons, exposed)

    for i in range(len(exposed)):
        gradient.slopes[i] = 0.0
        for s in range(tallies.step_start[i], tallies.step_start[i + 1]):
            expected, moment = _moments(exposed[i], at_least[s], nodes)
            gradient.intercepts[s] = expected
            gradient.slopes[i] -= moment

    if tallies.has_guessing:
        _add_observed_with_guessing(tallies, parameters.guessing, evaluation, fitted, gradient)
        return
    for s in range(len(at_least)):
        gradient.intercepts[s] -= tallies.n_passed[s]


@bare_kernel
def _moments(persons: FloatArray, share: FloatArray, nodes: FloatArray) -> tuple[float, float]:
    """Σ persons · share, and the same weighted by x."""
    total, moment = 0.0, 0.0
    for j in range(len(nodes)):
        total += persons[j] * share[j]
        moment += persons[j] * share[j] * nodes[j]
    return total, moment


@bare_kernel
def _total_traits(tallies: Tallies, evaluation: Evaluation, fitted: Marginal) -> None:
    """Write the total of each class's posterior means in `evaluation.narrow.by_class`."""
    (_, nodes), rows, _, _ = evaluation.likelihood
    by_class = evaluation.narrow.by_class
    for r in range(len(rows)):
        evaluation.by_row[r] = _moments(rows[r], fitted.mass, nodes)[1] / fitted.marginals[r]
    for f in range(len(tallies.lists_lacking)):
        classes = slice(tallies.class_start[f], tallies.class_start[f + 1])
        row_means = evaluation.by_row[tallies.row_start[f] : tallies.row_start[f + 1]]
        means = by_class[classes, 0]
        if len(row_means) == len(means):
            for r in range(len(means)):
                means[r] = row_means[r]
        else:
            interpolate(row_means, evaluation.positions[classes], means, evaluation.by_stencil)
    for c in range(len(by_class)):
        by_class[c, 0] *= tallies.sizes[c]


@bare_kernel
def add_traits(tallies: Tallies, evaluation: Evaluation, by_slope: FloatArray) -> None:
    """Add to each slope the posterior means of everyone who passed its steps, given by class."""
    _, _, by_step, by_class, by_code = evaluation.narrow
    sum_into_steps(tallies.codes, by_class, by_step, by_code, 1)
    for i in range(len(by_slope)):
        for s in range(tallies.step_start[i], tallies.step_start[i + 1]):
            by_slope[i] += by_step[s, 0]


@bare_kernel
def _add_observed_with_guessing(
    tallies: Tallies,
    guessing: FloatArray,
    evaluation: Evaluation,
    fitted: Marginal,
    gradient: Parameters,
) -> None:
    """A right answer counts as a pass only as far as it was not a guess."""
    (_, nodes), rows, counts, _ = evaluation.likelihood
    _, _, right, persons, by_code = evaluation.wide
    for r in range(len(rows)):
        weight = counts[r] / fitted.marginals[r]
        for j in range(len(nodes)):
            persons[r, j] = weight * rows[r, j] * fitted.mass[j]
    sum_into_steps(tallies.codes, persons, right, by_code, len(nodes))
    for i in range(len(right)):
        earned, moment = _moments(right[i], evaluation.unguessed[i], nodes)
        gradient.intercepts[i] -= earned
        gradient.slopes[i] += moment
        n_right, n_wrong = tallies.n_passed[i], tallies.n_answered[i] - tallies.n_passed[i]
        gradient.guessing[i] = (n_right - earned) / guessing[i] - n_wrong / (1 - guessing[i])
