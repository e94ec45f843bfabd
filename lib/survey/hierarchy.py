"""A normal population of groups, seen through estimates with known and perhaps shared errors."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.survey.moderation import Errors

_SDS = 160


class GroupDraws(NamedTuple):
    """At each draw, the groups' independent normal posteriors, and the population's mean and SD."""

    means: FloatArray  # (draw, group)
    sds: FloatArray
    centre: FloatArray  # (draw,)
    spread: FloatArray


def draw_groups(
    estimates: FloatArray, errors: Errors, scale: float, rng: np.random.Generator
) -> GroupDraws:
    """One exact draw of the hierarchy for each row of `estimates`, which is (draw, group).

    The centre's prior is flat, and the spread's is half-normal with this `scale`. The shared part
    of the errors is drawn too. That leaves the groups independent, and it cancels from their ranks.
    """
    se, correlation, widening = errors
    if correlation is None:
        variances, data, ones = se**2, estimates, np.ones(len(se))
    else:
        variances, axes = np.linalg.eigh(correlation * np.outer(se, se))
        data, ones = estimates @ axes, axes.sum(axis=0)
    spread = _draw_spread(data, ones, variances, scale, rng)
    precisions = 1 / (variances + spread[:, None] ** 2)
    total = precisions @ ones**2
    centre = rng.normal((precisions * data) @ ones / total, total**-0.5)
    if correlation is not None:
        # The noise is turned onto the axes, so that a free choice of axes changes no draw.
        noise = rng.standard_normal((2, *data.shape))
        means, sds = _posterior(data, variances, centre[:, None] * ones, spread)
        true = means + sds * (noise[0] @ axes)
        sizes, ways = np.linalg.eigh(correlation)
        share = (1 - sizes[0] / sizes).clip(0)
        whole = ((data - true) @ axes.T / se) @ ways
        shared = (share * whole + np.sqrt(share * sizes[0]) * (noise[1] @ ways)) @ ways.T * se
        estimates, variances = estimates - shared, sizes[0] * se**2
    means, sds = _posterior(estimates, variances, centre[:, None], spread)
    # Only that share of a posterior's variance which comes from the estimate's error is widened.
    sds *= np.sqrt(1 + sds**2 / variances * (widening**2 - 1))
    return GroupDraws(means, sds, centre, spread)


def _posterior(
    data: FloatArray, variances: FloatArray, centres: FloatArray, spread: FloatArray
) -> tuple[FloatArray, FloatArray]:
    share = 1 / (1 + variances / spread[:, None] ** 2)
    return centres + share * (data - centres), np.sqrt(share * variances)


def _draw_spread(
    data: FloatArray,
    ones: FloatArray,
    variances: FloatArray,
    scale: float,
    rng: np.random.Generator,
) -> FloatArray:
    """From its marginal posterior: on a coarse grid, and then on one that fits where it lies."""
    data = data - np.outer(data @ ones / (ones @ ones), ones)
    least, most = np.sqrt(variances.min()), 5 * scale + 2 * data.std()
    edges = least / 10 * np.sinh(np.linspace(0, np.arcsinh(10 * most / least), _SDS + 1))
    for _ in range(2):
        used, sds = edges, (edges[1:] + edges[:-1]) / 2
        precisions = 1 / (variances[:, None] + sds**2)
        total = ones**2 @ precisions
        squares = data**2 @ precisions - ((data * ones) @ precisions) ** 2 / total
        logs = (np.log(precisions).sum(axis=0) - np.log(total) - squares - (sds / scale) ** 2) / 2
        masses = np.exp(logs - logs.max(axis=1, keepdims=True)) * np.diff(edges)
        cells = np.flatnonzero((masses > 1e-6 * masses.max(axis=1, keepdims=True)).any(axis=0))
        edges = np.interp(np.linspace(cells[0], cells[-1] + 1, _SDS + 1), range(_SDS + 1), edges)
    cdf = masses.cumsum(axis=1)
    chosen = (cdf < rng.random((len(data), 1)) * cdf[:, -1:]).sum(axis=1)
    return rng.uniform(used[chosen], used[chosen + 1])
