"""Which columns hold the events, and what they are out of."""

import re

from lib.errors import InputError, listing
from lib.headings import one_column, plain
from lib.readers.options import LeagueOptions
from lib.readers.vocabulary import (
    CASE_NAMES,
    EVENT_NAMES,
    EXPECTED_NAMES,
    HARMS,
    NEGATED,
    NOT_COUNTS,
)


def _headed(columns: list[str], pattern: str) -> list[str]:
    return [x for x in columns if re.fullmatch(pattern, plain(x)) and not NOT_COUNTS.search(x)]


def _events(columns: list[str]) -> list[str]:
    """Beside a population or an expected number, cases are those of a disease."""
    of_disease = _headed(columns, f"population|{EXPECTED_NAMES}")
    return _headed(columns, EVENT_NAMES) or (_headed(columns, "cases") if of_disease else [])


def has_counts(columns: list[str]) -> bool:
    """Whether the headings speak of events, and of their cases or expected number."""
    events = _events(columns)
    rest = [name for name in columns if name not in events]
    return bool(events and _headed(rest, f"{CASE_NAMES}|{EXPECTED_NAMES}"))


def is_harm(heading: str) -> bool:
    """Whether events with this heading are plainly bad.

    >>> [is_harm(x) for x in ("No. deaths", "deaths averted", "no falls", "passes")]
    [True, False, False, False]
    """
    words = plain(heading.casefold().replace("no.", "number "))
    return bool(HARMS.search(words)) and not NEGATED.search(words)


def event_columns(columns: list[str], options: LeagueOptions) -> tuple[str, str | None, bool]:
    """The events, what they are measured against, and whether that is a number of cases.

    There is nothing to measure against if each row is one case. Nothing is guessed between two
    headings that would both do.
    """
    size, of_cases = options.cases or options.expected, options.expected is None
    if size is not None:
        size = one_column(size, columns, "--cases" if of_cases else "--expected")
    rest = [name for name in columns if name != size]
    if options.events is not None:
        events = one_column(options.events, rest, "--events")
    elif len(found := [x for x in _events(columns) if x != size]) == 1:
        events = found[0]
    else:
        raise InputError(f"Name the column of events with --events: {listing(found or rest, 12)}.")
    if size is not None:
        return events, size, of_cases
    rest.remove(events)
    cases, expected = _headed(rest, CASE_NAMES), _headed(rest, EXPECTED_NAMES)
    if len(both := cases + expected) == 1:
        return events, both[0], bool(cases)
    if not both and options.unit:
        return events, None, True
    raise InputError(
        f'Say what "{events}" is measured against, among {listing(both or rest, 12)}: --cases '
        "gives rates, and --expected gives ratios to the number expected."
        + ("" if both else " If each row is one case, name --unit instead.")
    )
