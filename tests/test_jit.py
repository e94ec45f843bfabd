import os
import subprocess
import sys
import time

import numba
import pytest

import lib
from lib.jit import cache, kernel

SAMPLE = """
import numpy as np
from numba.core import event
from lib.sampler.items.tallies import reduce_responses
from lib.models.items import MODELS
from lib.models.priors import Gaussian
from lib.sampler.evidence.responses import ResponseEvidence
from lib.sampler.sampling import warmed_chains
scores = np.random.default_rng(0).integers(0, 2, (200, 15), np.int8)
tallies, _ = reduce_responses(scores, np.ones(15, int), MODELS["2pl"])
with event.install_recorder("numba:compile") as compiled:
    chains = warmed_chains(ResponseEvidence.of(tallies), Gaussian(), seed=1, chains=1)
    steps = chains.sample(5).steps
print(steps.tobytes().hex(), bool(compiled.buffer))
"""

# Each kernel reaches the constants by another road, and is worth 1 until they are edited.
TOY = {
    "toy/deep/er/constants.py": """
from typing import NamedTuple
import numpy as np
PLAIN = 1
ATTRIBUTE = 1
CALLED = 1
OVERLOADED = 1
DEFAULT = 1
REGISTERED = 1
TABLE = np.r_[np.zeros(2000, int), 1, np.zeros(2000, int)]
class Prior(NamedTuple):
    scale: int = 1
PRIOR = Prior()
class Pair(NamedTuple):
    first: int; second: int
def report():
    return "old wording"
""",
    "toy/deep/callee.py": """
from numba.extending import overload
from lib.jit import bare_kernel, generic
from .er.constants import CALLED, OVERLOADED, REGISTERED, Pair
@bare_kernel
def inner():
    return CALLED
def stub(): ...
@overload(stub)
def _stub():
    return lambda: OVERLOADED
@generic
def by_class(first): ...
by_class.register(Pair)(bare_kernel(lambda pair: REGISTERED))
""",
    "toy/kernels.py": """
from lib.jit import kernel
from toy.deep.callee import by_class, inner, stub
from toy.deep.er import constants
from toy.deep.er.constants import DEFAULT, PLAIN, PRIOR, TABLE, Pair
calls = [
    (kernel(lambda: PLAIN),),
    (kernel(lambda: constants.ATTRIBUTE),),
    (kernel(lambda: inner()),),
    (kernel(lambda: stub()),),
    (kernel(lambda x=DEFAULT: x),),
    (kernel(lambda at: TABLE[at]), 2000),
    (kernel(lambda: PRIOR.scale),),
    (kernel(lambda pair: pair.first), Pair(1, 2)),
    (kernel(lambda pair: by_class(pair)), Pair(1, 2)),
]
print(*[f(*args) for f, *args in calls], sum(bool(f.stats.cache_misses) for f, *_ in calls))
""",
}


def run(script, folder, cwd=None):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, env=environment, cwd=cwd, text=True).split()


def test_freshly_compiled_and_cached_kernels_give_the_same_draws(tmp_path):
    draws, compiled = run(SAMPLE, tmp_path)
    assert compiled == "True"
    assert run(SAMPLE, tmp_path) == [draws, "False"]


def test_an_edit_recompiles_the_kernels_that_it_reaches_and_no_others(tmp_path):
    def values_and_compilations(checkout, edits):
        for name, source in TOY.items():
            for old, new in edits.items():
                source = source.replace(old, new)
            path = tmp_path / checkout / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        *values, compilations = run("import toy.kernels", tmp_path / "cache", tmp_path / checkout)
        return "".join(values), int(compilations)

    assert values_and_compilations("a", {}) == ("111111111", 9)
    unrelated = {"old wording": "new wording", "\nfrom": "\n# A comment\nfrom"}
    assert values_and_compilations("b", unrelated) == ("111111111", 0)
    edits = {" = 1": " = 2", "), 1, ": "), 2, ", "first: int; second": "second: int; first"}
    assert values_and_compilations("a", edits) == ("222222222", 9)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path / "rankbook-kernels"


def double(x):
    return 2 * x


def had_to_compile(argument=21):
    doubled = kernel(double)
    assert doubled(argument) == 42
    return bool(doubled.stats.cache_misses)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:500] + bytes(100) + b[600:]],
    ids=["emptied", "cut short", "overwritten"],
)
def test_a_damaged_cache_heals(folder, damage):
    assert had_to_compile()
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert had_to_compile()
    assert not had_to_compile()


def test_kernels_run_where_nothing_can_be_written_and_say_so_once(folder, caplog):
    folder.write_text("A file in the folder's place stops even the superuser.")
    assert had_to_compile() and had_to_compile()
    (message,) = caplog.messages
    assert str(folder) in message and "NUMBA_CACHE_DIR" in message


def test_only_kernels_long_unused_are_removed_and_only_from_a_full_cache(folder, monkeypatch):
    def left_after_a_compilation(argument):
        cache._tidy.cache_clear()
        assert had_to_compile(argument)
        return {path.name for path in folder.iterdir()}

    had_to_compile()
    (used,) = folder.iterdir()
    for name, days in {used.name: 90, "old.nbc": 90, "recent.nbc": 2, "notes.txt": 90}.items():
        with open(folder / name, "ab") as file:
            file.write(b"" if name == used.name else b"content")
        os.utime(folder / name, (time.time() - days * 86400,) * 2)
    assert "old.nbc" in left_after_a_compilation(21.0)

    assert not had_to_compile()
    monkeypatch.setattr(cache, "KEPT_BYTES", 0)
    left = left_after_a_compilation(21 + 0j)
    assert "old.nbc" not in left and {used.name, "recent.nbc", "notes.txt"} <= left


# A chain amplifies rounding, so it is followed only briefly, and the summaries read saved draws.
DEBUGGED = """
import sys, warnings
import numpy as np
import lib
from lib.models.priors import resolve_prior
from lib.sampler.evidence.units import UnitEvidence
from lib.sampler.evidence.responses import ResponseEvidence
from lib.sampler.items.tallies import reduce_responses
from lib.sampler.population_prior import tabulate
from lib.sampler.run import start, warmup
warnings.simplefilter("error")
for fit in map(lib.load, sys.argv[1:]):
    if isinstance(fit, lib.Fit):
        data = fit.responses.scores, fit.responses.max_scores, fit.model
        evidence = ResponseEvidence.of(reduce_responses(*data)[0])
    else:
        evidence = UnitEvidence(fit.table.units)
    chains = start.start_chains(evidence, tabulate(resolve_prior("adaptive", 8), 8), 1, 1)
    warmup._retune(chains, warmup._mean_curvature(chains), chains.states[0].live_atoms)
    print(*chains.sample(2).log_likelihood[0])
    print(*fit.persons()[["pm", "rank_sd", "rank_upper"]].sum())
    print(lib.tiers(fit, 0.3, 0.3).separated, *fit.draw_abilities(1)[0])
"""


def test_the_kernels_give_the_same_results_as_plain_python(tmp_path):
    short = {"chains": 1, "draws": 20}
    lib.fit_estimates([0, 1, 3.0], [1, 0.5, 1], **short).save(tmp_path / "league.nc")
    for model in ("rasch", "gpcm", "3pl"):
        responses = lib.simulate(8, model=model, items=2).responses
        lib.fit(responses, model, **short).save(tmp_path / f"{model}.nc")

    def results(disabled):
        command = [sys.executable, "-c", DEBUGGED, *sorted(tmp_path.iterdir())]
        printed = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": disabled})
        return [float(word) for word in printed.split()]

    assert results("1") == pytest.approx(results("0"), rel=1e-5)
