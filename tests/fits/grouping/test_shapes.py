"""Groups' means where the groups differ in shape, or reach beyond the test."""

import numpy as np
import pytest

import lib
from lib.data.simulate import draw_scores
from lib.models.forms import as_items

QUICK = {"draws": 150, "warmup": 100, "chains": 2, "bundles": None}


def test_a_group_of_zeros_lies_at_the_limit_and_moves_no_other():
    rng, means = np.random.default_rng(1), np.linspace(-1, 1, 5)
    group = np.repeat(np.arange(5), 150)
    scores = (
        draw_scores(as_items(16, "rasch"), rng.normal(means[group]), rng) * (group > 0)[:, None]
    )
    fit = lib.fit(scores, groups=group, **QUICK)
    table = fit.groups()
    assert table["mean"][0] == pytest.approx(fit.limits.low, abs=0.05)
    assert table["mean"][1:].to_numpy() == pytest.approx(means[1:], abs=0.3)  # three errors
    assert (table["sd"] < 0.15).all()


@pytest.mark.parametrize("heap", ["at the floor", "within the test"])
def test_means_follow_the_share_of_a_heap_in_each_group(heap):
    """The groups' effects alone cover under half of the time. The bound is three errors."""
    rng, group = np.random.default_rng(1), np.repeat(np.arange(60), 30)
    means, shares = rng.normal(0.5, 0.4, 60), rng.beta(1, 4, 60)
    in_heap = rng.random(len(group)) < shares[group]
    place = -30 if heap == "at the floor" else -2.5
    theta = np.where(in_heap, place, rng.normal(means[group], 0.6))
    fit = lib.fit(draw_scores(as_items(30, "rasch"), theta, rng), groups=group, **QUICK)
    truth, table = means + shares * (max(place, fit.limits.low) - means), fit.groups()
    assert ((table.lower < truth) & (truth < table.upper)).mean() > 0.78


@pytest.mark.parametrize("seed", range(4))
def test_small_groups_near_the_ceiling_have_errors_well_under_a_persons_spread(seed):
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(3), 15)
    scores = draw_scores(as_items(16, "rasch"), rng.normal(3.3, 1, 45), rng)
    assert lib.fit(scores, groups=group, **QUICK).groups()["sd"].max() < 0.85
