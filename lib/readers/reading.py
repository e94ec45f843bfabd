"""The ways in: reading responses and league tables from the files and data that people have."""

import re
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from lib.data.leagues import League
from lib.data.responses import Responses
from lib.data.screening import check_enough
from lib.errors import InputError, check_type, listing
from lib.headings import Names
from lib.readers.files.encodings import Encoding
from lib.readers.files.opening import Source
from lib.readers.options import LeagueOptions, Options
from lib.readers.pipeline import to_league, to_newcomers, to_responses
from lib.readers.recoding import recoded
from lib.readers.scores.answers import PARTIAL_CREDIT
from lib.readers.scores.keys import read_key

# Advice that the caller of `as_responses` has no keyword for.
_READERS_OWN = re.compile(r"--(items|drop|carry|id|missing|correct|key|reverse|repeats|wave)\b")


def read_responses(
    source: object,
    *,
    model: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    id: str | None = None,
    items: Names = None,
    missing: object = None,
    correct: object = None,
    key: Mapping[str, object] | str | PathLike[str] | None = None,
    max_score: int | None = None,
    blanks: str | None = None,
    booklet: str | None = None,
    reverse: Names = None,
    drop: Names = None,
    keep: Names = None,
    carry: Names | Mapping[str, Names] = None,
    equivalent_groups: bool = False,
    repeats: str | None = None,
    item_column: str | None = None,
    response_column: str | None = None,
    wave: object = None,
    like: Responses | None = None,
) -> Responses:
    """Read and check item responses from a file, a DataFrame or an array.

    Files may be CSV or TSV, Excel, OpenDocument, Parquet, SPSS or Stata, with one row for each
    person or for each answer (`id`, `item`, `resp`). The result lists whatever was set aside.
    Where the data could mean two things, an `InputError` names the place and the option that
    settles it. The limits are 5 million persons, 10,000 columns, 250 million cells and 1 GB.

    - `model`: the model to be fitted, so that a score it cannot take is found at its cell.
    - `sheet`: a sheet's name, or its number from 1. `encoding`: for text that is not UTF-8,
      UTF-16 or Windows-1252.
    - `id`: the column that names the persons. `repeats`: keep the "first" or "last" of repeats.
    - `items`, `drop`: the columns that are, or are not, items: names or patterns such as `"Q*"`.
    - `carry`: columns that describe the persons, such as a 0/1 covariate or a school's code. They
      are never taken for items or ids. A mapping lists them under the keywords of `lib.fit`.
    - `missing`: a code, or a list of codes, for no answer.
    - `correct`: which of two codes means right. `key`: each item's right option, as a mapping or
      a file; `"A|C"` accepts either. `max_score`: vouches for scores up to this one.
    - `blanks`: "missing" or "wrong". An absent person stays absent, and booklets stay booklets.
    - `booklet`: the column that names each person's booklet, or "none" if all had every item. It
      is needed only where the blanks do not show the design, and not for a column headed "booklet".
    - `reverse`, `keep`: items to turn round, or to fit although they run against the rest.
    - `equivalent_groups`: assume that groups who share no item are equally able.
    - `item_column`, `response_column`, `wave`: for one row for each answer.
    - `like`: a fit's `responses`. Reads new persons onto its items, by its id column, key, codes
      and booklets, and by its encoding unless the file is Unicode. The options that choose and
      score the items cannot then be given.

    >>> marks = pd.DataFrame({"id": ["007", "008", "009"], "Q1": [1, 0, 0], "Q2": [1, -99, 0]})
    >>> read_responses(marks, missing=-99)
    3 persons × 2 items, 16.7% missing
    - Read "-99" as missing.
    """
    check_type("like", like, Responses | None, "a fit's `responses`")
    options = Options(
        model=model,
        id=id,
        items=items,
        missing=missing,
        correct=correct,
        key=None if key is None else read_key(key, encoding),
        max_score=max_score,
        blanks=blanks,
        booklet=booklet,
        reverse=reverse,
        drop=drop,
        keep=keep,
        carry=carry,
        equivalent_groups=equivalent_groups,
        repeats=repeats,
        item_column=item_column,
        response_column=response_column,
        wave=wave,
    )
    coded = Encoding.checked(encoding, None if like is None else like.origin.encoding)
    if like is not None:
        return to_newcomers(Source(source, sheet, coded), like, options)
    found = to_responses(Source(source, sheet, coded), options)
    origin = replace(found.origin, encoding=coded.stated)
    return _with_index_of(source, replace(found, origin=origin))


def read_league(
    source: object,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    id: str | None = None,
    estimate: str | None = None,
    se: str | None = None,
    unit: str | None = None,
    value: str | None = None,
    events: str | None = None,
    cases: str | None = None,
    expected: str | None = None,
    grades: Names = None,
    adjust_for: Names = None,
    split_by: str | None = None,
    missing: object = None,
    decimal: str | None = None,
    repeats: str | None = None,
) -> League:
    """Read a league table from a file or a DataFrame, for `lib.fit_estimates`.

    Columns with plain headings need not be named. The table may hold:

    - Estimates: a row for each unit, with its `id`, `estimate` and `se`.
    - Counts: `events`, out of `cases` or against an `expected` number. A suppressed count such as
      "<5" or "1-4" is a range. With `unit`, a unit may have several rows.
    - Counts by grade: `grades` names their columns, lowest first. A column of totals is checked.
    - Observations: a row for each, with its `unit` and `value`. The estimates are means, with the
      variance within units pooled. Values of 0 and 1, or yes and no, are fitted as counts. If the
      values are grades, list these in `grades`, lowest first; "auto" will do for numbers.

    `adjust_for` names covariates to allow for, which may be measures or categories. `decimal` is
    "." or ",", and is needed only for numbers such as 1,234. The other options are those of
    `lib.read_responses`.

    For `lib.audit`, each unit's observations are divided into an earlier and a later half, in the
    order of the file. `split_by` names a column, such as the class or the year, to order them by
    instead; rows that share its value stay together. It changes no estimate.

    >>> table = pd.DataFrame({"school": ["A", "B"], "estimate": ["0,4", "-0,1"], "se": [0.2, 0.3]})
    >>> read_league(table).estimate
    array([ 0.4, -0.1])
    >>> table = pd.DataFrame({"hospital": ["A", "B"], "deaths": [0, "<5"], "operations": [40, 90]})
    >>> read_league(table).counts.high
    array([0, 4])
    """
    options = LeagueOptions(
        id=id,
        estimate=estimate,
        se=se,
        unit=unit,
        value=value,
        events=events,
        cases=cases,
        expected=expected,
        grades=grades,
        adjust_for=adjust_for,
        split_by=split_by,
        missing=missing,
        decimal=decimal,
        repeats=repeats,
    )
    return to_league(Source(source, sheet, Encoding.checked(encoding)), options)


def as_responses(
    data: object, model: str | None = None, carry: Mapping[str, Names] | None = None
) -> Responses:
    """Check a `Responses`, a DataFrame or a 2-D array of item scores for use under `model`."""
    options = Options(model=model, carry=carry)
    if isinstance(data, str | PathLike):
        raise InputError(f"{str(data)!r} is a name, not data: use lib.read_responses(path) first.")
    if not isinstance(data, Responses):
        try:
            return _with_index_of(data, to_responses(Source(data), options))
        except InputError as error:
            if not _READERS_OWN.search(error.written):
                raise
            raise InputError(f"{error.written} Do that in lib.read_responses first.") from None
    check_enough(int((data.n_used > 0).sum()), data.items, data.notes)
    if options.binary and data.max_scores.max() > 1:
        if data.full_credit:
            return data.dichotomised()
        graded = listing(np.array(data.items)[data.max_scores > 1])
        raise InputError(
            f"Item {graded} has scores above 1, and the {model} model takes only 0 and 1."
            + PARTIAL_CREDIT
        )
    return data


def as_new_responses(data: object, like: Responses) -> Responses:
    """A `Responses`, file, DataFrame or array on the items of `like`, matched by name.

    One person is enough. An item that is absent counts as not asked. An array has no names, so
    it needs exactly the fitted items, in their order.

    >>> import lib
    >>> fitted = lib.datasets.load("lsat6")
    >>> as_new_responses(pd.DataFrame({"Q5": [1], "Q1": [0], "Q2": [1]}), fitted).scores
    array([[ 0,  1, -1, -1,  1]], dtype=int8)
    """
    if isinstance(data, Responses):
        return recoded(data, like)
    return read_responses(data, like=like)


def _with_index_of(source: object, responses: Responses) -> Responses:
    """`responses` with a DataFrame's index on its `extras`, for matching a Series to its rows."""
    if not isinstance(source, pd.DataFrame) or len(source) != responses.n_persons:
        return responses
    return replace(responses, extras=responses.extras.set_axis(source.index))
