"""The posterior of each person's rank, where 1 is the lowest.

Every function takes `against`, to rank newcomers one at a time among other persons, whose
posteriors are on the same grid and at the same draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from lib.arrays import FloatArray, IntArray
from lib.errors import InputError
from lib.posterior.blocks import (
    BATCHES,
    Average,
    affordable,
    average_over,
    combine,
    identity_block,
    numbered,
    one_draw,
    row_counts,
)
from lib.posterior.cells import cdf_at_edges, cdf_at_nodes, probit
from lib.posterior.counting import EXACT_UP_TO, Step, add_rank_cdf
from lib.posterior.waist import Block, Posteriors

_MOST_DRAWS = 192
# Selections turn on the probabilities of a few ranks, which cost less and need more precision.
_FEW_RANKS, _MOST_DRAWS_FOR_FEW = 8, 512
# An exact count needs whole persons on each row, which interpolation does not give.
_OWN_ROWS_UP_TO = 2 * EXACT_UP_TO
_LARGEST_TABLE = 8_000_000


@dataclass(frozen=True)
class RankMoments:
    """The posterior mean and SD of each class's rank."""

    mean: FloatArray
    sd: FloatArray


def field_size(posteriors: Posteriors, against: Posteriors | None = None) -> int:
    """The highest rank that a person can have."""
    return int(posteriors.sizes.sum() if against is None else against.sizes.sum() + 1)


def _fields(
    posteriors: Posteriors, draws: IntArray, against: Posteriors | None
) -> Iterator[tuple[Block, FloatArray]]:
    """Blocks of those to be ranked, with the number of rivals that each row stands for."""
    rivals = posteriors if against is None else against
    few = len(rivals.sizes) <= _OWN_ROWS_UP_TO
    for block, numbers in numbered(rivals, draws):
        if few and block.weights.shape[2] > 1:
            block = identity_block(combine(block, block.mass))
        counts = row_counts(block, rivals.sizes)
        if against is None:
            yield block, counts
            continue
        for new, places in numbered(posteriors, numbers):
            at = np.searchsorted(numbers, places)
            mass = np.concatenate([new.mass, block.mass[at]], axis=1)
            joined = np.hstack([np.zeros(new.mass.shape[:2]), counts[at]])
            yield Block(mass, new.first, new.weights), joined


def rank_draws(
    posteriors: Posteriors, against: Posteriors | None = None, most: int = _MOST_DRAWS
) -> IntArray:
    """The evenly spaced draws on which the spread of ranks is computed."""
    return affordable(posteriors if against is None else against, most, effort=0.5)


def rank_moments(posteriors: Posteriors, against: Posteriors | None = None) -> RankMoments:
    """Rank means and SDs, by the law of total variance over θ and over draws.

    Given a draw and θ = x, R − 1 has mean M = ΣF and variance V = ΣF(1 − F) over the others.

    >>> from lib.posterior.normals import NormalPosteriors
    >>> rank_moments(NormalPosteriors([0.0, 0.0], [1.0, 1.0])).sd.round(4)
    array([0.5, 0.5])
    """

    def stream(draws: IntArray) -> Iterator[tuple[Block, FloatArray]]:
        for block, counts in _fields(posteriors, draws, against):
            cdf = cdf_at_nodes(block.mass)
            noise = cdf * (1 - cdf)
            mean, variance = (np.einsum("dr,drj->dj", counts, x)[:, None] for x in (cdf, noise))
            if against is None:
                mean = np.subtract(mean, cdf, out=cdf)
                variance = np.subtract(variance, noise, out=noise)
            powers = [np.einsum("drj,drj->dr", block.mass, x) for x in (mean, variance + mean**2)]
            yield block, np.stack(powers, axis=2)

    mean, square = average_over(
        posteriors, stream, rank_draws(posteriors, against), batches=1
    ).mean.T
    return RankMoments(1 + mean, np.sqrt(np.maximum(square - mean**2, 0)))


def integrate_rank_cdf(
    posteriors: Posteriors, ranks: IntArray, against: Posteriors | None = None, batches: int = 1
) -> Average:
    """Pr(R ≤ k) as (class, rank), for rising `ranks`, as the quadrature gives it."""
    size = field_size(posteriors, against)
    member = float(against is None)

    def stream(draws: IntArray) -> Iterator[tuple[Block, FloatArray]]:
        for block, counts in _fields(posteriors, draws, against):
            for d, cdf in enumerate(cdf_at_edges(block.mass)):
                out = np.zeros((2, len(ranks) + 1, len(cdf)))
                step = Step(counts[d], *np.empty((3, len(cdf))))
                add_rank_cdf(cdf.T.copy(), step, member, ranks, out)
                table = out[0, :-1] + out[1, :-1].cumsum(axis=0)
                yield one_draw(block, d), table.T[None]

    most = _MOST_DRAWS_FOR_FEW if len(ranks) <= _FEW_RANKS else _MOST_DRAWS
    found = average_over(posteriors, stream, rank_draws(posteriors, against, most), batches)
    for table in (found.mean, found.batches):
        np.clip(table, 0, 1, out=table)
        table[..., ranks < 1], table[..., ranks >= size] = 0, 1
    return found


def _balance(table: FloatArray, sizes: IntArray, ranks: IntArray) -> FloatArray:
    """Spread the quadrature's small error over everybody's log-odds, so that Σ Pr(R ≤ k) = k."""
    doubt = table * (1 - table)
    total, room = (np.einsum("c,...ck->...k", sizes.astype(float), x) for x in (table, doubt))
    shift = np.clip((ranks - total) / np.maximum(room, 1e-12), -0.5, 0.5)
    return table + shift[..., None, :] * doubt


def probability_rank_at_most(
    posteriors: Posteriors, k: ArrayLike, batches: int = BATCHES
) -> Average:
    """Pr(R ≤ k) for each class: as (class,) for one k, and as (class, k) for several.

    >>> from lib.posterior.normals import NormalPosteriors
    >>> pair = NormalPosteriors([0.0, 1.0], [0.5, 0.5])
    >>> probability_rank_at_most(pair, 1).mean.round(2)
    array([0.84, 0.16])
    """
    asked, size = np.asarray(k), field_size(posteriors)
    if asked.dtype.kind not in "iu" or not asked.size or asked.min() < 0 or asked.max() > size:
        raise InputError(f"A rank must be a whole number from 0 to {size}, not {k!r}.")
    ranks, places = np.unique(asked.astype(np.int64), return_inverse=True)
    found = integrate_rank_cdf(posteriors, ranks, batches=batches)
    return found.map(lambda table: _balance(table, posteriors.sizes, ranks)[..., places])


def rank_cdf(posteriors: Posteriors, ranks: ArrayLike) -> FloatArray:
    """Pr(R ≤ k) as (class, rank), without the memory that Monte Carlo errors take."""
    return probability_rank_at_most(posteriors, np.atleast_1d(ranks), batches=1).mean


def _ladder(moments: RankMoments, size: int) -> IntArray:
    """Ranks evenly spaced in Φ⁻¹(k/P), closely enough to follow the narrowest posterior."""
    if size <= EXACT_UP_TO:
        return np.arange(size + 1)
    centre = ndtri(np.clip(moments.mean, 1, size - 1) / size)
    width = np.maximum(moments.sd, 1) / size * np.sqrt(2 * np.pi) * np.exp(centre**2 / 2)
    end = -ndtri(1 / size)
    wanted = 2 * end / np.clip(0.6 * width.min(), 0.005, 0.15)
    rungs = int(min(wanted, max(_LARGEST_TABLE / len(centre), 32))) + 2
    inner = np.rint(size * ndtr(np.linspace(-end, end, rungs))).astype(np.int64)
    return np.union1d(inner, [0, size])


def rank_quantiles(
    posteriors: Posteriors,
    levels: ArrayLike,
    moments: RankMoments,
    against: Posteriors | None = None,
) -> FloatArray:
    """The lowest rank k at which Pr(R ≤ k) reaches each level, as (level, class).

    Between the ranks at which it is computed, Φ⁻¹ of that probability is taken as linear in
    Φ⁻¹(k/P), as it is for normal posteriors in a large normal population.
    """
    size = field_size(posteriors, against)
    ranks = _ladder(moments, size)
    table = integrate_rank_cdf(posteriors, ranks, against).mean
    rungs, classes, found = probit(ranks / size), np.arange(len(table)), []
    for level in np.atleast_1d(levels):
        upper = (table >= level).argmax(axis=1)
        left, right = probit(table[classes, upper - 1]), probit(table[classes, upper])
        share = (ndtri(level) - left) / np.maximum(right - left, 1e-12)
        rank = size * ndtr(rungs[upper - 1] + share * (rungs[upper] - rungs[upper - 1]))
        found.append(np.clip(np.ceil(rank), ranks[upper - 1] + 1, ranks[upper]))
    return np.array(found)
