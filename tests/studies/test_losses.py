import numpy as np
import pytest
from scipy.stats import spearmanr

from lib.studies.losses import losses


def test_rank_loss_follows_from_spearmans_correlation():
    rng = np.random.default_rng(0)
    theta = rng.normal(size=50)
    estimates = theta + rng.normal(size=50)
    result = losses(estimates, theta, np.zeros(50))
    assert result.mselr == pytest.approx((1 - spearmanr(estimates, theta)[0]) * (50**2 - 1) / 6)
    assert result.mselp == pytest.approx(result.mselr / 2500)
    missed = set(theta.argsort()[-5:]) - set(estimates.argsort()[-5:])
    assert 0 < result.selection == pytest.approx(len(missed) / 5)


def test_tickets_decide_ties_and_nothing_else():
    theta, estimates = np.arange(4.0), np.array([0.0, 1, 1, 3])
    assert losses(estimates, theta, np.array([9.0, 1, 2, 0])).mselr == 0
    assert losses(estimates, theta, np.array([9.0, 2, 1, 0])).mselr == 0.5


def test_the_right_values_for_the_wrong_persons_cost_nothing_in_ks():
    theta = np.array([-1.0, 0, 1])
    result = losses(-theta, theta, theta)
    assert (result.ks, result.msel) == (0, pytest.approx(8 / 3))
