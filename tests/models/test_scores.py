from itertools import product

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from lib.errors import InputError
from lib.models.forms import as_items
from lib.models.items import MODELS, Items
from lib.models.scores import score_probabilities, weighted_likelihood

RAGGED = Items(np.array([0.3, -1, 1, 0.5, 0, 2]), np.full(3, 1.4), np.zeros(3), np.array([1, 3, 2]))


@pytest.mark.parametrize("items", [RAGGED, *(as_items([-1, 0.2, 0.7, 2], m) for m in MODELS)])
def test_score_probabilities_match_a_sum_over_every_pattern(items):
    theta = np.array([-3, 0.1, 1.5])
    chance, expected = items.probabilities(theta), np.zeros((3, items.max_scores.sum() + 1))
    for pattern in product(*(range(most + 1) for most in items.max_scores)):
        expected[:, sum(pattern)] += chance[:, range(len(pattern)), pattern].prod(axis=1)
    assert score_probabilities(items, theta) == pytest.approx(expected, rel=1e-10)


def test_identical_items_give_warms_closed_form():
    scores = np.arange(1501.0)
    found = weighted_likelihood(Items.binary(np.full(1500, 0.3)), scores)
    assert found == pytest.approx(0.3 + np.log((scores + 0.5) / (1500.5 - scores)), abs=1e-4)


def test_weighted_likelihood_solves_warms_equation_on_the_items_answered():
    rng, items = np.random.default_rng(1), as_items(12, "2pl")
    answered = rng.random((30, 12)) < 0.7
    totals = (answered & (rng.random((30, 12)) < 0.5)) @ items.discrimination

    def equation(theta, met, total):
        slope = items.discrimination[met]
        p = expit(slope * (theta - items.steps[met]))
        bias = (slope**3 @ (p * (1 - p) * (1 - 2 * p))) / (2 * slope**2 @ (p * (1 - p)))
        return total - slope @ p + bias

    roots = [brentq(equation, -9, 9, person) for person in zip(answered, totals, strict=True)]
    assert weighted_likelihood(items, totals, answered) == pytest.approx(roots, abs=1e-4)


def test_weighted_likelihood_declines_guessing():
    with pytest.raises(InputError, match="guessing"):
        weighted_likelihood(as_items(5, "3pl"), np.ones(1))
