import numpy as np
import pandas as pd
import pytest

import lib

SHORT = {"prior": "gaussian", "chains": 1, "draws": 100, "warmup": 60, "on_unconverged": "keep"}


@pytest.fixture(scope="module")
def years():
    rng = np.random.default_rng(1)
    theta, se = rng.normal(size=1500), rng.uniform(0.1, 0.6, 1500)
    return theta, se, *rng.normal(theta, np.hypot(se, 0.6), (2, 1500))


def test_with_the_retest_correlation_intervals_cover_what_lasts(years, tmp_path):
    theta, se, this, last = years
    fit = lib.fit_estimates(this, se, retest=np.corrcoef(this, last)[0, 1], **SHORT)
    persons, without = fit.persons(), lib.fit_estimates(this, se, **SHORT).persons()
    ranks = theta.argsort().argsort() + 1
    covered = [
        np.mean((t.rank_lower <= ranks) & (ranks <= t.rank_upper)) for t in (persons, without)
    ]
    assert covered[0] == pytest.approx(0.9, abs=0.03) and covered[1] < 0.7
    assert fit.year_variance == pytest.approx(0.36, abs=0.06)
    assert np.array_equal(persons.se, se) and np.array_equal(persons.estimate, this)
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(lib.load(tmp_path / "fit.nc").persons(), persons)


def test_a_retest_above_what_the_errors_imply_adds_nothing_and_says_so(years):
    _, se, this, _ = (x[:50] for x in years)
    fit = lib.fit_estimates(this, se, retest=0.99, **SHORT)
    pd.testing.assert_frame_equal(fit.persons(), lib.fit_estimates(this, se, **SHORT).persons())
    assert "adds nothing" in fit.cautions[0]
