"""The day-to-day noise that a stated test-retest reliability implies."""

from collections.abc import Callable

from scipy.optimize import brentq

_MOST = 0.98  # of the variance of a sitting's θ


def day_variance(reliability_with: Callable[[float], float], retest: float, spread: float) -> float:
    """The variance that brings the reliability down to `retest`; zero if it is there already.

    `spread` is the variance of what one sitting measures.
    """
    if reliability_with(0.0) <= retest:
        return 0.0
    if reliability_with(most := _MOST * spread) >= retest:
        return most
    return brentq(lambda variance: reliability_with(variance) - retest, 0, most, rtol=1e-3)
