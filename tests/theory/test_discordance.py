import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.theory.discordance import discordant_weight, observed_concordance

quick = settings(derandomize=True, max_examples=60, deadline=None)


def signs(values):
    return np.sign(np.subtract.outer(values, values))


@quick
@given(st.integers(1, 70), st.integers(0, 10**6))
def test_discordant_weight_matches_all_pairs(n, seed):
    rng = np.random.default_rng(seed)
    first, second, weights = rng.permutation(n), rng.permutation(n), rng.integers(1, 9, n)
    expected = (signs(first) * signs(second) < 0) @ weights
    assert np.array_equal(discordant_weight(first, second, weights), expected)


@quick
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=30))
def test_observed_concordance_matches_all_pairs(rows):
    scores, criterion = np.array([*rows, (0, 5)]).T
    expected = np.mean(1 + signs(scores)[signs(criterion) > 0]) / 2
    assert observed_concordance(scores, criterion) == pytest.approx(expected)
