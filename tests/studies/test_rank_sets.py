import numpy as np

from lib.studies.practice.rank_sets import frequentist_coverage, posterior_coverage
from lib.studies.runner import Runner


def test_frequentist_sets_hold_fixed_values_and_are_exact_where_all_are_tied():
    found, error = frequentist_coverage(replications=150)["all"], np.sqrt(0.09 / 150)
    assert (found[["estimates", "counts"]] > 0.9 - 3 * error).all()
    assert found["estimates", "all tied"] < 0.9 + 3 * error


def test_simultaneous_posterior_sets_are_wider_and_hold_more():
    found = posterior_coverage(["skewed"], 12, 4, runner=Runner(workers=1)).loc["skewed"]
    assert found.width["simultaneous"] > found.width["each"]
    assert found.share["simultaneous"] >= found.share["each"]
