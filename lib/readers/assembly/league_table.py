"""The `League` of the units that were measured."""

import pandas as pd

from lib.data.leagues import League
from lib.errors import InputError
from lib.readers.columns import carried
from lib.readers.scores.unit_estimates import Measured


def checked_league(units: Measured, notes: list[str]) -> League:
    """The units, with their other columns carried along."""
    if len(units.ids) < 2:
        raise InputError(f"A league table needs at least two units; found {len(units.ids)}.")
    others = {name: carried(units.others[name]) for name in units.others}
    extras = pd.DataFrame(others, index=range(len(units.ids)))
    estimate, se = units.numbers.to_numpy().T
    return League(units.ids, estimate, se, extras, tuple(notes), units.halves)
