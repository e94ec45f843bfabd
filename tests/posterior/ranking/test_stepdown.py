import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, studentized_range

from lib.posterior.ranking.stepdown import NormalErrors
from lib.studies.practice import peers
from lib.studies.practice.rank_sets import held

# From csranks 1.2.2: 95 % stepdown sets on 20,000 draws, where place 1 is the best.
CSRANKS = peers.results("csranks")


def sets(estimate, se, level=0.9, simultaneous=True, shared=None, seed=1, draws=100_000):
    estimate = np.array(estimate, float)
    shared = np.zeros((len(estimate), 0)) if shared is None else shared
    errors = NormalErrors(estimate, np.broadcast_to(se, len(estimate)) * 1.0, shared)
    return errors.rank_sets(level, simultaneous, np.random.default_rng(seed), draws)


@pytest.mark.parametrize("kind", ["marginal", "simultaneous"])
def test_pisa_agrees_with_csranks_within_its_monte_carlo_error(kind):
    """A level estimated from 20,000 draws has the standard error 0.0015."""
    theirs = 39 - CSRANKS[[f"{kind}_worst", f"{kind}_best"]].to_numpy().T
    narrow, ours, wide = (
        sets(CSRANKS.estimate, CSRANKS.se, 0.95 + x, kind == "simultaneous")
        for x in (-0.005, 0, 0.005)
    )
    assert (wide[0] <= theirs[0]).all() and (theirs[0] <= narrow[0]).all()
    assert (narrow[1] <= theirs[1]).all() and (theirs[1] <= wide[1]).all()
    assert (ours == theirs).mean() > 0.95


def test_equal_errors_give_tukeys_critical_value():
    critical = studentized_range.ppf(0.9, 6, np.inf)
    for factor, lowest in ((0.99, 1), (1.01, 6)):
        assert sets([0] * 5 + [factor * critical], 1)[0, -1] == lowest


def test_stepping_down_rejects_what_one_step_would_not():
    gap = 0.99 * studentized_range.ppf(0.9, 3, np.inf)
    assert sets([0, gap, 50], 1).tolist() == [[1, 2, 3], [1, 2, 3]]


def test_a_shared_error_counts_only_where_it_differs():
    gap = 1.2 * norm.ppf(0.95) * np.sqrt(2)
    assert sets([0, gap], 1, shared=np.array([[5.0], [5.0]]))[0, 1] == 2
    assert sets([0, gap], 1, shared=np.array([[0.0], [2.0]]))[0, 1] == 1


def test_tied_units_with_shared_errors_are_held_at_the_stated_rate():
    rng, hits = np.random.default_rng(1), []
    se, shared = np.geomspace(0.2, 2, 12), rng.normal(size=(12, 2))
    for seed in range(1000):
        estimate = se * rng.normal(size=12) + shared @ rng.normal(size=2)
        together, each = (sets(estimate, se, 0.9, x, shared, seed, 499) for x in (True, False))
        hits.append([held(0 * se, together)["all"], held(0 * se, each)["share"]])
    assert np.mean(hits, axis=0) == pytest.approx(0.9, abs=3 * np.sqrt(0.09 / 1000))


def test_a_level_beyond_the_draws_still_separates_the_obvious():
    assert sets([0, 6, 50], 1, level=1 - 1e-9).tolist() == [[1, 1, 3], [2, 2, 3]]


@given(
    st.lists(st.tuples(st.integers(-6, 6), st.sampled_from([0.3, 1, 2])), min_size=2, max_size=9),
    st.booleans(),
)
def test_order_and_units_change_nothing_and_equal_data_get_equal_sets(units, simultaneous):
    estimate, se = np.array(units, float).T
    found = sets(estimate, se, 0.9, simultaneous, draws=499)
    turned = sets(2.0**-80 * estimate[::-1], 2.0**-80 * se[::-1], 0.9, simultaneous, draws=499)
    assert (found == turned[:, ::-1]).all() and held(estimate, found)["all"]
    assert len({(*unit, *ends) for unit, ends in zip(units, found.T, strict=True)}) == len({*units})
