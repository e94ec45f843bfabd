"""From a fit and a request to each stratum's probability and its share of the places."""

from dataclasses import dataclass

import numpy as np

from lib.arrays import BoolArray, FloatArray
from lib.decisions.rules import fill
from lib.decisions.specification import Rule, SelectionTarget
from lib.decisions.within import probability_within
from lib.fits.base import BaseFit
from lib.posterior.blocks import BatchMeans
from lib.posterior.events import expected_shortfall, probability_below
from lib.posterior.membership import Strata
from lib.posterior.ranking.average import TrueAverage
from lib.posterior.ranking.r_values import CERTAIN
from lib.posterior.ranking.ranks import probability_rank_at_most

_STANDARD_ERRORS = 2
Line = FloatArray | float | TrueAverage


@dataclass(frozen=True)
class Allocation:
    """By stratum: the probability of the target, what the list is ordered by, and the share taken.

    `close` marks the strata that Monte Carlo error could move to the other side of the cutoff.
    """

    probability: FloatArray
    priority: FloatArray
    share: FloatArray
    close: BoolArray


def allocate(
    fit: BaseFit, strata: Strata, target: SelectionTarget, rule: Rule, cut: Line
) -> Allocation:
    """Apply `rule` in each group. A target that is a rank ignores `cut`."""
    probability = priority = _probability(fit, strata, target, cut)
    if rule.shortfall:
        if isinstance(cut, TrueAverage):
            found = cut.expected_shortfall(fit.posteriors, above=not target.is_low)
        else:
            found = expected_shortfall(fit.posteriors, cut, above=not target.is_low)
        priority = found.map(lambda values: values[..., strata.classes])
    scale = priority.mean.max() if rule.shortfall else 1
    key = priority.mean.clip(CERTAIN * scale, (2 if rule.shortfall else 1 - CERTAIN) * scale)
    extremity = fit.averages.rank_mean[strata.classes] * (-1 if target.is_low else 1)
    share, close = np.empty(len(key)), np.empty(len(key), dtype=bool)
    for part in strata.parts:
        sizes = strata.sizes[part]
        places = rule.places(probability.mean[part], sizes)
        share[part] = fill(key[part], places, sizes, then=extremity[part])
        group = BatchMeans(priority.mean[part], priority.batches[:, part])
        threshold = None if places == rule.capacity else rule.threshold
        close[part] = close_calls(group, share[part], threshold) & (key == priority.mean)[part]
    return Allocation(probability.mean, priority.mean, share, close)


def _probability(fit: BaseFit, strata: Strata, target: SelectionTarget, cut: Line) -> BatchMeans:
    if isinstance(cut, TrueAverage):
        low = cut.probability_below(fit.posteriors).map(lambda x: x[..., strata.classes])
    elif not target.is_rank:
        low = probability_below(fit.posteriors, cut).map(lambda x: x[..., strata.classes])
    else:
        sizes = strata.total()
        k = np.minimum(int(target.value), sizes)
        ranks = k if target.is_low else sizes - k
        if len(sizes) == 1:
            low = probability_rank_at_most(fit.posteriors, ranks[0])
        else:
            low = probability_within(fit.posteriors, strata, ranks)
    return low if target.is_low else low.map(lambda x: 1 - x)


def close_calls(priority: BatchMeans, share: FloatArray, threshold: float | None) -> BoolArray:
    """Which entries are within two Monte Carlo errors of the other side of the cutoff.

    That is the `threshold`, if one decides, and otherwise the nearest entry that fared
    differently. The error is that of the difference, since neighbours rise and fall together.
    """

    def near(gap: BatchMeans) -> BoolArray:
        return np.abs(gap.mean) < _STANDARD_ERRORS * gap.mcse

    if threshold is not None:
        return near(priority.map(lambda x: x - threshold))
    close = np.zeros(len(share), dtype=bool)
    if share.min() < share.max():
        last_in = np.where(share > 0, priority.mean, np.inf).argmin()
        first_out = np.where(share < 1, priority.mean, -np.inf).argmax()
        for edge in (last_in, first_out):
            gap = BatchMeans(
                priority.mean - priority.mean[edge], priority.batches - priority.batches[:, [edge]]
            )
            close |= near(gap) & (share != share[edge])
    return close
