"""The table of persons: its columns under either estimator, and their assembly."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.errors import check_share
from lib.posterior.blocks import affordable, by_person
from lib.posterior.moments import Moments
from lib.posterior.ranking.ranks import RankMoments, rank_quantiles
from lib.posterior.sampled import sample_ranks, sampled_estimates
from lib.posterior.summaries import class_quantiles, constrained_bayes_joint
from lib.posterior.waist import Limits, Posteriors

Columns = dict[str, FloatArray]

_SUMMARIES = ("pm", "psd", "median", "cb", "cb_joint", "gr", "gr_spread")
_RANKS = ("mean", "sd", "lower", "upper")
_MOST_DRAWS_FOR_MEDIANS = 600


def interval_ends(level: float) -> FloatArray:
    """The probabilities at the two ends of a central interval."""
    check_share("level", level, 0.9)
    return np.array([1 - level, 1 + level]) / 2


def exact_columns(
    posteriors: Posteriors,
    classes: IntArray,
    moments: Moments,
    ranks: RankMoments,
    level: float,
    against: Posteriors | None = None,
) -> Columns:
    """What describes each person's own posterior, of θ and of rank."""
    lower, upper = rank_quantiles(posteriors, interval_ends(level), ranks, against)
    draws = affordable(against or posteriors, _MOST_DRAWS_FOR_MEDIANS)
    columns = {
        "pm": moments.mean,
        "psd": np.sqrt(moments.variance),
        "median": class_quantiles(posteriors, moments, draws, np.array([0.5]))[0],
        "rank_mean": ranks.mean,
        "rank_sd": ranks.sd,
        "rank_lower": lower,
        "rank_upper": upper,
    }
    return {name: by_person(values, classes) for name, values in columns.items()}


def sampled_columns(
    theta: FloatArray, tickets: FloatArray, level: float, limits: Limits
) -> Columns:
    """Every column by the draws estimator, from a sample (draw, person)."""
    found, ranks = sampled_estimates(theta, tickets, limits), sample_ranks(theta)
    ranked, theta = ~np.isnan(found.pm), theta.clip(*limits)
    persons, joint = ranked.sum(), found.pm.copy()
    spread = float(persons * theta[:, ranked].var(axis=1).mean())
    joint[ranked] = constrained_bayes_joint(
        found.pm[ranked], spread, np.ones(persons, np.int64), limits
    )
    lower, upper = np.quantile(ranks, interval_ends(level), axis=0, method="inverted_cdf")
    return vars(found) | {
        "psd": theta.std(axis=0, ddof=1),
        "median": np.median(theta, axis=0),
        "cb_joint": joint,
        "rank_sd": ranks.std(axis=0, ddof=1),
        "rank_lower": lower,
        "rank_upper": upper,
    }


def whole_ranks(ranks: FloatArray) -> pd.arrays.IntegerArray:
    """As integers, which are missing for those who have no rank."""
    absent = np.isnan(ranks)
    return pd.arrays.IntegerArray(np.where(absent, 0, ranks).astype(int), absent)


def assemble(
    leading: Mapping[str, Any],
    columns: Columns,
    highest_rank: int,
    extras: pd.DataFrame,
    trailing: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Order the columns, add percentiles, and carry the input's other columns along.

    Percentiles come from the columns `place_*`, the ranks in a weighted population, if there are
    any. A column of the input that has one of our names gets the suffix `_input`.
    """
    table = {name: values.copy() for name, values in leading.items()}
    table |= {name: columns[name] for name in _SUMMARIES if name in columns}
    table |= {f"rank_{part}": columns[f"rank_{part}"] for part in _RANKS}
    among = "place" if "place_mean" in columns else "rank"
    table |= {f"percentile_{x}": 100 * columns[f"{among}_{x}"] / highest_rank for x in _RANKS}
    for name in ("rank_lower", "rank_upper"):
        table[name] = whole_ranks(table[name])
    table |= trailing or {}
    for name, values in extras.reset_index(drop=True).items():
        while name in table:
            name = f"{name}_input"
        table[name] = values.copy()
    return pd.DataFrame(table, copy=False)
