"""League tables: stated against real false alarms, calibration, and times beside lme4."""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import PEERS, heading, machine, row
from scipy.special import expit

import lib
from lib.studies.practice.league_calibration import LIKELIHOODS, LeagueScenario, calibrate_leagues
from lib.studies.practice.league_errors import Hospitals, Sizes, false_alarms
from lib.studies.runner import Runner

ALARMS = ["stated", "real", "se"]
VARIANTS = {
    "gaussian": {},
    "adaptive": {"suppressed": True},
    "focused": {"covariate": True},
    "broad": {"thin": 30},
}


def hospitals(options, runner):
    """In per cent: the mean share of a list that is false, and the share of all who were listed."""
    columns = ["stated", "real", "SE", "pooled: stated", "real", "SE"]
    print(heading(["above", "cases", "SD", "method", "leagues", "listed", *columns]))
    trials = [(Hospitals(average=True), "exact"), (Hospitals(drift=0.3), "exact")]
    trials += [(Hospitals(), method) for method in Hospitals.methods]
    trials += [(Hospitals(spread=0.25, average=True), "exact")]
    for league, method in trials:
        count = options.replications // (1 if method == "exact" else 4)
        x = false_alarms(league, count, [method], runner=runner).iloc[0]
        above = "average" if league.average else "2%, drifting" if league.drift else "2%"
        shares = [*x[["stated_share", "real_share", "se_share"]], *x[ALARMS] / x.listed]
        named = [above, league.cases, league.spread, method, count, x.listed]
        print(row([*named, *(100 * share for share in shares)]), flush=True)


def sizes(options, runner):
    """False alarms among the top 30 of 300."""
    print(heading(["correlation", "precision", "stated", "real", "SE of the gap"]))
    for correlation in (0.0, 0.5, 0.8, -0.8):
        found = false_alarms(Sizes(correlation=correlation), options.replications, runner=runner)
        for method, *values in found[ALARMS].itertuples():
            print(row([correlation, method, *values]), flush=True)


def calibration(options, runner):
    print(heading(["likelihood", "prior", "with", "least uniform quantity", "p, all quantities"]))
    for model, (prior, more) in itertools.product(LIKELIHOODS, VARIANTS.items()):
        scenario = LeagueScenario(model, prior, **more)
        found = calibrate_leagues(scenario, options.replications, runner=runner)
        extra = next((name for name in more if name != "thin"), "")
        print(row([model, prior, extra, found.p_values.idxmin(), found.p_value]), flush=True)


def caseloads(count, each, seed):
    """A generator, and hospitals’ log-normal caseloads and true log odds."""
    rng = np.random.default_rng(seed)
    n = np.ceil(each * np.exp(rng.normal(0, 1, count))).astype(int)
    return rng, n, rng.normal(-3.5, 0.3, count)


def glmer_seconds(rscript, table, family):
    """lme4's fit and its conditional modes, without R's start or the reading."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(data := Path(folder, "table.csv"), index=False)
        command = [rscript, PEERS / "league_glmer.R", data, family]
        return float(subprocess.check_output(command, text=True))


def workloads(seed):
    """Each has a title, a call that fits it, and the table and family for lme4, if it has one."""
    grades = lib.datasets.observations("chemistry")
    for name in ("authority", "school"):
        counts = pd.crosstab(grades[name], grades.grade)
        yield f"{len(counts):,} by grade (`{name}`)", partial(lib.fit_grades, counts), None
    for count, each in ((54, 50), (5000, 100), (5000, 1000), (50_000, 100)):
        rng, n, theta = caseloads(count, each, seed)
        table = pd.DataFrame({"unit": range(count), "y": rng.binomial(n, expit(theta)), "n": n})
        call = partial(lib.fit_counts, table.y, table.n)
        yield f"{count:,} hospitals of about {each:,} cases", call, (table, "binomial")
    rng, n, theta = caseloads(5000, 100, seed)
    expected = n * rng.uniform(0.02, 0.04, 5000)
    table = pd.DataFrame({"unit": range(5000), "y": rng.poisson(expected * np.exp(theta + 3.5))})
    call = partial(lib.fit_counts, table.y, expected=expected)
    yield "5,000 hospitals against expected", call, (table.assign(n=expected), "poisson")
    rng, n, theta = caseloads(500, 100, seed)
    unit = np.repeat(range(500), n)
    x = pd.DataFrame(rng.normal(size=(len(unit), 5))).add_prefix("x")
    table = x.assign(unit=unit, y=rng.binomial(1, expit(theta[unit] + 0.4 * x.sum(axis=1))), n=1)
    call = partial(lib.fit_counts, table.y, unit=unit, covariates=x)
    yield "500 hospitals of about 100 patients, 5 covariates", call, (table, "binomial")
    for count in (500, 10_000):
        se = np.exp(rng.normal(-1, 0.5, count))
        call = partial(lib.fit_estimates, rng.normal(0, np.hypot(0.4, se)), se)
        yield f"{count:,} estimates", call, None


def seconds(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def times(options, _):
    """The median over three sets of data, or three seeds where the data are real."""
    warm = lib.fit_counts(lib.datasets.league("hospitals"))
    warm.persons(), warm.pairs()
    found = []
    for seed in (1, 2, 3):
        for title, call, peer in workloads(seed):
            fit, fitting = seconds(partial(call, seed=seed, progress=False))
            whole = fitting + seconds(fit.persons)[1]
            pairs = seconds(fit.pairs)[1] if fit.n_persons <= 500 else np.nan
            lme4 = glmer_seconds(options.rscript, *peer) if peer and seed == 1 else np.nan
            found.append((title, whole, pairs, lme4))
    by_title = pd.DataFrame(found).groupby(0, sort=False)
    print(
        machine(), heading(["data", "fit and ranks, s", "slowest", "pairs, s", "lme4, s"]), sep="\n"
    )
    for title, x in by_title:
        print(row([title, x[1].median(), x[1].max(), x[2].max(), x[3].max()]))


def main():
    parts = {x.__name__: x for x in (hospitals, sizes, calibration, times)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--replications", type=int, default=400)
    parser.add_argument("--workers", type=int, default=-1)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    parts[options.part](options, Runner(workers=options.workers, folder=None))


if __name__ == "__main__":
    sys.exit(main())
