"""How closely each pair of items goes together, as a covariance between their logits.

Were the items independent given θ, the product of two residuals would have mean zero. A covariance
s between the logits gives it the mean s·h₁·h₂, where h is the slope of the expected score in the
logit. θ is integrated out, so this holds on short tests, and under any routing on earlier answers.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import MISSING, FloatArray, ScoreArray
from lib.posterior.item_fit import FittedItems, MeanModel

_DRAWS = 16
_PERSONS, _MOST_CELLS = 10_000, 4_000_000
_TERMS = 2  # of the expansion of a curve about a person's posterior mean


class Pairs(NamedTuple):
    """The covariances as (item, item), with their precisions, which are zero on the diagonal."""

    covariance: FloatArray
    precision: FloatArray
    counts: FloatArray  # the persons who answered both
    loadings: FloatArray  # the SD of each item's logit
    weights: FloatArray  # how far each item's logit moves the estimate of θ; up to a factor
    slopes: FloatArray  # the items' discriminations
    crowding: float  # the items that a person answers, over the persons who answer a pair
    tails: float = 1.0  # the variance of θ over that which the scores reflect, if that is above one

    def discounted(self, roughness: float, searching: bool) -> "Pairs":
        """The same, trusted no further than to a residual correlation of `roughness`.

        Each person's residuals also push many pairs the same way at once. A search through all the
        partitions would find that, unless there are many more persons than items.
        """
        factor = 1 + roughness**2 * self.counts + searching * self.crowding
        return self._replace(precision=self.precision / factor)


def pair_covariances(fitted: FittedItems) -> Pairs:
    """The pairs' covariances, from draws on the reporting scale."""
    scores = _sample(fitted.responses.scores)
    nodes, population, curves = MeanModel.of(fitted, _DRAWS)
    slopes = fitted.draws.discrimination.mean(axis=(0, 1))
    marks = np.arange(curves.shape[2])
    expected = curves @ marks
    variance = curves @ marks**2 - expected**2
    rise = np.gradient(expected, nodes, axis=0) / slopes

    # Nobody is told apart where the curves are flat, so the mass out there joins the last node.
    total = expected.sum(axis=1)
    live = (total > total[0] + 0.05) & (total < total[-1] - 0.05)
    live &= (population.cumsum() > 1e-7) & (population[::-1].cumsum()[::-1] > 1e-7)
    first, last = np.flatnonzero(live)[[0, -1]] if live.any() else (0, len(nodes) - 1)
    kept = slice(max(first - 1, 0), last + 2)
    population = np.add.reduceat(population, np.r_[0, np.arange(len(nodes))[kept][1:]])
    nodes, expected, variance, rise = nodes[kept], expected[kept], variance[kept], rise[kept]

    posterior = MeanModel(nodes, population, curves[kept]).posterior(scores)
    answered, points = (scores != MISSING).astype(float), scores.clip(0).astype(float)
    counts = posterior.T @ answered
    excess = posterior.T @ points - counts * expected
    expected = expected + rise * _bends(nodes - population @ nodes, excess, counts * rise)
    # Taken from the scores, and not from θ, whose variance a few far persons could set.
    spread = total[kept] - population @ total[kept]
    standard = spread / max(np.sqrt(population @ spread**2), 1e-9)
    loadings = (population * standard) @ expected / (population @ rise).clip(1e-9)

    terms = expansion(posterior, total[kept], _TERMS)
    mean, *doubts = (answered * (term @ expected) for term in terms)
    residual = points - mean
    products = sum(x.T @ x for x in (residual, *doubts))
    rises = (answered * (term @ rise) for term in terms[:2])
    gain = np.maximum(sum(x.T @ x for x in rises), 1e-12)
    # One able person who misses two easy items should not make a bundle of them.
    noise = np.maximum(*(x.T @ x for x in (answered * (posterior @ variance), residual**2)))
    together = answered.T @ answered
    precision = (together > 1) * gain**2 / noise.clip(1e-12)
    np.fill_diagonal(precision, 0)
    covariance = np.outer(loadings, loadings) + np.where(precision > 0, products / gain, 0)
    weights = slopes * (population @ (rise**2 / variance.clip(1e-12)))
    crowding = answered.sum(axis=1).mean() * together.sum() / (together**2).sum()
    reflected = max(float(weights @ loadings / (weights @ slopes)) ** 2, 1e-9)
    tails = max(float(population @ (nodes - population @ nodes) ** 2) / reflected, 1.0)
    design = float(crowding), tails
    return Pairs(covariance, precision, together, loadings, weights, slopes, *design)


def _sample(scores: ScoreArray) -> ScoreArray:
    """Enough rows to fix every pair, evenly spaced in an order that the answers alone set."""
    keys = np.zeros(len(scores), np.uint64)
    padded = np.zeros((len(scores), -(-scores.shape[1] // 8) * 8), np.int8)
    padded[:, : scores.shape[1]] = scores
    for word in padded.view("<u8").T:
        keys = (keys ^ keys >> np.uint64(29) ^ word) * np.uint64(0x9E3779B97F4A7C15)
    density = np.count_nonzero(scores != MISSING) / scores.size
    most = int(min(_PERSONS / density**2, max(_MOST_CELLS / scores.shape[1], 2000), len(scores)))
    chosen = scores[np.argsort(keys)[(2 * np.arange(most) + 1) * len(scores) // (2 * most)]]
    return chosen[chosen.max(axis=1) != MISSING]


def _bends(theta: FloatArray, excess: FloatArray, rises: FloatArray) -> FloatArray:
    """The quadratic in θ that each item's logit lacks, as (θ, item), by one step of EM.

    Two items that are both steeper than the model says would otherwise pass for a bundle.
    """
    powers = np.vander(theta.clip(-4, 4), 3, increasing=True)
    curvature = np.einsum("qi,qa,qb->iab", rises, powers, powers) + np.diag([1.0, 4.0, 25.0])
    return powers @ np.linalg.solve(curvature, (excess.T @ powers)[..., None])[..., 0].T


def expansion(posterior: FloatArray, variable: FloatArray, degree: int) -> list[FloatArray]:
    """Each person's masses times their own orthonormal polynomials in `variable`, from degree 0.

    The mean of a product of two curves is then nearly the sum of the products of their terms.
    """
    terms, polynomial, before = [posterior], np.ones((1, 1)), np.zeros((1, 1))
    for _ in range(degree):
        centre = (terms[-1] * polynomial) @ variable
        raised = (variable - centre[:, None]) * polynomial - before
        weighted = posterior * raised
        norm = np.sqrt(np.einsum("pq,pq->p", weighted, raised).clip(1e-18))[:, None]
        terms.append(weighted / norm)
        polynomial, before = raised / norm, polynomial * norm
    return terms
