"""What replicate weights say of the method that made them: the factor in their variance.

A variance is Σ_r c_r (estimate_r − estimate)². If replicate r multiplies a person's weight by
1 + d_r, the variance counts that person's own contribution Σ_r c_r d_r² times. Every method chooses
c to count it once, so c can be read from the weights.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.errors import InputError

_ROUNDING = 2e-3
"""How far rounding in a file may move Σ c d²."""

_ADJUSTMENT = 0.1
"""How far it may be moved by adjustments for non-response, made again in each replicate."""

_FAY = (0.5, 0.3)


class Replication(NamedTuple):
    """A method's name, and its factor c for each replicate."""

    method: str
    factors: FloatArray


def replication_of(multipliers: FloatArray) -> Replication:
    """The method that multiplies the weights by these (person, replicate).

    >>> method, factors = replication_of(np.array([[1.5, 0.5], [0.5, 1.5]]))
    >>> method, factors.tolist()
    ("Fay's method", [2.0, 2.0])
    """
    multipliers = multipliers[np.abs(multipliers - 1).max(axis=1) > _ROUNDING]
    if not len(multipliers):
        raise InputError("--replicates are all the same as the weights, so they give no variance.")
    squares, count = (multipliers - 1) ** 2, multipliers.shape[1]
    candidates = _candidates(multipliers)
    counted = np.array([squares @ x.factors for x in candidates])
    exact = np.quantile(np.abs(counted - 1), 0.9, axis=1) < _ROUNDING
    if exact.any():
        return candidates[int(exact.argmax())]
    sums = squares.sum(axis=1)
    if np.ptp(np.quantile(sums, [0.05, 0.95])) < _ROUNDING * (typical := np.median(sums)):
        return Replication("replication", np.full(count, 1 / typical))
    # A median is robust to adjustments, but where units come in threes only the mean is one.
    misses = np.minimum(np.abs(np.median(counted, axis=1) - 1), np.abs(counted.mean(axis=1) - 1))
    if (misses < _ADJUSTMENT).any():
        return candidates[int((misses < _ADJUSTMENT).argmax())]
    raise InputError(
        "--replicates do not show which method made them. Pass the number by which the survey's "
        "guide multiplies the sum of squared differences, such as --replicate-factor 0.05."
    )


def _candidates(multipliers: FloatArray) -> list[Replication]:
    """The usual methods that could have left out as many persons as these multipliers do."""
    count, left_out = multipliers.shape[1], (multipliers == 0).sum(axis=1)

    def method(name: str, factor: float) -> Replication:
        return Replication(name, np.full(count, factor))

    if not left_out.any():
        fay = [method("Fay's method", 1 / (count * (1 - rho) ** 2)) for rho in _FAY]
        return [*fay, method("bootstrap", 1 / count)]
    if left_out.mean() < 0.9:
        return [method("paired jackknife", 1.0)]
    if np.median(left_out) == 1:
        # The others in a stratum of n make up for the one left out: each by n / (n − 1).
        raised = np.array(
            [np.median(x[x >= min(x.max(), (1 + x.max()) / 2)]) for x in multipliers.T]
        )
        sizes = np.round(raised / np.maximum(raised - 1, 1e-9)).clip(2)
        return [
            method("jackknife", (count - 1) / count),
            method("paired jackknife", 0.5),
            Replication("stratified jackknife", (sizes - 1) / sizes),
        ]
    halves = np.mean(np.abs(multipliers - 1) > 0.5) > 0.95
    return [method("balanced repeated replication" if halves else "bootstrap", 1 / count)]
