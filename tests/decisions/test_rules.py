"""The screening rules against a search of every possible list."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.decisions.rules import by_cost, by_fdr, expected_errors, fill

quick = settings(derandomize=True, max_examples=60, deadline=None)
# Sixteenths are exact in binary, and coarse enough for ties and exact thresholds to be common.
probabilities = st.lists(st.integers(0, 16), min_size=1, max_size=8).map(lambda x: np.array(x) / 16)


def every_list(probability):
    """Each subset's length, expected false alarms and expected misses."""
    chosen = np.array(list(product([0, 1], repeat=len(probability))))
    return chosen.sum(axis=1), chosen @ (1 - probability), (1 - chosen) @ probability


@quick
@given(probabilities, st.sampled_from([0.25, 1, 3, 7, 20]))
def test_the_cost_rule_gives_the_shortest_list_of_least_loss(probability, ratio):
    length, false_alarms, misses = every_list(probability)
    loss = false_alarms + ratio * misses
    places = by_cost(probability, ratio)
    errors = expected_errors(probability, fill(probability, places))
    assert errors.false_alarms + ratio * errors.misses == pytest.approx(loss.min())
    assert places == length[loss == loss.min()].min()


@quick
@given(probabilities, st.integers(0, 8))
def test_a_capacity_is_filled_with_the_fewest_errors(probability, places):
    places = min(places, len(probability))
    length, false_alarms, misses = every_list(probability)
    fewest = false_alarms[length == places].min(), misses[length == places].min()
    assert expected_errors(probability, fill(probability, places)) == pytest.approx(fewest)


@quick
@given(probabilities, st.sampled_from([0.05, 0.125, 0.25, 0.5]))
def test_the_fdr_rule_gives_the_longest_list_within_the_rate(probability, rate):
    length, false_alarms, _ = every_list(probability)
    assert by_fdr(probability, rate) == length[false_alarms <= rate * length].max()


@quick
@given(probabilities, st.data())
def test_a_class_behaves_as_its_members_do(probability, data):
    sizes = np.array([data.draw(st.integers(1, 6)) for _ in probability])
    members = np.repeat(probability, sizes)
    places = data.draw(st.integers(0, len(members)))
    share = fill(probability, places, sizes)
    assert np.repeat(share, sizes) == pytest.approx(fill(members, places))
    assert share @ sizes == pytest.approx(places)
    assert by_cost(probability, 3, sizes) == by_cost(members, 3)
    assert by_fdr(probability, 0.2, sizes) == by_fdr(members, 0.2)
    assert expected_errors(probability, share, sizes) == pytest.approx(
        expected_errors(members, np.repeat(share, sizes))
    )


def test_a_rate_met_exactly_is_not_lost_to_rounding():
    assert by_fdr(np.full(10, 0.7), 0.3) == 10


def test_the_second_key_orders_equal_priorities_only():
    share = fill(np.array([1.0, 1.0, 1.0, 0.5]), 2, then=np.array([1.0, 2.0, 1.0, 9.0]))
    assert share.tolist() == [0.5, 1.0, 0.5, 0.0]
