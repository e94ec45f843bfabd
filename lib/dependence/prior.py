"""The prior on which items form bundles, and on how strongly.

A bundle's strength κ is the variance of its own effect over that of the trait. The bundles of one
test have strengths near a common level, which with probability ½ is none at all.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln

from lib.arrays import FloatArray
from lib.jit import kernel

EVENNESS = 2.0
"""The Dirichlet parameter of the bundles' shares. The larger it is, the more alike are they."""
LARGEST = 0.7
"""The most of a test that one bundle may hold. One of nearly every item is the trait itself."""
LEVELS = np.geomspace(0.1, 2.0, 7)
"""The common levels, which are equally likely."""
_SCATTER = 0.6  # the SD of the strengths, over their level
_STRAY, _STRAY_SD = 0.1, 3.0  # One bundle in ten ignores the level, as a repeated question would.


class Strengths(NamedTuple):
    """Normal priors on κ ≥ 0: one for each level, and last that of a bundle which ignores it."""

    means: FloatArray
    sds: FloatArray
    stray: float


STRENGTHS = Strengths(np.append(LEVELS, 0), np.append(_SCATTER * LEVELS, _STRAY_SD), _STRAY)


@lru_cache(maxsize=8)
def partition_prior(n_items: int) -> FloatArray:
    """The log probability of one partition, by its number of bundles and of items in them.

    A share of the items, uniform on 0 to 1, is loose. The others fall into K bundles, with log K
    about uniform and the bundles' shares Dirichlet. The factor that each bundle's own size adds,
    Γ(size + EVENNESS) / Γ(EVENNESS), is left to the caller.
    """
    bundles, members = np.arange(n_items + 2), np.arange(n_items + 1)
    table = np.full((len(bundles), len(members)), -np.inf)
    choices = np.geomspace(2, max(n_items, 2), 32).round().astype(int)
    for slots, count in zip(*np.unique(choices, return_counts=True), strict=True):
        ways = gammaln(slots + 1) - gammaln(slots - bundles[: slots + 1, None] + 1)
        shares = gammaln(slots * EVENNESS) - gammaln(slots * EVENNESS + members)
        table[: slots + 1] = np.logaddexp(table[: slots + 1], ways + shares + np.log(count))
    return table + betaln(members + 1, n_items - members + 1)


def run_prior(n_items: int) -> FloatArray:
    """The same for a test that is cut into runs of neighbours, with any number equally likely."""
    table = np.full((n_items + 2, n_items + 1), -np.inf)
    runs = np.arange(1, n_items + 1)
    table[runs, n_items] = gammaln(runs) + gammaln(n_items - runs + 1)
    return table


@kernel
def _log_ndtr(z: float) -> float:
    if z > -25:
        return math.log(math.erfc(-z / math.sqrt(2)) / 2)
    return -z * z / 2 - math.log(-z * math.sqrt(2 * math.pi))


@kernel
def log_evidence(score: float, information: float, mean: float, sd: float) -> float:
    """log ∫ exp(κ·score − κ²·information/2) over a normal prior that is cut off below zero."""
    precision = information + 1 / sd**2
    z, prior_z = (score + mean / sd**2) / math.sqrt(precision), mean / sd
    volume = _log_ndtr(z) - _log_ndtr(prior_z) - math.log(precision * sd**2) / 2
    return (z * z - prior_z * prior_z) / 2 + volume


@kernel
def draw_strength(
    score: float, information: float, mean: float, sd: float, rng: np.random.Generator
) -> float:
    """A draw from the posterior under that likelihood and prior, by rejection (Robert, 1995)."""
    root = math.sqrt(information + 1 / sd**2)
    edge = -(score + mean / sd**2) / root
    while edge < 0:
        z = rng.standard_normal()
        if z > edge:
            return (z - edge) / root
    rate = (edge + math.sqrt(edge * edge + 4)) / 2
    while True:
        z = edge - math.log(1 - rng.random()) / rate
        if not rng.random() > math.exp(-((z - rate) ** 2) / 2):
            return (z - edge) / root
