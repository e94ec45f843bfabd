"""Dividing a test's items in two."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.data.responses import Responses
from lib.errors import InputError
from lib.headings import Names, matching

_LEAST_SHARE = 0.2  # of a person's answers in each half, for the halves to serve that person
_TOLERANCE = 0.03  # the share of persons whom a more natural division may fail to serve
_PASSES = 6


def named_half(patterns: Names, responses: Responses) -> BoolArray:
    """The items that a user names as the first half."""
    first = np.isin(responses.items, matching(patterns, responses.all_items, "halves"))
    if first.all() or not first.any():
        raise InputError(
            f"halves names {'every' if first.any() else 'no'} item. Name those of the first half, "
            "and the others will be the second."
        )
    return first


def default_half(
    answered: BoolArray, items: Sequence[str], bundles: Mapping[str, Iterable[str]]
) -> BoolArray:
    """The first half of the items, with bundles whole and everybody's answers on both sides.

    Neighbouring items are the likeliest to share a passage or topic. A division that parted them,
    as odd against even does, would hide their dependence.

    >>> everything = np.ones((1, 6), dtype=bool)
    >>> default_half(everything, "abcdef", {"passage": "af"}).astype(int)
    array([1, 1, 0, 0, 0, 1])
    """
    place = {item: at for at, item in enumerate(items)}
    whole = np.arange(len(items))
    for members in bundles.values():
        at = [place[item] for item in members]
        whole[at] = min(at)
    shares = answered / answered.sum(axis=1, keepdims=True)
    tried = []
    for first in _divisions(shares, np.unique(whole, return_inverse=True)[1]):
        served = np.mean(np.abs(shares @ first - 0.5) <= 0.5 - _LEAST_SHARE + 1e-9)
        if served >= 1 - _TOLERANCE:
            return first
        tried.append((served, first))
    best = max(served for served, _ in tried)
    return next(first for served, first in tried if served >= best * (1 - _TOLERANCE))


def _divisions(shares: FloatArray, bundled: IntArray) -> Iterator[BoolArray]:
    """From the most natural to the least. A part is a bundle, or an item that is in none."""
    for part in (bundled, np.arange(len(bundled))):
        sizes = np.bincount(part)
        last = np.abs(sizes.cumsum() - len(part) / 2).argmin()
        yield part <= last
        by_part = np.add.reduceat(shares.T[np.argsort(part)], sizes.cumsum() - sizes)
        yield _balanced(by_part)[part]


def _balanced(shares: FloatArray) -> BoolArray:
    """Bring each person's share of answers in the first half towards ½, a part at a time.

    `shares` is (part, person). Parts join from the front and leave from the back, so that runs of
    neighbours stay together.
    """
    first, excess = np.zeros(len(shares), dtype=bool), np.full(shares.shape[1], -0.5)
    for sign in (1, -1) * _PASSES:
        for part in np.flatnonzero(first != (sign > 0))[::sign]:
            step = sign * shares[part]
            if step @ (2 * excess + step) < -1e-9:
                first[part], excess = sign > 0, excess + step
    return first
