"""Events out of cases, or against an expected number."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.cells import text
from lib.data.counts import Counts
from lib.data.leagues import check_two_units
from lib.errors import InputError
from lib.readers.scores.counting.owners import Owners
from lib.readers.scores.counting.ranges import count_ranges, exact_counts
from lib.readers.scores.covariates import encoded


def checked_events(
    events: pd.Series,
    exposure: pd.Series | None,
    of_cases: bool,
    covariates: Mapping[str, pd.Series],
    owners: Owners,
    notes: list[str],
) -> Counts:
    """The counts in these cells. Without an `exposure`, each row is one case.

    A row with nobody in it is set aside, if its unit has others.
    """
    check_two_units(owners.n_units)
    low, high = (x[:, 0] for x in count_ranges(events.to_frame(), owners, notes))
    if exposure is None:
        size = np.ones(len(events))
    elif of_cases:
        size = exact_counts(exposure, owners).astype(float)
    else:
        size = _expected(exposure, owners)
    if of_cases:
        for row in np.flatnonzero(low > size)[:1]:
            found = f"{owners.place(row)}: found {text(events.iloc[row])} events"
            raise InputError(
                f"{found}, but a row that is one case has 0 or 1. Give --cases or --expected."
                if exposure is None
                else f"{found} in {size[row]:.0f} cases. Events cannot be more than cases: see "
                "whether the two are swapped. If a case can have several, give --expected instead."
            )
        high = np.minimum(high, size).astype(np.int64)
    empty = size == 0
    for row in np.flatnonzero(empty & ((low > 0) | (owners.total(size) == 0)[owners.unit]))[:1]:
        raise InputError(
            f"{owners.place(row)}: there are 0 cases, so there is no rate. Leave the unit out."
            if of_cases
            else f"{owners.place(row)}: the expected count is 0, and must be above 0. If it was "
            "rounded, give more digits; otherwise leave the row out."
        )
    if not high.any() or (of_cases and (low == size).all()):
        notes.append(
            f"{'Every case is an event' if high.any() else 'There are no events at all'}, so only "
            "their sizes tell the units apart. Use a longer period, or another outcome."
        )
    owners, kept = owners.without(empty, "no cases", notes), ~empty
    cells = {name: x[kept] for name, x in covariates.items()}
    mix = encoded(cells, len(owners.unit), owners.described())
    return Counts(owners.unit, low[kept], high[kept], size[kept], of_cases, mix)


def _expected(cells: pd.Series, owners: Owners) -> FloatArray:
    values = np.array(pd.to_numeric(cells.astype(object), errors="coerce"), float)
    for row in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
        raise InputError(
            f"{owners.place(row)}: the expected count is {text(cells.iloc[row]) or 'missing'}, "
            "and must be a number above 0. Mend it, or leave the row out."
        )
    return values


def crude_rates(counts: Counts) -> tuple[FloatArray, FloatArray]:
    """Each unit's rate or ratio, and its standard error were it at the rate of all."""
    events = np.bincount(counts.unit, (counts.low + counts.high) / 2)
    size = np.bincount(counts.unit, counts.exposure)
    # At an overall rate of 0 or 1 the errors would vanish.
    overall = np.clip(events.sum(), 0.5, size.sum() - 0.5 if counts.of_cases else None) / size.sum()
    return events / size, np.sqrt(overall * (1 - overall * counts.of_cases) / size)
