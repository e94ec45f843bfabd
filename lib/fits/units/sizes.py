"""How a league's population changes with its units' size: in figures, and in words."""

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.likelihoods.table import Table
from lib.models.priors import Mixture
from lib.posterior.blocks import spaced_draws
from lib.sampler.draws import UnitDraws

_MOST_DRAWS = 100


def population_by_size(
    table: Table, draws: UnitDraws, sizes: FloatArray, at: FloatArray
) -> Mixture:
    """One year's true values of units of the sizes `at`, as (size, atom), pooled over draws.

    `sizes` are those of the table's units. They set the precision, or else predict it.
    """
    units, logs = table.units, np.log(sizes)
    errors = np.full(len(at), units.log_errors.mean())
    if np.ptp(logs) > 1e-9:
        errors = np.polyval(np.polyfit(logs, units.log_errors, 1), np.log(at))
    z = units.z_of(errors)[:, None]
    kept = spaced_draws(draws, _MOST_DRAWS)
    weights, means, sds, slopes = (
        np.concatenate(x)[kept] for x in (draws.weights, draws.means, draws.sds, draws.size_slopes)
    )
    real = weights > 0
    beta, gamma = slopes[np.nonzero(real)[0]].T
    stretch, by_intake = np.exp(gamma * z), np.mean(draws.intake_slope**2) * units.intakes.var()
    return Mixture(
        np.tile(weights[real] / len(kept), (len(at), 1)),
        units.origin + beta * z + stretch * (means[real] - units.origin),
        np.sqrt((stretch * sds[real]) ** 2 + by_intake + table.year_variance),
    )


def clear_links(slopes: pd.DataFrame) -> str:
    """What imprecise units do, if the intervals of their two slopes leave out zero; or empty."""
    words = ("lie lower", "lie higher"), ("vary less", "vary more")
    rows = zip(words, slopes["lower"], slopes["upper"], strict=True)
    return " and ".join(pair[int(lower > 0)] for pair, lower, upper in rows if lower * upper > 0)
