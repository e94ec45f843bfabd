import numpy as np
import pytest
from scipy.stats import norm, rankdata

from lib.posterior.moments import averages
from lib.posterior.ranking.r_values import r_values
from lib.posterior.suppliers.normals import NormalPosteriors
from lib.studies.practice import peers

# From rvalues 0.7.1, under this normal population.
RVALUES = peers.results("rvalues")
MEAN, VARIANCE = -0.0226, 0.1688


def found(means, variances, top=True):
    posteriors = NormalPosteriors(means, variances)
    return r_values(posteriors, averages(posteriors).rank_mean, top)


def test_london_agrees_with_rvalues_to_one_step_of_its_grid():
    kept = VARIANCE / (VARIANCE + RVALUES.se.to_numpy() ** 2)
    means, variances = MEAN + kept * (RVALUES.estimate.to_numpy() - MEAN), VARIANCE * (1 - kept)
    # The package gives the first of these shares at which a unit passes the others' quantile.
    grid = np.geomspace(1 / 65, 64 / 65, 65)
    tails = norm.sf(norm.isf(grid, MEAN, VARIANCE**0.5)[:, None], means, variances**0.5)
    passes = [
        x > np.quantile(x, 1 - a, method="inverted_cdf") for x, a in zip(tails, grid, strict=True)
    ]
    theirs = np.argmax([*passes[:-1], np.ones(65, bool)], axis=0)
    assert grid[theirs] == pytest.approx(RVALUES.r_value, abs=1e-4)
    ours = np.searchsorted(grid, found(means, variances) - 1e-9).clip(max=64)
    assert np.abs(ours - theirs).max() <= 1


@pytest.mark.parametrize("units", [12, 600])
def test_equal_precision_gives_the_order_of_the_means_from_either_end(units):
    means = np.random.default_rng(1).normal(size=units)
    for top, sign in ((True, -1), (False, 1)):
        expected = rankdata(sign * means) / units
        assert found(means, np.full(units, 0.3), top) == pytest.approx(expected, abs=1e-9)


def test_one_order_is_nearly_the_best_list_of_every_length_and_beats_the_means():
    rng = np.random.default_rng(1)
    variances = rng.uniform(0.02, 0.98, 1000)
    means = rng.normal(0, np.sqrt(1 - variances))
    places = rankdata(-rng.normal(means, np.sqrt(variances), (4000, 1000)), axis=1)
    order, hits = found(means, variances).argsort(), []
    for k in (10, 30, 100, 500):
        belongs = (places <= k).mean(axis=0)
        lists = belongs.argsort()[-k:], order[:k], means.argsort()[-k:]
        hits.append([belongs[x].mean() for x in lists])
    best, ours, by_means = np.transpose(hits)
    assert (ours > 0.99 * best).all() and ours.sum() > by_means.sum()
