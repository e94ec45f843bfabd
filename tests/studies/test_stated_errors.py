"""The small experiments of the chapters on ranks and selection, against closed forms."""

import numpy as np
import pytest

from lib.studies.stated_errors import rank_errors, selection_errors
from lib.theory.gaussian import gaussian_recovery


def test_rank_errors_approach_the_gaussian_limits():
    found, limit = rank_errors(np.ones(300), 1.0, replications=30) / 300**2, gaussian_recovery(0.5)
    for name, expected in (("variance", limit.mse_pbar), ("mselr", limit.mse_phat)):
        assert found[name].mean() == pytest.approx(expected, abs=4 * found[name].sem())


def test_a_list_of_everybody_misses_nobody():
    found = selection_errors({"all": {"capacity": 200}}, 200, 10, 5, replications=5)
    assert (found[["misses", "predicted_misses"]] == 0).all(axis=None)
    # Half of a symmetric population is above the middle score.
    assert found.false_alarms.mean() == pytest.approx(100, abs=4 * np.sqrt(50 / 5))
