"""The tables of persons and of groups, in the form that the page sorts and searches.

A column is its distinct texts in sorted order, and each row's index into them. That is small,
since few results are distinct, and the page needs no rules of its own for formatting or sorting.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lib.cells import text
from lib.data.nouns import capital
from lib.report.results import PERSON_FIT, Results
from lib.report.sheets import fits_a_float

MOST_ROWS = 250_000
_MOST_EXTRAS = 6


@dataclass(frozen=True)
class ListedColumn:
    """`texts[codes[row]]` is a cell. The last text is the blank, which the code -1 also reaches."""

    heading: str
    numeric: bool
    texts: list[str]
    codes: list[int]

    @classmethod
    def of_numbers(cls, heading: str, template: str, *parts: pd.Series) -> "ListedColumn":
        """Cells that fill `template` from one series or several, sorted by these in turn."""
        values = np.column_stack([part.to_numpy(float, na_value=np.nan) for part in parts])
        order = np.lexsort(values.T[::-1])
        order = order[~np.isnan(values[order, 0])]
        written = [template.format(*row) for row in values[order].tolist()]
        found, texts = pd.factorize(np.array(written, dtype=object))
        codes = np.full(len(values), -1)
        codes[order] = found
        return cls(heading, True, [*(t.replace("-", "−") for t in texts), ""], codes.tolist())

    @classmethod
    def of_texts(cls, heading: str, cells: pd.Series) -> "ListedColumn":
        """Cells as they are, sorted so that "7B" comes before "10A"."""
        written = [text(cell) for cell in cells.tolist()]
        texts = sorted(set(written) - {""}, key=_natural)
        return cls(heading, False, [*texts, ""], pd.Index(texts).get_indexer(written).tolist())


def _natural(word: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), word.casefold()), word


def decimals(errors: pd.Series) -> int:
    """The decimal places that show two digits of a typical error."""
    return int(np.clip(1 - np.floor(np.log10(max(errors.median(), 1e-9))), 0, 9))


def number_format(errors: pd.Series, in_percent: bool = False) -> str:
    """A template for values that have these errors.

    >>> number_format(pd.Series([0.004]), in_percent=True).format(0.0213)
    '2.13%'
    """
    if in_percent:
        return f"{{:z,.{max(decimals(100 * errors), 1)}%}}"
    return f"{{:z,.{decimals(errors)}f}}"


def columns(results: Results) -> list[ListedColumn]:
    """The columns on the page, with the rows in order from the top of the ranking."""
    ordered = results.written
    if results.league is None:
        ordered = ordered.sort_values("rank_mean", ascending=results.lower_is_better, kind="stable")
    return list(_columns(ordered.head(MOST_ROWS), results))


def group_columns(results: Results) -> list[ListedColumn]:
    """The same for the groups of a test's persons."""
    assert results.groups is not None
    table = results.groups.sort_values("rank_mean", ascending=False, kind="stable").head(MOST_ROWS)
    number = number_format(table["sd"])
    value = "Mean at average covariates" if results.background.value_added else "Mean"
    return [
        ListedColumn.of_texts(capital(results.background.group_noun), table["group"]),
        *_rank_columns(table, results.level, "place"),
        ListedColumn.of_numbers("Persons", "{:,.0f}", table["n"]),
        ListedColumn.of_numbers(value, number, table["mean"]),
        ListedColumn.of_numbers("SD", number, table["sd"]),
        ListedColumn.of_numbers("From", number, table["lower"]),
        ListedColumn.of_numbers("To", number, table["upper"]),
    ]


def _rank_columns(table: pd.DataFrame, level: float, word: str) -> Iterator[ListedColumn]:
    yield ListedColumn.of_numbers("Tier", "{:.0f}", table["tier"])
    yield ListedColumn.of_numbers(
        f"Expected {word}", "{:,.1f}" if len(table) < 1000 else "{:,.0f}", table[f"{word}_mean"]
    )
    yield ListedColumn.of_numbers(
        f"{100 * level:g}% interval",
        "{:,.0f}–{:,.0f}",
        table[f"{word}_lower"],
        table[f"{word}_upper"],
    )


def _columns(table: pd.DataFrame, results: Results) -> Iterator[ListedColumn]:
    number = number_format(table["psd"], results.fit.in_percent)
    extras = table.iloc[:, table.shape[1] - results.fit.extras.shape[1] :].iloc[:, :_MOST_EXTRAS]
    name = capital(results.noun) if results.league else "Id"
    yield ListedColumn.of_texts(name if results.fit.has_ids else "Row", table["id"])
    if results.selection is not None:
        yield ListedColumn.of_texts("Decision", table["decision"])
        yield ListedColumn.of_numbers("Probability", "{:.0%}", table["probability"])
    yield from _rank_columns(table, results.level, "place" if results.league else "rank")
    if results.league is None:
        yield ListedColumn.of_numbers("Percentile", "{:.0f}", table["percentile_mean"])
    elif results.league.joint_span:
        joint = table["joint_lower"], table["joint_upper"]
        yield ListedColumn.of_numbers("All at once", "{:,.0f}–{:,.0f}", *joint)
    # What a league's reader came for goes before the data, which may run off a narrow page.
    estimates = [
        ListedColumn.of_numbers("Estimate", number, table["pm"]),
        ListedColumn.of_numbers("SD", number, table["psd"]),
    ]
    yield from estimates if results.league else ()
    for heading, values, whole in results.fit.shown_inputs(table):
        if pd.api.types.is_numeric_dtype(values):
            yield ListedColumn.of_numbers(heading, "{:,.0f}" if whole else number, values)
        else:  # Some counts were suppressed, and are ranges.
            yield replace(ListedColumn.of_texts(heading, values), numeric=True)
    yield from () if results.league else estimates
    if results.league and results.league.funnel and (table["funnel"] != "").any():
        yield ListedColumn.of_texts("Outside funnel", table["funnel"].str.replace(" beyond", ""))
    if (noted := table["status"] != "ok").any():
        yield ListedColumn.of_texts("Note", table["status"].where(noted).str.replace("_", " "))
    if results.person_flags is not None and (table[PERSON_FIT] != "").any():
        yield ListedColumn.of_texts("Pattern", table[PERSON_FIT])
    for name, cells in extras.items():
        if fits_a_float(cells):
            yield ListedColumn.of_numbers(str(name), "{:.15g}", cells)
        else:
            yield ListedColumn.of_texts(str(name), cells)
