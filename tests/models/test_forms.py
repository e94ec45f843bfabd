import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.errors import InputError
from lib.models.forms import as_items, resized, shortest_length
from lib.models.items import Items


def test_generated_slopes_are_on_the_reporting_scale_and_unrelated_to_difficulty():
    items = as_items(60, "2pl")
    log_slopes = np.log(items.discrimination)
    assert (log_slopes.mean(), log_slopes.std()) == pytest.approx((0, 0.3), abs=0.005)
    assert abs(np.corrcoef(log_slopes, items.steps)[0, 1]) < 0.1


@pytest.mark.parametrize("model", ["rasch", "pcm"])
@pytest.mark.parametrize("length", [1, 4, 31])
def test_a_resized_standard_form_is_the_standard_form_of_that_length(model, length):
    found = resized(as_items(10, model), length)
    assert found.steps == pytest.approx(as_items(length, model).steps)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(1, 120), st.integers(2, 100))
def test_the_search_finds_the_first_length_that_passes(needed, longest):
    found = shortest_length(lambda n: n >= needed, longest)
    assert found == (needed if needed <= longest else None)


@pytest.mark.parametrize(
    "items, message",
    [
        (0, "whole number"),
        (2.5, "whole number"),
        (True, "whole number"),
        ("ten", "whole number"),
        ([], "list of difficulties"),
        ([0, np.nan], "Item 2"),
        (Items.binary(np.zeros(2), discrimination=-1), "positive"),
        (Items.binary(np.zeros(2), guessing=1), "under 1"),
        (Items(np.zeros(2), np.ones(2), np.zeros(2), np.array([1, 2])), "step per point"),
    ],
)
def test_unusable_items_are_explained(items, message):
    with pytest.raises(InputError, match=message):
        as_items(items)
