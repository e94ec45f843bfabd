"""The audit of a test: each person's score on one half of the items against the other.

A half's score is the posterior mode of θ under a normal population, given the sum of the answers
weighted by their slopes. On one form it rises with that sum, and it puts booklets on one scale.

The replications give the same persons the same items. Each θ is drawn from that person's posterior
and not from G, because the items that somebody was given can depend on their ability. Where
the fit has bundles, the halves measure slightly different things: a normal contrast is added to θ
in one and taken from it in the other, which leaves the whole test where it was.
"""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy.special import ndtr

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray, ScoreArray
from lib.auditing.agreement import (
    FEWEST,
    MOST,
    agreement,
    compared,
    nothing_compared,
    replications,
    spaced,
)
from lib.auditing.halves import default_half, named_half
from lib.auditing.result import Audit
from lib.data.responses import Responses
from lib.data.who_was_asked import row_blocks
from lib.dependence.result import Dependence
from lib.headings import Names
from lib.jit import kernel
from lib.models.items import Items
from lib.posterior.blocks import recycled_draws
from lib.posterior.item_fit import MeanModel
from lib.posterior.population import population_moments
from lib.posterior.waist import Limits
from lib.sampler.draws import ItemDraws

_FEWEST_PERSONS = 500  # in a sample, however long the test
_MOST_ANSWERS = 250_000  # in one data set
_WORK = 4_000_000  # answers in all the replications
_WORK_PER_PERSON = 30  # scoring and ranking a person costs as much as this many answers
_DRAWS = 30
_MOST_NODES = 201
_LOGISTIC_NORMAL = np.pi / 8  # The mean of expit(x + η) is near expit(x / √(1 + this × Var η)).


class Tested(Protocol):
    """What an audit reads from a fit to item responses."""

    responses: Responses
    draws: ItemDraws
    dependence: Dependence

    @property
    def mean_items(self) -> Items:
        """The items at their posterior means."""


class _Asked(NamedTuple):
    """Person p answered `items[starts[p]:starts[p + 1]]`. Each item has a half, 0 or 1."""

    starts: IntArray
    items: IntArray
    half: IntArray
    weight: FloatArray


def audit_answers(
    fit: Tested, persons: Responses, halves: Names, rng: np.random.Generator
) -> Audit:
    """Audit `fit` on the answers of `persons`, which are on its items."""
    names, scores = fit.responses.items, _sample(persons, rng)
    if halves is not None:
        first = named_half(halves, fit.responses)
    elif len(scores):
        first = default_half(scores != MISSING, names, fit.dependence.bundles)
    else:
        first = 2 * np.arange(len(names)) < len(names)
    sides = [scores[:, side].max(axis=1, initial=MISSING) != MISSING for side in (first, ~first)]
    scores = scores[sides[0] & sides[1]]
    table = nothing_compared()
    # A fit with a parameter for every pair of items predicts whatever they do.
    testable = len(names) > (3 if np.ptp(fit.mean_items.discrimination) else 2)
    if testable and len(scores) >= FEWEST:
        table = _table(fit, scores, first, rng)
    one_half, other_half = (tuple(np.array(names)[side].tolist()) for side in (first, ~first))
    return Audit(table, (one_half, other_half), len(scores))


def _sample(persons: Responses, rng: np.random.Generator) -> ScoreArray:
    """Rows with two answers or more, in a random order that does not depend on the file's."""
    scores, rows = persons.scores, np.flatnonzero(persons.n_used >= 2)
    salt = rng.integers(2**30, size=scores.shape[1]).astype(float)  # whole, so that sums are exact
    keys = np.concatenate([scores[block] @ salt for block in row_blocks(scores)])
    affordable = _MOST_ANSWERS * len(rows) // max(1, persons.n_used.sum())
    most = int(np.clip(affordable, _FEWEST_PERSONS, MOST))
    return scores[spaced(rows[np.argsort(keys[rows])], most)]


def _table(
    fit: Tested, scores: ScoreArray, first: BoolArray, rng: np.random.Generator
) -> pd.DataFrame:
    """Halves that cut through bundles have a contrast of negative variance, which cannot be drawn.

    Alternate draws then take 0 and 1 times its size, and the prediction is extrapolated to −1.
    """
    forms, form = _forms(scores != MISSING)
    signed = rng.choice(fit.dependence.contrast_variances(first, forms), _DRAWS, axis=1).T
    times = np.arange(_DRAWS) % 2
    variances = signed.clip(0) - times[:, None] * signed.clip(max=0)
    one, other, whole = _scores(fit, scores, first, variances[:, form], rng)
    with np.errstate(divide="ignore"):
        given = [np.log(whole.var(axis=1))]
    if signed.min() < 0:
        given.append(np.r_[-1, times.repeat(len(whole) // _DRAWS)])
    return compared(agreement(one, other), *given)


def _scores(
    fit: Tested,
    scores: ScoreArray,
    first: BoolArray,
    variances: FloatArray,
    rng: np.random.Generator,
) -> FloatArray:
    """Scores on each half and on the whole, as (3, data set, person). The first set is observed.

    The others come draw by draw, with the contrast's `variances` as (draw, person).
    """
    items, answered = fit.mean_items, scores != MISSING
    index = recycled_draws(fit.draws, _DRAWS)
    draws = fit.draws.map(lambda values: values[np.divmod(index, values.shape[1])][None])
    nodes, mean, sd = _nodes(items, draws)
    curves, slopes = items.probabilities(nodes), items.discrimination
    expected = slopes * (curves @ np.arange(curves.shape[2]))
    posterior = MeanModel(nodes, _masses(nodes, draws), curves.clip(1e-12)).posterior(scores)
    # An item's information, up to a factor, is the mean slope of its weighted score.
    information = posterior.mean(axis=0) @ np.gradient(expected, axis=0)
    # Each half moves by the other's share of it, so that the whole test stays where it was.
    others = (answered * information) @ np.column_stack([~first, first])
    loadings = np.array([1, -1]) * others / others.sum(axis=1, keepdims=True)

    starts, half = np.r_[0, answered.sum(axis=1).cumsum()], (~first).astype(np.int64)
    asked = _Asked(starts, np.nonzero(answered)[1].copy(), half, slopes)
    count = replications(_WORK / (starts[-1] + _WORK_PER_PERSON * len(scores))) // _DRAWS
    sums = [((scores.clip(0) * slopes) @ np.column_stack([first, ~first]))[None]]
    below, takers = posterior.cumsum(axis=1), answered / answered.sum(axis=0).clip(1)
    by_item = variances @ (loadings[:, half] ** 2 * takers)
    for draw in range(_DRAWS):
        drawn = draws.items(draw, items.max_scores)
        logit = 1 / np.exp(np.log(drawn.discrimination).mean())
        shift = logit * np.sqrt(variances[draw, :, None]) * loadings
        drawn = _steepened(drawn, logit**2 * by_item[draw])
        at_least = drawn.probabilities(nodes)[..., :0:-1].cumsum(axis=2)
        sums.append(_replicated(asked, below, at_least, shift / (nodes[1] - nodes[0]), count, rng))
    # Equal sums must tie, in whatever order they were added up.
    one, other = np.concatenate(sums).round(9).transpose(2, 1, 0)

    def modes(totals: FloatArray, among: BoolArray) -> FloatArray:
        forms, form = _forms(answered & among)
        return _inverted(totals.copy(), forms @ expected.T + (nodes - mean) / sd**2, form, nodes).T

    return np.array([modes(one, first), modes(other, ~first), modes(one + other, first | ~first)])


def _forms(answered: BoolArray) -> tuple[BoolArray, IntArray]:
    """The distinct rows, and which of them each person has."""
    packed = np.ascontiguousarray(np.packbits(answered, axis=1))
    rows = packed.view(f"V{packed.shape[1]}").ravel()
    _, at, form = np.unique(rows, return_index=True, return_inverse=True)
    return answered[at], form


def _nodes(items: Items, draws: ItemDraws) -> tuple[FloatArray, float, float]:
    """Even nodes that resolve any posterior; and the population's mean and SD."""
    limits = Limits(*items.measurable_range())
    mean, sd = (float(x.mean()) for x in population_moments(draws, limits))
    logit = 1 / np.exp(np.log(items.discrimination).mean())
    low, high = np.clip(mean + 6 * max(sd, logit) * np.array([-1, 1]), *limits)
    sharpest = np.sqrt(items.information(np.linspace(low, high, 21)).max())
    count = np.clip((high - low) * max(1.5 * sharpest, 4 / logit), 21, _MOST_NODES)
    return np.linspace(low, high, int(count)), mean, max(sd, logit / 10)


def _masses(nodes: FloatArray, draws: ItemDraws) -> FloatArray:
    """G's mean mass at each node. The end nodes take all that lies beyond them."""
    edges = (nodes[1:] + nodes[:-1])[:, None, None] / 2
    below = (draws.weights * ndtr((edges - draws.means) / draws.sds)).sum(axis=2).mean(axis=1)
    return np.diff(below, prepend=0, append=1).clip(1e-12)


def _steepened(items: Items, variances: FloatArray) -> Items:
    """Items whose curves, averaged over normal shifts of θ with these variances, are as given."""
    slopes = items.discrimination
    stretch = np.sqrt(1 + _LOGISTIC_NORMAL * slopes**2 * variances)
    return replace(items, discrimination=slopes * stretch)


@kernel
def _replicated(
    asked: _Asked,
    below: FloatArray,
    at_least: FloatArray,
    shifts: FloatArray,
    count: int,
    rng: np.random.Generator,
) -> FloatArray:
    """Weighted sums as (data set, person, half), with θ at a node drawn by the CDFs `below`.

    A standard normal times `shifts` moves it, in nodes. `at_least` is (node, item, score).
    """
    sums, last = np.zeros((count, len(below), 2)), len(at_least) - 1
    for person in range(len(below)):
        for copy in range(count):
            node, eta = np.searchsorted(below[person], rng.random()), rng.standard_normal()
            for item in asked.items[asked.starts[person] : asked.starts[person + 1]]:
                half = asked.half[item]
                place = min(max(node + shifts[person, half] * eta, 0.0), last - 1e-9)
                left, uniform, score = int(place), rng.random(), 0
                for step in range(at_least.shape[2]):
                    low, high = at_least[left, item, step], at_least[left + 1, item, step]
                    score += uniform < low + (place - left) * (high - low)
                sums[copy, person, half] += asked.weight[item] * score
    return sums


@kernel
def _inverted(
    totals: FloatArray, rising: FloatArray, form: IntArray, nodes: FloatArray
) -> FloatArray:
    """Where the row of `rising` for each person's form reaches each of that person's totals."""
    found = np.empty_like(totals)
    for person in range(len(totals)):
        row = rising[form[person]]
        for copy, total in enumerate(totals[person]):
            at = min(max(np.searchsorted(row, total), 1), len(row) - 1)
            beyond = (total - row[at]) / (row[at] - row[at - 1])
            found[person, copy] = nodes[at] + beyond * (nodes[1] - nodes[0])
    return found
