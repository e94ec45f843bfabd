"""A quick first fit under a normal population, about which the likelihoods are then described.

It is a Gaussian variational approximation (Ormerod & Wand, 2012), found by Newton's method. It
says where each unit's likelihood matters, and at which slopes to expand it.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from lib.arrays import FloatArray
from lib.data.case_mix import CaseMix
from lib.likelihoods.rows import Rows, Rule
from lib.likelihoods.spread import between_sd
from lib.models.priors import CENTRE_VARIANCE, EFFECT_PRIOR

AnyRows = TypeVar("AnyRows", bound=Rows)

_RULE = Rule.of(5)
_MOST_ITERATIONS, _FULL_STEPS = 60, 12
_SETTLED = 0.02  # the last step of any row's η, in its unit's posterior SDs
_LONGEST_STEP = 1.5
_LEAST_INFORMATION = 1e-9


@dataclass(frozen=True, eq=False)
class Pilot(Generic[AnyRows]):
    """θ is a unit's value at a weighted mean of the covariates. A row differs by its offset."""

    rows: AnyRows
    centre: float  # of the population, and its SD
    spread: float
    means: FloatArray  # each unit's posterior mean and SD
    sds: FloatArray
    estimates: FloatArray  # the normal likelihood that would give that posterior
    errors: FloatArray
    offsets: FloatArray
    mix: CaseMix
    reference: FloatArray  # that weighted mean, less the plain one

    def log_likelihoods(self, theta: FloatArray) -> FloatArray:
        """Each unit's exact log likelihood, at values (unit, point)."""
        return self.rows.unit_log_likelihoods(theta[self.rows.unit] + self.offsets[:, None])


def pilot_fit(rows: AnyRows, names: tuple[str, ...]) -> Pilot[AnyRows]:
    """Fit the rows, whose covariates have these names."""
    unit, count, shares = rows.unit, len(names), rows.sizes / rows.sizes.sum()
    x = rows.covariates - np.einsum("r,rc->c", shares, rows.covariates)
    covariance = _products(x, shares)
    units = np.sqrt(covariance.diagonal())
    x, correlation = x / units, covariance / np.outer(units, units)
    means, sds = np.full((2, unit[-1] + 1), [[rows.start], [0.1]])
    slopes, step, doubts = np.zeros(count), np.inf, np.zeros(len(unit))
    for iteration in range(_MOST_ITERATIONS + 1):
        eta = means[unit] + np.einsum("rc,c->r", x, slopes)
        rows = rows.updated(eta, sds[unit]) if iteration else rows
        widths = np.hypot(sds[unit], doubts)
        points = eta[:, None] + widths[:, None] * _RULE.nodes
        values = rows.log_likelihoods(points)
        scores, weights = _RULE.slopes(values, widths)
        weights = np.maximum(weights, _LEAST_INFORMATION * rows.sizes)
        precisions = rows.totals(weights)
        estimates = means + rows.totals(scores) / precisions
        between = rows.totals(weights[:, None] * x) / precisions[:, None]
        within = x - between[unit]
        score, information = np.einsum("r,rc->c", scores, within), _products(within, weights)

        # The centre and the slopes' step are a weighted regression of the units' estimates.
        spread = between_sd(estimates, precisions, np.sqrt(EFFECT_PRIOR.effect_sd))
        trust = precisions / (1 + precisions * spread**2)
        design = np.column_stack([np.ones(len(means)), between])
        matrix, vector = _products(design, trust), np.einsum("u,uc->c", trust * estimates, design)
        matrix[0, 0] += 1 / CENTRE_VARIANCE
        matrix[1:, 1:] += information + correlation / EFFECT_PRIOR.slope
        vector += np.r_[
            rows.start / CENTRE_VARIANCE, score - correlation @ slopes / EFFECT_PRIOR.slope
        ]
        solution = np.linalg.solve(matrix, vector)
        centre, change = solution[0], solution[1:]
        if step < _SETTLED or iteration == _MOST_ITERATIONS:
            break
        residuals = estimates - np.einsum("uc,c->u", design, solution)
        moves, shifts = (
            centre + trust * spread**2 * residuals - means,
            np.einsum("rc,c->r", x, change),
        )
        length = 1.0 if iteration < _FULL_STEPS else 0.5
        share = _safe_share(rows, points, values, scores, weights, shifts)
        slopes = slopes + length * share * change
        means = means + length * moves.clip(-_LONGEST_STEP, _LONGEST_STEP)
        growth = np.log((precisions + spread**-2) ** -0.5 / sds)
        sds = sds * np.exp(length * np.minimum(growth, 0.7))
        # Where a covariate all but settles the outcome, its slope's likelihood is flat on one
        # side. Averaging over the slope's error keeps the expansion steep on the other.
        reach = np.einsum("ra,ab->rb", within, np.linalg.inv(matrix)[1:, 1:])
        wanted = np.sqrt(np.einsum("rb,rb->r", reach, within).clip(0))
        widening = np.minimum(wanted - doubts, widths / 2)
        doubts = doubts + length * widening / 2
        changes = (moves[unit] + shifts) / widths, widening / widths, growth
        step = max(np.abs(each).max() for each in changes)

    # At the mean that is weighted by information, the units' common level is clear of the slopes.
    reference = np.einsum("u,uc->c", precisions / precisions.sum(), between) * rows.is_standardised
    level, square = float(reference @ slopes), np.outer(units, units)
    mix = CaseMix(
        names,
        slopes / units,
        (between - reference) * units,
        score * units,
        information * square,
        covariance,
    )
    offsets, errors = np.einsum("rc,c->r", x, slopes) - level, precisions**-0.5
    return Pilot(
        rows,
        centre + level,
        spread,
        means + level,
        sds,
        estimates + level,
        errors,
        offsets,
        mix,
        reference * units,
    )


def _safe_share(
    rows: Rows,
    points: FloatArray,
    values: FloatArray,
    scores: FloatArray,
    weights: FloatArray,
    shifts: FloatArray,
) -> float:
    """How much of a step the likelihood bears out, by bending little more than was foreseen.

    A cap on every row's shift would let one far-out covariate hold the slopes back.
    """
    share = 1.0
    while share * np.abs(shifts).max() > _LONGEST_STEP:
        moved = share * shifts
        gains = ((rows.log_likelihoods(points + moved[:, None]) - values) * _RULE.weights).sum()
        if gains > (scores * moved - 0.75 * weights * moved**2).sum():
            break
        share /= 2
    return share


def _products(columns: FloatArray, weights: FloatArray) -> FloatArray:
    """Xᵀ diag(w) X, by a route whose rounding does not depend on the number of cores."""
    return np.einsum("ra,rb->ab", columns * weights[:, None], columns)
