"""Likelihoods that are mixtures of normal curves, integrated against G in closed form."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel
from lib.sampler.elementary import NORMAL_PEAK, exp, log
from lib.sampler.population_prior import LOG_SD, MEAN, WEIGHT, mix
from lib.sampler.seam import Marginal, atom_gradient, integrate, write_shares

_UNDERFLOW = 1e-100  # `exp` stops falling at about 1e-130


class NormalLikelihood(NamedTuple):
    """Each curve is a node, where an atom's share is its density convolved with that curve."""

    centres: FloatArray
    variances: FloatArray
    areas: FloatArray
    rows: IntArray  # of each node, in rising order
    counts: FloatArray  # how many units each row stands for
    by_centre: FloatArray  # the slopes of the log likelihood, written with the atoms' gradient
    by_variance: FloatArray

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and of nodes."""
        return len(self.counts), len(self.centres)


@write_shares.register(NormalLikelihood)
@bare_kernel
def _write_shares(likelihood: NormalLikelihood, atoms: FloatArray, shares: FloatArray) -> None:
    centres, variances = likelihood.centres, likelihood.variances
    for k in range(len(atoms)):
        mean, variance = atoms[k, MEAN], exp(2 * atoms[k, LOG_SD])
        for j in range(len(centres)):
            precision = 1 / (variance + variances[j])
            exponent = -((centres[j] - mean) ** 2) * precision / 2
            shares[k, j] = NORMAL_PEAK * np.sqrt(precision) * exp(exponent)


@integrate.register(NormalLikelihood)
@bare_kernel
def _integrate(likelihood: NormalLikelihood, atoms: FloatArray, fitted: Marginal) -> float:
    (_, _, areas, rows, counts, _, _), (shares, mass, marginals, _) = likelihood, fitted
    mix(atoms, shares, mass)
    total, value, last = 0.0, 0.0, -1
    for j in range(len(mass)):
        total = total * (rows[j] == last) + areas[j] * mass[j]
        last = rows[j]
        marginals[np.uint64(last)] = total
    for r in range(len(marginals)):
        value += counts[r] * log(marginals[r])
    for r in range(len(marginals)):
        if marginals[r] < _UNDERFLOW:
            value += counts[r] * (_log_marginal(likelihood, r, atoms) - log(marginals[r]))
    return value


@bare_kernel
def _log_marginal(likelihood: NormalLikelihood, row: int, atoms: FloatArray) -> float:
    """On the log scale throughout, for a unit so far from every atom that its shares are floored.

    The gradient keeps the floored shares. That is exact for one atom, and only steers proposals.
    """
    total, j = -np.inf, row  # No row's nodes come before its own number.
    while j < len(likelihood.rows) and likelihood.rows[j] <= row:
        for k in range(len(atoms) * (likelihood.rows[j] == row)):
            variance = np.exp(2 * atoms[k, LOG_SD]) + likelihood.variances[j]
            height = likelihood.areas[j] * atoms[k, WEIGHT] * NORMAL_PEAK / np.sqrt(variance)
            exponent = (likelihood.centres[j] - atoms[k, MEAN]) ** 2 / (2 * variance)
            total = np.logaddexp(total, np.log(height) - exponent)
        j += 1
    return total


@atom_gradient.register(NormalLikelihood)
@bare_kernel
def _atom_gradient(
    likelihood: NormalLikelihood, atoms: FloatArray, fitted: Marginal, gradient: FloatArray
) -> None:
    centres, variances, areas, rows, counts, by_centre, by_variance = likelihood
    shares, _, marginals, pull = fitted
    for j in range(len(pull)):
        row = np.uint64(rows[j])
        pull[j], by_centre[j], by_variance[j] = counts[row] * areas[j] / marginals[row], 0.0, 0.0
    for k in range(len(atoms)):
        weight, mean, variance = atoms[k, WEIGHT], atoms[k, MEAN], exp(2 * atoms[k, LOG_SD])
        zeroth, first, second = 0.0, 0.0, 0.0
        for j in range(len(centres)):
            term = shares[k, j] * pull[j]
            precision = 1 / (variance + variances[j])
            slope = (centres[j] - mean) * precision
            bend = slope * slope - precision
            zeroth += term
            first += term * slope
            second += term * bend
            by_centre[j] -= weight * term * slope
            by_variance[j] += weight * term * bend / 2
        gradient[k, WEIGHT] = zeroth
        gradient[k, MEAN] = weight * first
        gradient[k, LOG_SD] = weight * variance * second
