import hashlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lib.posterior.lottery import lottery


def by_the_book(text, key):
    """The recipe in the docstring, in plain integers."""
    state, mask = int(hashlib.sha256(key.encode()).hexdigest()[:16], 16), 2**64 - 1
    for letter in text:
        z = ((state ^ ord(letter)) + 0x9E3779B97F4A7C15) & mask
        z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & mask
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & mask
        state = z ^ (z >> 31)
    return (state >> 11) / 2**53


@given(st.lists(st.text(st.characters(min_codepoint=1), max_size=12), min_size=1, max_size=6))
def test_a_ticket_follows_the_published_recipe_whoever_else_is_in_the_draw(ids):
    assert lottery(ids, "spring").tolist() == [by_the_book(name, "spring") for name in ids]


def test_consecutive_ids_get_uniform_unrelated_tickets():
    ids = np.arange(20_000).astype(str)
    first, second = lottery(ids, 1), lottery(ids, 2)
    assert stats.kstest(first, "uniform").pvalue > 1e-3
    for other in (second, np.roll(first, 1), np.arange(len(ids))):
        assert abs(np.corrcoef(first, other)[0, 1]) < 4 / np.sqrt(len(ids))
