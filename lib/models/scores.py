"""The distribution of the raw score given θ, and the weighted likelihood estimate of θ."""

from functools import reduce

import numpy as np
from scipy.special import softmax

from lib.arrays import BoolArray, FloatArray
from lib.errors import InputError
from lib.models.items import Items

_SPACING = 0.02
_ROWS_AT_ONCE = 1000


def raw_score_is_sufficient(items: Items) -> bool:
    """Whether the raw score holds all that the answers say about θ: equal slopes, no guessing."""
    return bool(np.ptp(items.discrimination) == 0 and not items.guessing.any())


def score_probabilities(items: Items, theta: FloatArray) -> FloatArray:
    """Pr(raw score | θ), as (θ, score), by the Poisson-binomial recursion over items.

    >>> score_probabilities(Items.binary(np.zeros(2)), np.zeros(1))
    array([[0.25, 0.5 , 0.25]])
    """
    if raw_score_is_sufficient(items):
        return _exponential_family(items, theta)
    by_item = zip(items.probabilities(theta).transpose(1, 2, 0), items.max_scores, strict=True)
    return reduce(sum_of_scores, (item[: most + 1] for item, most in by_item)).T


def sum_of_scores(first: FloatArray, second: FloatArray) -> FloatArray:
    """The distribution of a sum of independent scores, each as (score, θ). `second` is short."""
    total = np.zeros((len(first) + len(second) - 1, first.shape[1]))
    for score in np.flatnonzero(second.any(axis=1)):
        total[score : score + len(first)] += first * second[score]
    return total


def _exponential_family(items: Items, theta: FloatArray) -> FloatArray:
    """Pr(s | θ) ∝ γ_s exp(λsθ), so the recursion is run once, for log γ, and not at every θ."""
    slope, log_gamma = items.discrimination[0], np.zeros(1)
    for steps in np.split(items.steps, items.max_scores.cumsum()[:-1]):
        longer = np.append(log_gamma, np.full(len(steps), -np.inf))
        for score, cost in enumerate(slope * steps.cumsum(), start=1):
            part = longer[score : score + len(log_gamma)]
            np.logaddexp(part, log_gamma - cost, out=part)
        log_gamma = longer
    return softmax(log_gamma + slope * np.outer(theta, np.arange(len(log_gamma))), axis=1)


def weighted_likelihood(
    items: Items, totals: FloatArray, answered: BoolArray | None = None
) -> FloatArray:
    """The θ that maximises likelihood × √J (Warm's estimate), which is finite for every score.

    `totals` holds Σ λ·score for each person, the raw score under the Rasch model. `answered`,
    as (person, item), says who met which items; by default everyone met all.

    >>> weighted_likelihood(Items.binary(np.zeros(4)), np.array([0.0, 2.0, 3.0])).round(3) + 0
    array([-2.197,  0.   ,  0.847])
    """
    if items.guessing.any():
        raise InputError("Weighted likelihood is not offered with guessing: use the rule 'pm'.")
    margin = (np.log(4 * len(items.steps)) + 1) / items.discrimination.min()
    low, high = items.steps.min() - margin, items.steps.max() + margin
    grid = _SPACING * np.arange(np.floor(low / _SPACING), np.ceil(high / _SPACING) + 1)
    chance = items.probabilities(grid)
    scores = np.arange(chance.shape[2])
    variance = (chance * (scores - (chance @ scores)[..., None]) ** 2).sum(axis=2)
    information = (variance * items.discrimination**2).T
    # Up to a constant, the log likelihood is total × θ plus the log chance of scoring nothing.
    nothing = np.log(np.maximum(chance[..., 0], np.finfo(float).tiny)).T
    estimates = np.empty(len(totals))
    for start in range(0, len(totals), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        met = np.ones((1, len(nothing))) if answered is None else answered[rows].astype(float)
        height = np.outer(totals[rows], grid) + met @ nothing + np.log(met @ information) / 2
        estimates[rows] = _peaks(grid, height)
    return estimates


def _peaks(grid: FloatArray, height: FloatArray) -> FloatArray:
    """For each row, the top of the parabola through its highest point and the two beside it."""
    peak = height[:, 1:-1].argmax(axis=1) + 1
    left, middle, right = np.take_along_axis(height, peak[:, None] + [-1, 0, 1], axis=1).T
    return grid[peak] + _SPACING * (left - right) / (2 * (left - 2 * middle + right))
