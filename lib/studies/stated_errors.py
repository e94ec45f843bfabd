"""What a posterior says of its own errors, set against the errors that it makes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.data.simulate import simulate
from lib.decisions.rules import expected_errors
from lib.decisions.selection import select
from lib.fits.fitting import fit
from lib.posterior.ranking.ranks import rank_moments
from lib.posterior.suppliers.normals import NormalPosteriors
from lib.studies.losses import losses

# Averages over many fits need few draws from each.
_SHORT_RUN: dict[str, Any] = {"prior": "gaussian", "chains": 1, "draws": 100, "warmup": 100}


def rank_errors(
    se: FloatArray, spread: float, stated: float = 1.0, replications: int = 300, seed: int = 1
) -> pd.DataFrame:
    """One row for each simulated league, of units from N(0, `spread`²) with errors of SD `se`.

    The analyst knows G, and takes the standard errors to be `stated` times what they are.
    `variance` is the mean posterior variance of the ranks. The published places are the ranks of
    the expected ranks: `expected_mselr` is their posterior expected loss and `mselr` the real one.
    """
    rng, rows = np.random.default_rng(seed), []
    kept = spread**2 / (spread**2 + (stated * se) ** 2)
    for _ in range(replications):
        theta = rng.normal(0, spread, len(se))
        ranks = rank_moments(NormalPosteriors(kept * rng.normal(theta, se), spread**2 * (1 - kept)))
        variance, places = np.mean(ranks.sd**2), ranks.mean.argsort().argsort() + 1
        expected = variance + np.mean((places - ranks.mean) ** 2)
        rows.append((variance, expected, losses(ranks.mean, theta, np.zeros(len(se))).mselr))
    return pd.DataFrame(rows, columns=["variance", "expected_mselr", "mselr"])


def selection_errors(
    rules: Mapping[str, Mapping[str, Any]],
    n_persons: int,
    items: int,
    score: float,
    replications: int = 40,
    seed: int = 1,
) -> pd.DataFrame:
    """Screen simulated Rasch samples for an expected raw score under `score`, by each rule.

    The items and G are estimated afresh from each sample. There is one row for each sample and
    rule, with the errors that the selection predicted and those that it made.
    """
    rng, rows = np.random.default_rng(seed), []
    for replication in range(replications):
        truth = simulate(n_persons, items=items, seed=rng)
        fitted = fit(truth.responses, seed=seed + replication, **_SHORT_RUN)
        in_need = (truth.items.expected_score(truth.theta) < score).astype(float)
        for name, rule in rules.items():
            found = select(fitted, below_score=score, **rule)
            made = expected_errors(in_need, found.share)
            predicted = (found.expected_false_alarms, found.expected_misses)
            rows.append((name, found.places, *predicted, *made))
    errors = ["predicted_false_alarms", "predicted_misses", "false_alarms", "misses"]
    return pd.DataFrame(rows, columns=["rule", "places", *errors])
