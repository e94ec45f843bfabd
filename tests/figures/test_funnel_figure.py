"""The funnel of fitted leagues: what it shows, whom it names, and how many fall outside."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit

import lib
from lib.checks.funnel import Funnel

QUICK = {"prior": "gaussian", "chains": 2, "draws": 100, "on_unconverged": "keep"}


def share_outside(fit, limits="funnel"):
    return np.mean(Funnel(fit.own_results()).zones[limits] != 2)


def about_5_in_100(count):
    return pytest.approx(0.05, abs=4 * np.sqrt(0.05 * 0.95 / count))


@pytest.mark.parametrize("width", [3.9, 7])
def test_names_are_of_units_outside_and_do_not_overlap(width):
    rng = np.random.default_rng(1)
    se, ids = rng.uniform(0.1, 1, 300), [f"$Ward^ {at}$" for at in range(300)]
    fit = lib.fit_estimates(rng.normal(0, np.hypot(0.6, se)), se, ids=ids, **QUICK)
    ax = Figure((width, 4.6), layout="constrained").subplots()
    lib.figures.funnel(fit, ax).draw_without_rendering()
    z = dict(zip(ids, (fit.estimate - fit.persons().pm.mean()) / se, strict=True))
    names = [text.get_text() for text in ax.texts]
    assert len(names) >= 5 and all(abs(z[name]) > 1.96 for name in names)
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_alike_units_fall_outside_as_stated_whatever_their_case_mix():
    rng = np.random.default_rng(2)
    unit = np.repeat(np.arange(800), 2)
    frail, cases = np.tile([0, 1], 800), rng.integers(10, 300, 1600)
    events = rng.binomial(cases, expit(-2.5 + 3 * frail))
    adjusted = lib.fit_counts(events, cases, unit=unit, covariates={"frail": frail}, **QUICK)
    assert share_outside(adjusted) == about_5_in_100(800)
    assert share_outside(lib.fit_counts(events, cases, unit=unit, **QUICK)) > 0.5


def test_the_wide_limits_follow_a_population_that_depends_on_size():
    rng = np.random.default_rng(3)
    logs = rng.uniform(-1.5, 1.5, 1200)
    truth = rng.normal(0.3 * logs, 0.5 * np.exp(-0.5 * logs))
    expected = 60 * np.exp(logs)
    fit = lib.fit_counts(rng.poisson(expected * np.exp(truth)), expected=expected, **QUICK)
    outside = Funnel(fit.own_results()).zones["funnel_wide"] != 2
    assert outside[logs < 0].mean() == about_5_in_100(600)
    assert outside[logs > 0].mean() == about_5_in_100(600)


def test_a_suppressed_count_is_a_bar():
    fit = lib.fit_counts([0, "1-4", 9, 30], [50, 100, 200, 900], **QUICK)
    ax = lib.figures.funnel(fit).axes[0]
    (bar,) = (x for lines in ax.collections for x in getattr(lines, "get_segments", list)())
    assert bar.tolist() == [[100, 0.01], [100, 0.04]]


def test_a_tests_fit_is_refused_in_words():
    with pytest.raises(lib.InputError, match="caterpillar"):
        lib.figures.funnel(lib.load(Path(__file__).parents[1] / "fits/saved/format-1.nc"))
