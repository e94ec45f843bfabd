"""The tables of counts and of grades, with the totals that are shown beside their results."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.data.case_mix import CaseMix
from lib.data.counts import Counts, Grades
from lib.likelihoods.described import describe
from lib.likelihoods.events import EventRows
from lib.likelihoods.grades import GradeRows
from lib.likelihoods.pilot import Pilot, pilot_fit
from lib.likelihoods.rows import canonical
from lib.likelihoods.table import Prepared, Table
from lib.likelihoods.transform import Transform
from lib.sampler.units.model import CENTRE, SD

Counted = TypeVar("Counted", Counts, Grades)

# Where the data say little, the SD between units has about this prior scale: in log odds, a log
# ratio, or pupils' SDs.
_WEAK_SCALE = 0.5


class EventTotals(NamedTuple):
    """By unit. `expected` and `variances` are those of its events if it were the average unit.

    The next two are the same at `own_theta`, a first estimate of its own θ.
    """

    low: IntArray
    high: IntArray
    exposure: FloatArray
    expected: FloatArray
    variances: FloatArray
    own_expected: FloatArray
    own_variances: FloatArray
    own_theta: FloatArray
    transform: Transform


class GradeTotals(NamedTuple):
    """The counts as (unit, grade), each unit's SD, and the grades' cuts and names."""

    low: IntArray
    high: IntArray
    spreads: FloatArray
    cuts: FloatArray
    labels: tuple[str, ...]


def prepare_events(counts: Counts, retest: float | None) -> tuple[Prepared, EventTotals]:
    """θ is the log odds, or the log ratio."""
    ordered, numbers, firsts = _in_order(counts, counts.exposure)
    pilot = pilot_fit(EventRows.of(ordered), counts.covariates.names)
    rows = pilot.rows
    low, high, exposure = map(rows.totals, (rows.low, rows.high, rows.sizes))
    transform = Transform.over("rate" if counts.of_cases else "ratio", pilot.offsets, rows.sizes)
    # The average is kept off its ends, where no unit could differ from it.
    events = np.clip((low + high).sum() / 2, 0.5, exposure.sum() - 0.5 if counts.of_cases else None)
    moments = []
    for theta in (transform.inverse(events / exposure.sum()), pilot.means[rows.unit]):
        each = transform.each(theta + pilot.offsets)
        moments += [rows.totals(rows.sizes * each * x) for x in (1, 1 - each * counts.of_cases)]
    simple = (low == high) & (not counts.covariates.names)
    by_unit = (x[numbers] for x in (low, high, exposure, *moments, pilot.means))
    prepared = _prepared(pilot, firsts, simple, 0.0, 1.0, retest).at(numbers)
    return prepared, EventTotals(*by_unit, transform)  # type: ignore[call-arg, arg-type]


def prepare_grades(grades: Grades, retest: float | None) -> tuple[Prepared, GradeTotals]:
    """θ is a unit's mean, where all pupils together have mean 0 and SD 1."""
    ordered, numbers, firsts = _in_order(grades)
    pilot = pilot_fit(GradeRows.of(ordered), grades.covariates.names)
    rows = pilot.rows
    means, shares = pilot.means[rows.unit] + pilot.offsets, rows.sizes / rows.sizes.sum()
    centre, within = (shares * means).sum(), (rows.unit_variances + pilot.sds**2)[rows.unit]
    unit = np.sqrt((shares * ((means - centre) ** 2 + within)).sum())
    low, high = np.zeros((2, len(numbers), len(grades.labels)), np.int64)
    np.add.at(low, grades.unit, grades.low)
    np.add.at(high, grades.unit, grades.high)
    spreads, cuts = np.sqrt(rows.unit_variances)[firsts][numbers] / unit, rows.cuts
    prepared = _prepared(pilot, firsts, np.zeros(len(firsts), bool), centre, unit, retest)
    return prepared.at(numbers), GradeTotals(
        low, high, spreads, (cuts - centre) / unit, grades.labels
    )


def _in_order(data: Counted, *more: FloatArray) -> tuple[Counted, IntArray, IntArray]:
    """The rows and units in their `canonical` order, with its other two results."""
    values, names = data.covariates
    rows, numbers, firsts = canonical(
        data.unit, np.column_stack([data.low, data.high, *more, values])
    )
    by_row: dict[str, Any] = {
        name: x[rows] for name, x in data._asdict().items() if isinstance(x, np.ndarray)
    }
    by_row |= {
        "unit": numbers[by_row["unit"]],
        "covariates": type(data.covariates)(values[rows], names),
    }
    return data._replace(**by_row), numbers, firsts


def _prepared(
    pilot: Pilot,
    firsts: IntArray,
    simple: BoolArray,
    zero: float,
    unit: float,
    retest: float | None,
) -> Prepared:
    """The table on the scale (θ − zero) / unit."""
    units, constants = describe(pilot, firsts, simple)
    curves, (names, slopes, means, score, information, covariance) = units.curves.copy(), pilot.mix
    curves[..., CENTRE], curves[..., SD] = (
        (curves[..., CENTRE] - zero) / unit,
        curves[..., SD] / unit,
    )
    estimates, errors, origin = (
        (units.estimates - zero) / unit,
        units.errors / unit,
        (pilot.centre - zero) / unit,
    )
    units = replace(units, curves=curves, estimates=estimates, errors=errors, origin=float(origin))
    mix = CaseMix(
        names, slopes / unit, means[firsts], score * unit, information * unit**2, covariance
    )
    given = np.array([pilot.estimates - zero, pilot.errors])[:, firsts] / unit
    spread, typical = pilot.spread / unit, float(np.median(given[1]))
    table = Table(units, given, constants - np.log(unit)).with_mix(mix)
    # The mean variance of the errors, from the share of each estimate that its posterior keeps.
    noise = spread**2 * (1 / np.mean(spread**2 / (spread**2 + given[1] ** 2)) - 1)
    table = table.with_year(spread**2 + noise, float(noise), retest)
    return Prepared(table, mix, float(np.hypot(spread, min(typical, _WEAK_SCALE))), pilot.reference)
