"""Groups, covariates, designs, forms and anchors come back from a file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lib

KEPT = Path(__file__).with_name("saved")
SHORT = {"prior": "gaussian", "chains": 2, "draws": 40}


def again(fit, folder):
    fit.save(folder / "fit.nc", force=True)
    return lib.load(folder / "fit.nc")


@pytest.fixture(scope="module", params=[None, "rep*"], ids=["clusters", "replicates"])
def whole(request, survey):
    """A fit with everything on."""
    earlier = lib.fit(survey(seed=1).filter(like="Q"), "2pl", **SHORT)
    table = survey().astype({f"Q{at}": "Int8" for at in range(1, 13)})
    table.loc[::2, ["Q1", "Q2"]] = table.loc[1::2, ["Q11", "Q12"]] = pd.NA
    table.loc[5, list(table.filter(like="Q"))] = pd.NA
    table = table.assign(stratum=table.school % 2, home=list("abc") * 120)
    read = lib.read_responses(table, items="Q*", carry="w")
    design = {"weights": "w", "clusters": "school", "strata": "stratum"}
    model = {"groups": "region", "covariates": "female,home", "forms": "different"}
    more = {"anchors": earlier, "bundles": {"text": "Q3,Q4,Q5"}, "conditioned": True}
    return lib.fit(read, "2pl", replicates=request.param, **design | model | more | SHORT), earlier


def test_a_fit_with_everything_comes_back(whole, tmp_path):
    fit, earlier = whole
    loaded = again(fit, tmp_path)
    tables = ["persons", "items", "groups", "slopes", "survey_means", "plausible_values"]
    for name in [*tables, "diagnostics"]:
        assert_frame_equal(getattr(loaded, name)(), getattr(fit, name)(), rtol=1e-9)
    assert_frame_equal(loaded.score(fit.responses), fit.score(fit.responses), rtol=1e-9)
    assert_frame_equal(*(lib.check_invariance(x).table for x in (loaded, fit)))
    assert repr(loaded) == repr(fit) and loaded.settings == fit.settings
    assert loaded.gain(earlier) == fit.gain(earlier)


def test_a_league_of_groups_comes_back(whole, tmp_path):
    league = whole[0].group_league()
    loaded = again(league, tmp_path)
    assert_frame_equal(loaded.persons(), league.persons(), check_exact=True)
    assert_frame_equal(*(lib.select(x, top=1).persons for x in (loaded, league)))
    assert_frame_equal(loaded.diagnostics()[:-1], whole[0].diagnostics()[:-1])
    assert repr(loaded) == repr(league) and loaded.axis_label == league.axis_label


@pytest.mark.parametrize(
    "labels",
    [
        [2, 10, 900003],
        [0.5, 1.0, 2.25],
        [False, True, True],
        ["007", "8", "Åsa =1"],
        pd.to_datetime(["2024-05-01", "2023-11-30", "2025-01-01"]),
        pd.to_datetime(["2024-05-01", "2023-11-30", "2025-01-01"]).date,
        pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True),
    ],
    ids=["whole", "fractional", "true", "text", "times", "dates", "categories"],
)
def test_labels_keep_their_type_and_need_no_refit(survey, tmp_path, labels):
    table = survey()
    values = pd.Series(labels).iloc[table.region // 10 - 1].reset_index(drop=True)
    answers = table.filter(like="Q").assign(g=values)
    for given in ("g", values):
        fit = lib.fit(lib.read_responses(answers, carry="g"), groups=given, bundles=None, **SHORT)
        loaded = again(fit, tmp_path)
        assert loaded.grouped_by(given) is loaded
        assert_frame_equal(loaded.groups(), fit.groups(), rtol=1e-9)
    league = fit.group_league()
    assert_frame_equal(again(league, tmp_path).persons(), league.persons())


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_fit_is_fitted_again_for_its_groups(version):
    fit = lib.load(KEPT / f"format-{version}.nc")
    abler = (fit.persons().pm > fit.persons().pm.median()).to_numpy()
    groups = fit.groups(np.where(abler, "upper", "lower"))
    assert groups.n.sum() == fit.n_persons and groups.rank_mean[1] > 1.9


def test_the_kept_file_gives_the_groups_that_it_gave():
    loaded, then = lib.load(KEPT / "format-3.nc"), pd.read_csv(KEPT / "format-3-groups.csv")
    assert_frame_equal(loaded.groups()[["group", "n"]], then[["group", "n"]], check_dtype=False)
    assert loaded.groups()["mean"].to_numpy() == pytest.approx(then["mean"], abs=0.05)
    assert list(loaded.slopes().covariate) == ["hours"] and loaded.sample.weighted
