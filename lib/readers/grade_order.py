"""Whether grades run from the lowest. Read the wrong way round, they reverse the whole ranking."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.cells import text
from lib.errors import InputError, listing
from lib.headings import Names, entries, plain

_WORDS = (
    "very low,low|lower,mid|middle|medium|moderate|average,high|higher|upper,very high",
    "fail|failed,pass|passed,merit,distinction",
    "below basic,basic,proficient,advanced",
    "inadequate|very poor,poor|requires improvement,fair|satisfactory,good,very good,"
    "excellent|outstanding",
    "strongly disagree,disagree,neutral,agree,strongly agree",
)
_LETTER = re.compile(r"([a-h]) ?([*+−-]?)")
_NUMBER = re.compile(r"(<?)[=≤≥>]? ?(-?\d+(?:\.\d+)?)(?:[ +%–-].*)?")
_UNGRADED = ("u", "ungraded", "unclassified")


class GradeList(NamedTuple):
    """The grades that a user named. They are `sure` if written with "<" between them."""

    names: list[str]
    sure: bool = False

    @classmethod
    def of(cls, given: Names, headings: Sequence[str] = ()) -> "GradeList":
        """From the option. One of the `headings` is never taken apart.

        >>> GradeList.of("C, B, A").names, GradeList.of("A1<A2").sure
        (['C', 'B', 'A'], True)
        """
        words = [text(entry) for entry in entries(given)]
        steps = [x.strip() for x in words[0].split("<")] if len(words) == 1 else []
        if len(steps) > 1 and all(steps) and "," not in words[0]:
            return cls(steps, True)
        parts = ([word] if word in headings else word.split(",") for word in words)
        return cls([name.strip() for part in parts for name in part])

    def check(self, labels: Sequence[str]) -> None:
        """Stop if the order of these grades, from the list or a pattern in it, is in doubt."""
        listed = {x.casefold() for x in labels} <= {x.casefold() for x in self.names}
        if not (listed and self.sure):
            check_lowest_first(labels, listed)


def check_lowest_first(labels: Sequence[str], listed: bool) -> None:
    """Grades that were `listed` must not seem to fall. Those of a bare table must clearly rise."""
    heights = _heights(labels)
    steps = np.sign(np.diff(heights[~np.isnan(heights)]))
    if steps.sum() >= 0 if listed else (np.diff(heights) > 0).all():
        return
    if np.isnan(heights).any() and steps.sum() >= 0:
        raise InputError(
            f"Nothing shows which of the grades {listing(labels, 12)} is the lowest. List them "
            f'from the lowest; if that is their present order, pass --grades "{",".join(labels)}".'
        )
    order = np.arange(len(labels))[::-1] if np.isnan(heights).any() else heights.argsort()
    raise InputError(
        f"The grades must run from the lowest, and {listing(labels, 12)} seem not to. Pass "
        f'--grades "{",".join(labels[at] for at in order)}". If "{labels[0]}" really is the lowest '
        f'and the rest follow, pass --grades "{"<".join(labels)}".'
    )


def check_none_left_out(labels: Sequence[str], others: Sequence[str]) -> None:
    """Stop if one of the `others`, which are columns of counts, is headed as one more grade."""
    known = np.isfinite(_heights(labels)).sum()
    for name in others:
        if known and np.isfinite(_heights([*labels, name])).sum() == known + 1:
            raise InputError(
                f'Column "{name}" seems to be a grade too, and its counts would be left out. Add '
                "it in its place in --grades. If it is not one, rename or remove the column."
            )


def _heights(labels: Sequence[str]) -> FloatArray:
    """Each label's place on the usual scale that knows most of them, if any knows half.

    >>> _heights(["Grade 2", "Grade 10", "Grade X"]).tolist()
    [2.0, 10.0, nan]
    """
    whole = [label.casefold().strip() for label in labels]
    parts = [re.findall(r"[^\W\d_]+[*+-]?|\d+", label) for label in whole]
    shared = set(parts[0]).intersection(*parts) if parts else set()
    bare = [" ".join(x for x in part if x not in shared) for part in parts]
    scales: list[Callable[[str], float]] = [_letter, _number, *(partial(_word, x) for x in _WORDS)]
    tried = (
        np.array([-1e18 if word in _UNGRADED else scale(word) for word in words])
        for words in (whole, bare)
        for scale in scales
    )
    best = min(tried, key=lambda heights: np.isnan(heights).sum())
    return best if 2 * np.isnan(best).sum() <= len(best) else np.full(len(best), np.nan)


def _letter(word: str) -> float:
    if (found := _LETTER.fullmatch(word)) is None:
        return np.nan
    return {"*": 0.4, "+": 0.3, "": 0.0}.get(found[2], -0.3) - ord(found[1])


def _number(word: str) -> float:
    found = _NUMBER.fullmatch(word)
    return np.nan if found is None else float(found[2]) - 1e-6 * len(found[1])


def _word(scale: str, word: str) -> float:
    steps = enumerate(scale.split(","))
    return next((at for at, names in steps if plain(word) in names.split("|")), np.nan)
