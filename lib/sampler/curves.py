"""The item response curves on a grid.

A step with slope a and intercept c has the log odds η = a·x − c against the score below it. An
item's normaliser Z adds up the exponentials of the cumulative log odds, starting from 1.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import kernel
from lib.sampler.elementary import exp, log


class Parameters(NamedTuple):
    """Item parameters in slope-intercept form, on the scale of the grid."""

    slopes: FloatArray  # by item
    intercepts: FloatArray  # by step
    guessing: FloatArray  # by item


@kernel
def response_curves(
    parameters: Parameters, step_start: IntArray, nodes: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """log Z as (item, node), and the chance of reaching a step unaided as (step, node)."""
    slopes, intercepts, _ = parameters
    log_normaliser = np.empty((len(slopes), len(nodes)))
    reach = np.empty((len(intercepts), len(nodes)))
    for i in range(len(slopes)):
        first, end = step_start[i], step_start[i + 1]
        if end - first > 1:
            _partial_credit(
                slopes[i], intercepts[first:end], nodes, log_normaliser[i], reach[first:end]
            )
            continue
        slope, intercept = slopes[i], intercepts[first]
        for j in range(len(nodes)):
            eta = slope * nodes[j] - intercept
            small = exp(-abs(eta))
            log_normaliser[i, j] = (eta if eta > 0 else 0.0) + log(1 + small)
            reach[first, j] = (1.0 if eta > 0 else small) / (1 + small)
    return log_normaliser, reach


@kernel
def _partial_credit(
    slope: float,
    intercepts: FloatArray,
    nodes: FloatArray,
    log_normaliser: FloatArray,
    reach: FloatArray,
) -> None:
    largest, total = np.zeros(len(nodes)), np.zeros(len(nodes))
    cost = 0.0
    for k in range(len(intercepts)):
        cost += intercepts[k]
        for j in range(len(nodes)):
            reach[k, j] = eta = (k + 1) * slope * nodes[j] - cost
            largest[j] = eta if eta > largest[j] else largest[j]
    for k in range(len(intercepts) - 1, -1, -1):
        for j in range(len(nodes)):
            total[j] += exp(reach[k, j] - largest[j])
            reach[k, j] = total[j]
    for j in range(len(nodes)):
        total[j] += exp(-largest[j])
        log_normaliser[j] = largest[j] + log(total[j])
    for k in range(len(intercepts)):
        for j in range(len(nodes)):
            reach[k, j] /= total[j]


@kernel
def guessing_curves(parameters: Parameters, nodes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """log(γ + exp η), which replaces η for a right answer, and the share of it that is known."""
    slopes, intercepts, guessing = parameters
    log_odds = np.empty((len(slopes), len(nodes)))
    known = np.empty((len(slopes), len(nodes)))
    for i in range(len(slopes)):
        slope, intercept, floor = slopes[i], intercepts[i], guessing[i]
        for j in range(len(nodes)):
            eta = slope * nodes[j] - intercept
            small = exp(-abs(eta))
            odds = floor * small + 1 if eta > 0 else floor + small
            log_odds[i, j] = (eta if eta > 0 else 0.0) + log(odds)
            known[i, j] = (1.0 if eta > 0 else small) / odds
    return log_odds, known
