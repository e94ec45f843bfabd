"""Leagues of grades, against HETOP and against pupils whose scores are known."""

import numpy as np
import pandas as pd
import pytest

import lib

# From `mle_hetop` in the R package HETOP 0.2-6, on the chemistry grades by authority.
HETOP_CUTS = [-1.167, -0.708, -0.287, 0.174, 0.777]
HETOP_MEANS = {
    "118": 0.0376,
    "116": 0.0832,
    "119": 0.0641,
    "109": 0.0508,
    "113": -0.0512,
    "129": 0.1178,
}  # the largest


def test_cuts_and_large_authorities_agree_with_hetop():
    fit = lib.fit_grades(lib.datasets.league("chemistry"), chains=1, draws=30)
    assert fit.cuts == pytest.approx(HETOP_CUTS, abs=0.012)
    found = fit.persons().set_index("id").estimate[list(HETOP_MEANS)]
    assert found.to_numpy() == pytest.approx(list(HETOP_MEANS.values()), abs=0.005)


@pytest.mark.parametrize("cuts", [[0.5], [-1, 0, 0.4, 1.2]], ids=["pass or fail", "five grades"])
@pytest.mark.parametrize("adjusted", [False, True])
def test_intervals_hold_the_true_means(cuts, adjusted):
    rng, count = np.random.default_rng(0), 300
    unit = np.repeat(np.arange(count), rng.integers(3, 60, count))
    theta, intake = rng.normal(0, 0.4, count), rng.normal(rng.normal(0, 0.5, count)[unit], 1)
    scores = rng.normal(theta[unit] + 0.6 * adjusted * intake, 1)
    truth = (theta + 0.6 * adjusted * intake.mean() - scores.mean()) / scores.std()
    covariates = {"intake": intake} if adjusted else None
    fit = lib.fit_grades(
        np.searchsorted(cuts, scores), unit=unit, covariates=covariates, chains=1, draws=100
    )
    persons = fit.persons()
    errors = (persons.pm - truth) / persons.psd
    assert abs(errors.mean()) < 3 / np.sqrt(count) and abs(errors.std() - 1) < 3 / np.sqrt(
        2 * count
    )
    if adjusted:
        slope = fit.slopes().iloc[0]
        assert slope.slope == pytest.approx(0.6 / scores.std(), abs=3 * slope.sd)


def test_pupils_and_their_counts_give_the_same_fit():
    rows = lib.datasets.observations("chemistry").iloc[:1500]
    short = {"chains": 1, "draws": 20}
    by_pupil = lib.fit_grades(rows.grade, unit=rows.authority, **short).persons().set_index("id")
    by_count = (
        lib.fit_grades(pd.crosstab(rows.authority, rows.grade), **short).persons().set_index("id")
    )
    assert by_pupil.pm.to_numpy() == pytest.approx(by_count.pm[by_pupil.index].to_numpy(), abs=0.05)
    assert by_pupil.estimate.to_numpy() == pytest.approx(
        by_count.estimate[by_pupil.index].to_numpy()
    )
