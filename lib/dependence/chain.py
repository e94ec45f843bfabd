"""A Markov chain over the ways of dividing the items into bundles.

Two items' logits have the covariance lᵢlⱼ(1 + κ) if they share a bundle of strength κ, and lᵢlⱼ
otherwise: the testlet model of Bradlow, Wainer & Wang (1999). The chain reads only the pairs'
estimated covariances, so its cost does not depend on the number of persons.
"""

import math
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.dependence.pairs import Pairs
from lib.dependence.prior import (
    EVENNESS,
    LARGEST,
    STRENGTHS,
    Strengths,
    draw_strength,
    log_evidence,
    partition_prior,
    run_prior,
)
from lib.jit import kernel

LOOSE = -1
"""The label of an item that is in no bundle."""

_LOADING_SCATTER = 0.4  # the prior SD of the loadings, over their mean
_LOADING_ROOM = 1.6  # or over their own SD, if that gives more
_FAINT = 0.02  # A weaker bundle is not worth naming.
_TILT = 0.15

_THIN = 4
_WORK, _FEWEST_SWEEPS, _MOST_SWEEPS = 2e7, 200, 1000


class Visited(NamedTuple):
    """What the chain saw: means over its draws, but for `totals`."""

    shared: FloatArray  # (item, item): the covariance that a common bundle adds, lᵢlⱼκ
    together: FloatArray  # (item, item): the probability of sharing a bundle
    loadings: FloatArray
    totals: FloatArray  # by draw: the weighted sum of `shared`
    dependent: FloatArray  # one number: the probability that the bundles have any strength


class _Model(NamedTuple):
    pairs: Pairs
    strengths: Strengths
    partitions: FloatArray  # empty if the bundles are given
    runs: bool  # whether a bundle must be a run of neighbours
    largest: float  # items in a bundle
    loading_sd: float


class _State(NamedTuple):
    """A partition with its loadings, and what `_weigh` last found of them."""

    labels: IntArray
    loadings: FloatArray
    sizes: IntArray  # by label
    sums: FloatArray  # (label, 2): the score and the information for κ
    evidence: FloatArray  # (label, level): a bundle's likelihood, as a share of its greatest
    levels: FloatArray  # the log posterior of each level, and last of none

    @classmethod
    def at(cls, labels: IntArray, loadings: FloatArray) -> "_State":
        slots, width = len(labels), len(STRENGTHS.means)
        sizes = np.bincount(labels[labels != LOOSE], minlength=slots)
        scratch = np.zeros((slots, 2)), np.zeros((slots, width)), np.zeros(width)
        return cls(labels.copy(), loadings.copy(), sizes, *scratch)


def visit(
    pairs: Pairs,
    rng: np.random.Generator,
    given: list[IntArray] | None = None,
    runs: bool = False,
    largest: float = LARGEST,
) -> Visited:
    """Sample the strengths of the `given` bundles; or else bundles too, of any items or `runs`."""
    count = len(pairs.loadings)
    sweeps = int(np.clip(_WORK / count**2, _FEWEST_SWEEPS, _MOST_SWEEPS))
    if given is not None:
        labels, partitions = np.full(count, LOOSE), np.empty((0, 0))
        for label, group in enumerate(filter(len, given)):
            labels[group] = label
    else:  # With a bundle for each item, the first sweep tries every pair.
        labels, partitions = np.arange(count), (run_prior if runs else partition_prior)(count)
    # Under a prior tighter than the loadings, bundles would be invented to explain their spread.
    usual = _LOADING_SCATTER * max(pairs.loadings.mean(), 0.5)
    loading_sd = float(max(usual, _LOADING_ROOM * pairs.loadings.std()))
    states = _State.at(labels, pairs.loadings), _State.at(labels, pairs.loadings)
    kept = 3 * sweeps // (4 * _THIN)
    shared, together = np.zeros((2, count, count))
    seen = Visited(shared, together, np.zeros(count), np.zeros(kept), np.zeros(1))
    _run(
        _Model(pairs, STRENGTHS, partitions, runs, largest * count, loading_sd),
        states,
        sweeps,
        seen,
        rng,
    )
    shared, together = ((x + x.T) / kept for x in (shared, together))
    return Visited(shared, together, seen.loadings / kept, seen.totals, seen.dependent / kept)


@kernel
def _run(
    model: _Model,
    states: tuple[_State, _State],
    sweeps: int,
    seen: Visited,
    rng: np.random.Generator,
) -> None:
    state, other = states
    count, none = len(state.labels), len(state.levels) - 1
    strengths, scratch = np.zeros(count), np.zeros((4, count + 2))
    level, warmup = none // 2, sweeps - _THIN * len(seen.totals)
    for sweep in range(sweeps):
        centre = state.loadings.mean() + model.loading_sd * rng.standard_normal() / math.sqrt(count)
        for item in range(count):
            _place(model, state, item, (centre, level), strengths, scratch, rng)
        current = _weigh(model, state)
        jacobian = _propose(model, state, other, rng)
        if jacobian > -math.inf and math.log(rng.random()) < (
            _weigh(model, other) - current + jacobian
        ):
            state, other = other, state
        # Bundles without strength are not led by the data, so they have some at first.
        options = none if 2 * sweep < warmup else none + 1
        level = _choose(state.levels, options, rng)
        for label in range(count):
            if state.sizes[label]:
                strengths[label] = _strength(model, state, label, level, rng)
        if sweep >= warmup and (sweep - warmup) % _THIN == 0:
            seen.dependent[0] += 1 - state.levels[none] / state.levels.sum()
            seen.totals[(sweep - warmup) // _THIN] = _record(model, state, strengths, seen)


@kernel
def _choose(logs: FloatArray, count: int, rng: np.random.Generator) -> int:
    """Draw one of the first `count` places. Their log weights become weights."""
    peak, total = -math.inf, 0.0
    for k in range(count):
        peak = max(peak, logs[k])
    for k in range(count):
        logs[k] = math.exp(logs[k] - peak)
        total += logs[k]
    total *= rng.random()
    for k in range(count - 1):
        total -= logs[k]
        if total < 0:
            return k
    return count - 1


@kernel
def _place(
    model: _Model,
    state: _State,
    item: int,
    common: tuple[float, int],
    strengths: FloatArray,
    scratch: FloatArray,
    rng: np.random.Generator,
) -> None:
    """Draw one item's bundle with its loading integrated out, and then its loading."""
    (centre, level), (labels, loadings, sizes, _, _, _) = common, state
    covariance, precision = model.pairs.covariance, model.pairs.precision
    count, own = len(labels), labels[item]
    # The loading's precision and precision × mean: from each bundle, and last from loose items.
    for k in range(count + 1):
        scratch[0, k] = scratch[1, k] = 0.0
    weight, pull = 1 / model.loading_sd**2, centre / model.loading_sd**2
    for j in range(count):
        k = count if labels[j] == LOOSE else labels[j]
        term = precision[item, j] * loadings[j]
        scratch[0, k] += term * loadings[j]
        scratch[1, k] += term * covariance[item, j]
        weight, pull = weight + term * loadings[j], pull + term * covariance[item, j]

    left, right = (
        labels[item - 1] if item else LOOSE,
        labels[item + 1] if item + 1 < count else LOOSE,
    )
    if len(model.partitions) and not (model.runs and left == right):
        if own != LOOSE:
            sizes[own] -= 1
        members, bundles, empty = 0, 0, -1
        for k in range(count):
            if sizes[k]:
                members += sizes[k]
                sharper = weight + scratch[0, k] * strengths[k] * (2 + strengths[k])
                fit = (pull + scratch[1, k] * strengths[k]) ** 2 / sharper - pull**2 / weight
                scratch[2, bundles], scratch[3, bundles] = (fit - math.log(sharper / weight)) / 2, k
                if sizes[k] + 1 > model.largest or (model.runs and k not in (left, right)):
                    scratch[2, bundles] = -math.inf
                elif not model.runs:
                    scratch[2, bundles] += math.log(sizes[k] + EVENNESS)
                bundles += 1
            elif empty < 0 or k == own:
                empty = k
        joined = model.partitions[bundles, members + 1]
        scratch[2, bundles] = model.partitions[bundles + 1, members + 1] - joined
        scratch[2, bundles] += 0.0 if model.runs else math.log(EVENNESS)
        scratch[2, bundles + 1] = model.partitions[bundles, members] - joined
        scratch[3, bundles], scratch[3, bundles + 1] = empty, LOOSE
        chosen = int(scratch[3, _choose(scratch[2], bundles + 2, rng)])
        if chosen != LOOSE:
            sizes[chosen] += 1
        if chosen == empty and chosen != own:
            strengths[chosen] = _strength(model, state, chosen, level, rng)
        labels[item] = own = chosen
    if own != LOOSE:
        weight += scratch[0, own] * strengths[own] * (2 + strengths[own])
        pull += scratch[1, own] * strengths[own]
    loadings[item] = pull / weight + rng.standard_normal() / math.sqrt(weight)


@kernel
def _weigh(model: _Model, state: _State) -> float:
    """The log posterior of a partition and loadings, over all strengths and levels."""
    labels, loadings, sizes, sums, evidence, levels = state
    covariance, precision = model.pairs.covariance, model.pairs.precision
    means, sds, stray = model.strengths
    count, none, mean = len(labels), len(levels) - 1, loadings.mean()
    total = 0.0
    for k in range(count):
        sums[k, 0] = sums[k, 1] = 0.0
    for i in range(count):
        squares, score, information = ((loadings[i] - mean) / model.loading_sd) ** 2, 0.0, 0.0
        for j in range(i):
            product = loadings[i] * loadings[j]
            gap, same = covariance[i, j] - product, labels[j] == labels[i]
            squares += precision[i, j] * gap * gap
            score += same * precision[i, j] * product * gap
            information += same * precision[i, j] * product * product
        total -= squares / 2
        if labels[i] != LOOSE:
            sums[labels[i], 0] += score
            sums[labels[i], 1] += information

    for m in range(none):
        levels[m] = -math.log(none)
    levels[none], bundles, members = 0.0, 0, 0
    for k in range(count):
        bundles, members = bundles + (sizes[k] > 0), members + sizes[k]
        if sizes[k] and not model.runs:
            total += math.lgamma(sizes[k] + EVENNESS) - math.lgamma(EVENNESS)
        if sizes[k] > 1:
            peak = -math.inf
            for m in range(none + 1):
                evidence[k, m] = log_evidence(sums[k, 0], sums[k, 1], means[m], sds[m])
                peak = max(peak, evidence[k, m])
            for m in range(none + 1):
                share = stray if m == none else 1 - stray
                evidence[k, m] = share * math.exp(evidence[k, m] - peak)
            for m in range(none):
                levels[m] += peak + math.log(evidence[k, m] + evidence[k, none])
    peak, mass = levels.max(), 0.0
    for m in range(none + 1):
        mass += math.exp(levels[m] - peak)
    if len(model.partitions):
        total += model.partitions[bundles, members]
    return total + peak + math.log(mass)


@kernel
def _strength(
    model: _Model, state: _State, label: int, level: int, rng: np.random.Generator
) -> float:
    """A draw of one bundle's κ. That of a bundle of one comes from the prior."""
    means, sds, stray = model.strengths
    none, score, information = len(means) - 1, 0.0, 0.0
    if level == none:
        return 0.0
    if state.sizes[label] > 1:
        score, information = state.sums[label, 0], state.sums[label, 1]
        stray = state.evidence[label, none]
        stray /= stray + state.evidence[label, level]
    m = none if rng.random() < stray else level
    return draw_strength(score, information, means[m], sds[m], rng)


@kernel
def _propose(model: _Model, state: _State, other: _State, rng: np.random.Generator) -> float:
    """Tilt the loadings between one item's group and the rest. Returns the log Jacobian.

    With only two groups the pairs cannot say which of them has the stronger effect, and single
    items move along that ridge very slowly. At its end a bundle has no strength, so half of these
    moves also bundle all the loose items, or loosen a bundle if there are none.
    """
    labels, count = state.labels, len(state.labels)
    group = target = labels[int(rng.random() * count)]
    size, loose = 0, 0
    for i in range(count):
        size, loose = size + (labels[i] == group), loose + (labels[i] == LOOSE)
        other.sizes[i] = state.sizes[i]
    if 5 * size < count or size == count:
        return -math.inf
    if len(model.partitions) and not model.runs and rng.random() < 0.5:
        if group == LOOSE:
            if size > model.largest:
                return -math.inf
            target = state.sizes.argmin()
            other.sizes[target] = size
        elif loose:
            return -math.inf
        else:
            target, other.sizes[group] = LOOSE, 0
    step = _TILT * rng.standard_normal()
    tilt = math.exp(step)
    for i in range(count):
        inside = labels[i] == group
        other.labels[i] = target if inside else labels[i]
        other.loadings[i] = state.loadings[i] * (tilt if inside else 1 / tilt)
    return step * (2 * size - count)


@kernel
def _record(model: _Model, state: _State, strengths: FloatArray, seen: Visited) -> float:
    """Add one draw to the lower triangles, and return its weighted sum."""
    labels, loadings, weights = state.labels, state.loadings, model.pairs.weights
    total = 0.0
    for i in range(len(labels)):
        seen.loadings[i] += loadings[i]
        if labels[i] != LOOSE and strengths[labels[i]] > 0:
            for j in range(i):
                if labels[j] == labels[i]:
                    shared = loadings[i] * loadings[j] * strengths[labels[i]]
                    seen.shared[i, j] += shared
                    seen.together[i, j] += strengths[labels[i]] > _FAINT
                    total += weights[i] * weights[j] * shared
    return total
