"""New persons' answers, scored and ordered as those of a fitted test were."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lib.arrays import MISSING
from lib.data.cells import Column
from lib.data.layout import arrange
from lib.data.options import Options, listing
from lib.data.responses import Responses, labelled, person_notes, scored_blanks
from lib.data.scoring import Coding, apply_coding, reverse
from lib.data.tables import as_table
from lib.errors import InputError


def as_new_responses(data: object, like: Responses) -> Responses:
    """A `Responses`, DataFrame or array on the items of `like`, which are matched by name.

    One person is enough. An item that is absent counts as not asked. An array has no names, so
    it needs exactly the fitted items, in their order.

    >>> import lib
    >>> fitted = lib.datasets.load("lsat6")
    >>> as_new_responses(pd.DataFrame({"Q5": [1], "Q1": [0], "Q2": [1]}), fitted).scores
    array([[ 0,  1, -1, -1,  1]], dtype=int8)
    """
    if isinstance(data, Responses):
        return _rescored(data, like)
    table, items = as_table(data, like.items)
    if items is not None and tuple(items) != like.items:
        raise InputError(
            f"The array has {len(items)} columns and the fit has {like.n_items} items "
            f"({listing(like.items)}). Pass a DataFrame, whose columns are matched by name."
        )
    return match_table(table, like, Options(), [], items)


def match_table(
    table: pd.DataFrame,
    like: Responses,
    options: Options,
    notes: list[str],
    items: list[str] | None = None,
) -> Responses:
    """Score the columns of `table` that are items of `like`, by its key and its codes."""
    fitted = {item.casefold(): item for item in like.items}
    layout = arrange(table, options, notes, items or [c for c in table if c.casefold() in fitted])
    frame = layout.frame
    given = {fitted[name.casefold()]: name for name in frame if name.casefold() in fitted}
    if not given or frame.empty:
        raise InputError(
            f"Found no answers to the fitted items ({listing(like.items)}) among "
            f"{listing(frame.columns)}. Items are matched by name."
        )
    coding = replace(like.coding, missing=like.coding.missing + Coding.stated(options).missing)
    blank = pd.Series(None, index=frame.index, dtype=object)
    columns = {
        item: Column.of(frame[given[item]] if item in given else blank, coding.missing)
        for item in like.items
    }
    tops = dict(zip(like.items, like.max_scores.tolist(), strict=True))
    raw_tops = tops | coding.reversed
    scores = apply_coding(columns, coding, lambda i, at: layout.place(given[i], at), raw_tops)
    reverse(scores, like.items, coding.reversed)
    np.minimum(scores, like.max_scores, out=scores, casting="unsafe")
    if others := [name for name in frame if name not in given.values()]:
        notes.append(f"Not among the fitted items: {listing(others, len(others))}.")
    responses = labelled(layout, list(given.values()), scores)
    responses = replace(responses, items=like.items, max_scores=like.max_scores, coding=coding)
    responses = scored_blanks(responses, options.blanks or like.blanks, notes)
    if absent := [item for item in like.items if item not in given]:
        notes.append(f"Not in the new data, so counted as not asked: {listing(absent)}.")
        asked = np.isin(like.items, list(given))
        responses = replace(responses, scores=np.where(asked, responses.scores, np.int8(MISSING)))
    return replace(responses, notes=(*notes, *person_notes(responses)))


def _rescored(new: Responses, like: Responses) -> Responses:
    """Undo what was inferred from the new persons alone, and apply what the fit inferred."""
    scores = np.column_stack([new.scores, *new.left_out.values()])
    items = [*new.items, *new.left_out]
    reverse(scores, items, new.coding.reversed)
    raw = np.where(scores == MISSING, np.float32(np.nan), scores + np.float32(new.coding.lowest))
    table, _ = as_table(pd.DataFrame(raw, columns=items))
    plain = Coding(lowest=like.coding.lowest, reversed=like.coding.reversed)
    matched = match_table(table, replace(like, coding=plain), Options(blanks=new.blanks), [], items)
    return replace(matched, ids=new.ids, has_ids=new.has_ids, extras=new.extras)
