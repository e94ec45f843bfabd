"""The design's errors for the slopes of a latent regression."""

import numpy as np

from lib.arrays import FloatArray
from lib.survey.domains import Domains
from lib.survey.moderation import t_factor
from lib.survey.units import indicators

_ROUNDING = 1e-10  # in a matrix of correlations


def slope_covariances(
    groups: Domains,
    columns: FloatArray,
    residuals: FloatArray,
    informations: FloatArray,
    effect_variance: float,
) -> tuple[FloatArray, FloatArray]:
    """The slopes' covariance under the design, widened for t; and that which the model implies.

    The slopes are generalised least squares with random groups, in which each person counts by
    their weighted information. What they learn within groups has a sandwich variance. What they
    learn between groups has the variance of the groups' means about the regression.
    """
    totals = groups.total(informations)
    averaging = indicators(groups.codes, informations / totals[groups.codes])
    centres, precisions = averaging @ columns, 1 / (effect_variance + 1 / totals)
    within = columns - centres[groups.codes]
    between = centres - np.average(centres, axis=0, weights=precisions)
    model = np.linalg.pinv((informations * within.T) @ within + (precisions * between.T) @ between)
    residuals = residuals - (averaging @ residuals)[groups.codes]
    variances = np.maximum(1 / precisions, groups.variances(residuals) * groups.shortfall)
    # A group's few clusters lie nearer to their own mean than to the true one.
    cells = Domains(groups.units, groups.cells)
    lost = np.where(groups.in_one_cluster, 0, groups.concentration).clip(max=0.9)[groups.codes]
    residuals = residuals + ((1 - lost) ** -0.5 - 1) * cells.means(residuals)[cells.codes]
    df = min(groups.units.df, float(groups.df.sum() + len(totals) - 1))
    left = max(df - columns.shape[1], 1)
    middle = groups.units.covariance(informations * residuals * within.T)
    middle *= max(df / left, 1) * t_factor(left) ** 2
    middle += (precisions**2 * variances * between.T) @ between
    return model @ middle @ model, model


def with_design_errors(draws: FloatArray, design: FloatArray, model: FloatArray) -> FloatArray:
    """Slopes (draw, slope) with the `design` covariance in place of the `model`'s.

    What the draws have beyond the model's is doubt about the items, and is kept.
    """
    centre, sds = draws.mean(axis=0), draws.std(axis=0)
    drawn, design, model = (x / np.outer(sds, sds) for x in (np.cov(draws.T), design, model))
    whiten = _power(drawn, -0.5)
    wanted = whiten @ design @ whiten + _power(whiten @ (drawn - model) @ whiten, 1)
    return centre + (draws - centre) / sds @ whiten @ _power(wanted, 0.5) @ _power(drawn, 0.5) * sds


def _power(matrix: FloatArray, power: float) -> FloatArray:
    """That of a symmetric matrix's positive part. Fewer draws than slopes leave it singular."""
    sizes, axes = np.linalg.eigh(matrix)
    real = sizes > _ROUNDING
    return (axes[:, real] * sizes[real] ** power) @ axes[:, real].T
