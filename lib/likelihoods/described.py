"""From a pilot fit to the model that the sampler takes."""

from typing import NamedTuple

import numpy as np

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.likelihoods.curves import fit_curves
from lib.likelihoods.pilot import Pilot
from lib.sampler.units.model import CENTRE, SD, UnitModel

_POINTS = 40
_DROP = 12.0  # in the log posterior under the widest population, at the first and last point
_TEMPER = 0.75  # the power of a posterior's density that weights the errors
_PILOT_SDS = 4.5
_NEWTON_STEPS, _END_STEPS = 25, 4
_LEAST_WIDTH = 1.5


class Described(NamedTuple):
    """The model, and the logs of the constants that its likelihoods leave out."""

    units: UnitModel
    constants: FloatArray


def describe(pilot: Pilot, firsts: IntArray, simple: BoolArray) -> Described:
    """Each unit's likelihood, matched where it matters to the pilot or to a far wider population.

    `firsts` gives for each unit the first with the same data, whose description it shares.
    """
    width = np.hypot(3 * pilot.spread, _LEAST_WIDTH)

    def wide(theta: FloatArray) -> FloatArray:
        return pilot.log_likelihoods(theta) - ((theta - pilot.centre) / width) ** 2 / 2

    modes, sds = pilot.means[:, None], np.minimum(pilot.errors, width)[:, None]
    for _ in range(_NEWTON_STEPS):
        left, peak, right = np.hsplit(wide(modes + sds * [-0.1, 0, 0.1]), 3)
        bend = np.maximum((2 * peak - left - right) / (0.1 * sds) ** 2, width**-2)
        steps = (right - left) / (0.2 * sds) / bend
        modes, sds = modes + steps.clip(-1, 1), bend**-0.5
        if np.abs(steps / sds).max() < 1e-2:
            break
    ends, peak = sds * np.sqrt(2 * _DROP) * [-1, 1], wide(modes)
    for _ in range(_END_STEPS):
        ends *= (_DROP / np.maximum(peak - wide(modes + ends), 1e-3)).clip(0.3, 3) ** 0.35
    reach = pilot.means[:, None] - modes + _PILOT_SDS * pilot.sds[:, None] * [-1, 1]
    low, high = np.minimum(ends, reach)[:, :1], np.maximum(ends, reach)[:, 1:]
    steps = np.linspace(-1, 1, _POINTS)
    theta = modes + np.abs(steps) * np.where(steps < 0, low, high)

    values, weights = pilot.log_likelihoods(theta), np.zeros_like(theta)
    for sd in (width, pilot.spread):
        density = values - ((theta - pilot.centre) / sd) ** 2 / 2
        tempered = np.exp(_TEMPER * (density - density.max(axis=1, keepdims=True)))
        weights += tempered / tempered.sum(axis=1, keepdims=True)
    distinct, which = np.unique(firsts, return_inverse=True)
    curves, constants = fit_curves(*(x[distinct] for x in ((theta - modes) / sds, values, weights)))
    curves, modes, sds = curves[which], modes[firsts], sds[firsts]
    curves[..., CENTRE], curves[..., SD] = modes + sds * curves[..., CENTRE], sds * curves[..., SD]
    log_errors = -np.log(pilot.rows.totals(pilot.rows.sizes)) / 2
    mix = pilot.mix.means[firsts], np.zeros(len(firsts))
    units = UnitModel(curves, modes[:, 0], sds[:, 0], simple, log_errors, *mix)
    return Described(units, constants[which] + np.log(sds[:, 0]))
