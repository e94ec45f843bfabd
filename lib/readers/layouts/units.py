"""The units of a league table: one row for each, or one for each observation."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.data.responses import row_numbers
from lib.errors import InputError, listing
from lib.headings import column_for
from lib.readers.layouts.rows import identified, labels, without_summaries
from lib.readers.options import LeagueOptions
from lib.readers.table.frames import Table
from lib.readers.vocabulary import ESTIMATE_NAMES, ID_NAMES, SE_NAMES, UNIT_NAMES


@dataclass(frozen=True, eq=False)
class UnitLayout:
    """The rows of a league table, the unit of each, and what the columns hold.

    `measures` names the estimate and its standard error; or, if the rows are `observations`, the
    value and any covariate. `who` names the units, unless they are numbered by row. `split_by`
    names the clusters of observations, if any.
    """

    frame: pd.DataFrame
    ids: NDArray[np.object_]
    who: str | None
    measures: list[str]
    others: list[str]
    observations: bool
    split_by: str | None = None


def find_units(table: Table, options: LeagueOptions, notes: list[str]) -> UnitLayout:
    """The units in `table`. Decisions go into `notes`."""
    if not (options.unit or options.value or options.adjust_for):
        if options.split_by:
            raise InputError("--split-by: this needs a row for each observation. Name --unit too.")
        return _estimates(table.frame, options, notes)
    if options.estimate or options.se:
        raise InputError("Pass --estimate and --se, or --unit and --value, but not both pairs.")
    return _observations(table.frame, options, notes)


def _take(free: list[str], given: str | None, flag: str, patterns: Iterable[str]) -> str | None:
    """A column, which is then no longer among the `free` ones."""
    name = column_for(given, flag, patterns, free)
    if name is not None:
        free.remove(name)
    return name


def _check_distinct(roles: dict[str, str | None]) -> None:
    for (one, name), (other, again) in combinations(roles.items(), 2):
        if name is not None and name == again:
            raise InputError(f'{one} and {other} both name "{name}". Each needs its own column.')


def _estimates(table: pd.DataFrame, options: LeagueOptions, notes: list[str]) -> UnitLayout:
    free = list(table.columns)
    _check_distinct({"--id": options.id, "--estimate": options.estimate, "--se": options.se})
    errors = _take(free, options.se, "--se", SE_NAMES)
    estimates = _take(free, options.estimate, "--estimate", ESTIMATE_NAMES)
    who = _take(free, options.id, "--id", (ID_NAMES[0], *UNIT_NAMES, *ID_NAMES[1:]))
    if not (errors and estimates):
        raise InputError(
            f"Found no column of {'estimates' if errors else 'standard errors'} among "
            f"{listing(table.columns, 12)}. Name the columns with --estimate and --se or, if each "
            "row is one observation, with --unit and --value."
        )
    if who is None and table.columns[0] in free:
        who = free.pop(0)
    ids = row_numbers(len(table)).astype(object)
    if who is not None:
        table, ids = identified(without_summaries(table, {who}, notes), who, options.repeats, notes)
    notes.append(f'Read estimates from "{estimates}" and standard errors from "{errors}".')
    return UnitLayout(table, ids, who, [estimates, errors], free, observations=False)


def _observations(table: pd.DataFrame, options: LeagueOptions, notes: list[str]) -> UnitLayout:
    free = list(table.columns)
    roles = {"--unit": options.unit or options.id, "--value": options.value}
    _check_distinct(roles | {"--adjust-for": options.adjust_for, "--split-by": options.split_by})
    who = _take(free, options.unit or options.id, "--unit", UNIT_NAMES)
    covariate = _take(free, options.adjust_for, "--adjust-for", ())
    split_by = _take(free, options.split_by, "--split-by", ())
    outcome = _take(free, options.value, "--value", ESTIMATE_NAMES)
    if not outcome and len(free) == 1:
        outcome = free.pop()
    if not (who and outcome):
        raise InputError(f"Name --unit and --value among {listing(table.columns, 12)}.")
    table = without_summaries(table, {who}, notes)
    codes, words = labels(table, who)
    measures = [outcome, *filter(None, [covariate])]
    ids = np.array(words, object)[codes]
    return UnitLayout(table, ids, who, measures, free, observations=True, split_by=split_by)
