"""Posterior predictive checks: do the data look like data that the fitted model would make?

The fit has seen the data, so these p-values are conservative. A small one is evidence of misfit;
a large one shows only that this statistic does not reveal any.

Where the takers of the forms differ, each form is replicated from its own population. In a routed
test only each person's last module is replicated, so the checks are weaker.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray, ScoreArray
from lib.checks.replication import replicate
from lib.data.screening import item_rest
from lib.errors import check_count, check_share
from lib.fits.base import BaseFit, check_fit

_MOST_PERSONS = 10_000
_FEWEST_REPLICATIONS = 20


@dataclass(frozen=True)
class ScoreCheck:
    """The counts of raw scores beside their replications.

    `table` has the columns `score, observed, expected, lower, upper`. `p_value` is the share of
    replications at least as far from the expected counts as the data are.
    """

    table: pd.DataFrame
    p_value: float

    def __repr__(self) -> str:
        table = self.table.round(1).to_string(index=False)
        return f"Raw scores against their replications: p = {self.p_value:.3f}\n{table}"


def check_scores(
    fit: BaseFit, *, level: float = 0.9, replications: int = 400, seed: int = 1
) -> ScoreCheck:
    """Check the distribution of raw scores, which is where a wrong shape for G shows.

    Beyond 10,000 persons the check counts a random 10,000. The distance between two sets of
    counts is Freeman and Tukey's, Σ(√observed − √expected)², which tolerates empty cells. A blank
    counts as the item's lowest score.

    >>> import lib
    >>> responses = lib.simulate(1000, "bimodal", items=25).responses
    >>> check_scores(lib.fit(responses, prior="gaussian")).p_value < 0.01
    True
    """

    def counts(scores: ScoreArray, max_scores: IntArray) -> FloatArray:
        return np.bincount(scores.clip(0).sum(axis=1), minlength=max_scores.sum() + 1).astype(float)

    observed, replicated = _replications(fit, counts, level, replications, seed)
    table = _table(observed, replicated, level).astype({"observed": int})
    table.insert(0, "score", fit.fitted_items().responses.base_score + np.arange(len(observed)))
    # With the data among the sets that define the centre, all of them are treated alike.
    together = np.vstack([observed, replicated])
    distance = ((np.sqrt(together) - np.sqrt(together.mean(axis=0))) ** 2).sum(axis=1)
    return ScoreCheck(table, float((distance >= distance[0]).mean()))


def check_items(
    fit: BaseFit, *, level: float = 0.9, replications: int = 400, seed: int = 1
) -> pd.DataFrame:
    """Check each item's correlation with the rest of the test, the `item_rest` of `Fit.items`.

    Returns `item, observed, expected, lower, upper, p_value`, with two-sided p-values that are not
    adjusted for the number of items. A free slope absorbs most of what this statistic sees, so
    under a model with slopes read the flags of `Fit.items` as well. Beyond 10,000 persons the
    check uses a random 10,000.

    >>> import lib
    >>> fit = lib.fit(lib.simulate(1000, model="2pl", items=12).responses, model="rasch")
    >>> bool((check_items(fit).p_value < 0.01).any())
    True
    """

    def correlations(scores: ScoreArray, _: IntArray) -> FloatArray:
        return item_rest(scores)[0]

    observed, replicated = _replications(fit, correlations, level, replications, seed)
    table = _table(observed, replicated, level)
    table.insert(0, "item", fit.fitted_items().responses.items)
    tail = np.minimum((replicated <= observed).sum(axis=0), (replicated >= observed).sum(axis=0))
    return table.assign(p_value=np.minimum(1, 2 * (tail + 1) / (replications + 1)))


def _replications(
    fit: BaseFit,
    statistic: Callable[[ScoreArray, IntArray], FloatArray],
    level: float,
    count: int,
    seed: int,
) -> tuple[FloatArray, FloatArray]:
    """The statistic of the data, and of each replication."""
    check_fit(fit)
    fitted = fit.fitted_items()
    check_share("level", level, 0.9)
    check_count("replications", count, _FEWEST_REPLICATIONS)
    check_count("seed", seed, 0)
    rng, max_scores = np.random.default_rng(seed), fitted.responses.max_scores
    rows = fitted.answered_rows(_MOST_PERSONS, rng)
    replicated = [statistic(new, max_scores) for new in replicate(fitted, rows, count, rng)]
    return statistic(fitted.responses.scores[rows], max_scores), np.array(replicated)


def _table(observed: FloatArray, replicated: FloatArray, level: float) -> pd.DataFrame:
    lower, upper = np.quantile(replicated, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return pd.DataFrame(
        {"observed": observed, "expected": replicated.mean(axis=0), "lower": lower, "upper": upper}
    )
