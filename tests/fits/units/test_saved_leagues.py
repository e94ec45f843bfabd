"""Leagues of every kind come back from their files, old files included."""

from pathlib import Path

import pandas as pd
import pytest

import lib

KEPT = Path(__file__).parents[1] / "saved"
SHORT = {"chains": 2, "draws": 20, "seed": 3}
CASES = [5, 12, 20, 35, 50, 80, 120, 400, 900, 2500]
SHARED = {"ids": list("abcdefghij"), "covariates": {"x": [1, 0, 2, 5, 3, 1, 0, 4, 2, 2]}, **SHORT}
FITS = {
    "counts": lambda: lib.fit_counts(
        [0, "<5", 6, 0, 9, 5, 9, 11, 70, 90], CASES, retest=0.3, **SHARED
    ),
    "grades": lambda: lib.fit_grades([[n % 7, n // 3, n // 4] for n in CASES], **SHARED),
    "league": lambda: lib.fit_estimates([n % 7 for n in CASES], [n**-0.3 for n in CASES], **SHARED),
}


@pytest.mark.parametrize("kind", FITS)
def test_a_saved_league_is_the_same(kind, tmp_path):
    fit = FITS[kind]()
    fit.save(tmp_path / "fit.nc")
    loaded = lib.load(tmp_path / "fit.nc")
    assert type(loaded) is type(fit) and repr(loaded) == repr(fit)
    pd.testing.assert_frame_equal(loaded.persons(), fit.persons(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.slopes(), fit.slopes(), check_exact=True)


@pytest.mark.parametrize("name", ["3-league", *(f"4-{kind}" for kind in FITS)])
def test_a_league_of_each_format_gives_what_it_gave(name):
    """That of format 3 is London's, with a retest correlation; the others are the `FITS`."""
    loaded = lib.load(KEPT / f"format-{name}.nc")
    then, now = pd.read_csv(KEPT / f"format-{name}.csv", dtype={"id": str}), loaded.persons()
    pd.testing.assert_frame_equal(now[list(then)], then, check_dtype=False, rtol=1e-3, atol=1e-5)
    assert (loaded.halves is not None) == (name == "3-league")
