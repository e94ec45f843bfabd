"""Plans for 54 hospitals, against collecting the data in simulation and fitting again.

    python benchmarks/plans.py [--futures 400]

"real" is the shipped data. "rare" has four times their cases, at about 2 % mortality.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import lib

QUICK = {"chains": 1, "draws": 200, "warmup": 100, "on_unconverged": "keep"}


def refits(fit, more, futures, rng, **options):
    """True rates from the posterior, and the fit with that multiple of each unit's cases added."""
    further = np.ceil((more * fit.exposure).round(6)).astype(int)
    for seed, true in enumerate(fit.draw_abilities(futures, seed=5)):
        events = fit.low + rng.binomial(further, true)
        yield true, lib.fit_counts(events, fit.exposure + further, seed=seed, **QUICK, **options)


def checks(events, cases, futures, rng):
    """What is checked, the planned figure, and its value in each future."""
    fit = lib.fit_counts(events, cases)
    plan = lib.plan(fit, concordance=0.8)
    later = refits(fit, plan.more, futures, rng)
    taus = np.array([stats.kendalltau(true, x.estimates().pm).statistic for true, x in later])
    yield f"concordance at {plan.times:g} times", plan.concordance, (taus + 1) / 2

    # With more cases for two units alone, a population that depends on size would move them.
    fit = lib.fit_counts(events, cases, precision="independent")
    larger = fit.persons().query("cases > cases.median()").sort_values("pm").id.tolist()
    ids = larger[-2], larger[4]
    plan = lib.plan(fit, separate=ids, certainty=0.9, chance=0.6)
    later = refits(fit, plan.more * np.isin(fit.ids, ids), futures, rng, precision="independent")
    above = np.array([x.exceeds(*ids) for _, x in later])
    yield f"separated with {plan.more:g} times more", plan.chance, np.abs(above - 0.5) >= 0.4


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--futures", type=int, default=400)
    futures, rng = parser.parse_args().futures, np.random.default_rng(1)
    died = lib.datasets.observations("hospitals").groupby("hospital").died
    cases = died.size().to_numpy()
    rare = rng.binomial(4 * cases, expit(rng.normal(-4, 0.5, len(cases))))
    rows = [
        (name, what, planned, found.mean(), stats.sem(found * 1.0))
        for name, data in {
            "real": (died.sum().to_numpy(), cases),
            "rare": (rare, 4 * cases),
        }.items()
        for what, planned, found in checks(*data, futures, rng)
    ]
    print(pd.DataFrame(rows, columns=["data", "check", "planned", "found", "se"]).round(3))


if __name__ == "__main__":
    main()
