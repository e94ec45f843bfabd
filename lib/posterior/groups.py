"""The mean trait of each class, school or other group, from joint draws of all its members."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from lib.arrays import FloatArray, IntArray
from lib.errors import check_count
from lib.posterior.blocks import combine, numbered, recycled_draws
from lib.posterior.masses import limited_powers
from lib.posterior.membership import ColumnLike, RankedRows, Strata, column
from lib.posterior.sampled import sample_abilities, sample_ranks
from lib.posterior.table import interval_ends
from lib.posterior.waist import Posteriors

NORMAL_FROM = 50
"""Given a draw, the mean of this many independent members is drawn as one normal variable."""

_SAMPLED_AT_ONCE = 2_000_000


def check_draws(draws: int, seed: int) -> None:
    """Check the options of `member_means` that concern its joint draws."""
    check_count("draws", draws, 20)
    check_count("seed", seed, 0)


def member_means(
    fit: RankedRows, by: ColumnLike, *, level: float = 0.9, draws: int = 1000, seed: int = 1
) -> pd.DataFrame:
    """One row for each group: its members' mean θ, and that mean's rank, where 1 is the lowest.

    `by` is the name of a column of the input, or one value for each row. `mean` is exact; the
    other columns come from `draws` joint draws, so they count the uncertainty that persons share.
    They describe the members who were tested, not a population that these were sampled from.
    """
    ends = interval_ends(level)
    check_draws(draws, seed)
    strata = Strata.grouped(fit, column(fit, by, "by"))
    numbers = recycled_draws(fit.posteriors, draws)
    means = sample_group_means(fit.posteriors, strata, numbers, np.random.default_rng(seed))
    ranks = sample_ranks(means)
    lower, upper = np.quantile(means, ends, axis=0)
    rank_lower, rank_upper = np.quantile(ranks, ends, axis=0, method="inverted_cdf").astype(int)
    return pd.DataFrame(
        {
            "group": strata.labels,
            "n": strata.total(),
            "mean": strata.total(fit.averages.mean[strata.classes]) / strata.total(),
            "sd": means.std(axis=0, ddof=1),
            "lower": lower,
            "upper": upper,
            "rank_mean": ranks.mean(axis=0),
            "rank_sd": ranks.std(axis=0, ddof=1),
            "rank_lower": rank_lower,
            "rank_upper": rank_upper,
        }
    )


def sample_group_means(
    posteriors: Posteriors, strata: Strata, draws: IntArray, rng: np.random.Generator
) -> FloatArray:
    """A joint draw of every group's mean θ at each given draw, as (draw, group)."""
    sizes = strata.total()
    counts = csr_array(
        (strata.sizes, strata.classes, strata.starts), (len(sizes), len(posteriors.sizes))
    )
    small, totals = sizes < NORMAL_FROM, np.empty((len(draws), len(sizes)))
    for kind, sample in ((small, _member_totals), (~small, _normal_totals)):
        if kind.any():
            totals[:, kind] = sample(posteriors, counts[kind], draws, rng)
    return totals / sizes


def _member_totals(
    posteriors: Posteriors, counts: csr_array, draws: IntArray, rng: np.random.Generator
) -> FloatArray:
    members = np.repeat(counts.indices, counts.data).astype(np.int64)
    starts = np.r_[0, counts.sum(axis=1).cumsum()[:-1]]
    step = max(_SAMPLED_AT_ONCE // len(members), 1)
    parts = np.split(draws, range(step, len(draws), step))
    samples = (sample_abilities(posteriors, members, part, rng) for part in parts)
    return np.concatenate(
        [np.add.reduceat(theta.clip(*posteriors.limits), starts, axis=1) for theta in samples]
    )


def _normal_totals(
    posteriors: Posteriors, counts: csr_array, draws: IntArray, rng: np.random.Generator
) -> FloatArray:
    nodes, totals = posteriors.grid.nodes, []
    origin = nodes[len(nodes) // 2]
    powers = limited_powers(posteriors.grid, posteriors.limits, origin)[None]
    for block, _ in numbered(posteriors, draws):
        mean, square = combine(block, block.windows.integrate(block.mass, powers)).T
        variance = np.maximum(counts @ (square - mean**2), 0)
        totals.append(rng.normal((counts @ (origin + mean)).T, np.sqrt(variance).T))
    return np.concatenate(totals)
