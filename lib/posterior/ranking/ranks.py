"""The posterior of each person's rank, where 1 is the lowest.

Every function takes `against`, to rank newcomers one at a time among other persons, whose
posteriors are on the same grid and at the same draws.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from lib.arrays import FloatArray, IntArray
from lib.errors import as_array, check_count, wrong
from lib.jit import bare_kernel
from lib.posterior.blocks import (
    BATCHES,
    BatchMeans,
    add_running,
    affordable,
    average_over,
    class_totals,
    group_mass,
    numbered,
    row_counts,
)
from lib.posterior.masses import MOST_STEPS, cdf_at_edges, cdf_at_nodes, crossings, probit
from lib.posterior.ranking.counting import EXACT_UP_TO
from lib.posterior.ranking.ladder import ladder
from lib.posterior.ranking.tiles import rank_cdf_by_row
from lib.posterior.waist import Block, Posteriors
from lib.posterior.windows import Totals, Windows

_MOST_DRAWS = 192
_THREADS_FROM = 40  # tie classes; counting ranks costs far more for each than a mean does
# Selections turn on the probabilities of a few ranks, which cost less and need more precision.
_FEW_RANKS, _MOST_DRAWS_FOR_FEW = 8, 512
# An exact count needs whole persons on each row, which interpolation does not give.
_OWN_ROWS_UP_TO = 2 * EXACT_UP_TO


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
    for block, numbers in numbered(rivals, draws):
        few = len(rivals.sizes) <= max(_OWN_ROWS_UP_TO, len(block.windows))
        if few and block.weights.shape[2] > 1:
            block = Block.of_classes(*group_mass(block, rivals.sizes, np.arange(len(rivals.sizes))))
        counts = row_counts(block, rivals.sizes)
        if against is None:
            yield block, counts
            continue
        for new, places in numbered(posteriors, numbers):
            at = np.searchsorted(numbers, places)
            mass = np.concatenate([new.mass, block.mass[at]], axis=1)
            ours, theirs = new.windows, block.windows
            windows = Windows.between(
                np.append(ours.starts, theirs.starts), np.append(ours.stops, theirs.stops)
            )
            joined = np.hstack([np.zeros((len(at), len(ours))), counts[at]])
            yield Block(mass, windows, new.first, new.weights), joined


def rank_draws(
    posteriors: Posteriors, against: Posteriors | None = None, most: int = _MOST_DRAWS
) -> IntArray:
    """The evenly spaced draws on which the spread of ranks is computed."""
    return affordable(posteriors if against is None else against, most, effort=0.5)


def rank_moments(posteriors: Posteriors, against: Posteriors | None = None) -> RankMoments:
    """Rank means and SDs, by the law of total variance over θ and over draws.

    Given a draw and θ = x, R − 1 has mean M = ΣF and variance V = ΣF(1 − F) over the others.

    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> rank_moments(NormalPosteriors([0.0, 0.0], [1.0, 1.0])).sd.round(4)
    array([0.5, 0.5])
    """

    def stream(draws: IntArray) -> Iterator[tuple[Block, FloatArray]]:
        for block, counts in _fields(posteriors, draws, against):
            mass, windows = block.mass, block.windows
            rows = mass, cdf_at_nodes(mass, windows), windows.starts, windows.offsets
            powers, sums = np.empty((*counts.shape, 2)), np.empty((3, windows.stops.max() + 1))
            _rank_powers(*rows, counts, float(against is None), sums, powers)
            yield block, powers

    draws = rank_draws(posteriors, against)
    mean, square = average_over(posteriors, lambda x: class_totals(stream(x)), draws, 1).mean.T
    return RankMoments(1 + mean, np.sqrt(np.maximum(square - mean**2, 0)))


@bare_kernel
def _rank_powers(
    mass: FloatArray,
    cdf: FloatArray,
    starts: IntArray,
    offsets: IntArray,
    counts: FloatArray,
    member: float,
    sums: FloatArray,
    powers: FloatArray,
) -> None:
    """E(R − 1) and E(R − 1)² for each draw and row. A `member` is taken out of M and V."""
    mean, variance, passed = sums[0], sums[1], sums[2]
    for d in range(len(mass)):
        for cell in range(len(mean)):
            mean[cell] = variance[cell] = passed[cell] = 0.0
        for r in range(len(starts)):
            start, at, count = np.uint64(starts[r]), np.uint64(offsets[r]), counts[d, r]
            length = np.uint64(offsets[r + 1] - offsets[r])
            for j in range(length):
                mean[start + j] += count * cdf[d, at + j]
                variance[start + j] += count * cdf[d, at + j] * (1 - cdf[d, at + j])
            passed[start + length] += count
        below = 0.0
        for cell in range(len(mean)):
            below += passed[cell]
            mean[cell] += below
        for r in range(len(starts)):
            start, at, first, second = np.uint64(starts[r]), np.uint64(offsets[r]), 0.0, 0.0
            for j in range(np.uint64(offsets[r + 1] - offsets[r])):
                own = member * cdf[d, at + j]
                others = mean[start + j] - own
                first += mass[d, at + j] * others
                second += mass[d, at + j] * (variance[start + j] - own * (1 - own) + others**2)
            powers[d, r, 0], powers[d, r, 1] = first, second


def _rank_cdf_in(
    kept: Totals,
    posteriors: Posteriors,
    ranks: IntArray,
    against: Posteriors | None,
    batches: int,
    selects: bool = False,
) -> BatchMeans:
    """Pr(R ≤ k) for those of the rising `ranks` that lie in each class's window."""

    def total(draws: IntArray) -> FloatArray:
        totals = kept._replace(values=np.zeros_like(kept.values))
        for block, counts in _fields(posteriors, draws, against):
            cdf = cdf_at_edges(block.mass, block.windows)
            rows = rank_cdf_by_row(cdf, block.windows, counts, against is None, ranks)
            add_running(block, rows, totals)
        return totals.values

    most = _MOST_DRAWS_FOR_FEW if selects or len(ranks) <= _FEW_RANKS else _MOST_DRAWS
    return average_over(
        posteriors,
        total,
        rank_draws(posteriors, against, most),
        batches,
        many=len(posteriors.sizes) >= _THREADS_FROM,
    )


def integrate_rank_cdf(
    posteriors: Posteriors,
    ranks: IntArray,
    against: Posteriors | None = None,
    batches: int = 1,
    selects: bool = False,
) -> BatchMeans:
    """Pr(R ≤ k) as (class, rank), for rising `ranks`, as the quadrature gives it.

    If the result `selects`, it comes from the draws of a selection, however many the ranks.
    """
    size, shape = field_size(posteriors, against), (len(posteriors.sizes), len(ranks))
    kept = Totals.zeros(np.zeros(shape[0], np.int64), np.full(shape[0], len(ranks)))
    found = _rank_cdf_in(kept, posteriors, ranks, against, batches, selects)
    found = found.map(lambda table: table.reshape(*table.shape[:-1], *shape))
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
) -> BatchMeans:
    """Pr(R ≤ k) for each class: as (class,) for one k, and as (class, k) for several.

    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> pair = NormalPosteriors([0.0, 1.0], [0.5, 0.5])
    >>> probability_rank_at_most(pair, 1).mean.round(2)
    array([0.84, 0.16])
    """
    wanted = f"a whole number from 0 to {field_size(posteriors):,}"
    asked = as_array("A rank", k, wanted, "iu")
    if not asked.size:
        raise wrong("A rank", wanted, k)
    for extreme in (asked.min(), asked.max()):
        check_count("A rank", extreme, 0, field_size(posteriors))
    ranks, places = np.unique(asked.astype(np.int64), return_inverse=True)
    found = integrate_rank_cdf(posteriors, ranks, batches=batches)
    return found.map(lambda table: _balance(table, posteriors.sizes, ranks)[..., places])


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
    size, asked = field_size(posteriors, against), np.atleast_1d(np.asarray(levels, dtype=float))
    # By Cantelli's inequality, no quantile lies further than this from the mean.
    radius = 1 + moments.sd / np.sqrt(np.minimum(asked, 1 - asked).min())
    lows, highs = moments.mean - radius, moments.mean + radius
    rivals = posteriors if against is None else against
    ranks = ladder(rivals, moments.mean, moments.sd, radius, size)
    starts = np.maximum(np.searchsorted(ranks, lows) - 1, 0)
    stops = np.minimum(np.searchsorted(ranks, highs) + 1, len(ranks))
    kept = Totals.zeros(starts, stops, MOST_STEPS)
    table, offsets = _rank_cdf_in(kept, posteriors, ranks, against, 1).mean, kept.windows.offsets
    table[offsets[:-1][starts == 0]], table[offsets[1:][stops == len(ranks)] - 1] = 0, 1
    rungs, found = probit(ranks / size), []
    for level in asked:
        lower, upper, share = crossings(kept._replace(values=table), level, len(ranks) - 1)
        rank = size * ndtr(rungs[lower] + share * (rungs[upper] - rungs[lower]))
        found.append(np.clip(np.ceil(rank), ranks[lower] + 1, ranks[upper]))
    return np.array(found)
