"""Linking error, against the t distribution and the truth."""

import numpy as np
import pytest
from known_items import answers, known_items, quick_fit
from scipy.stats import t

from lib.linking.displacement import Displacement
from lib.linking.drift import Drift, population_offsets


def link_error(shifts, se, rng, count):
    items, error = np.arange(len(shifts)), se**2 / 2 * np.eye(len(shifts))
    pair = [Displacement(items, 0 * shifts, error), Displacement(items, shifts, error)]
    return np.diff(Drift.of(pair, np.array([False, True])).offsets(count, rng))[:, 0]


def test_precise_anchors_give_the_t_interval():
    shifts = 0.7 + np.array([-0.25, -0.1, 0.0, 0.15, 0.2])
    errors = link_error(shifts, 0.001, np.random.default_rng(0), 100_000)
    classical = t.ppf(0.95, 4) * shifts.std(ddof=1) / np.sqrt(5)
    assert np.quantile(errors, 0.95) == pytest.approx(classical, rel=0.05)


@pytest.mark.parametrize("sd", [0.0, 0.15, 0.4])
def test_intervals_cover_when_five_anchors_drift(sd):
    rng, covered = np.random.default_rng(1), []
    for _ in range(400):
        shifts = rng.normal(0, sd, 5) + rng.normal(0, 0.1, 5)
        errors = link_error(shifts, 0.1, rng, 400) + rng.normal(0, 0.1 / np.sqrt(5), 400)
        covered.append(abs(shifts.mean()) < np.quantile(abs(errors), 0.9))
    assert np.mean(covered) > 0.9 - 3 * np.sqrt(0.09 / 400)


def test_forms_are_offset_only_as_far_as_their_shared_items_disagree():
    items, rng = known_items("rasch", 15), np.random.default_rng(2)
    populations, found = np.repeat([0, 1], 4000), []
    for drift in (0.0, 1.0 * (np.arange(15) == 7)):
        table = answers(items, rng.normal(populations, 1), rng).astype(float)
        table[4000:] = answers(items, rng.normal(1, 1, 4000), rng, drift).to_numpy()
        table.iloc[:4000, 10:] = table.iloc[4000:, :5] = np.nan
        offsets = population_offsets(quick_fit(table).fitted_items(), populations, 2000, rng)
        assert offsets.sum(axis=1) == pytest.approx(0)
        found.append(np.quantile(np.diff(offsets), 0.95))
    assert found[0] < 0.08 and found[1] == pytest.approx(t.ppf(0.95, 4) * 0.2, rel=0.25)
