"""From the rows of a table of events, or of grades, to each unit's counts."""

import numpy as np
import pandas as pd

from lib.data.counts import Counts, Grades
from lib.readers.grade_order import GradeList
from lib.readers.layouts.units import UnitLayout
from lib.readers.options import LeagueOptions
from lib.readers.scores.answers import missing_codes
from lib.readers.scores.counting.events import checked_events, crude_rates
from lib.readers.scores.counting.grades import checked_grades, mean_grades, tally_of_columns
from lib.readers.scores.counting.owners import Owners
from lib.readers.scores.unit_rows import Measured, complete_rows, is_given


def count_units(layout: UnitLayout, options: LeagueOptions, notes: list[str]) -> Measured:
    """Set aside the rows that have no counts at all, or a code for a missing one.

    A blank among counts is refused. It is often a small count that was suppressed, and to leave
    those out would leave out the units with the fewest events.
    """
    frame, missing = layout.frame, missing_codes(options.missing)
    filled = {name: is_given(frame[name], ()) for name in layout.measures}
    any_filled = np.any(list(filled.values()), axis=0)
    given = {x: any_filled & (is_given(frame[x], missing) | ~filled[x]) for x in filled}
    numeric = [] if layout.of_cases else layout.measures[1:]
    rows = complete_rows(layout, numeric, given, options, notes)
    cells, owners = rows.cells[layout.measures], rows.owners
    counts: Counts | Grades
    if layout.holds == "events":
        events, size = (cells[name] for name in layout.measures)
        counts = checked_events(events, size, layout.of_cases, rows.covariates, owners, notes)
    else:
        tally = tally_of_columns(cells, layout.grades or GradeList([]), owners, notes)
        counts = checked_grades(tally, rows.covariates, owners, notes)
    return crude(counts, owners, owners.shared(rows.others))


def crude(counts: Counts | Grades, owners: Owners, others: pd.DataFrame) -> Measured:
    """The units, with their rates or mean grades for estimates."""
    estimate, se = crude_rates(counts) if isinstance(counts, Counts) else mean_grades(counts)
    numbers = pd.DataFrame({"estimate": estimate, "se": se})
    return Measured(np.asarray(owners.names), numbers, others, counts=counts)
