"""The coordinates in which the items move, and their prior.

The likelihood is unchanged by θ → Aθ + D, so the sampler works on the scale x = Aθ + D where the
steps have mean slope 1 and mean intercept 0. There the grid and G stay put, while A and D wander
under the priors alone. A *position* lists u = c − D for each step, then log λ and a coordinate v
of the guessing γ for each item if the model has them. Hence

    A = mean λ over steps,   D = −mean u,   a = λ/A,   c = u + D,   step = c/λ − D/A,

and the Jacobian from the steps to u is Π 1/λ, over steps.

Guessing is γ = k·log(1 + exp v). This is linear in v except near zero, because the data fix an
item's share of right answers, and along that ridge the intercept is about linear in γ, not in its
logit.
"""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.sampler.elementary import exp, log
from lib.sampler.gauge import Gauge
from lib.sampler.items.anchoring import ItemPriors
from lib.sampler.items.curves import Parameters
from lib.sampler.items.tallies import Tallies

GUESSING_KNEE = 0.05


def position_of(
    tallies: Tallies, steps: FloatArray, log_slopes: FloatArray, guessing: FloatArray
) -> FloatArray:
    """The position of items that are given on the scale of the priors."""
    slopes = np.exp(log_slopes * tallies.has_slopes).repeat(np.diff(tallies.step_start))
    shift = -np.mean(slopes * steps)
    parts = [slopes * steps + (slopes / slopes.mean() - 1) * shift]
    parts += [log_slopes] * tallies.has_slopes
    parts += [np.log(np.expm1(guessing / GUESSING_KNEE))] * tallies.has_guessing
    return np.concatenate(parts)


@bare_kernel
def unpack(tallies: Tallies, position: FloatArray, parameters: Parameters) -> Gauge:
    """Write the item parameters on the working scale, and return the gauge."""
    slopes, intercepts, guessing = parameters
    n_steps, n_items = len(intercepts), len(slopes)
    scale, shift = 0.0, 0.0
    for i in range(n_items):
        slopes[i] = exp(position[n_steps + i]) if tallies.has_slopes else 1.0
        if tallies.has_guessing:
            guessing[i] = GUESSING_KNEE * np.log1p(exp(position[n_steps + n_items + i]))
        scale += slopes[i] * (tallies.step_start[i + 1] - tallies.step_start[i])
    scale = scale / n_steps if tallies.has_slopes else 1.0
    for s in range(n_steps):
        shift -= position[s] / n_steps
    for i in range(n_items):
        slopes[i] /= scale
    for s in range(n_steps):
        intercepts[s] = position[s] + shift
    return Gauge(scale, shift)


@bare_kernel
def add_item_prior(
    tallies: Tallies,
    prior: ItemPriors,
    parameters: Parameters,
    gauge: Gauge,
    by_parameter: Parameters,
    by_gauge: Gauge,
    gradient: FloatArray,
) -> float:
    """Return the items' log prior, and write the log posterior's gradient in the position.

    `by_parameter` and `by_gauge` are the gradients of all other terms, the scale's being in log A.
    """
    slopes, intercepts, guessing = parameters
    n_steps, n_items = len(intercepts), len(slopes)
    by_log_scale, by_shift = by_gauge
    value = 0.0
    for i in range(n_items):
        slope = slopes[i] * gauge.scale
        by_log_slope = by_parameter.slopes[i] * slopes[i]
        by_log_scale -= by_log_slope
        for s in range(tallies.step_start[i], tallies.step_start[i + 1]):
            gap = intercepts[s] / slope - gauge.shift / gauge.scale - prior.step_mean[s]
            by_step = -gap / prior.step_variance[s]
            value += gap * by_step / 2
            gradient[s] = by_parameter.intercepts[s] + by_step / slope
            by_shift += gradient[s] - by_step / gauge.scale
            by_log_scale += by_step * gauge.shift / gauge.scale
            by_log_slope -= by_step * intercepts[s] / slope
        if tallies.has_slopes:
            log_slope, steps = log(slope), tallies.step_start[i + 1] - tallies.step_start[i]
            pull = (prior.log_slope_mean[i] - log_slope) / prior.log_slope_variance[i]
            value -= pull**2 * prior.log_slope_variance[i] / 2 + steps * log_slope
            gradient[n_steps + i] = by_log_slope + pull - steps
        if tallies.has_guessing:
            right, wrong = prior.guessing_right[i] - 1, prior.guessing_wrong[i] - 1
            jacobian = -np.expm1(-guessing[i] / GUESSING_KNEE)  # dγ/dv over k
            value += right * np.log(guessing[i]) + wrong * np.log1p(-guessing[i]) + np.log(jacobian)
            by_guessing = by_parameter.guessing[i] + right / guessing[i] - wrong / (1 - guessing[i])
            gradient[n_steps + n_items + i] = by_guessing * GUESSING_KNEE * jacobian + 1 - jacobian

    for i in range(n_items):
        for s in range(tallies.step_start[i], tallies.step_start[i + 1]):
            gradient[s] -= by_shift / n_steps
            if tallies.has_slopes:
                gradient[n_steps + i] += by_log_scale * slopes[i] / n_steps
    return value
