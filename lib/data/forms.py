"""Who was asked what: booklets, the links between them, and blanks that are not by design."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray, ScoreArray


def row_blocks(scores: ScoreArray) -> Iterator[slice]:
    """Runs of rows small enough to work on in floating point."""
    step = max(256, 2**17 // scores.shape[1])
    return (slice(start, start + step) for start in range(0, len(scores), step))


def _together(scores: ScoreArray) -> FloatArray:
    """The number of persons who answered each pair of items."""
    counts = np.zeros((scores.shape[1],) * 2)
    for rows in row_blocks(scores):
        answered = (scores[rows] != MISSING).astype(np.float32)
        counts += answered.T @ answered
    return counts


def linked_sets(scores: ScoreArray) -> IntArray:
    """A label for each item. Two items share one if a chain of persons' answers joins them."""
    if (scores.min(axis=1) != MISSING).any():
        return np.zeros(scores.shape[1], dtype=np.int64)
    return connected_components(_together(scores) > 0, directed=False)[1]


def omissions(scores: ScoreArray) -> BoolArray:
    """The blanks on each person's own form, as (person, item). An absent person has none.

    Two items that nobody answered together, though chance would have paired them at least three
    times, belong to different booklets. A blank is by design if the person answered such a rival.
    """
    blank = scores == MISSING
    present = ~blank.all(axis=1)
    blank[~present] = False
    if not blank.any():
        return blank
    together = _together(scores)
    by_chance = np.outer(together.diagonal(), together.diagonal()) / present.sum()
    rivals = ((together == 0) & (by_chance >= 3)).astype(np.float32)
    if rivals.any():
        for rows in row_blocks(scores):
            blank[rows] &= (scores[rows] != MISSING).astype(np.float32) @ rivals == 0
    return blank


def few_answers(scores: ScoreArray) -> BoolArray:
    """Who answered under half of a form that others mostly completed.

    Nobody is marked on an adaptive or randomly sampled test, where a quarter of the persons do
    not reach three quarters of the items; nor on a short form, a set of items that ten or more
    persons, and a fifth of all, have exactly in common.
    """
    answered = np.count_nonzero(scores != MISSING, axis=1)
    few = (answered > 0) & (2 * answered < scores.shape[1])
    if not few.any():
        return few
    completed = answered / np.maximum(1, answered + omissions(scores).sum(axis=1))
    few &= (completed < 0.5) & (np.quantile(completed[answered > 0], 0.75) >= 0.75)
    patterns = np.packbits(scores[few] != MISSING, axis=1)
    _, form, takers = np.unique(patterns, axis=0, return_inverse=True, return_counts=True)
    few[few] = takers[form.ravel()] < max(10, np.count_nonzero(answered) / 5)
    return few
