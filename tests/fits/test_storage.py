"""A saved fit comes back the same, or not at all."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import lib
from lib import InputError
from lib.fits import storage

KEPT = Path(__file__).with_name("saved")


def answers():
    """Raw ratings with everything that a file must remember: codes, a reversal, blanks, extras."""
    scores = lib.simulate(40, model="pcm", items=5, seed=5).responses.scores + 1
    table = pd.DataFrame(scores, columns=[f"R{at}" for at in range(1, 6)]).astype(object)
    table["R2"] = 5 - table["R2"]
    table["R6"] = 4
    table.iloc[0, 1:5], table.iloc[1] = 99, None
    ids = ["=1+1", "Åsa", *(f"{at:03d}" for at in range(38))]
    return table.assign(id=ids, form=["7A", None] * 20, age=[12.5, None] * 20)


def small_fit():
    options = {"items": "R*", "missing": 99, "reverse": "R2", "blanks": "wrong"}
    responses = lib.read_responses(answers(), **options)
    prior = lib.DirichletProcess(shape=1, rate=3)
    noise = {"bundles": {"=first": "R1,R2", "other": "R4,R5,R6"}, "retest": 0.5}
    rows = np.arange(40)
    terms = {"groups": np.array(list("abcd"))[rows % 4], "covariates": {"hours": rows % 7}}
    design = {"weights": 1 + rows % 3, "clusters": rows // 2}
    run = {"chains": 2, "draws": 30, "seed": 3}
    return lib.fit(responses, "gpcm", prior, scale="standard", **noise | terms | design | run)


@pytest.fixture(scope="module")
def fit():
    return small_fit()


@pytest.fixture(scope="module")
def saved(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("fits") / "fit.nc"
    fit.save(path)
    return path


def test_loaded_fit_gives_the_same_tables(fit, saved):
    loaded = lib.load(saved)
    for table in ("persons", "items", "diagnostics", "distribution"):
        pd.testing.assert_frame_equal(getattr(loaded, table)(), getattr(fit, table)(), rtol=1e-9)
    pd.testing.assert_frame_equal(loaded.score(answers()), fit.score(answers()), rtol=1e-9)
    assert repr(loaded) == repr(fit) and loaded.settings == fit.settings
    assert np.array_equal(loaded.responses.left_out["R6"], fit.responses.left_out["R6"])


@pytest.mark.parametrize("ids", [None, ["007", "b", "c"]])
def test_league_comes_back(tmp_path, ids):
    league = lib.fit_estimates([1.0, 5, 2], [1.0, 2, 1], "broad", ids=ids, chains=2, draws=30)
    league.save(tmp_path / "league.nc")
    loaded = lib.load(tmp_path / "league.nc")
    pd.testing.assert_frame_equal(loaded.persons(), league.persons(), check_exact=True)
    assert (loaded.has_ids, loaded.prior) == (ids is not None, "broad")


def test_arviz_opens_the_posterior(fit, saved):
    from arviz_stats import rhat

    with xr.open_datatree(saved, engine="h5netcdf") as tree:
        assert np.array_equal(tree.posterior.difficulty, fit.posterior.difficulty)
        theirs = rhat(tree, var_names="difficulty").difficulty.to_numpy()
    assert theirs == pytest.approx(fit.diagnostics().rhat[:5].to_numpy())


@pytest.mark.parametrize("version", range(1, storage.FORMAT_VERSION + 1))
def test_every_format_still_loads(version):
    """Each file is that version's `small_fit()`, with the table of persons that it gave."""
    loaded = lib.load(KEPT / f"format-{version}.nc")
    then = pd.read_csv(KEPT / f"format-{version}.csv", dtype={"id": str})
    now = loaded.persons()
    assert list(now.id) == list(then.id) and list(now.status) == list(then.status)
    assert now.pm.to_numpy() == pytest.approx(then.pm.to_numpy(), abs=1e-3, nan_ok=True)
    assert loaded.score(answers()).pm.to_numpy() == pytest.approx(now.pm.to_numpy(), nan_ok=True)


def test_nothing_is_overwritten_unasked_or_by_a_failure(fit, tmp_path, monkeypatch):
    path = tmp_path / "fit.nc"
    path.write_text("precious")
    with pytest.raises(InputError, match="force=True"):
        fit.save(path)

    def disk_fills_up(target, _):
        target.write_text("half")
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "write_bytes", disk_fills_up)
        fit.save(path, force=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "precious"
    fit.save(path, force=True)
    assert lib.load(path).n_persons == 39


def test_newer_format_asks_for_an_upgrade(fit, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        fit.save(tmp_path / "fit.nc")
    with pytest.raises(InputError, match="upgrade"):
        lib.load(tmp_path / "fit.nc")


@pytest.mark.parametrize("damage", ["cut", "empty", "text", "foreign", "edited"])
def test_damage_is_reported(saved, tmp_path, damage):
    path, whole = tmp_path / "fit.nc", saved.read_bytes()
    path.write_bytes({"cut": whole[:-999], "empty": b"", "text": b"id,Q1"}.get(damage, whole))
    if damage == "foreign":
        xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(path, engine="h5netcdf")
    if damage == "edited":
        with h5py.File(path, "r+") as file:
            file["fit/steps"][0, 0, 0] += 1
    with pytest.raises(InputError, match="damaged"):
        lib.load(path)
