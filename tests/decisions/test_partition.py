"""Tiers against a search of every contiguous grouping."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from lib.decisions.partition import Partitions


def case(seed):
    rng = np.random.default_rng(seed)
    n = 2 + seed % 8
    means, variances = np.sort(rng.normal(size=n)), rng.uniform(0.02, 0.6, n)
    exceeds = norm.cdf((means[:, None] - means) / np.sqrt(variances[:, None] + variances))
    return exceeds, rng.integers(1, 5, n)


def count_pairs(exceeds, sizes, labels):
    apart = (labels[:, None] < labels) * np.outer(sizes, sizes)
    return (apart * exceeds).sum(), (apart * exceeds.T).sum()


def every_grouping(exceeds, sizes):
    cuts = product([0, 1], repeat=len(sizes) - 1)
    return np.array([count_pairs(exceeds, sizes, np.cumsum([0, *cut])) for cut in cuts]).T


@pytest.mark.parametrize("seed", range(16))
def test_each_kappa_matches_exhaustive_search(seed):
    exceeds, sizes = case(seed)
    misordered, well_ordered = every_grouping(exceeds, sizes)
    for kappa in [0, 0.01, 0.05, 0.1, 0.25, 0.5, 1]:
        best = Partitions(exceeds, sizes).best(kappa)
        assert best[1:] == pytest.approx(count_pairs(exceeds, sizes, best.labels), abs=1e-9)
        assert best.loss(kappa) == pytest.approx(
            (misordered - kappa * well_ordered).min(), abs=1e-9
        )


@pytest.mark.parametrize("seed", range(16))
def test_the_path_misses_no_kappa_and_the_choice_is_its_last_to_meet_the_rate(seed):
    exceeds, sizes = case(seed)
    misordered, well_ordered = every_grouping(exceeds, sizes)
    partitions = Partitions(exceeds, sizes)
    path = partitions.path()
    for kappa in np.linspace(0, 1, 101):
        least = (misordered - kappa * well_ordered).min()
        assert min(step.loss(kappa) for step in path) == pytest.approx(least, abs=1e-9)
    assert np.all(np.diff([step.misorder_rate for step in path]) >= 0)
    for rate in [0.01, 0.05, 0.1, 0.2, 0.45]:
        chosen = partitions.most_informative(rate)
        last = [step for step in path if step.misorder_rate <= rate][-1]
        assert chosen.labels.tolist() == last.labels.tolist()
        # A single tier means that no grouping at all meets the rate, on the path or off it.
        possible = (misordered <= rate * (misordered + well_ordered))[1:].any()
        assert chosen.labels.any() == possible


def test_coin_tosses_are_never_separated():
    partitions = Partitions(np.full((6, 6), 0.5), np.arange(1, 7))
    assert not partitions.most_informative(0.49).labels.any()
    assert len(partitions.path()) == 1


def test_a_certain_order_is_kept_in_full():
    partitions = Partitions(np.tri(5, k=-1), np.ones(5, dtype=int))
    assert partitions.most_informative(0.001).labels.tolist() == [0, 1, 2, 3, 4]
