"""Time the library against its targets. Name sections to run them alone.

Times are wall-clock seconds with kernels compiled, but for `first_fit`; `iteration` is in
CPU time. Exits with 1 if a target is missed.
"""

import argparse
import itertools
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import heading, machine, row

import lib
from lib.models.items import item_model
from lib.models.priors import PRIOR_NAMES, resolve_prior
from lib.sampler.evidence.responses import ResponseEvidence
from lib.sampler.items.tallies import reduce_responses
from lib.sampler.sampling import warmed_chains
from lib.studies.census import TESTS

HARD = {"gss_abortion", "anes_prochoice", "swesat_quant", "swesat_verb", "timss07_math"}
SIZES = {"small": (30, 20), "usual": (600, 32), "ten times": (6000, 32), "large": (100_000, 40)}
COMMAND = Path(sys.executable).with_name("rankbook")


class Result(NamedTuple):
    measure: str
    value: float
    unit: str = "s"
    limit: float = np.nan
    note: str = ""

    @property
    def missed(self):
        return bool(np.isnan(self.value) or self.value > self.limit)


def timed(function, *args, **options):
    start = time.perf_counter()
    value = function(*args, **options)
    return time.perf_counter() - start, value


def simulated(persons, items, model="rasch", seed=1):
    return lib.simulate(persons, "skewed", model, items=items, seed=seed).responses


def fit_and_persons(responses, model, prior="adaptive"):
    return lib.fit(responses, model, prior, progress=False).persons()


def load_kernels():
    """Keep compiling, and reading the compiled kernels from disk, out of the timings."""
    for model in ("rasch", "2pl"):
        fit = lib.fit(simulated(300, 15, model), model, draws=50)
        fit.persons(), lib.select(fit, bottom=10), lib.select(fit, below=0), lib.tiers(fit)
    lib.fit_estimates(np.arange(20.0), np.ones(20), draws=50).persons()


def first_fit():
    """A first fit from an empty cache, then again in a new process."""
    script = "import lib; lib.fit(lib.simulate(600, items=32).responses).persons()"
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        for title, limit in (("empty cache", 60), ("new process, cached", np.nan)):
            seconds, _ = timed(
                subprocess.run, [sys.executable, "-c", script], env=environment, check=True
            )
            yield Result(f"first fit and persons(), {title}", seconds, limit=limit)


def usual():
    """A default fit and persons() on 600 × 32 responses: the median of three data sets."""
    for model, prior in itertools.product(("rasch", "2pl"), PRIOR_NAMES):
        data = (simulated(600, 32, model, seed) for seed in (1, 2, 3))
        times = [timed(fit_and_persons, responses, model, prior)[0] for responses in data]
        limit = 1 if model == "rasch" else 2
        note = f"slowest {max(times):.2f}"
        yield Result(f"600 × 32, {model}, {prior}", np.median(times), "s", limit, note)


def _search_cost(persons, items, model, prior):
    """Seconds for a fit without the search for bundles and with it, as means of three data sets."""
    times = []
    for seed in (0, 1, 2):
        responses = lib.simulate(persons, model=model, items=items, seed=seed + 7).responses
        fit = partial(lib.fit, responses, model, prior, seed=seed, progress=False)
        times.append([timed(fit, bundles=choice)[0] for choice in (None, "auto")])
    return np.mean(times, axis=0)


def bundles():
    """A fit that looks for bundles over one with bundles=None, where the items are independent."""
    sizes = [(30, 20), (200, 30), (600, 32), (5000, 40), (500, 120)]
    cases = [*itertools.product(sizes, ("rasch", "2pl")), ((100_000, 40), "rasch")]
    for ((persons, items), model), prior in itertools.product(cases, ("adaptive", "gaussian")):
        without, searching = _search_cost(persons, items, model, prior)
        title, note = (
            f"{persons:,} × {items}, {model}, {prior}",
            f"{searching:.2f} against {without:.2f} s",
        )
        yield Result(title, searching / without, "×", 1.5, note)


def iteration():
    """The cost of a Dirichlet process iteration over a Gaussian one, on swemath_1."""
    responses = lib.datasets.load("swemath_1")
    for model in ("rasch", "2pl"):
        tallies, _ = reduce_responses(responses.scores, responses.max_scores, item_model(model))
        cost = {}
        for prior in PRIOR_NAMES:
            chains = warmed_chains(
                ResponseEvidence.of(tallies), resolve_prior(prior, responses.n_persons), seed=1
            )
            start = time.process_time()
            chains.sample(1000)
            cost[prior] = (time.process_time() - start) / 4000
        for prior in ("adaptive", "focused", "broad"):
            note = f"{1e6 * cost[prior]:.0f} against {1e6 * cost['gaussian']:.0f} µs"
            yield Result(f"{model}, {prior}", cost[prior] / cost["gaussian"], "×", 3, note)


def _large_fit(persons, model):
    load_kernels()
    seconds, _ = timed(fit_and_persons, simulated(persons, 40, model), model)
    # Linux's ru_maxrss would carry over the parent's peak, which this line does not.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return seconds, int(peak) * 1024 / 1e9


def large():
    """A default fit and persons() on large tests, each in a new process for its peak memory."""
    cases = [(100_000, "rasch", 10, np.nan), (100_000, "2pl", 120, 2), (1_000_000, "rasch", 30, 2)]
    for persons, model, most_seconds, most_memory in cases:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, memory = pool.submit(_large_fit, persons, model).result()
        yield Result(f"{persons:,} × 40, {model}, adaptive", seconds, "s", most_seconds)
        yield Result("its peak memory", memory, "GB", most_memory)


def _census(names):
    for name in names:
        responses = lib.datasets.load(name)
        models = ("pcm", "gpcm") if responses.max_scores.max() > 1 else ("rasch", "2pl")
        for model in models:
            times, failed = {}, []
            for prior, seed in itertools.product(PRIOR_NAMES, (1, 2, 3)):
                options = {"seed": seed, "on_unconverged": "keep", "progress": False}
                run = f"{prior}, seed {seed}"
                times[run], fit = timed(lib.fit, responses, model, prior, **options)
                failed += [] if fit.converged else [run]
            slowest = max(times, key=times.get)
            note = f"{slowest}; median {np.median(list(times.values())):.2f}"
            if failed:
                note = f"unconverged: {'; '.join(failed)}. Slowest {times[slowest]:.0f} s"
            seconds = np.nan if failed else times[slowest]
            yield Result(f"{name}, {model}", seconds, "s", 120 if name in HARD else 10, note)


def convergence():
    """The slowest of four priors × three seeds to converge, on the census's ordinary tests."""
    return _census(name for name in TESTS if name not in HARD)


def hard():
    """The same on the five hard data sets."""
    return _census(sorted(HARD))


def _league_table(units):
    rng = np.random.default_rng(1)
    se = rng.lognormal(-0.7, 0.5, units)
    fit = lib.fit_estimates(rng.normal(rng.gamma(2, 0.7, units), se), se, progress=False)
    return fit.persons(), lib.select(fit, bottom=units // 10), lib.tiers(fit)


def ranks():
    """persons() and a bottom-k selection on fresh large fits, and whole league tables."""
    for persons, items, model in ((5000, 80, "2pl"), (1_000_000, 40, "rasch")):
        fit = lib.fit(simulated(persons, items, model), model, progress=False)
        size = f"{persons:,} × {items}, {model}"
        yield Result(f"select(bottom=k), {size}", timed(lib.select, fit, bottom=500)[0], limit=1)
        yield Result(f"persons(), {size}", timed(fit.persons)[0], limit=1)
    for units, limit in ((100, np.nan), (1000, np.nan), (10_000, 20)):
        title = f"league of {units:,}: fit, persons(), select, tiers"
        yield Result(title, timed(_league_table, units)[0], limit=limit)


def _public_calls(fit, folder):
    persons, pm = fit.n_persons, fit.averages.mean[fit.classes]
    return {
        "persons": fit.persons,
        "persons, draws estimator": lambda: fit.persons(estimator="draws"),
        "items": fit.items,
        "distribution": fit.distribution,
        "diagnostics": fit.diagnostics,
        "printing": lambda: repr(fit),
        "draw_abilities": fit.draw_abilities,
        "score": lambda: fit.score(fit.responses),
        "groups": lambda: fit.groups(np.arange(persons) // 25),
        "select, cut": lambda: lib.select(fit, below=-1.0, cost_ratio=4),
        "select, bottom": lambda: lib.select(fit, bottom=persons // 10),
        "tiers": lambda: lib.tiers(fit),
        "compare": lambda: lib.compare(pm, fit.responses.raw_score),
        "loo": lambda: lib.loo(fit),
        "check_scores": lambda: lib.check_scores(fit),
        "check_items": lambda: lib.check_items(fit),
        "check_pairs": lambda: lib.check_pairs(fit),
        "check_persons": lambda: lib.check_persons(fit),
        "save": lambda: fit.save(Path(folder, "fit.nc")),
        "load": lambda: lib.load(Path(folder, "fit.nc")),
    }


def functions():
    """Each public function, from a class to a large test."""
    for (persons, items), model in itertools.product(SIZES.values(), ("rasch", "2pl")):
        size, responses = f"{persons:,} × {items}, {model}", simulated(persons, items, model)
        seconds, fit = timed(lib.fit, responses, model, progress=False)
        yield Result(f"fit, {size}", seconds)
        with tempfile.TemporaryDirectory() as folder:
            for name, call in _public_calls(fit, folder).items():
                yield Result(f"{name}, {size}", timed(call)[0])
        if persons < 100_000:
            yield Result(f"sensitivity, {size}", timed(lib.sensitivity, responses, model)[0])
    for items in (6, 25, 250):
        yield Result(f"concordance, {items} items", timed(lib.concordance, "bimodal", items)[0])
    yield Result("plan", timed(lib.plan, shape="normal", concordance=0.9)[0])


def _command(*arguments):
    return timed(subprocess.run, [COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL)[0]


def commands():
    """Each command, from its start to its exit."""
    yield Result("--help", np.median([_command("--help") for _ in range(5)]), limit=0.5)
    for label, (persons, items) in SIZES.items():
        with tempfile.TemporaryDirectory() as name:
            folder, size = Path(name), f"{persons:,} × {items}"
            data, out = folder / "responses.csv", folder / "report"
            frame = pd.DataFrame(simulated(persons, items).scores).add_prefix("Q")
            frame.rename(index="P{}".format).to_csv(data, index_label="id")
            seconds = _command("report", data, "--out", out)
            page = f"page of {(out / 'report.html').stat().st_size / 1e6:.1f} MB"
            limit = {"small": 6, "large": 45}.get(label, np.nan)
            yield Result(f"report, {size}", seconds, "s", limit, page)
            yield Result(f"score, {size}", _command("score", out / "fit.nc", data, "--out", name))
    for name in ("london_schools", "us_high_schools", "lecturers"):
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "units.csv")
            lib.datasets.league(name).to_csv(data, index=False)
            yield Result(f"league, {name}", _command("league", data, "--out", folder))


SECTIONS = {
    section.__name__: section
    for section in (
        first_fit,
        usual,
        bundles,
        iteration,
        large,
        convergence,
        hard,
        ranks,
        functions,
        commands,
    )
}


def main():
    listing = "\n".join(f"  {name:12} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help="by default all of those below")
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()!r}: choose from {', '.join(SECTIONS)}")
    print(machine())
    load_kernels()
    misses = 0
    for name in names:
        print(f"\n{SECTIONS[name].__doc__}")
        print(heading(["measure", "measured", "unit", "limit", "note", "met"]))
        for result in SECTIONS[name]():
            met = "no" if result.missed else "–" if np.isnan(result.limit) else "yes"
            print(row([*result, met]), flush=True)
            misses += result.missed
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
