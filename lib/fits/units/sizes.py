"""How a league's population changes with its units' size: in figures, and in words."""

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.likelihoods.table import Table
from lib.models.priors import Mixture
from lib.posterior.blocks import spaced_draws
from lib.sampler.draws import UnitDraws
from lib.sampler.units.model import UnitModel

_MOST_DRAWS = 100


def population_by_size(
    table: Table, draws: UnitDraws, sizes: FloatArray, at: FloatArray
) -> Mixture:
    """One year's true values of units of the sizes `at`, as (size, atom), pooled over draws.

    `sizes` are those of the table's units. They set the precision, or else predict it, and they
    predict the intake.
    """
    units, logs = table.units, np.log(sizes)
    z = units.z_of(np.polyval(_line(logs, units.log_errors), np.log(at)).astype(float))[:, None]
    line = _line(logs, units.intakes)
    w, rest = np.polyval(line, np.log(at))[:, None], np.var(units.intakes - np.polyval(line, logs))
    kept = spaced_draws(draws, _MOST_DRAWS)
    slopes = np.dstack([draws.size_slopes, draws.intake_slope])
    weights, means, sds, slopes = (
        np.concatenate(x)[kept] for x in (draws.weights, draws.means, draws.sds, slopes)
    )
    real = weights > 0
    beta, gamma, delta = slopes[np.nonzero(real)[0]].T
    stretch = np.exp(gamma * z)
    return Mixture(
        np.tile(weights[real] / len(kept), (len(at), 1)),
        units.origin + beta * z + delta * w + stretch * (means[real] - units.origin),
        np.sqrt((stretch * sds[real]) ** 2 + delta**2 * rest + table.year_variance),
    )


def total_slopes(units: UnitModel, draws: UnitDraws) -> FloatArray:
    """β and γ as (draw, 2), where β takes in what the intake that goes with precision adds."""
    through_intake = _line(units.z, units.intakes)[0] * draws.intake_slope
    return np.concatenate(draws.size_slopes + through_intake[..., None] * [1, 0])


def _line(x: FloatArray, y: FloatArray) -> FloatArray:
    """The slope and intercept of least squares, which owe nothing to the order of the units."""
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    return np.polyfit(x, y, 1) if np.ptp(x) > 1e-9 else np.array([0, y.mean()])


def clear_links(slopes: pd.DataFrame) -> str:
    """What imprecise units do, if the intervals of their two slopes leave out zero; or empty."""
    words = ("lie lower", "lie higher"), ("vary less", "vary more")
    rows = zip(words, slopes["lower"], slopes["upper"], strict=True)
    return " and ".join(pair[int(lower > 0)] for pair, lower, upper in rows if lower * upper > 0)
