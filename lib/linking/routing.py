"""Whether answers to the shared items decided who got which form.

If a form was chosen by anything else, such as a year or a teacher's opinion, the answers bear on it
only through θ. The chance of the form then rises smoothly with the shared score, and no faster than
that score's measurement error allows, however good the judge. A router reads the score itself, so
the chance rises in steps. The two accounts are weighed by their marginal likelihoods.
"""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import betaln, expit, gammaln, log_expit, logsumexp

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.linking.contrasts import Contrast, deflated
from lib.linking.takers import USUAL_CORRELATION, Takers

# Slopes are in logits for each SD of measurement error. A judge who knew θ would reach 1.7.
_GENTLE, _STEEP = np.array([0.2, 0.4, 0.6, 0.8, 1.1, 1.4, 1.8]), np.array([3.5, 6, 1e3, 1e3])
_MISROUTED = np.array([0, 0, 0, 0.01, 0.03, 0.06, 0.1, 0.15, 0.22, 0.3])[:, None].repeat(2, axis=1)
# Skewed populations can stay mixed at one end alone.
_MIXED = np.array(list(product([0, 0.06, 0.15, 0.25, 0.35], repeat=2)))
_MOST_LEVELS, _MOST_PAIRS, _MOST_TAKERS = 48, 8, 2000
_DECISIVE = 8.0
_LEAST_GAP = 0.5  # in SDs. A router that misrouted a third of the persons would leave more.
# Beta priors on the three chances of a staircase: rising, or with one form for those in the middle.
_STAIRS = [(1, 4), (2, 2), (4, 1)], [(1, 9), (9, 1), (1, 9)], [(9, 1), (1, 9), (9, 1)]


def routing_evidence(takers: Takers, pairs: list[Contrast]) -> float:
    """The log Bayes factor for routing, from the pairs of forms whose takers differ most.

    Two paths that part at several stages show no clean step, so one decisive pair is enough. A
    router that adds noise to the score shows none either, but many takers give it away.
    """
    wide = [pair for pair in pairs if pair.gap > _LEAST_GAP or pair.spread_z > 2]
    telling = [pair for pair in wide[:_MOST_PAIRS] if pair.z > 2]
    if not telling:
        return -np.inf
    blocks = np.unique(takers.asked.T, axis=0, return_inverse=True)[1].ravel()
    found = [_pair_evidence(takers, pair.low, pair.high, blocks) for pair in telling]
    if max(found) > _DECISIVE or deflated(takers, telling[0]):
        return max(sum(found), _DECISIVE)
    return sum(found)


def _pair_evidence(takers: Takers, low: int, high: int, blocks: IntArray) -> float:
    """The log Bayes factor from one pair. An omission counts as wrong, as a router counts it."""
    shared = takers.asked[low] & takers.asked[high]
    parts = [takers.on(form, shared).clip(0) for form in (low, high)]
    step = -(-sum(map(len, parts)) // _MOST_TAKERS)
    rng = np.random.default_rng(0)  # The rows are sorted, so their order in the file is forgotten.
    parts = [rng.permutation(part)[::step] for part in parts]
    scores = np.concatenate(parts).astype(float)
    upper = np.arange(len(scores)) >= len(parts[0])
    varied = scores.std(axis=0) > 0
    if not varied.any():
        return 0.0
    scores, blocks = scores[:, varied], blocks[shared][varied]
    noise = scores.var(axis=0) * (1 - _correlation(scores))
    routed, judged = [], []
    for weights, log_prior in _candidate_scores(scores, upper, blocks):
        levels, ups, downs = _tally(scores @ weights / np.sqrt(weights**2 @ noise), upper)
        routed.append(log_prior + _stepped(levels, ups, downs))
        judged.append(log_prior + _smooth(levels, ups, downs))
    return float(logsumexp(routed) - logsumexp(judged))


def _correlation(scores: FloatArray) -> float:
    sds = scores.std(axis=0)
    if len(sds) == 1:
        return USUAL_CORRELATION
    covariance = scores.sum(axis=1).var() - sds @ sds
    return float(np.clip(covariance / (sds.sum() ** 2 - sds @ sds), 0, 0.8))


def _candidate_scores(
    scores: FloatArray, upper: BoolArray, blocks: IntArray
) -> list[tuple[FloatArray, float]]:
    """Weights that a router may have used, each with a charge for the search that found it."""
    persons, items = scores.shape
    found = [(np.ones(items), 0.0)]
    if items == 1:
        return found
    centred = scores - scores.mean(axis=0)
    covariances, gains = centred.T @ centred, upper @ centred

    def best(subsets: BoolArray) -> FloatArray:
        spreads = np.sqrt(((subsets @ covariances) * subsets).sum(axis=1).clip(1e-9))
        return subsets[(subsets @ gains / spreads).argmax()].astype(float)

    first = np.tri(items, dtype=bool)[:-1]
    stages = np.concatenate([first, blocks == np.unique(blocks)[:, None]])
    found.append((best(stages), -np.log(2 * len(stages))))
    if persons >= 4 * items:
        weights = _fitted_weights(centred, upper)
        subset = best(first[:, np.argsort(np.argsort(-weights, kind="stable"))])
        ways = gammaln(items + 1) - gammaln(subset.sum() + 1) - gammaln(items - subset.sum() + 1)
        found.append((subset, -np.log(2 * items) - ways))
        found.append((weights, -items / 2 * np.log(persons / 4)))
    return [(weights, log_prior) for weights, log_prior in found if weights.any()]


def _fitted_weights(centred: FloatArray, upper: BoolArray) -> FloatArray:
    """Logistic regression with a floor and a ceiling, so that misrouted persons do not blunt it."""
    signed = np.column_stack([centred, np.ones(len(upper))]) * np.where(upper, 1, -1)[:, None]

    def loss(values: FloatArray) -> tuple[float, FloatArray]:
        weights, stray = values[:-1], values[-1] / 100  # A percentage has the weights' scale.
        curve = expit(signed @ weights)
        chance = stray + (1 - 2 * stray) * curve
        slope = (1 - 2 * stray) * (curve * (1 - curve) / chance) @ signed - weights / 100
        gradient = np.append(slope, ((1 - 2 * curve) / chance).sum() / 100)
        return weights @ weights / 200 - np.log(chance).sum(), -gradient

    bounds = [(None, None)] * signed.shape[1] + [(0.1, 30)]
    start = np.append(np.full(signed.shape[1], 0.5), 5)
    return minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 60}).x[:-2]


def _tally(index: FloatArray, upper: BoolArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The levels of a score, and the numbers at each who took the upper and the lower form."""
    levels, at = np.unique(index.round(9), return_inverse=True)
    if len(levels) > _MOST_LEVELS:
        at = at * _MOST_LEVELS // len(levels)
    sizes, ups = np.bincount(at).astype(float), np.bincount(at, upper).astype(float)
    return np.bincount(at, index) / sizes, ups, sizes - ups


def _log_mean(values: ArrayLike) -> float:
    return float(logsumexp(values) - np.log(np.size(values)))


def _ogives(
    levels: FloatArray, ups: FloatArray, downs: FloatArray, slopes: FloatArray, strays: FloatArray
) -> float:
    """The log marginal likelihood of an ogive that is centred between two of the levels.

    Each row of `strays` has the shares who take the other form at its bottom and at its top.
    """
    cuts = (levels[1:] + levels[:-1]) / 2 if len(levels) > 1 else levels
    curves = expit(slopes[:, None, None] * (levels - cuts[:, None])).clip(1e-12, 1 - 1e-12)
    bottom, top = strays.T[..., None, None, None]
    chances = bottom + (1 - bottom - top) * curves
    return _log_mean(np.log(chances) @ ups + np.log1p(-chances) @ downs)


def _stepped(levels: FloatArray, ups: FloatArray, downs: FloatArray) -> float:
    """One steep rise, or two steps with any chances between them, as in PISA's design."""
    if len(levels) < 5:  # So few levels make a staircase of any curve.
        return _ogives(levels, ups, downs, _STEEP, _MISROUTED[:4])
    up, down = ups.cumsum(), downs.cumsum()
    first, second = np.triu_indices(len(levels) - 1)
    runs = [
        (up[first], down[first]),
        (up[second] - up[first], down[second] - down[first]),
        (up[-1] - up[second], down[-1] - down[second]),
    ]
    rising, *turning = (
        _log_mean(
            sum(
                betaln(a + u, b + d) - betaln(a, b)
                for (a, b), (u, d) in zip(stairs, runs, strict=True)
            )
        )
        for stairs in _STAIRS
    )
    ogive = _ogives(levels, ups, downs, _STEEP, _MISROUTED)
    return float(logsumexp([ogive, rising, *turning], b=[0.5, 0.4, 0.05, 0.05]))


def _smooth(levels: FloatArray, ups: FloatArray, downs: FloatArray) -> float:
    """A gentle ogive, or a logit that is cubic in the score (by Laplace's method)."""
    sizes = ups + downs
    centred = levels - np.average(levels, weights=sizes)
    z = centred / np.sqrt(np.average(centred**2, weights=sizes) + 1e-12)
    terms = np.column_stack([np.full(len(z), 1.5), 0.7 * centred, 0.2 * (z**2 - 1), 0.05 * z**3])
    values = np.zeros(4)  # Each has a standard normal prior.
    for _ in range(25):
        chances = expit(terms @ values)
        curvature = np.eye(4) + terms.T * (sizes * chances * (1 - chances)) @ terms
        step = np.linalg.solve(curvature, (ups - sizes * chances) @ terms - values)
        values += step / max(1, abs(step).max())
        if abs(step).max() < 1e-4:
            break
    logits = terms @ values
    peak = ups @ log_expit(logits) + downs @ log_expit(-logits) - values @ values / 2
    cubic = peak - np.linalg.slogdet(curvature)[1] / 2
    return _log_mean([cubic, _ogives(levels, ups, downs, _GENTLE, _MIXED)])
