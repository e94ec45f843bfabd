"""Finding a column by its heading: as it is usually named, or as a user names it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from numbers import Integral

from pandas.api.types import is_list_like

from lib.errors import InputError, listing, wrong

Names = str | Sequence[str] | None


def plain(name: str) -> str:
    """A heading in lower case, with single spaces for its punctuation."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def named(columns: Iterable[str], patterns: Iterable[str]) -> str | None:
    """The first column whose heading fits the earliest pattern that any heading fits."""
    headings = {name: plain(name) for name in columns}
    found = (name for rule in patterns for name in headings if re.fullmatch(rule, headings[name]))
    return next(found, None)


def heading(name: str | None, columns: Sequence[str]) -> str | None:
    """The column with this `name`, perhaps in another case, if there is one."""
    if name is None or name in columns:
        return name
    return next((column for column in columns if column.casefold() == name.casefold()), None)


def matching(patterns: Names, names: Sequence[str], flag: str) -> list[str]:
    """The `names` that the patterns pick, in their own order. Every pattern must pick one.

    >>> matching("q*, bonus", ["id", "bonus", "Q1", "Q2"], "--items")
    ['bonus', 'Q1', 'Q2']
    """
    chosen = set(in_order_named(patterns, names, flag))
    return [name for name in names if name in chosen]


def in_order_named(patterns: Names, names: Sequence[str], flag: str) -> list[str]:
    """The same, in the order of the patterns."""
    if patterns is None:
        return []
    known, chosen = set(names), []
    for entry in map(str, entries(patterns)):
        for pattern in [entry] if entry in known else map(str.strip, entry.split(",")):
            found = [*{pattern} & known] or [
                name for name in names if fnmatchcase(name.casefold(), pattern.casefold())
            ]
            if not found:
                close = get_close_matches(pattern, names, n=1, cutoff=0.7)
                raise InputError(
                    f'{flag}: nothing matches "{pattern}" among {listing(names, 12)}.'
                    + (f' Did you mean "{close[0]}"?' if close else "")
                )
            chosen += found
    return list(dict.fromkeys(chosen))


def one_column(pattern: str, names: Sequence[str], flag: str) -> str:
    """The single column that an option names."""
    found = matching(pattern, names, flag)
    if len(found) > 1:
        raise InputError(f"{flag} takes one column, but matches {listing(found)}.")
    return found[0]


def column_for(
    given: str | None, flag: str, patterns: Iterable[str], columns: Sequence[str]
) -> str | None:
    """The column that was `given` with `flag`, or else the one whose heading fits the patterns."""
    return named(columns, patterns) if given is None else one_column(given, columns, flag)


def check_column_name(keyword: str, given: object) -> None:
    """Raise an `InputError` unless `given` is None or could be a column's heading."""
    if given is not None and not is_name(given):
        raise wrong(keyword, "the name of a column", given)


def check_names(keyword: str, given: object) -> None:
    """Raise an `InputError` unless `given` is None, or names or patterns for columns."""
    if given is not None and not all(map(is_name, entries(given))):
        raise wrong(keyword, 'names of columns, such as "Q*" or ["Q1", "Q2"]', given)


def entries(given: object) -> list[object]:
    """The entries of a collection, or the one value. An iterator would be used up, so it is one."""
    if isinstance(given, Collection) and is_list_like(given) and not isinstance(given, Mapping):
        return list(given)
    return [given]


def is_name(given: object) -> bool:
    """Whether `given` could be a column's heading."""
    return isinstance(given, str | Integral) and not isinstance(given, bool)
