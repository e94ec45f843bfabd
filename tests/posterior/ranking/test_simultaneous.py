import numpy as np
import pytest
from scipy.stats import rankdata

from lib.posterior.ranking.ranks import rank_moments
from lib.posterior.ranking.simultaneous import simultaneous_sets
from lib.posterior.suppliers.normals import NormalPosteriors


def coverage(units, level, fresh):
    rng = np.random.default_rng(1)
    means, sds = rng.exponential(size=units), np.geomspace(0.02, 0.5, units)
    posteriors = NormalPosteriors(means, sds**2)
    lower, upper = simultaneous_sets(posteriors, rank_moments(posteriors), level, rng)
    ranks = rankdata(rng.normal(means, sds, (fresh, units)), axis=1)
    return ((lower <= ranks) & (ranks <= upper)).all(axis=1).mean()


@pytest.mark.parametrize(("units", "level"), [(60, 0.5), (300, 0.9), (3000, 0.9)])
def test_fresh_draws_from_numpy_are_held_at_the_stated_rate(units, level):
    error = np.sqrt(2 * level * (1 - level) / 2000)  # of ours and of theirs
    assert coverage(units, level, 2000) == pytest.approx(level, abs=3 * error)


def test_a_level_beyond_the_draws_falls_back_on_the_union_bound():
    assert coverage(40, 1 - 1e-7, 100_000) == 1
