"""Groups of a league table's units."""

import numpy as np
import pytest

import lib

QUICK = {"prior": "gaussian", "draws": 20, "warmup": 20, "chains": 1}


@pytest.mark.parametrize("of", ["population", "members"])
def test_intervals_cover_where_one_population_would_shrink_the_groups(of):
    rng, sizes = np.random.default_rng(1), np.geomspace(2, 60, 400).astype(int)
    group, means = np.repeat(np.arange(400), sizes), rng.normal(500, 10, 400)
    theta, se = rng.normal(means[group], 15), rng.uniform(10, 40, len(group))
    table = lib.fit_estimates(rng.normal(theta, se), se, **QUICK).groups(group, of=of)
    truth = means if of == "population" else np.bincount(group, theta) / sizes
    covered = (table.lower < truth) & (truth < table.upper)
    assert covered.mean() == pytest.approx(0.9, abs=3 * 0.3 / np.sqrt(400))


def test_the_league_of_groups_is_decided_on_and_saved(tmp_path):
    rng, group = np.random.default_rng(2), np.arange(200) % 4
    fit = lib.fit_estimates(rng.normal(2.0 * (group == 3)), np.full(200, 0.5), **QUICK)
    league = fit.group_league(group)
    assert lib.select(league, top=1).persons.probability.round(2).tolist() == [0, 0, 0, 1]
    league.save(tmp_path / "fit.nc")
    assert lib.load(tmp_path / "fit.nc").persons().equals(league.persons())
    assert "4 groups of units" in repr(league)
    with pytest.raises(lib.InputError, match="groups already"):
        league.groups([0, 0, 1, 1])
