"""From answers to item scores. A value that could mean two things stops the reading."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from lib.arrays import MISSING, ScoreArray
from lib.cells import WORDS, number, text, token
from lib.data.coding import MAX_SCORE, Coding
from lib.data.screening import check_enough
from lib.errors import InputError, listing
from lib.headings import matching
from lib.readers.columns import Column, failed_formula, is_error
from lib.readers.layouts.persons import Layout, Place
from lib.readers.options import Options
from lib.readers.scores.item_columns import choose_items


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores as (person, item), the `columns` that they came from, and how they were coded."""

    scores: ScoreArray
    columns: list[str]
    coding: Coding
    absent: tuple[str, ...] = ()  # the fitted items that new persons' table has no column for


def score_answers(layout: Layout, options: Options, notes: list[str]) -> Scored:
    """Choose the items among the columns, and score their answers."""
    coding = stated_coding(options)
    # Eighty columns of replicate weights would take long to read as answers.
    cells = {x: y.iloc[:1] if x in layout.carried else y for x, y in layout.frame.items()}
    columns = {str(name): Column.of(values, coding.missing) for name, values in cells.items()}
    items = choose_items(columns, layout.items, layout.carried, coding.key, options, notes)
    check_enough(len(layout.frame), items, notes)
    columns = {item: columns[item] for item in items}
    coding = infer_coding(columns, coding, options, layout.place, notes)
    scores = apply_coding(columns, coding, layout.place, {})
    if turned := matching(options.reverse, items, "--reverse"):
        tops = dict(zip(items, np.maximum(1, scores.max(axis=0)).tolist(), strict=True))
        # Ratings share one scale, even where nobody chose an item's top category.
        shared = max(tops.values()) if coding.lowest else 0
        coding = replace(coding, reversed={item: max(shared, tops[item]) for item in turned})
        reverse(scores, items, coding.reversed)
        notes.append(f"Reversed on request: {listing(turned, len(turned))}.")
    return Scored(scores, items, coding)


def missing_codes(given: object) -> list[str]:
    """The tokens that the keyword `missing` names."""
    codes = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return sorted({token(part) for code in codes for part in text(code).split(",")} - {""})


def stated_coding(options: Options) -> Coding:
    """What the user has said, before any answer is seen."""
    key = None
    if options.key is not None:
        key = {
            text(item).casefold(): [token(part) for part in text(right).split("|")]
            for item, right in options.key.items()
            if token(right)
        }
    correct = None if options.correct is None else token(options.correct)
    return Coding(missing_codes(options.missing), key, correct, max_score=options.max_score)


def infer_coding(
    columns: Mapping[str, Column], stated: Coding, options: Options, place: Place, notes: list[str]
) -> Coding:
    """Complete `stated` from the answers, and refuse any that it leaves in doubt."""
    seen: Counter[str] = Counter()
    for column in columns.values():
        seen.update(dict(zip(column.tokens, column.counts.tolist(), strict=True)))
    del seen[""]

    def refuse(word: str, expected: str, more: str = "", item: str | None = None) -> NoReturn:
        item = item or next(name for name in columns if word in columns[name].tokens)
        refuse_cell(columns[item], item, word, expected, place, more)

    if stated.missing:
        notes.append(f"Read {listing(stated.missing)} as missing.")
    if stated.key is not None:
        _check_options(columns, stated.key, seen, refuse, notes)
        return replace(stated, options=sorted(seen))
    if stated.correct is not None:
        if stated.correct not in seen:
            raise InputError(
                f"--correct {stated.correct}: the answers are {listing(sorted(seen))}."
            )
        others = [word for word, _ in seen.most_common() if word != stated.correct]
        if len(others) > 1:
            refuse(others[-1], f"{stated.correct} for right or {others[0]} for wrong")
        notes.append(f'Scored "{stated.correct}" as right and {listing(others)} as wrong.')
        return replace(stated, options=sorted(seen))

    expected = "0 or 1" if options.binary else f"a whole score from 0 to {MAX_SCORE}"
    for word in seen:
        if not (0 <= number(word) <= MAX_SCORE and number(word).is_integer()):
            half = " Scores must be whole: double any half marks." if number(word) % 1 > 0 else ""
            refuse(word, expected, half)
    if words := sorted(set(seen) & set(WORDS), key=number, reverse=True):
        notes.append(f"Read {', '.join(f'{word} as {WORDS[word]}' for word in words)}.")
    values = sorted({int(number(word)) for word in seen})
    if len(values) == 2 and values[0] > 0:
        item = next(name for name in columns if str(values[1]) in columns[name].tokens)
        raise InputError(
            f"{place(item, columns[item].first(str(values[1])))}: the answers are coded "
            f"{values[0]} and {values[1]}, and either could mean right. Pass --correct "
            f"{values[1]} or --correct {values[0]}."
        )
    if options.binary and values and values[-1] > 1:
        stray = values[-1] not in _run(values)
        refuse(str(values[-1]), expected, "" if stray else PARTIAL_CREDIT + _OR_OPTIONS)
    if options.max_score is None:
        _check_strays(columns, values, refuse)
    elif values and values[-1] > options.max_score:
        refuse(str(values[-1]), f"at most {options.max_score}")
    lowest = values[0] if len(values) > 2 else 0
    if lowest:
        notes.append(f"Read ratings from their lowest category: {lowest} scores 0.")
    return replace(stated, lowest=lowest)


PARTIAL_CREDIT = " For partial credit or ratings, pass --model pcm."
_OR_OPTIONS = " For the numbers of chosen options, pass --key."


def refuse_cell(
    column: Column, item: str, word: str, expected: str, place: Place, more: str = ""
) -> NoReturn:
    """Stop at the first cell of `column` that holds `word`."""
    if is_error(word):
        raise failed_formula(place(item, column.first(word)), word)
    shown = word if word not in WORDS and np.isfinite(number(word)) else listing([word])
    raise InputError(
        f"{place(item, column.first(word))}: found {shown}, expected {expected}. "
        f"If {shown} means missing, pass --missing {shown}.{more}"
    )


def _run(values: list[int]) -> list[int]:
    """The sorted `values` up to their first gap."""
    return [value for at, value in enumerate(values) if value == values[0] + at]


def _check_strays(
    columns: Mapping[str, Column], values: list[int], refuse: Callable[..., NoReturn]
) -> None:
    """A top score that no lower one leads up to is more likely a code for "missing"."""
    way_out = " If it is a real score, pass --max-score {}."
    run = _run(values)
    if len(run) < len(values):
        refuse(str(values[-1]), f"{run[0]} to {run[-1]}", way_out.format(values[-1]))
    for item, column in columns.items():
        own = sorted({int(number(word)) for word in column.answers})
        if len(own) > 1 and own[-1] >= 7 and own[-1] - own[-2] > max(2, own[-2] - own[0]):
            refuse(str(own[-1]), f"at most {own[-2]}", way_out.format(values[-1]), item)


def _check_options(
    columns: Mapping[str, Column],
    key: Mapping[str, list[str]],
    seen: Counter[str],
    refuse: Callable[..., NoReturn],
    notes: list[str],
) -> None:
    if absent := [item for item in columns if item.casefold() not in key]:
        raise InputError(
            f"Item {listing(absent)} is missing from the key. Add it to the file of --key, "
            "or leave it out with --drop."
        )
    right = {word for item in columns for word in key[item.casefold()]}
    if not right & set(seen):
        raise InputError(
            f"No answer matches --key: it has {listing(sorted(right))}, and the answers are "
            f"{listing(sorted(seen))}. Answers that are already scored need no key."
        )
    for word in outsiders(set(seen), right):
        refuse(word, f"an option such as {listing(sorted(right))}")
    notes.append(f"Scored by the key. The options seen are {listing(sorted(seen), 12)}.")
    if unused := sorted(set(key) - {item.casefold() for item in columns}):
        notes.append(f"In the key but not among the items: {listing(unused)}.")


def outsiders(seen: set[str], right: set[str]) -> list[str]:
    """The answers that are codes rather than options, given the `right` ones of a key.

    Free answers can be anything. Among single letters or digits, an outsider is a code.
    """
    if any(len(word) != 1 for word in right):
        return []
    letters = all(word.isalpha() for word in right)
    digits = [] if letters else _run(sorted(int(x) for x in seen | right if x.isdecimal()))
    return [word for word in sorted(seen - right) if not (word.isalpha() or number(word) in digits)]


def apply_coding(
    columns: Mapping[str, Column], coding: Coding, place: Place, tops: Mapping[str, int]
) -> ScoreArray:
    """Score every cell, as (person, item). No score may pass its item's entry in `tops`."""
    by_item = []
    for item, column in columns.items():
        top = tops.get(item, MAX_SCORE)
        table = [coding.score(item, word) if word else MISSING for word in column.tokens]
        for word, score in zip(column.tokens, table, strict=True):
            if is_error(word) or (word and not (0 <= score <= top and score % 1 == 0)):
                span = f"a score from {coding.lowest} to {coding.lowest + top}"
                real = top < score <= MAX_SCORE and score % 1 == 0 and item not in coding.reversed
                more = f" If it is a real score, pass --max-score {word}." if real else ""
                refuse_cell(column, item, word, listing(coding.options) or span, place, more)
        by_item.append(np.array(table, dtype=np.int8)[column.codes])
    return np.ascontiguousarray(np.array(by_item).T)


def reverse(scores: ScoreArray, items: Iterable[str], tops: Mapping[str, int]) -> None:
    """Turn the items in `tops` round, in place."""
    for column, item in zip(scores.T, items, strict=True):
        if item in tops:
            np.subtract(tops[item], column, out=column, where=column != MISSING)
