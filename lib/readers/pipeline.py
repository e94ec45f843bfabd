"""The whole way: file, table, layout, scores, data.

Each stage hands a plain value to the next, and adds what it decided to the `notes`.
"""

from dataclasses import replace

from lib.data.counts import Counts
from lib.data.leagues import League
from lib.data.nouns import Noun
from lib.data.responses import Responses
from lib.readers.assembly.first_persons import checked_responses
from lib.readers.assembly.later_persons import responses_like
from lib.readers.assembly.league_table import checked_league
from lib.readers.files.opening import Source, open_source
from lib.readers.layouts.as_fitted import find_newcomers
from lib.readers.layouts.count_columns import is_harm
from lib.readers.layouts.persons import find_persons
from lib.readers.layouts.units import find_units
from lib.readers.options import LeagueOptions, Options
from lib.readers.scores.answers import score_answers
from lib.readers.scores.new_answers import score_like
from lib.readers.scores.unit_counts import count_units
from lib.readers.scores.unit_estimates import measure_units
from lib.readers.table.frames import Table, as_table


def read_table(source: Source, notes: list[str]) -> Table:
    """The first two stages, which are the same for every kind of data.

    A program's own export is a table in another dress, so this is the place to recognise one.
    """
    return as_table(open_source(source, notes), notes)


def to_responses(source: Source, options: Options) -> Responses:
    """The answers to a test that is yet to be fitted."""
    notes: list[str] = []
    table = read_table(source, notes)
    layout = find_persons(table, options, notes)
    scored = score_answers(layout, options, notes)
    return checked_responses(layout, scored, options, notes)


def to_newcomers(source: Source, like: Responses, options: Options) -> Responses:
    """New persons' answers, read as those in `like` were."""
    options.check_for_newcomers()
    notes: list[str] = []
    table = read_table(source, notes)
    layout = find_newcomers(table, like, options, notes)
    scored = score_like(layout, like, options, notes)
    return responses_like(layout, scored, like, options, notes)


def to_league(source: Source, options: LeagueOptions) -> League:
    """Estimates with their standard errors, or counts."""
    notes: list[str] = []
    table = read_table(source, notes)
    layout = find_units(table, options, notes)
    measure = count_units if layout.holds in ("events", "grades") else measure_units
    measured = measure(layout, options, notes)
    events = layout.measures[0]
    harm = events if isinstance(measured.counts, Counts) and is_harm(events) else None
    return replace(checked_league(measured, notes), noun=Noun.in_heading(layout.who), harm=harm)
