"""Every public argument refuses a value of the wrong type in words, before any fitting."""

import inspect
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import lib
from lib.errors import as_keywords

FIT = lib.load(Path(__file__).parent / "fits/saved/format-1.nc")
ROWS = len(FIT.ids)
TABLE = pd.DataFrame(np.tri(4, 3, -1)).add_prefix("Q")
UNITS = pd.DataFrame({"unit": ["a", "b"], "mean": [1, 2], "se": [1, 1]})
CALLS = [
    partial(lib.fit, responses=TABLE),
    partial(lib.fit_estimates, estimate=[1, 2, 3], se=[1, 1, 1]),
    partial(lib.fit_counts, events=[1, 2, 3], cases=[9, 9, 9]),
    partial(lib.fit_grades, counts=[[1, 2], [3, 4]]),
    partial(lib.read_responses, source=TABLE),
    partial(lib.read_league, source=UNITS),
    partial(lib.simulate, n_persons=10, reliability=0.5),
    partial(lib.select, fit=FIT, top=3),
    partial(lib.select, fit=FIT, below=0),
    partial(lib.tiers, fit=FIT),
    partial(lib.audit, fit=FIT),
    partial(lib.check_invariance, fit=FIT),
    partial(lib.check_items, fit=FIT),
    partial(lib.check_pairs, fit=FIT),
    partial(lib.check_persons, fit=FIT),
    partial(lib.check_scores, fit=FIT),
    partial(lib.compare_fits, fits={}),
    partial(lib.loo, fit=FIT),
    partial(lib.load, path="fit.nc"),
    partial(lib.write_report, fit=FIT, out="out"),
    partial(lib.compare, reference=[1, 2, 3], other=[1, 2, 4]),
    partial(lib.sensitivity, responses=TABLE),
    partial(lib.concordance, items=4),
    partial(lib.plan, concordance=0.6),
    partial(lib.rule_dependence, fit=FIT),
    partial(lib.DirichletProcess, shape=1, rate=1),
    partial(lib.Design.by_ability, forms=[3, 4]),
    partial(lib.Design.by_routing, router=3, forms=[3, 4], cuts=[2]),
    partial(lib.datasets.load, name="lsat6"),
    partial(lib.datasets.league, name="london_schools"),
    partial(FIT.responses.sample, n=5),
    partial(FIT.responses.take, rows=[0, 1]),
    partial(FIT.distribution),
    partial(FIT.draw_abilities),
    partial(FIT.estimates),
    partial(FIT.exceeds, first=FIT.ids[0], second=FIT.ids[2]),
    partial(FIT.difference, first=FIT.ids[0], second=FIT.ids[2]),
    partial(FIT.gain, earlier=FIT),
    partial(FIT.persons),
    partial(FIT.plausible_values),
    partial(FIT.survey_means),
    partial(FIT.population_cdf, theta=0),
    partial(FIT.r_values),
    partial(FIT.rank_probabilities, k=2),
    partial(FIT.rank_sets),
    partial(FIT.save, path="fit.nc"),
    partial(FIT.score, new=TABLE),
    partial(FIT.groups, by=np.arange(ROWS) % 2),
]
# These take any cell's value.
FREE = {"missing", "correct", "wave"}
WRONG_FOR_ALL = [object(), [[1], [1, 2]]]
WRONG_FOR = {
    int: ["3", True, 2.5, [3]],
    float: ["0.3", True, np.nan, [0.3]],
    bool: ["no", 2.5, [True], np.ones(2)],
    str: [2.5, FIT],
}


def wrong_values(parameter):
    for kind, values in WRONG_FOR.items():
        if parameter.annotation in (kind, kind | None, kind | Literal["average"] | None):
            return [*WRONG_FOR_ALL, *values, *[None] * (parameter.annotation is kind)]
    return [] if parameter.name in FREE else WRONG_FOR_ALL[: 1 if parameter.name == "forms" else 2]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.func.__qualname__)
def test_a_wrong_type_is_refused_before_any_fit(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in ("calibrated.calibration", "units.fitting"):
        monkeypatch.setattr(f"lib.fits.{module}.warmed_chains", None)
    missed = []
    for name, parameter in inspect.signature(call).parameters.items():
        for value in wrong_values(parameter):
            try:
                call(**{name: value})
            except Exception as error:
                if isinstance(error, lib.InputError) and "--" not in str(error):
                    continue
            missed.append((name, value if value is not FIT else "a fit"))
    assert not missed and not list(tmp_path.iterdir())


def test_every_public_function_is_tried():
    public = {
        value for value in map(partial(getattr, lib), lib.__all__) if inspect.isfunction(value)
    }
    assert public <= {call.func for call in CALLS}


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Pass --missing -99.5.", "Pass missing=-99.5."),
        ("Name --se or, for --key (A, B), none.", "Name se= or, for key= (A, B), none."),
        ("Pass --missing NA or --correct yes.", 'Pass missing="NA" or correct="yes".'),
        ('Pass --decimal "," or --key with a file.', 'Pass decimal="," or key= with a file.'),
        (
            '--id: "a --b c" is no column; see --force.',
            'id: "a --b c" is no column; see force=True.',
        ),
    ],
)
def test_python_shows_flags_as_keywords_and_leaves_quoted_text_alone(written, shown):
    assert as_keywords(written) == shown
