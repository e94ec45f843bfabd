"""Responses reduced to what the likelihood needs: forms, tie classes and totals.

A *form* is a set of answered items. A *tie class* is the persons with one likelihood: one raw
score on one form without slopes, one response pattern otherwise. A *row* is a likelihood that is
evaluated on the grid: a tie class itself, or a node from which a form's classes are interpolated.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray, ScoreArray
from lib.models.items import ItemModel

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Tallies(NamedTuple):
    """All that the likelihood reads of the responses.

    Each `*_start` array holds the offsets at which an item's or a form's entries begin.
    """

    has_slopes: bool
    has_guessing: bool
    step_start: IntArray
    listed_start: IntArray
    listed: IntArray  # each form's items or, if that list is shorter, the items it lacks
    lists_lacking: BoolArray
    class_start: IntArray
    row_start: IntArray
    sizes: FloatArray  # persons, by class
    raw_scores: FloatArray  # by class
    codes: NDArray[np.uint8]  # with slopes: the steps passed, eight to a byte, as (byte, class)
    n_passed: FloatArray  # persons, by step
    n_answered: FloatArray  # persons, by item

    def interpolated(self, nodes: int, exact_up_to: int) -> "Tallies":
        """Give `nodes` rows to each form that has more than `exact_up_to` classes."""
        counts = np.diff(self.class_start)
        # Only with slopes and without guessing is a weighted score sufficient and continuous.
        many = (counts > max(nodes, exact_up_to)) & self.has_slopes & (not self.has_guessing)
        return self._replace(row_start=offsets(np.where(many, nodes, counts)))


def offsets(counts: IntArray) -> IntArray:
    """Where each of several runs of the given lengths starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def step_indicators(scores: ScoreArray, max_scores: IntArray) -> BoolArray:
    """Whether each person's score reaches each step, as (person, step)."""
    item = np.repeat(np.arange(len(max_scores)), max_scores)
    level = np.arange(len(item)) - offsets(max_scores)[item]
    return (scores if len(item) == len(max_scores) else scores[:, item]) > level.astype(np.int8)


def _words(bits: BoolArray) -> list[NDArray[np.uint64]]:
    packed = np.zeros((len(bits), 8 * (bits.shape[1] // 64 + 1)), np.uint8)
    packed[:, : (bits.shape[1] + 7) // 8] = np.packbits(bits, axis=1)
    return list(packed.view("<u8").T)


def _distinct(keys: list[NDArray]) -> tuple[IntArray, IntArray]:
    """One member of each distinct key, in key order with the last key leading, and the labels."""
    order = np.lexsort(keys)
    opens = np.arange(len(order)) == 0
    for key in keys:
        opens[1:] |= np.diff(key[order]) != 0
    labels = np.empty(len(order), np.int64)
    labels[order] = np.cumsum(opens) - 1
    return order[opens], labels


def _column_totals(marked: BoolArray, weights: FloatArray | None) -> FloatArray:
    if weights is None:
        return marked.sum(axis=0).astype(float)
    return np.einsum("p,pi->i", weights, marked)


def reduce_responses(
    scores: ScoreArray, max_scores: IntArray, model: ItemModel, weights: FloatArray | None = None
) -> tuple[Tallies, IntArray]:
    """The tallies, and each person's tie class, which is −1 for someone without answers.

    The classes are numbered by their content, so the order of the persons changes nothing.
    With `weights`, a person counts as that many.
    """
    answered = scores != MISSING
    present = answered.any(axis=1)
    if not present.all():
        scores, answered = scores[present], answered[present]
    weights = None if weights is None else weights[present]
    passed = step_indicators(scores, max_scores)
    raw_scores = passed.sum(axis=1, dtype=np.int32)
    form_members, forms = _distinct(_words(answered))
    # An odd multiplier scrambles without collisions. Like patterns side by side would make the
    # kernels wait on one table entry after another.
    keys = [word * _SCRAMBLE for word in _words(passed)] if model.has_slopes else [raw_scores]
    members, labels = _distinct([*keys, forms])

    form_items = answered[form_members]
    lists_lacking = 2 * form_items.sum(axis=1) > scores.shape[1]
    listed = form_items ^ lists_lacking[:, None]
    patterns = passed[members if model.has_slopes else members[:0]]
    class_start = offsets(np.bincount(forms[members]))
    tallies = Tallies(
        has_slopes=model.has_slopes,
        has_guessing=model.has_guessing,
        step_start=offsets(max_scores),
        listed_start=offsets(listed.sum(axis=1)),
        listed=np.nonzero(listed)[1].astype(np.int64),
        lists_lacking=lists_lacking,
        class_start=class_start,
        row_start=class_start,
        sizes=np.bincount(labels, weights).astype(float),
        raw_scores=raw_scores[members].astype(float),
        codes=np.array(np.packbits(patterns, axis=1, bitorder="little").T, order="C"),
        n_passed=_column_totals(passed, weights),
        n_answered=_column_totals(answered, weights),
    )
    classes = np.full(len(present), -1)
    classes[present] = labels
    return tallies, classes
