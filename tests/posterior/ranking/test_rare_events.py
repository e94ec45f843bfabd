import itertools

import numpy as np
import pytest
from scipy.stats import binom, fisher_exact, nchypergeom_fisher

from lib.posterior.ranking.rare_events import EventCounts
from lib.studies.practice.rank_sets import held

EVENTS, CASES = np.array([0, 1, 7, 30, 12, 400]), np.array([50.0, 9, 300, 200, 12, 9000])


def counts(low, cases, baseline=None, high=None, shared=None):
    baseline = np.ones(len(low)) if baseline is None else baseline
    shared = np.zeros((len(low), 0)) if shared is None else shared
    return EventCounts(low, low if high is None else high, cases, baseline, shared)


def test_p_values_are_those_of_scipys_exact_tests():
    odds, spared = np.geomspace(0.5, 2, 6), (CASES - EVENTS).astype(int)
    found = [counts(EVENTS, *x).p_values() for x in ((CASES,), (None, CASES), (CASES, odds))]
    for j, k in itertools.permutations(range(6), 2):
        total, n = EVENTS[j] + EVENTS[k], int(CASES[j] + CASES[k])
        exact = (
            fisher_exact([[EVENTS[j], spared[j]], [EVENTS[k], spared[k]]], "greater").pvalue,
            binom.sf(EVENTS[j] - 1, total, CASES[j] / n),
            nchypergeom_fisher.sf(EVENTS[j] - 1, n, int(CASES[j]), total, odds[j] / odds[k]),
        )
        for ours, p in zip(found, exact, strict=True):
            assert ours[j, k] == pytest.approx(p if p < 0.5 else 1, rel=1e-5, abs=1e-12)


@pytest.mark.parametrize("simultaneous", [True, False])
def test_the_sets_are_holms(simultaneous):
    rng = np.random.default_rng(1)
    data = counts(rng.binomial(200, np.geomspace(0.005, 0.4, 15)), np.full(15, 200.0))
    p, pairs = data.p_values(), list(itertools.permutations(range(15), 2))
    for unit, ends in enumerate(data.rank_sets(0.9, simultaneous, rng).T):
        left = sorted((x for x in pairs if simultaneous or unit in x), key=p.__getitem__)
        beats = []
        while p[left[0]] * len(left) <= 0.1:
            beats.append(left.pop(0))
        wins, losses = (np.array(beats) == unit).sum(axis=0)
        assert ends.tolist() == [1 + wins, 15 - losses]


def test_a_suppressed_count_claims_nothing_that_any_of_its_values_would_not():
    low, cases = np.array([1, 14, 30, 0]), np.array([100.0, 100, 100, 2000])
    lower, upper = counts(low, cases, high=low + [3, 0, 0, 0]).rank_sets(0.9, True, None)
    each = np.array(
        [counts(low + [x, 0, 0, 0], cases).rank_sets(0.9, True, None) for x in range(4)]
    )
    assert np.ptp(each, axis=0).any()
    assert (lower <= each[:, 0]).all() and (each[:, 1] <= upper).all()


def test_an_error_in_the_case_mix_is_counted():
    rng, hits = np.random.default_rng(1), []
    shared, cases = np.linspace(-0.4, 0.4, 10)[:, None], np.full(10, 5000.0)
    for _ in range(400):
        events, baseline = rng.binomial(5000, 0.02, 10), np.exp(shared[:, 0] * rng.normal())
        given = (counts(events, cases, baseline, shared=x) for x in (shared, None))
        hits.append([held(0 * cases, x.rank_sets(0.9, True, rng))["all"] for x in given])
    counted, ignored = np.mean(hits, axis=0)
    assert counted > 0.9 and ignored < 0.7
