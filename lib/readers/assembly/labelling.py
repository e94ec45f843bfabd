"""What all responses get besides their scores: ids, other columns, notes on the persons."""

from dataclasses import replace

import pandas as pd

from lib.data.responses import Responses
from lib.errors import listing
from lib.readers.columns import carried
from lib.readers.layouts.persons import Layout
from lib.readers.scores.answers import Scored
from lib.readers.scores.decimals import has_decimal_commas, ungrouped


def labelled(layout: Layout, scored: Scored) -> Responses:
    """The scores with the ids of `layout`, and its other columns carried along."""
    items, taken = scored.columns, set(scored.columns)
    others = {name: layout.frame[name] for name in layout.frame if name not in taken}
    # The columns that were named, such as weights and covariates, share one decimal mark.
    named = others.keys() & layout.carried
    commas = named if any(has_decimal_commas(others[name]) for name in named) else set()
    extras = {
        name: carried(ungrouped(cells), comma=True) if name in commas else carried(cells)
        for name, cells in others.items()
    }
    responses = Responses.unchecked(scored.scores)
    return replace(
        responses,
        items=tuple(items),
        ids=responses.ids if layout.ids is None else layout.ids,
        has_ids=layout.ids is not None,
        origin=replace(layout.origin, items=tuple(items)),
        extras=pd.DataFrame(extras, index=responses.extras.index),
    )


def person_notes(responses: Responses) -> list[str]:
    """A sentence on those with no answers, and one on those with few."""
    sentences = {
        "no_answers": "No answers, so neither scored nor ranked",
        "few_answers": "Answered under half of the form, so the meaning of a blank matters",
    }
    found = {status: responses.ids[responses.status == status] for status in sentences}
    who = "id" if responses.has_ids else "person"
    return [f"{sentences[s]}: {who} {listing(ids)}." for s, ids in found.items() if len(ids)]
