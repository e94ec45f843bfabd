"""Finding the anchors among a test's items, and reading the answers as the anchors' were read."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from lib.arrays import MISSING, IntArray
from lib.data.responses import Responses
from lib.errors import InputError, listing
from lib.linking.anchors import Anchors
from lib.linking.bank import IN_LOGITS
from lib.models.items import ItemModel
from lib.posterior.item_fit import FittedItems, MeanModel

_BACKWARDS_Z = -3.0
_UNSEEN_SCORES = 20.0  # When this many are expected and none is seen, they cannot be earned.
_CHECKED_PERSONS = 5000


def matched(anchors: Anchors, responses: Responses, model: ItemModel) -> tuple[Anchors, Responses]:
    """The anchors that were answered, in the test's order; and the responses with all of them.

    An anchor needs no calibration, so it counts even if everybody has the same score on it, and
    keeps its top score even if nobody earned that.
    """
    theirs = anchors.model
    if (theirs.has_slopes, theirs.has_guessing) != (model.has_slopes, model.has_guessing):
        raise InputError(
            f"--anchors has items of the {theirs.title} model, and this is a {model.title} fit. "
            f"Pass --model {theirs.name}, or give anchors of the same model."
        )
    answered = [name for name, scores in responses.left_out.items() if scores.max() != MISSING]
    names = (*responses.items, *answered)
    rows = _rows(anchors.items, names)
    if (count := np.count_nonzero(rows >= 0)) < 2:
        raise InputError(
            f"--anchors names {'only one' if count else 'none'} of the items that were answered, "
            f"and a link needs two. It has {listing(anchors.items)}; the test has "
            f"{listing(names)}. Give the shared items the same names."
        )
    shared = tuple(name for name, row in zip(names, rows, strict=True) if row >= 0)
    found = replace(anchors.take(rows[rows >= 0]), items=shared, model=model)
    restored = _with_items(responses, [name for name in answered if name in shared])
    restored = _with_tops(_from_top(_from_lowest(restored, found), found), found, model)
    _check_direction(restored, found)
    return found, restored


def _rows(anchors: tuple[str, ...], names: tuple[str, ...]) -> IntArray:
    """Each name's anchor, or −1. Case is ignored, and a spreadsheet's apostrophe, if need be."""
    exact = {name: row for row, name in enumerate(anchors)}
    loose = {name.casefold().lstrip("'"): row for name, row in exact.items() if name not in names}
    return np.array([exact[x] if x in exact else loose.pop(x.casefold(), -1) for x in names])


def _with_items(responses: Responses, back: list[str]) -> Responses:
    """The responses with these items, which were left out, in the calibration."""
    if not back:
        return responses
    rest = {name: scores for name, scores in responses.left_out.items() if name not in back}
    order = [responses.all_items.index(name) for name in (*responses.items, *back, *rest)]
    added, forms = np.column_stack([responses.left_out[name] for name in back]), responses.forms
    constant = "Left out of the calibration, because everyone who answered has the same score"
    notes = [note for note in responses.notes if not note.startswith(constant)]
    if others := [name for name, scores in rest.items() if scores.max() != MISSING]:
        notes.append(f"{constant}: {listing(others, len(others))}.")
    surplus = responses.surplus
    return replace(
        responses,
        scores=np.hstack([responses.scores, added]),
        items=(*responses.items, *back),
        max_scores=np.r_[responses.max_scores, added.max(axis=0).clip(1)],
        left_out=rest,
        filled=None if responses.filled is None else responses.filled[:, order],
        known_forms=replace(forms, asked=forms.asked[:, order]),
        surplus=None if surplus is None else np.hstack([surplus, 0 * added]),
        notes=tuple(notes),
    )


def _from_lowest(responses: Responses, anchors: Anchors) -> Responses:
    """Ratings counted from the anchors' lowest category, which a few persons may never choose."""
    coding = responses.coding
    if coding.full_marks is not None or coding.lowest == (anchors.lowest or 0):
        return responses
    seen = responses.max_scores[anchors.places(responses.items)].max()
    if anchors.lowest is None and seen >= anchors.values.max_scores.max():
        return responses  # Every category was chosen, so the lowest one was.
    gap = coding.lowest - (anchors.lowest or 0)
    if anchors.lowest is None or gap < 0 or coding.reversed:
        theirs = "does not say where its own start"
        theirs = theirs if anchors.lowest is None else f"has scores from {anchors.lowest}"
        raise InputError(
            f"The scores start at {coding.lowest}, and --anchors {theirs}. Code the answers as "
            "they were coded then, and give the earlier fit itself as the anchors."
        )
    return replace(
        _raised(responses, np.full(len(responses.all_items), gap, np.int8)),
        coding=replace(coding, lowest=anchors.lowest),
        notes=tuple(x for x in responses.notes if not x.startswith("Read ratings from")),
    )


def _from_top(responses: Responses, anchors: Anchors) -> Responses:
    """Reversed anchors counted down from their top category, whether or not anybody chose it."""
    turned, tops = dict(responses.coding.reversed), anchors.values.max_scores.tolist()
    gaps = np.zeros(len(responses.all_items), np.int8)
    for item, place, top in zip(anchors.items, anchors.places(responses.items), tops, strict=True):
        if turned.get(item, top) < top:
            gaps[place], turned[item] = top - turned[item], top
    if not gaps.any():
        return responses
    return replace(_raised(responses, gaps), coding=replace(responses.coding, reversed=turned))


def _raised(responses: Responses, gaps: NDArray[np.int8]) -> Responses:
    """The responses with each written answer higher by its item's gap, over `all_items`."""
    scores = np.column_stack([responses.scores, *responses.left_out.values()])
    raised = responses.with_scores(scores + gaps * (responses.as_given() != MISSING))
    return replace(raised, max_scores=responses.max_scores + gaps[: responses.n_items])


def _with_tops(responses: Responses, anchors: Anchors, model: ItemModel) -> Responses:
    places, theirs = anchors.places(responses.items), anchors.values.max_scores
    tops = responses.max_scores.copy()
    differ = (tops[places] > theirs) | ((theirs > 1) & (not model.partial_credit))
    if differ.any():
        raise _other_top(anchors, int(differ.argmax()), int(tops[places][differ][0]))
    tops[places] = theirs
    return replace(responses, max_scores=tops)


def _other_top(anchors: Anchors, at: int, top: int) -> InputError:
    return InputError(
        f'Item "{anchors.items[at]}" is scored up to {top} here, and up to '
        f"{anchors.values.max_scores[at]} in --anchors. Score it alike, under the same model, or "
        "remove it from the anchors."
    )


def _check_direction(responses: Responses, anchors: Anchors) -> None:
    """Refuse a bank of easiness, or of shares of right answers."""
    scores = responses.scores[:, anchors.places(responses.items)]
    marks = (scores != MISSING).sum(axis=0) * anchors.values.max_scores
    hardness = -logit((scores.clip(0).sum(axis=0) + 0.5) / (marks + 1))
    if len(anchors) < 4 or min(np.ptp(hardness), np.ptp(anchors.difficulty)) < 0.05:
        return
    r = np.corrcoef(hardness, anchors.difficulty)[0, 1]
    if r < -0.5 and np.arctanh(max(r, -1 + 1e-9)) * np.sqrt(len(anchors) - 3) < _BACKWARDS_Z:
        raise InputError(
            f"The items that --anchors calls hardest are the easiest here (correlation {r:.2f}). "
            f"It may hold easiness, or shares of right answers. {IN_LOGITS}"
        )


def check_tops(fitted: FittedItems, anchors: Anchors) -> None:
    """Refuse partial credit that many should have earned, by the fit, and nobody did."""
    responses, places = fitted.responses, anchors.places(fitted.responses.items)
    seen, theirs = responses.scores[:, places].max(axis=0), anchors.values.max_scores
    if not (short := np.flatnonzero((seen < theirs) & (seen > 0))).size:
        return
    model = MeanModel.of(fitted)
    scores = fitted.answered_sample(_CHECKED_PERSONS, np.random.default_rng(0))
    posterior = model.posterior(scores)
    for at in short:
        takers = posterior[scores[:, places[at]] != MISSING].sum(axis=0)
        if takers @ model.curves[:, places[at], seen[at] + 1 :].sum(axis=1) > _UNSEEN_SCORES:
            raise _other_top(anchors, int(at), seen[at])
