"""The `League` of the units that were measured."""

import pandas as pd

from lib.data.leagues import League, check_two_units
from lib.readers.columns import carried
from lib.readers.scores.unit_rows import Measured


def checked_league(units: Measured, notes: list[str]) -> League:
    """The units, with their other columns carried along."""
    check_two_units(len(units.ids))
    others = {name: carried(units.others[name]) for name in units.others}
    extras = pd.DataFrame(others, index=range(len(units.ids)))
    estimate, se = units.numbers.to_numpy().T
    said = tuple(dict.fromkeys(notes))
    return League(units.ids, estimate, se, extras, said, units.halves, units.counts, units.mix)
