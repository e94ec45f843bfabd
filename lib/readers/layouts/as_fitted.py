"""New persons, looked for where the fitted table had its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from lib.cells import distinct, token
from lib.data.responses import Responses, item_names
from lib.errors import InputError, listing
from lib.headings import heading, named
from lib.readers.layouts.persons import Layout, arrange
from lib.readers.options import Options
from lib.readers.table.frames import Table


def find_newcomers(table: Table, like: Responses, options: Options, notes: list[str]) -> Layout:
    """The persons in `table`. An array's columns take the names of the items of `like`."""
    frame = table.frame
    if table.items is not None:
        names = _names(len(table.items), like)
        frame = frame.rename(columns=dict(zip(table.items, names, strict=True)))
    items = list(fitted_items(frame, like))
    return arrange(frame, items, _as_before(options, frame, like), notes)


def fitted_items(frame: pd.DataFrame, like: Responses) -> dict[str, str]:
    """The item of `like` that each heading names, perhaps in another case, if it names one."""
    fitted = {item.casefold(): item for item in like.all_items}
    fitted |= {item: item for item in like.all_items}
    found = {name: fitted.get(name, fitted.get(name.casefold())) for name in frame.columns}
    return {name: item for name, item in found.items() if item is not None}


def _names(width: int, like: Responses) -> Sequence[str]:
    """The names of an array's columns: with or without those that the fit set aside."""
    if set(item_names(width)) == {*like.all_items, *like.extras}:
        return item_names(width)
    for names in (like.origin.items, like.items):
        if len(names) == width:
            return names
    raise InputError(
        f"The array has {width} columns and the fit has {like.n_items} items "
        f"({listing(like.items)}). Pass a DataFrame, whose columns are matched by name."
    )


def _as_before(options: Options, table: pd.DataFrame, like: Responses) -> Options:
    """`options`, completed by what the fitted table was read with, where that applies here."""
    origin, columns = like.origin, list(table)
    who = heading(origin.id, columns)
    if like.has_ids and origin.id is None:  # Not recorded: it is the column that is nothing else.
        spare = [name for name in columns if name not in {*like.all_items, *like.extras}]
        who = spare[0] if len(spare) == 1 else None
    item, response = (heading(x, columns) for x in (origin.item_column, origin.response_column))
    waves = named(columns, ["wave"])
    held = [] if waves is None else distinct(table[waves], token)[1]
    before: dict[str, Any] = {
        "id": who,
        "item_column": item if response else None,
        "response_column": response if item else None,
        "wave": origin.wave if origin.wave in held else None,
        "repeats": origin.repeats,
        # A fit's groups may be headed like ids.
        "carry": None if like.has_ids or options.id else [x for x in columns if x in like.extras],
    }
    return replace(options, **{k: x for k, x in before.items() if getattr(options, k) is None})
