"""Which columns are items. A column that might be one or not stops the reading."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from lib.cells import number, token
from lib.data.booklets import booklet_column
from lib.data.coding import MAX_SCORE
from lib.errors import InputError, listing
from lib.headings import matching, plain
from lib.readers.columns import Column, is_error
from lib.readers.options import Options

_MOST_NAMED = 12  # of the columns that the user has named already
_TOTAL = re.compile(
    r"(.* )?((sub)?total|sum|summe|summa|percent|percentage|pct|mean|average|rank)( .*)?"
    r"|(raw|sum|total|final)? ?(score|mark|points)"
)
_BACKGROUND = re.compile(
    "age|sex|gender|female|male|grade|class|group|year|school|form|booklet|weight|treat(ment)?"
)


def choose_items(
    columns: Mapping[str, Column],
    known: list[str] | None,
    carried: Collection[str],
    key: Collection[str] | None,
    options: Options,
    notes: list[str],
) -> list[str]:
    """The item columns, in order. `known` names them if the layout has already told."""
    dropped = matching(options.drop, list(columns), "--drop")
    reasons = dict.fromkeys(dropped, "it was dropped on request")
    if options.items is not None:
        chosen = matching(options.items, known or list(columns), "--items")
    else:
        chosen = known or list(columns)
    reasons |= dict.fromkeys(set(columns) - set(chosen), "it is not among the items named")
    booklet = booklet_column(options.booklet, list(columns))
    if booklet is not None:
        reasons[booklet] = "it names the booklet"
    if known is not None:
        reasons |= dict.fromkeys(set(columns) - set(known), "it describes the person")
    reasons |= dict.fromkeys(carried, "it describes the person")

    def remaining() -> dict[str, Column]:
        return {name: column for name, column in columns.items() if name not in reasons}

    guessing = options.items is None and known is None
    if guessing:
        for name in remaining():
            if plain(name).startswith("cov ") or plain(name) == "wave":
                reasons[name] = "it describes the person"
        if key is not None:
            reasons |= _not_options(remaining(), key)
        else:
            reasons |= _not_scores(remaining(), options)
    if key is None:
        reasons |= _total(remaining())
        if guessing:
            reasons |= _outsiders(remaining())
    for reason in dict.fromkeys(reasons[name] for name in columns if name in reasons):
        names = [name for name in columns if reasons.get(name) == reason]
        most = max(_MOST_NAMED, len(set(names) - set(carried)))
        names.sort(key=carried.__contains__)
        notes.append(f"Not an item, because {reason}: {listing(names, most)}.")
    return list(remaining())


def _stem(name: str) -> str | None:
    """What comes before the number in "Q7" or "item_12b"; None without a number."""
    found = re.match(r"(\D*)\d", name)
    return plain(found[1]) if found else None


def _families(names: Collection[str]) -> set[str | None]:
    """The stems that several of the names share."""
    return {stem for stem, n in Counter(map(_stem, names)).items() if n > 1} - {None}


def _is_score(word: str) -> bool:
    return 0 <= number(word) <= MAX_SCORE and number(word).is_integer()


def _not_scores(columns: Mapping[str, Column], options: Options) -> dict[str, str]:
    if options.correct is not None:
        wanted = {token(options.correct)}
        holders = [column.answers for column in columns.values() if wanted & column.answers]
        usual = Counter(word for answers in holders for word in answers).most_common(2)
        test = {word for word, _ in usual}.__contains__ if usual else _is_score
    else:
        test = _is_score
    # A failed formula might have given a score, so it is no reason to set its column aside.
    shares = {name: c.share(lambda w: test(w) or is_error(w)) for name, c in columns.items()}
    scored = [name for name in columns if shares[name] > 0.5]
    stems = {_stem(name) for name in scored} & _families(columns)
    reasons = {}
    for name, column in columns.items():
        numeric = column.share(lambda word: not np.isnan(number(word)))
        if _stem(name) in stems and (numeric or shares[name] or not column.answers):
            continue  # One of a numbered series: a bad cell in it is an error, not a reason.
        if not column.answers:
            reasons[name] = "it is empty"
        elif _TOTAL.fullmatch(plain(name)):
            reasons[name] = "it is headed as a total"
        elif shares[name] <= 0.5:
            reasons[name] = "its numbers are not item scores" if numeric > 0.5 else "it holds text"
    texts = [name for name in reasons if reasons[name] == "it holds text"]
    options_like = [name for name in texts if columns[name].share(lambda w: len(w) == 1) > 0.5]
    if len(options_like) > max(1, len(columns) - len(reasons)):
        seen = sorted(set().union(*(columns[name].answers for name in options_like)))
        raise InputError(
            f"Columns {listing(options_like, 3)} hold options ({listing(seen)}), not scores. "
            "Pass --key with a file of each item's right option, or --correct with the one "
            "value that means right."
        )
    return reasons


def _not_options(columns: Mapping[str, Column], key: Collection[str]) -> dict[str, str]:
    """Columns outside the key that do not look like those in it. The others need a key too."""
    keyed = [name for name in columns if name.casefold() in key]
    if not keyed:
        raise InputError(
            f"The items of --key ({listing(key)}) match none of the columns ({listing(columns)})."
        )
    stems = {_stem(name) for name in keyed} - {None}
    seen = set().union(*(columns[name].answers for name in keyed))

    def alike(name: str) -> bool:
        if stems:
            return _stem(name) in stems
        return columns[name].share(seen.__contains__) > 0.9

    others = [name for name in columns if name not in keyed and not alike(name)]
    return dict.fromkeys(others, "it is not in the key")


def _total(columns: Mapping[str, Column]) -> dict[str, str]:
    """The column, if any, that is the sum of all the others."""
    if len(columns) < 3:
        return {}
    values = {name: np.nan_to_num(column.numbers) for name, column in columns.items()}
    sums = {name: values[name] @ columns[name].counts for name in columns}
    largest = max(sums, key=sums.__getitem__)
    if values[largest].max() < 2 or 2 * sums[largest] != sum(sums.values()):
        return {}
    whole = sum(values[name][column.codes] for name, column in columns.items())
    exact = (whole == 2 * values[largest][columns[largest].codes]).all()
    return {largest: "it is the sum of the items"} if exact else {}


def _outsiders(columns: Mapping[str, Column]) -> dict[str, str]:
    """Numeric columns that stand apart from the items by name: set aside, or refused."""
    stems = _families(columns)
    inside = [name for name in columns if _stem(name) in stems]
    patterned = len(inside) > len(columns) / 2
    if not patterned:
        inside = [name for name in columns if not _BACKGROUND.fullmatch(plain(name))]
    tops = [np.nanmax(columns[name].numbers, initial=0) for name in inside]
    top = max(1.0, float(np.median(tops))) if tops else MAX_SCORE
    members, reasons, doubtful = set(inside), {}, []
    for name, column in columns.items():
        if patterned and name in members:
            continue
        if column.share(lambda word: number(word) > top) == 1:
            reasons[name] = "its numbers are not item scores"
        elif name not in members:
            doubtful.append(name)
    if doubtful and not inside:
        raise InputError(
            f"Found no items. Column {listing(doubtful)} could hold item scores, but is headed as "
            "if it described the persons: if it does hold them, name the items with --items. If "
            "the rows are estimates or measurements, use `rankbook league` or `lib.read_league`."
        )
    if doubtful:
        example = re.split(r"\d", inside[0])[0] if patterned else ""
        named = f'--items "{example}*"' if example else "--items"
        raise InputError(
            f"Column {listing(doubtful)} could hold item scores, but is not named like the items "
            f"({listing(inside, 3)}). Say which columns are items with {named}, adding any "
            "others after commas, or leave it out with --drop."
        )
    return reasons
