"""A normal population under rough estimates, which is all that a first fit needs."""

import numpy as np
from scipy.special import softmax

from lib.arrays import FloatArray

_SDS = np.geomspace(1e-3, 5, 60)


def between_sd(estimates: FloatArray, precisions: FloatArray, scale: float) -> float:
    """The root mean square of the true values' SD, under a half-normal prior with this scale.

    >>> estimates = np.random.default_rng(1).normal(0, np.hypot(0.3, 0.4), 20_000)
    >>> round(between_sd(estimates, np.full(20_000, 0.4**-2), scale=1.0), 1)
    0.3
    """
    sds = scale * _SDS
    for _ in range(2):
        weights = precisions / (1 + precisions * sds[:, None] ** 2)
        totals = weights.sum(axis=1)
        gaps = estimates - ((weights * estimates).sum(axis=1) / totals)[:, None]
        restricted = (np.log(weights) - weights * gaps**2).sum(axis=1) - np.log(totals)
        chances = softmax((restricted - (sds / scale) ** 2) / 2 + np.log(sds))
        found, likely = np.sqrt((chances * sds**2).sum()), np.flatnonzero(chances > 1e-6)
        if len(likely) > 5:
            break
        sds = np.geomspace(sds[likely[0]] / 1.15, sds[likely[-1]] * 1.15, 20)
    return float(found)
