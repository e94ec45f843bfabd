import numpy as np
import pytest
from scipy.special import expit

from lib.models.items import Items

THETA = np.linspace(-3, 3, 7)
MIXED = Items(
    np.array([0.5, -1, 0.2, 1.5, -0.3]),
    np.array([1.4, 0.7, 2.0]),
    np.array([0.2, 0, 0]),
    np.array([1, 3, 1]),
)


def test_probabilities_follow_their_definitions():
    p = MIXED.probabilities(THETA)
    np.testing.assert_allclose(p.sum(axis=2), 1)
    np.testing.assert_allclose(p[:, 0, 1], 0.2 + 0.8 * expit(1.4 * (THETA - 0.5)))
    np.testing.assert_allclose(np.diff(np.log(p[:, 1])), 0.7 * (THETA[:, None] - [-1, 0.2, 1.5]))


def test_information_is_the_variance_of_the_score_function():
    p = MIXED.probabilities(THETA)
    slope = (MIXED.probabilities(THETA + 1e-6) - MIXED.probabilities(THETA - 1e-6)) / 2e-6
    expected = (slope**2 / np.where(p > 0, p, 1)).sum(axis=(1, 2))
    assert MIXED.information(THETA) == pytest.approx(expected)
