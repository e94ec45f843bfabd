import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm, rankdata

import lib
from lib.models.shapes import SHAPES
from lib.theory.few_persons import few_persons

SMALLEST = {"A": ([-1.5], 1), "B": ([-0.5, 2], 1), "C": ([-3], 1)}
difficulties = st.integers(-30, 30).map(lambda tenths: tenths / 10)
quick = settings(derandomize=True, max_examples=40, deadline=None)


def test_the_smallest_example_against_rejection_sampling():
    rng, n, kept = np.random.default_rng(1), 1_000_000, []
    for items, score in SMALLEST.values():
        theta = rng.normal(size=3 * n)
        right = sum(rng.random(3 * n) < expit(theta - b) for b in items)
        kept.append(theta[right == score][:n])
    draws, found = np.array(kept), few_persons(SMALLEST).table
    error = 4 / np.sqrt(n)
    assert list(found.pm) == pytest.approx(draws.mean(axis=1), abs=error)
    assert list(found.psd) == pytest.approx(draws.std(axis=1), abs=error)
    assert list(found.expected_rank) == pytest.approx(rankdata(draws, axis=0).mean(1), abs=error)
    assert list(found["tail"]) == pytest.approx((draws > norm.ppf(0.9)).mean(1), abs=error / 3)


@quick
@given(st.sampled_from(SHAPES), st.sets(st.tuples(difficulties, st.integers(0, 1)), min_size=2))
def test_with_one_answer_each_the_rules_cannot_disagree(shape, answers):
    found = few_persons({str(one): ([one[0]], one[1]) for one in answers}, shape)
    assert found.order("pm") == found.order("expected_rank") == found.order("tail")


@quick
@given(st.sampled_from(SHAPES), *[st.lists(difficulties, min_size=1, max_size=5)] * 2, st.data())
def test_further_answers_that_are_all_right_raise_the_whole_posterior(shape, common, more, data):
    score = data.draw(st.integers(0, len(common)))
    found = few_persons({"q": (common, score), "p": (common + more, score + len(more))}, shape)
    assert (found.above.p >= found.above.q - 1e-9).all()


def test_an_impossible_score_is_explained():
    with pytest.raises(lib.InputError, match="A's score must be from 0 to 1"):
        few_persons({"A": ([0], 2)})
