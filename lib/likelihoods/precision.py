"""Letting a league's population depend on its units' precision, and on their intake."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import chdtr, stdtr

from lib.arrays import FloatArray
from lib.sampler.draws import Draws, UnitDraws
from lib.sampler.units.model import FARTHEST, UnitModel

PRECISIONS = ("dependent", "independent")
FEWEST_UNITS = 10
_LEAST_SCALE = 0.2  # of the log errors: differences much smaller than this predict nothing
_LEAST_INTAKE = 0.01  # SD, as a share of the prior's scale
_DERIVED = 0.8  # the share of their variance that the estimates explain
_LINKED = 0.03  # a share of variance below which a link misleads little, whatever its cause
_CHANCE = 0.02
_STEPS = 0.55, 1.6
_WIDEST_LOG = 2.1  # the error of log odds from half an event in one case is 2
_LEVELS = 5


def dependent(units: UnitModel) -> UnitModel:
    """The same with a population that may depend on precision, if the units could show that."""
    logs = np.sort(units.log_errors)
    if len(logs) < FEWEST_UNITS or logs[-1] - logs[0] < 1e-9:
        return units
    scale = max(float(logs.std()), _LEAST_SCALE)
    return replace(units, log_error_centre=float(logs.mean()), log_error_scale=scale)


def by_intake(units: UnitModel, slopes: FloatArray, scale: float) -> UnitModel:
    """The same with a population that may depend on what these slopes within units predict.

    A covariate of whole units has no such slope, and is left to the comparison between them.
    """
    predicted = (units.means * slopes).sum(axis=1)
    centre, sd = np.sort(predicted).mean(), np.sort(predicted).std()
    if len(predicted) < FEWEST_UNITS or sd < _LEAST_INTAKE * scale:
        return units
    return replace(units, intakes=((predicted - centre) / sd).clip(-FARTHEST, FARTHEST))


def errors_follow_estimates(estimates: FloatArray, errors: FloatArray) -> bool:
    """Whether the errors look worked out from the estimates, as √(p(1 − p)/n) is.

    They would then give away the noise as well as the truth, and a fit that took them to predict
    the truth would be far too sure. With unequal n the two can look alike, so there are three
    signs: the estimates all but determine the errors, the errors explain more than true values
    could, or the link is as steep as a usual formula makes it.

    >>> p = np.linspace(0.1, 0.7, 20)
    >>> errors_follow_estimates(p, np.sqrt(p * (1 - p) / 500))
    True
    """
    order = np.lexsort((errors, estimates))
    estimates, errors = estimates[order], errors[order]
    logs = np.log(errors)
    if len(logs) < FEWEST_UNITS or np.ptp(logs) < 1e-9 or np.ptp(estimates) == 0:
        return False
    return (
        _determined(estimates, logs)
        or _explain_noise(estimates, errors)
        or any(_in_step(logs, x) for x in _usual_log_errors(estimates, errors))
    )


def _determined(estimates: FloatArray, logs: FloatArray) -> bool:
    """If errors really predict the truth so well, it is well measured, and they add little."""
    degree = min(3, len(np.unique(estimates)) - 1)
    fitted = Polynomial.fit(estimates, logs, degree, full=True)[0]
    left = ((logs - fitted(estimates)) ** 2).sum() / (len(logs) - degree - 1)
    return bool(left < (1 - _DERIVED) * logs.var(ddof=1))


def _explain_noise(estimates: FloatArray, errors: FloatArray) -> bool:
    """Whether a line in the log errors matters, and leaves less scatter than the errors alone."""
    logs, weights = np.log(errors), errors.min() / errors
    before, after = (
        (((estimates - line(logs)) / errors) ** 2).sum()
        for line in (Polynomial.fit(logs, estimates, d, w=weights, full=True)[0] for d in (0, 1))
    )
    return bool(after < (1 - _LINKED) * before and chdtr(len(logs) - 2, after) < _CHANCE)


def _usual_log_errors(estimates: FloatArray, errors: FloatArray) -> Iterator[FloatArray]:
    """The log errors that units of one size would have, for each kind that these could be."""
    if errors.max() <= _WIDEST_LOG:
        yield -estimates / 2  # logs of rates, and log odds of rare events
        if np.median(estimates) > 1:
            yield estimates / 2  # log odds of common ones
    if estimates.min() >= 0:
        logs = _logs_off_zero(estimates)
        yield logs / 2  # rates and ratios
        yield logs  # means of skewed amounts
        for whole in (1, 100):  # proportions and percentages
            if estimates.max() <= whole:
                yield (logs + _logs_off_zero(whole - estimates)) / 2


def _logs_off_zero(values: FloatArray) -> FloatArray:
    return np.log(np.maximum(values, values[values > 0].min() / 2))


def _in_step(logs: FloatArray, usual: FloatArray) -> bool:
    """Whether the log errors clearly rise with the usual ones, at about the same rate."""
    if np.ptp(usual) < 1e-9:
        return False
    r, freedom = np.corrcoef(usual, logs)[0, 1], len(logs) - 2
    chance = stdtr(freedom, -r * np.sqrt(freedom / max(1 - r**2, 1e-12)))
    slope = r * logs.std() / usual.std()
    return bool(r**2 > _LINKED and chance < _CHANCE and _STEPS[0] < slope < _STEPS[1])


def pooled(units: UnitModel, draws: UnitDraws) -> Draws:
    """The population of all the units together, from those of a few levels of precision."""
    if not (units.is_dependent or units.intakes.any()):
        return draws
    order = np.lexsort([units.intakes, units.z])
    levels = np.array_split(np.array([units.z, units.intakes])[:, order], _LEVELS, axis=1)
    shares, (z, w) = (
        np.array([x.shape[1] for x in levels]),
        np.transpose([x.mean(1) for x in levels]),
    )
    slopes = np.stack([draws.size_slopes[..., 0], draws.intake_slope], axis=-1)[:, :, None]
    within = np.einsum("...a,lab,...b->...l", slopes, [np.cov(x, ddof=0) for x in levels], slopes)
    stretch = np.exp(draws.size_slopes[..., 1, None, None] * z)
    weights, real = draws.weights[..., None] * shares / shares.sum(), draws.weights[..., None] > 0
    lifts = slopes[..., :1] * z + slopes[..., 1:] * w
    means = units.origin + lifts + stretch * (draws.means[..., None] - units.origin)
    sds = np.sqrt((stretch * draws.sds[..., None]) ** 2 + within)
    atoms = {"weights": weights, "means": means * real, "sds": np.where(real, sds, 1)}
    return replace(draws, **{name: x.reshape(*draws.shape, -1) for name, x in atoms.items()})
