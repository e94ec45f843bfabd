"""The log likelihood with θ integrated out against G, and its gradient in G's atoms.

Responses are integrated on a uniform grid whose two end cells are open: they take the tail mass.
G is rescaled to mass one on the grid, so that an atom too narrow for the grid cannot gain by
sitting on a node. A league table's normal errors integrate in closed form.
"""

import math
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.elementary import exp, log
from lib.sampler.likelihood import Evidence
from lib.sampler.population_prior import LOG_SD, MEAN, WEIGHT

_NORMAL = 1 / math.sqrt(2 * math.pi)


class Marginal(NamedTuple):
    """The log likelihood, with the by-products that gradients reuse."""

    value: float
    shares: FloatArray  # (atom, node): an atom's mass in each cell, or its density at each estimate
    mass: FloatArray  # by node: the shares, weighted
    marginals: FloatArray  # by row


@kernel
def atom_densities(atoms: FloatArray, nodes: FloatArray, factor: float) -> FloatArray:
    """Each atom's normal density at the nodes, times `factor`."""
    densities = np.empty((len(atoms), len(nodes)))
    for k in range(len(atoms)):
        mean, precision = atoms[k, MEAN], exp(-atoms[k, LOG_SD])
        height = factor * _NORMAL * precision
        for j in range(len(nodes)):
            z = (nodes[j] - mean) * precision
            densities[k, j] = height * exp(-z * z / 2)
    return densities


@kernel
def mix(atoms: FloatArray, shares: FloatArray) -> FloatArray:
    """Σ_k w_k · shares[k]."""
    mass = np.zeros(shares.shape[1])
    for k in range(len(atoms)):
        weight = atoms[k, WEIGHT]
        for j in range(len(mass)):
            mass[j] += weight * shares[k, j]
    return mass


@kernel
def _tail_edges(nodes: FloatArray, mean: float, precision: float) -> tuple[float, float]:
    """How many SDs each open cell lies out from an atom's mean."""
    low, high = (nodes[0] + nodes[1]) / 2, (nodes[-2] + nodes[-1]) / 2
    return (mean - low) * precision, (high - mean) * precision


@kernel
def _upper_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2 if z < 7 else 0.0


@kernel
def marginal(evidence: Evidence, atoms: FloatArray) -> Marginal:
    """Integrate the evidence against G."""
    nodes, rows, counts, value, variances = evidence
    if len(variances):
        shares = _convolved_densities(evidence, atoms)
        mass = marginals = mix(atoms, shares)
        total = 1.0
    else:
        shares = atom_densities(atoms, nodes, nodes[1] - nodes[0])
        for k in range(len(atoms)):
            below, above = _tail_edges(nodes, atoms[k, MEAN], exp(-atoms[k, LOG_SD]))
            shares[k, 0], shares[k, -1] = _upper_tail(below), _upper_tail(above)
        mass, marginals, total = mix(atoms, shares), np.empty(len(rows)), 0.0
        for j in range(len(nodes)):
            total += mass[j]
        for r in range(len(rows)):
            integral = 0.0
            for j in range(len(nodes)):
                integral += rows[r, j] * mass[j]
            marginals[r] = integral
    for r in range(len(marginals)):
        value += counts[r] * log(marginals[r] / total)
    return Marginal(value, shares, mass, marginals)


@kernel
def _convolved_densities(evidence: Evidence, atoms: FloatArray) -> FloatArray:
    estimates, variances = evidence.nodes, evidence.variances
    densities = np.empty((len(atoms), len(estimates)))
    for k in range(len(atoms)):
        mean, variance = atoms[k, MEAN], exp(2 * atoms[k, LOG_SD])
        for j in range(len(estimates)):
            precision = 1 / (variance + variances[j])
            exponent = -((estimates[j] - mean) ** 2) * precision / 2
            densities[k, j] = _NORMAL * np.sqrt(precision) * exp(exponent)
    return densities


@kernel
def atom_gradient(evidence: Evidence, atoms: FloatArray, fitted: Marginal) -> FloatArray:
    """The gradient in each atom's weight, mean and log SD; the weights' is up to a constant."""
    if len(evidence.variances):
        return _league_gradient(evidence, atoms, fitted)
    nodes, rows, counts, _, _ = evidence
    pull, persons, total = np.zeros(len(nodes)), 0.0, 0.0
    for r in range(len(rows)):
        weight = counts[r] / fitted.marginals[r]
        persons += counts[r]
        for j in range(len(nodes)):
            pull[j] += weight * rows[r, j]
    for j in range(len(nodes)):
        total += fitted.mass[j]
    for j in range(len(nodes)):
        pull[j] -= persons / total
    low_pull, high_pull = pull[0], pull[-1]
    pull[0] = pull[-1] = 0.0

    shares, gradient = fitted.shares, np.empty(atoms.shape)
    for k in range(len(atoms)):
        mean, precision = atoms[k, MEAN], exp(-atoms[k, LOG_SD])
        zeroth, first, second = 0.0, 0.0, 0.0
        for j in range(len(nodes)):
            z, term = (nodes[j] - mean) * precision, pull[j] * shares[k, j]
            zeroth += term
            first += term * z
            second += term * z * z
        below, above = _tail_edges(nodes, mean, precision)
        low = low_pull * _NORMAL * exp(-(below**2) / 2)
        high = high_pull * _NORMAL * exp(-(above**2) / 2)
        gradient[k, WEIGHT] = zeroth + low_pull * shares[k, 0] + high_pull * shares[k, -1]
        gradient[k, MEAN] = atoms[k, WEIGHT] * precision * (first + high - low)
        gradient[k, LOG_SD] = atoms[k, WEIGHT] * (second - zeroth + high * above + low * below)
    return gradient


@kernel
def _league_gradient(evidence: Evidence, atoms: FloatArray, fitted: Marginal) -> FloatArray:
    estimates, _, counts, _, variances = evidence
    shares, marginals, gradient = fitted.shares, fitted.marginals, np.empty(atoms.shape)
    for k in range(len(atoms)):
        mean, variance = atoms[k, MEAN], exp(2 * atoms[k, LOG_SD])
        zeroth, first, second = 0.0, 0.0, 0.0
        for j in range(len(estimates)):
            term = counts[j] * shares[k, j] / marginals[j]
            precision = 1 / (variance + variances[j])
            slope = (estimates[j] - mean) * precision
            zeroth += term
            first += term * slope
            second += term * (slope * slope - precision)
        gradient[k, WEIGHT] = zeroth
        gradient[k, MEAN] = atoms[k, WEIGHT] * first
        gradient[k, LOG_SD] = atoms[k, WEIGHT] * variance * second
    return gradient
