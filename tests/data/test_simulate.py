import tracemalloc

import numpy as np
import pytest
from scipy import stats

import lib
from lib.data.simulate import draw_scores
from lib.models.forms import as_items
from lib.models.items import MODELS, Items
from lib.models.reliability import population_w_bar

RAGGED = Items(np.array([1.0, -1, 2, 3]), np.array([2.0, 3.0]), np.zeros(2), np.array([1, 3]))


@pytest.mark.parametrize("items", [RAGGED, *(as_items(5, model) for model in MODELS)])
def test_scores_occur_with_the_models_probabilities(items):
    levels, n = np.array([-1.0, 1.2]), 20_000
    scores = draw_scores(items, levels.repeat(n), np.random.default_rng(1)).reshape(2, n, -1)
    expected = items.probabilities(levels)
    found = (scores[..., None] == np.arange(expected.shape[2])).mean(axis=1)
    assert np.all(np.abs(found - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / n))


def test_the_truth_is_moved_to_the_reporting_scale_and_no_probability_changes():
    truth = lib.simulate(50, items=RAGGED, seed=3)
    steps = truth.items.steps
    assert steps[0] + steps[1:].mean() == pytest.approx(0)
    assert truth.items.discrimination.prod() == pytest.approx(1)
    original = stats.norm.ppf(truth.shape.cdf(truth.theta))
    assert truth.items.probabilities(truth.theta) == pytest.approx(RAGGED.probabilities(original))
    assert truth.reliability == pytest.approx(population_w_bar(RAGGED, "normal"))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shape, target", [("normal", 0.5), ("skewed", 0.7), ("bimodal", 0.9)])
def test_no_neighbouring_length_comes_nearer_to_the_reliability(model, shape, target):
    truth = lib.simulate(10, shape, model, reliability=target)
    length = truth.responses.scores.shape[1]
    for other in (max(2, length - 1), length + 1):
        miss = abs(population_w_bar(as_items(other, model), shape) - target)
        assert abs(truth.reliability - target) <= miss + 1e-9


def test_the_seed_fixes_the_data():
    first, again, other = (lib.simulate(40, items=8, seed=s).responses.scores for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_drawing_needs_little_more_memory_than_its_result():
    theta, items = np.zeros(200_000), as_items(40)
    tracemalloc.start()
    scores = draw_scores(items, theta, np.random.default_rng(1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * scores.nbytes


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"n_persons": 1, "items": 5}, "at least 2"),
        ({"items": 1}, "at least 2 items"),
        ({}, "either items"),
        ({"items": 5, "reliability": 0.8}, "not both"),
        ({"reliability": 80}, "between 0 and 1"),
        ({"reliability": 0.99999}, "ask for less"),
        ({"reliability": 0.8, "shape": stats.t(5)}, "does not exist"),
        ({"items": 5, "model": "2PL"}, "Did you mean '2pl'"),
    ],
)
def test_impossible_requests_are_explained(arguments, message):
    with pytest.raises(lib.InputError, match=message):
        lib.simulate(**{"n_persons": 10} | arguments)
