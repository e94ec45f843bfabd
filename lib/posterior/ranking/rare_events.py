"""Confidence sets for the ranks of rates and ratios, by tests that hold however rare the events.

Given two units' total of events, the first one's share has a known distribution if they are tied:
hypergeometric for events out of cases, as in Fisher's test, and binomial against expected numbers.
Holm's method then steps down through these tests; see `stepdown` for the sets that follow.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.jit import bare_kernel
from lib.posterior.ranking.stepdown import sets_from

_NEGLIGIBLE = 1e-9
_OVERWHELMING = 1e30


class Tangents(NamedTuple):
    """Under case mix, a unit has its baseline at `theta`, where its log rises with this `slope`.

    The more its cases differ in risk, the less its overall odds follow θ. So two tied units' odds
    ratio depends on where they are tied, which is taken to be their mean by `information`.
    """

    theta: FloatArray
    slope: FloatArray
    information: FloatArray

    def to_pairs(self) -> FloatArray:
        """What the log of the row's baseline gains at the θ that it would share with the column."""
        pull = self.information / (self.information[:, None] + self.information)
        return self.slope[:, None] * pull * (self.theta - self.theta[:, None])


class EventCounts(NamedTuple):
    """Each unit has from `low` to `high` events, out of its `cases` if there are any.

    Its odds, or its mean count, would be proportional to `baseline` if all units were alike. The
    logs of these have the errors `shared` (unit, source) times independent standard normals, and
    each has one of its own with the variance `unshared`.

    >>> deaths, cases = np.array([0, 1, 20]), np.full(3, 100.0)
    >>> EventCounts(deaths, deaths, cases, np.ones(3), np.zeros((3, 0))).rank_sets(0.9, True, None)
    array([[1, 1, 3],
           [2, 2, 3]])
    """

    low: IntArray
    high: IntArray
    cases: FloatArray | None
    baseline: FloatArray
    shared: FloatArray
    unshared: float = 0.0
    tangents: Tangents | None = None

    def p_values(self) -> FloatArray:
        """Those of the hypotheses that the row is not above the column, or 1 if over a half.

        A suppressed count takes whichever end of its range favours the hypothesis.
        """
        cases = np.zeros(len(self.low)) if self.cases is None else self.cases
        p, variances = np.ones((2, len(cases), len(cases)))
        odds = np.divide.outer(self.baseline, self.baseline)
        if self.tangents is not None:
            gains = self.tangents.to_pairs()
            odds *= np.exp(gains - gains.T)
        low, high, cases = (np.ascontiguousarray(x, float) for x in (self.low, self.high, cases))
        _conditional_tests(low, high, cases, odds, p, variances)
        if self.shared.size or self.unshared:
            # An error in the log odds ratio moves the count's mean by its variance times as much.
            doubt = sum(np.subtract.outer(source, source) ** 2 for source in self.shared.T)
            p = ndtr(ndtri(p) / np.sqrt(1 + (doubt + 2 * self.unshared) * variances))
        return np.where(p < 0.5, p, 1)

    def rank_sets(self, level: float, simultaneous: bool, rng: object) -> IntArray:
        """The lowest and highest rank of each unit, as (2, unit). Nothing here is random."""
        p, others = self.p_values(), len(self.low) - 1
        if simultaneous:
            beats = _holm(p.reshape(1, -1), len(p) * others, 1 - level).reshape(p.shape)
            return sets_from(beats, beats.T)
        return sets_from(*np.hsplit(_holm(np.hstack([p, p.T]), 2 * others, 1 - level), 2))


def _holm(p: FloatArray, hypotheses: int, alpha: float) -> BoolArray:
    """What is rejected in each row, which has so many `hypotheses` and is filled up with ones."""
    rejected = np.zeros((len(p), 1), np.int64)
    while True:
        now = p * (hypotheses - rejected) <= alpha
        if ((count := now.sum(axis=1, keepdims=True)) == rejected).all():
            return now
        rejected = count


@bare_kernel
def _conditional_tests(
    low: FloatArray,
    high: FloatArray,
    cases: FloatArray,
    odds: FloatArray,
    p: FloatArray,
    variances: FloatArray,
) -> None:
    """Sum the terms outwards from the count that was seen, each as a multiple of its own term."""
    for j in range(len(low)):
        for k in range(len(low)):
            seen, total = low[j], low[j] + high[k]
            pair = odds[j, k], total, cases[j], cases[k]
            if j == k or seen == 0 or _step(seen, pair) >= 1:
                continue
            upper, lower, term, x = 1.0, 0.0, 1.0, seen
            while term > _NEGLIGIBLE * upper:
                term *= _step(x, pair)
                upper, x = upper + term, x + 1
            term, x, least = 1.0, seen, max(total - cases[k], 0.0) if cases[k] else 0.0
            while x > least and term > _NEGLIGIBLE * lower and lower < _OVERWHELMING:
                term /= _step(x - 1, pair)
                lower, x = lower + term, x - 1
            p[j, k] = upper / (upper + lower)
            variances[j, k] = _variance(pair)


@bare_kernel
def _step(x: float, pair: tuple[float, float, float, float]) -> float:
    """Pr(x + 1) / Pr(x), for the first unit's share of the total."""
    odds, total, first, second = pair
    ratio = odds * (total - x) / (x + 1)
    return ratio * (first - x) / (second - total + x + 1) if first else ratio


@bare_kernel
def _variance(pair: tuple[float, float, float, float]) -> float:
    """That share's variance, or nearly: it is taken at the units' shares of the baseline."""
    odds, total, first, second = pair
    if not first:
        return total * odds / (1 + odds) ** 2
    share = odds * first / (odds * first + second)
    return total * share * (1 - share) * (1 - total / (first + second))
