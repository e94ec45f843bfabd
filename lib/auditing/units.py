"""The audit of a league table: each unit's mean on one half of its rows against the other.

If rows are independent, the gap between a unit's halves is independent of its estimate, and has
variance se² / (w(1 − w)), where w is the first half's share of the rows. So the replications keep
the estimates and draw new gaps, and need nothing from the posterior.
"""

import numpy as np

from lib.arrays import FloatArray
from lib.auditing.agreement import (
    FEWEST,
    MOST,
    agreement,
    compared,
    nothing_compared,
    replications,
    spaced,
)
from lib.auditing.result import Audit
from lib.data.leagues import UnitHalves

_WORK = 200_000  # units in all the replications
# With fewer rows to a unit, the gaps themselves are most of the pooled variance, and must fit it.
_FEWEST_ROWS = 3
_LEAST_RELIABILITY = 0.1  # assumed in scoring, so that units which are alike keep an order


def audit_units(
    estimate: FloatArray,
    se: FloatArray,
    halves: UnitHalves,
    rng: np.random.Generator,
    noun: str = "unit",
) -> Audit:
    """Audit the standard errors on the units that have rows in both halves."""
    order = "the file" if halves.by is None else f'"{halves.by}"'
    names = (f"earlier rows, in the order of {order}",), (f"later rows, in the order of {order}",)
    by = "" if halves.by is None else f", split by {order},"
    compares = f"the two halves of each {noun}'s rows{by}"
    units = np.lexsort([halves.means[0], se, estimate])
    units = spaced(units[halves.rows[:, units].all(axis=0)], MOST)
    rows, means = halves.rows[:, units], halves.means[:, units]
    if len(units) < FEWEST or rows.sum() < _FEWEST_ROWS * len(units):
        return Audit(nothing_compared(), names, len(units), compares)
    centred, noise = estimate[units] - estimate[units].mean(), se[units] ** 2
    shares = rows / rows.sum(axis=0)
    variance = noise / shares.prod(axis=0)
    drawn = rng.normal(0, np.sqrt(variance), (replications(_WORK / len(units)), len(units)))
    gaps = np.vstack([means[0] - means[1], drawn])
    gaps -= np.average(gaps, 1, 1 / variance, keepdims=True)  # A common trend moves no rank.
    # Each half is shrunk, as the ranking is, or the smallest units would fill both ends.
    between = max(centred.var() - noise.mean(), _LEAST_RELIABILITY * centred.var())
    kept = between / (between + noise / shares)
    first, second = kept[0] * (centred + shares[1] * gaps), kept[1] * (centred - shares[0] * gaps)
    # Equal means must tie, however they were arrived at.
    first, second = (np.round(x / np.sqrt(noise.mean()), 9) for x in (first, second))
    return Audit(compared(agreement(first, second)), names, len(units), compares)
