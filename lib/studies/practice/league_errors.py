"""Simulated league tables: the false alarms that a fit states, and those that it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from lib.arrays import BoolArray
from lib.comparison.tasks import task_seed
from lib.decisions.rules import expected_errors
from lib.decisions.selection import select
from lib.errors import check_count, check_option
from lib.fits.units.base import UnitFit
from lib.fits.units.fitting import fit_counts, fit_estimates
from lib.studies.runner import Runner


def _short_run(rng: np.random.Generator) -> dict[str, Any]:
    """Averages over many fits need few draws from each."""
    return {"chains": 1, "draws": 300, "progress": False, "seed": int(rng.integers(2**31))}


@dataclass(frozen=True)
class Hospitals:
    """Deaths at a median `rate`, with true log odds of this `spread` and log-normal caseloads.

    The list is of those above that median, or with `average` above the mean of the league's true
    rates, at a stated false discovery rate of `fdr`. With `drift`, each league's own median is off
    `rate` by a normal amount with this SD, in log odds. The methods are "exact", "pooled" (rates
    with one pooled variance) and "logits" (empirical log odds, with their usual standard errors).
    """

    units: int = 54
    cases: float = 50
    rate: float = 0.02
    spread: float = 0.5
    fdr: float = 0.1
    average: bool = False
    drift: float = 0.0
    methods = ("exact", "pooled", "logits")

    def errors(self, rng: np.random.Generator, methods: Sequence[str]) -> list[dict[str, Any]]:
        """One league, by each method."""
        n = np.ceil(self.cases * np.exp(rng.normal(0, 0.8, self.units)))
        theta = rng.normal(rng.normal(logit(self.rate), self.drift), self.spread, self.units)
        y = rng.binomial(n.astype(int), rates := expit(theta))
        pooled = max((y * (1 - y / n)).sum(), 0.5) / (n.sum() - len(n))
        logits = np.log((y + 0.5) / (n - y + 0.5)), np.sqrt(1 / (y + 0.5) + 1 / (n - y + 0.5))
        approximations = {"pooled": (y / n, np.sqrt(pooled / n)), "logits": logits}
        rows, run = [], _short_run(rng)
        for method in methods:
            fitted: UnitFit
            if method == "exact":
                fitted = fit_counts(y, n, **run)
            else:
                fitted = fit_estimates(*approximations[method], precision="independent", **run)
            truth, cut = (theta, logit(self.rate)) if method == "logits" else (rates, self.rate)
            rule = {"above": "average" if self.average else cut, "fdr": self.fdr}
            above = truth > (truth.mean() if self.average else cut)
            rows.append(_errors(method, fitted, above, rule))
        return rows


@dataclass(frozen=True)
class Sizes:
    """Standard normal true values, with this `correlation` to the logs of their standard errors.

    Those logs are normal, with SD 0.5 about the log of `se`. The list is the `top` few. The methods
    are the two settings of `precision`.
    """

    units: int = 300
    correlation: float = 0.8
    se: float = 1.0
    top: int = 30
    methods = ("dependent", "independent")

    def errors(self, rng: np.random.Generator, methods: Sequence[str]) -> list[dict[str, Any]]:
        """One league, by each method."""
        z, own = rng.normal(size=(2, self.units))
        theta = self.correlation * z + np.sqrt(1 - self.correlation**2) * own
        se, best = self.se * np.exp(z / 2), theta >= np.sort(theta)[-self.top]
        estimate, run = rng.normal(theta, se), _short_run(rng)
        fits = {method: fit_estimates(estimate, se, precision=method, **run) for method in methods}
        return [_errors(method, x, best, {"top": self.top}) for method, x in fits.items()]


def _errors(
    method: str, fitted: UnitFit, truth: BoolArray, rule: Mapping[str, Any]
) -> dict[str, Any]:
    found = select(fitted, **rule)
    real = expected_errors(truth.astype(float), found.share)[0]
    return {
        "method": method,
        "listed": found.places,
        "stated": found.expected_false_alarms,
        "real": real,
    }


def false_alarms(
    league: Hospitals | Sizes,
    replications: int = 200,
    methods: Sequence[str] | None = None,
    *,
    seed: int = 1,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """One row for each method: the mean number `listed`, and its false alarms, `stated` and `real`.

    `se` is the Monte Carlo error of the difference between those two. The columns `*_share` are
    the same for the share of each list that is false, which is zero for an empty one. Its mean is
    the false discovery rate of Benjamini and Hochberg (1995).

    >>> list(false_alarms(Sizes(units=40, top=4), replications=2))
    ['listed', 'stated', 'real', 'stated_share', 'real_share', 'se', 'se_share']
    """
    check_count("replications", replications, 2)
    methods = tuple(league.methods if methods is None else methods)
    for method in methods:
        check_option("methods", method, league.methods)
    tasks = [(league, methods, task_seed(seed, league, r)) for r in range(replications)]
    runner = runner or Runner(workers=1, folder=None)
    rows = pd.DataFrame([row for rows in runner.map(_replicate, tasks, "Leagues") for row in rows])
    rows[["stated_share", "real_share"]] = rows[["stated", "real"]].div(
        rows["listed"].clip(1), axis=0
    )
    gaps = {f"se{x}": rows[f"real{x}"] - rows[f"stated{x}"] for x in ("", "_share")}
    errors = pd.DataFrame(gaps).groupby(rows["method"]).sem()
    return rows.groupby("method", sort=False).mean().join(errors)


def _replicate(task: tuple[Hospitals | Sizes, tuple[str, ...], int]) -> list[dict[str, Any]]:
    league, methods, seed = task
    return league.errors(np.random.default_rng(seed), methods)
