"""What a league table loses when marks are reported only as counts in a few grades."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import kendalltau, norm, rankdata

from lib.arrays import FloatArray, IntArray
from lib.fits.units.base import UnitFit
from lib.fits.units.fitting import fit_estimates, fit_grades

MARKS = "The marks themselves"


def information_kept(cuts: ArrayLike) -> float:
    """The Fisher information for the mean of a standard normal that survives these cuts.

    >>> round(information_kept([0.0]) * np.pi, 6)
    2.0
    """
    edges = np.r_[-np.inf, cuts, np.inf]
    return float(np.sum(np.diff(norm.pdf(edges)) ** 2 / np.diff(norm.cdf(edges))))


def trial(
    sizes: IntArray,
    between: float,
    codings: Mapping[str, FloatArray],
    replications: int = 6,
    seed: int = 1,
) -> pd.DataFrame:
    """Leagues of these `sizes`, ranked from their marks and from the grades of each coding's cuts.

    The units' means are normal with the SD `between`, and all marks together have SD 1. There is a
    row for each replication and coding, with the share of pairs `misordered`, and the mean `width`
    and the `coverage` of the ranks' intervals.
    """
    unit, within = np.repeat(np.arange(len(sizes)), sizes), np.sqrt(1 - between**2)
    rows: dict[tuple[int, str], dict[str, float]] = {}
    for replication, rng in enumerate(np.random.default_rng(seed).spawn(replications)):
        truth = rng.normal(0, between, len(sizes))
        marks = rng.normal(truth[unit], within)
        run: dict[str, Any] = {"chains": 1, "draws": 300, "seed": int(rng.integers(2**31))}
        fits = {MARKS: fit_estimates(np.bincount(unit, marks) / sizes, within / sizes**0.5, **run)}
        for name, cuts in codings.items():
            counts = np.zeros((len(sizes), len(cuts) + 1), np.int64)
            np.add.at(counts, (unit, np.searchsorted(cuts, marks)), 1)
            fits[name] = fit_grades(counts, **run)
        rows |= {(replication, name): _graded(fit, truth) for name, fit in fits.items()}
    return pd.DataFrame(rows).T.rename_axis(["replication", "coding"])


def _graded(fit: UnitFit, truth: FloatArray) -> dict[str, float]:
    sets, ranks = fit.rank_sets(simultaneous=False), rankdata(truth)
    return {
        "misordered": (1 - kendalltau(fit.averages.rank_mean[fit.classes], truth).statistic) / 2,
        "width": (sets["rank_upper"] - sets["rank_lower"] + 1).mean(),
        "coverage": ((sets["rank_lower"] <= ranks) & (ranks <= sets["rank_upper"])).mean(),
    }
