import numpy as np
import pandas as pd
import pytest

import lib
from lib.studies.practice import coarsening, peers
from lib.studies.practice.lecturers import by_precision


def test_information_kept_matches_the_best_quantisers_of_a_normal():
    """It is one less the mean squared error of Lloyd and Max's quantiser, and tends to one."""
    assert coarsening.information_kept([-0.612, 0.612]) == pytest.approx(1 - 0.1902, abs=1e-4)
    assert coarsening.information_kept(np.linspace(-5, 5, 500)) == pytest.approx(1, abs=1e-4)


def test_equal_units_are_misordered_as_the_bivariate_normal_says():
    found = coarsening.trial(np.full(600, 20), 0.2, {"pass": np.array([0.0])}, replications=1)
    reliability = 0.04 / (0.04 + 0.96 / 20 / np.array([1, 2 / np.pi]))
    expected = np.arccos(np.sqrt(reliability)) / np.pi
    assert found["misordered"].to_numpy() == pytest.approx(expected, abs=0.035)


def test_maximum_likelihood_on_our_curves_is_that_of_lme4():
    fit = lib.fit_counts(lib.datasets.league("melanoma"), prior="gaussian", chains=1, draws=50)
    theirs = peers.LME4["melanoma"]["mean"], peers.LME4["sd"]["melanoma"]
    assert peers.likeliest_normal(fit) == pytest.approx(theirs, abs=0.001)


def test_held_out_errors_show_small_units_that_are_truly_higher():
    rng, sizes = np.random.default_rng(1), np.repeat([10, 100], 150)
    lecturer = np.repeat(np.arange(300), sizes)
    y = rng.normal(rng.normal(0.6 * (sizes == 10), 0.2)[lecturer], 1)
    ratings = pd.DataFrame({"d": lecturer, "y": y, "s": np.arange(len(y))})
    errors = by_precision(ratings, splits=1).loc[0, "fewest"]
    assert errors["independent"] > errors["dependent"] + 0.1
