"""The screening loss that a percentile rule has in mind, in the Gaussian model."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri


class ImpliedCosts(NamedTuple):
    """The cost of a miss, in false alarms, at which each rule is the Bayes action."""

    pbar: float
    phat: float


def implied_costs(rho: float, share: float = 0.1) -> ImpliedCosts:
    """The odds against the last person whom P̄, and P̂, place in an extreme `share`.

    >>> [round(ratio, 2) for ratio in implied_costs(0.5)]
    [0.52, 2.36]
    """
    last_means = np.sqrt([2 - rho, rho])  # as multiples of the group's edge
    margins = ndtri(1 - share) * (last_means - 1) / np.sqrt(1 - rho)
    return ImpliedCosts(*(ndtr(-margins) / ndtr(margins)).tolist())
