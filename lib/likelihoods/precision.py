"""Letting a league's population depend on its units' precision."""

from dataclasses import replace

import numpy as np
from numpy.polynomial import Polynomial

from lib.arrays import FloatArray
from lib.sampler.draws import Draws, UnitDraws
from lib.sampler.units.model import UnitModel

PRECISIONS = ("dependent", "independent")
FEWEST_UNITS = 10
_LEAST_SCALE = 0.2  # of the log errors: differences much smaller than this predict nothing
_DERIVED = 0.8  # the share of their variance that the estimates explain
_LEVELS = 5


def dependent(units: UnitModel) -> UnitModel:
    """The same with a population that may depend on precision, if the units could show that."""
    logs = np.sort(units.log_errors)
    if len(logs) < FEWEST_UNITS or logs[-1] - logs[0] < 1e-9:
        return units
    scale = max(float(logs.std()), _LEAST_SCALE)
    return replace(units, log_error_centre=float(logs.mean()), log_error_scale=scale)


def errors_follow_estimates(estimates: FloatArray, errors: FloatArray) -> bool:
    """Whether the errors look worked out from the estimates, as √(p(1 − p)/n) is.

    They would then give away the noise as well as the truth. If they really predict the truth so
    well, the estimates are reliable, and little is lost by ignoring it.

    >>> p = np.linspace(0.1, 0.7, 20)
    >>> errors_follow_estimates(p, np.sqrt(p * (1 - p) / 500))
    True
    """
    logs = np.log(errors)
    if len(logs) < FEWEST_UNITS or np.ptp(logs) < 1e-9 or np.ptp(estimates) == 0:
        return False
    degree = min(3, len(np.unique(estimates)) - 1)
    fitted = Polynomial.fit(estimates, logs, degree, full=True)[0]
    left = ((logs - fitted(estimates)) ** 2).sum() / (len(logs) - degree - 1)
    return bool(left < (1 - _DERIVED) * logs.var(ddof=1))


def pooled(units: UnitModel, draws: UnitDraws) -> Draws:
    """The population of all the units together, from those of a few levels of precision."""
    if not units.is_dependent:
        return draws
    levels = np.array_split(np.sort(units.z), _LEVELS)
    shares, z, variances = np.transpose([(len(x), x.mean(), x.var()) for x in levels])
    beta, gamma = (draws.size_slopes[..., at, None, None] for at in range(2))
    stretch, real = np.exp(gamma * z), draws.weights[..., None] > 0
    weights = draws.weights[..., None] * shares / shares.sum()
    means = units.origin + beta * z + stretch * (draws.means[..., None] - units.origin)
    sds = np.sqrt((stretch * draws.sds[..., None]) ** 2 + beta**2 * variances)
    atoms = {"weights": weights, "means": means * real, "sds": np.where(real, sds, 1)}
    return replace(draws, **{name: x.reshape(*draws.shape, -1) for name, x in atoms.items()})
