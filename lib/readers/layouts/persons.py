"""From a table, wide or long, to one row for each person."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.cells import distinct, text, token
from lib.data.coding import Origin
from lib.data.screening import check_enough
from lib.errors import InputError, listing
from lib.headings import column_for, named
from lib.readers.columns import Column
from lib.readers.layouts.rows import identified, labels, without_summaries
from lib.readers.options import Options
from lib.readers.sizes import check_size
from lib.readers.table.frames import Table
from lib.readers.vocabulary import ID_NAMES, ITEM_NAMES, RESPONSE_NAMES

Place = Callable[[str, int], str]


@dataclass(frozen=True)
class Layout:
    """One row for each person. `place(column, position)` names a cell as its file has it."""

    frame: pd.DataFrame
    ids: NDArray[np.object_] | None
    place: Place
    items: list[str] | None = None
    origin: Origin = Origin()
    carried: tuple[str, ...] = ()  # the columns that are said to describe the persons


def find_persons(table: Table, options: Options, notes: list[str]) -> Layout:
    """The persons of a test that is yet to be fitted. Decisions go into `notes`."""
    if len(table.frame) < 2 or table.frame.shape[1] < 2:
        check_enough(len(table.frame), list(table.frame.columns), notes)
    layout = arrange(table.frame, table.items, options, notes)
    check_size(*layout.frame.shape)
    return layout


def arrange(
    table: pd.DataFrame, items: list[str] | None, options: Options, notes: list[str]
) -> Layout:
    """One row for each person in `table`. `items` names the item columns where they are known."""
    columns = list(table.columns)
    carried = options.carried(columns)
    free = [name for name in columns if name not in carried]

    def column(given: str | None, flag: str, usual: tuple[str, ...]) -> str | None:
        found = column_for(given, flag, usual, free if given is None else columns)
        if found in carried:
            raise InputError(f'Both {flag} and {carried[found]} name "{found}". Change one.')
        return found

    who = column(options.id, "--id", ID_NAMES)
    item = column(options.item_column, "--item-column", ITEM_NAMES)
    response = column(options.response_column, "--response-column", RESPONSE_NAMES)
    table = _one_wave(table, options.wave, notes)
    origin = Origin(wave=token(options.wave) or None, repeats=options.repeats)
    if item and response and who:
        layout = _from_long(table, who, item, response, options.repeats, carried, notes)
        origin = replace(origin, id=who, item_column=item, response_column=response)
        return replace(layout, origin=origin, carried=tuple(carried))
    if (item and response) or options.item_column or options.response_column:
        raise InputError(
            "A table with one row for each answer needs three columns: name them with --id, "
            f"--item-column and --response-column. The columns are {listing(columns, 12)}."
        )
    table = without_summaries(table, {who or columns[0], columns[0]}, notes)
    if who is None and not items and free and (who := _unnamed_id(table[free])):
        notes.append(f'Took "{who}" for the ids, as it differs in every row.')
    if who is None:
        return Layout(table, None, _by_row(table), items, origin, tuple(carried))
    table, ids = identified(table, who, options.repeats, notes)
    origin = replace(origin, id=who)
    return Layout(table.drop(columns=who), ids, _by_row(table), items, origin, tuple(carried))


def _by_row(table: pd.DataFrame) -> Place:
    rows = table.index
    return lambda column, position: f'column "{column}", row {rows[position]}'


def _one_wave(table: pd.DataFrame, wave: object, notes: list[str]) -> pd.DataFrame:
    name = named(table.columns, ["wave"])
    if name is None:
        if wave is not None:
            raise InputError('--wave needs a column named "wave", and there is none.')
        return table
    column = Column.of(table[name])
    if wave is None and len(column.answers) <= 1:
        return table
    if token(wave) not in column.answers:
        waves = sorted(column.answers)
        raise InputError(
            f'Column "{name}" holds the waves {listing(waves)}, and a ranking takes one of them. '
            f"Choose it with --wave, such as --wave {waves[0] if waves else 1}."
        )
    chosen = column.codes == column.tokens.index(token(wave))
    notes.append(f"Read wave {text(wave)}; set aside {(~chosen).sum():,} rows of other waves.")
    return table[chosen]


def _unnamed_id(table: pd.DataFrame) -> str | None:
    """The first column, if it has another value in every row and these are not answers."""
    first = table.iloc[:, 0]
    series = {re.sub(r"\d+", "#", name) for name in table.columns[:2]}
    if not first.is_unique or (len(series) == 1 and series != {"column #"}):
        return None
    words = [token(cell) for cell in first.tolist()]
    if "" in words or (len(words) < 8 and all(len(word) == 1 for word in words)):
        return None
    return None if set(words) <= {"true", "false", "yes", "no"} else str(table.columns[0])


def _from_long(
    table: pd.DataFrame,
    who: str,
    item: str,
    response: str,
    repeats: str | None,
    carried: Mapping[str, str],
    notes: list[str],
) -> Layout:
    table = without_summaries(table, {who}, notes)
    person, ids = labels(table, who)
    question, items = labels(table, item)
    check_size(len(ids), len(items))
    answer, words = distinct(table[response], token)
    rows = np.flatnonzero(np.array([word != "" for word in words], dtype=bool)[answer])
    cell = person[rows] * len(items) + question[rows]
    kept = ~pd.Index(cell).duplicated(keep=repeats or "first")
    wide = np.full(len(ids) * len(items), -1, dtype=np.min_scalar_type(-len(words) - 1))
    wide[cell[kept]] = answer[rows[kept]]
    conflicts = np.flatnonzero(wide[cell] != answer[rows])
    if len(conflicts) and repeats is None:
        one, other = rows[np.argmax(cell == cell[conflicts[0]])], rows[conflicts[0]]
        raise InputError(
            f'Rows {table.index[one]} and {table.index[other]}: id "{ids[person[one]]}" has two '
            f'different answers to item "{items[question[one]]}". Correct one, or choose with '
            "--repeats first or --repeats last."
        )
    if not kept.all():
        aside = listing(table.index[rows[~kept]], quote="")
        notes.append(f"Set aside row {aside}: the person's answer to the item is repeated.")
    by_item = wide.reshape(len(ids), len(items)).T
    frame = {
        name: pd.Categorical.from_codes(codes, pd.Index(words))
        for name, codes in zip(items, by_item, strict=True)
    }
    first_row = np.unique(person, return_index=True)[1]
    for name in table.columns.drop([who, item, response]):
        codes = distinct(table[name])[0]
        others = np.flatnonzero(codes != codes[first_row][person])
        if name not in frame and not len(others):
            frame[name] = table[name].iloc[first_row].array
        elif name in carried and name in frame:
            raise InputError(f'{carried[name]}: "{name}" is also an item. Rename the column.')
        elif name in carried:
            whose = person[others[0]]
            raise InputError(
                f'{carried[name]}: column "{name}" differs between rows '
                f"{table.index[first_row[whose]]} and {table.index[others[0]]}, which are both of "
                f'id "{ids[whose]}". Give each person the same value in every row.'
            )
        else:
            notes.append(f'Set aside column "{name}": it describes answers, not persons.')

    def place(column: str, position: int) -> str:
        at = rows[kept][cell[kept] == position * len(items) + items.index(column)]
        return f'column "{response}", row {table.index[at[0]]} (item "{column}")'

    notes.append(f'Read one row for each answer, from "{who}", "{item}" and "{response}".')
    return Layout(pd.DataFrame(frame), np.array(ids, dtype=object), place, items)
