import numpy as np
import pytest
from scipy.stats import binomtest

from lib.studies.uniformity import band, cumulative_counts, uniformity_p


@pytest.mark.parametrize("low", [35, 42, 58])
def test_two_levels_give_the_binomial_test(low):
    ranks = np.repeat([0, 1], [low, 100 - low])
    assert uniformity_p(ranks, 2) == pytest.approx(binomtest(low, 100).pvalue, abs=0.005)


def test_band_has_its_coverage_and_agrees_with_the_test():
    lower, upper = band(200, 20, 0.9)
    samples = np.random.default_rng(1).integers(20, size=(2000, 200))
    counts = np.array([cumulative_counts(ranks, 20) for ranks in samples])
    inside = ((counts >= lower) & (counts <= upper)).all(axis=1)
    assert inside.mean() == pytest.approx(0.9, abs=4 * np.sqrt(0.09 / 2000))
    assert [uniformity_p(ranks, 20) > 0.1 for ranks in samples[:60]] == inside[:60].tolist()


@pytest.mark.parametrize("shape", [(0.6, 0.6), (2, 2), (1, 1.6)])
def test_narrow_wide_and_shifted_posteriors_are_caught(shape):
    ranks = (20 * np.random.default_rng(1).beta(*shape, size=400)).astype(int)
    assert uniformity_p(ranks, 20) < 0.001
