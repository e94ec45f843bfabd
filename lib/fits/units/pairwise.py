"""A league's data as frequentist rank sets read them, owing nothing to the population.

So the covariates' slopes are those within units. The fit's own also draw on the differences
between units, which is right only if the true values are unrelated to the case mix.
"""

import numpy as np

from lib.arrays import FloatArray
from lib.errors import InputError, listing
from lib.likelihoods.counted import EventTotals
from lib.likelihoods.table import Table
from lib.posterior.ranking.rare_events import EventCounts, Tangents
from lib.posterior.ranking.stepdown import NormalErrors


def estimate_tests(table: Table) -> NormalErrors:
    """Estimates with normal errors, to which any retest correlation adds."""
    (estimate, se), (shift, shared) = table.given, _case_mix(table)
    return NormalErrors(estimate - shift, np.hypot(se, np.sqrt(table.year_variance)), shared)


def count_tests(table: Table, totals: EventTotals) -> EventCounts:
    """Events, against each unit's cases or the number expected of it."""
    (shift, shared), of_cases = _case_mix(table), totals.transform.name == "rate"
    low, high, exposure = totals[:3]
    cases, year = exposure if of_cases else None, table.year_variance
    if not table.covariates:
        baseline = np.ones(len(low)) if of_cases else exposure
        return EventCounts(low, high, cases, baseline, shared, year)
    expected, variances = totals.own_expected, totals.own_variances
    spared = 1 - expected / exposure if of_cases else 1
    tangents = Tangents(totals.own_theta - shift, variances / (expected * spared), variances)
    baseline = expected / spared / (exposure if of_cases else 1)
    return EventCounts(low, high, cases, baseline, shared, year, tangents)


def _case_mix(table: Table) -> tuple[FloatArray, FloatArray]:
    """What each unit's case mix adds beyond what the table allows for, and the errors in that."""
    means = table.units.means
    if not table.covariates:
        return np.zeros(len(means)), means
    if table.within is None:
        raise InputError(
            "Frequentist sets assume no population, so they need slopes from the differences "
            f"within units, and these do not settle all of {listing(table.covariates)}. Leave out "
            "of --adjust-for whatever is the same throughout a unit, or use --method posterior."
        )
    by_unit = np.einsum("uc,ck->uk", means, table.within)
    return by_unit[:, 0], by_unit[:, 1:]
