import numpy as np
import pytest

from lib.auditing.halves import default_half


def half(answered, bundles=()):
    items = [str(at) for at in range(answered.shape[1])]
    return default_half(answered, items, {str(b): list(map(str, b)) for b in bundles})


def test_a_complete_test_is_cut_in_the_middle_unless_a_bundle_lies_across_it():
    everything = np.ones((3, 10), dtype=bool)
    assert np.flatnonzero(half(everything)).tolist() == [0, 1, 2, 3, 4]
    assert np.flatnonzero(half(everything, [range(4, 8)])).tolist() == [0, 1, 2, 3]
    assert half(everything, [range(9)]).sum() == 5  # One item is no half.


def test_booklets_that_are_pairs_of_passages_keep_them_whole():
    passage = np.arange(24) // 4
    answered = (passage - np.arange(6)[:, None]) % 6 < 2
    first = half(answered, [np.flatnonzero(passage == at) for at in range(6)])
    assert set(np.bincount(passage, first)) == {0, 4} and set((answered & first).sum(axis=1)) == {4}


@pytest.mark.parametrize("seed", range(30))
def test_every_booklet_has_answers_in_both_halves(seed):
    rng = np.random.default_rng(seed)
    blocks = rng.integers(3, 10)
    block = np.arange(blocks).repeat(rng.integers(4, 9, blocks))
    taken = [
        rng.choice(blocks, rng.integers(1, 4), replace=False) for _ in range(rng.integers(2, 12))
    ]
    answered = np.array([np.isin(block, booklet) for booklet in taken])
    first = half(answered, [np.flatnonzero(block == at) for at in range(blocks) if seed % 2])
    assert (answered & first).any(axis=1).all() and (answered & ~first).any(axis=1).all()
