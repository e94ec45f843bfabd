"""Fits in netCDF files. Nothing in a file is ever run, so one from a stranger is safe to load.

The groups `posterior` and `sample_stats` are those of the fit, for ArviZ. The group `fit` holds
what `load` rebuilds the fit from: the sampler's draws, the data, and a JSON description that
names the kind of fit, with a checksum over them all.
"""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from lib.data.nouns import Noun
from lib.errors import InputError, as_path
from lib.fits.core import Settings
from lib.fits.kind import FitKind, Saved
from lib.fits.migration import from_format_1, from_format_2, from_format_3
from lib.fits.monitoring import MonitoredFit
from lib.models.priors import DirichletProcess
from lib.writing import check_free, staged

Kind = TypeVar("Kind", bound=FitKind)

FORMAT_VERSION = 4
"""Raise this when older code could misread a file, and keep a file of each version as a test."""

_LAST_AXIS = {
    "weights": ("atom",),
    "means": ("atom",),
    "sds": ("atom",),
    "log_likelihood": (),
    "acceptance": (),
    "divergence": (),
}


def save(fit: MonitoredFit, path: str | PathLike[str], force: bool = False) -> None:
    """Write `fit` to `path` in one step. An existing file is replaced only with `force`."""
    path = as_path("path", path)
    check_free(path.parent, [path.name], force, ())
    stored = _dataset(fit)
    stored.attrs["sha256"] = _checksum(stored)
    about = {"rankbook_format": FORMAT_VERSION, "rankbook_version": version("rankbook")}
    tree = xr.DataTree.from_dict(
        {
            "/": xr.Dataset(attrs=about),
            "posterior": fit.posterior,
            "sample_stats": fit.sample_stats,
            "fit": stored,
        }
    )
    packed = {name: {"zlib": True, "complevel": 1} for name in stored if stored[name].size}
    # HDF5 crashes the process when a write to disk fails, so it writes only to memory.
    content = tree.to_netcdf(engine="h5netcdf", encoding={"/fit": packed})
    with staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(content)


def read(path: str | PathLike[str], kinds: Mapping[str, type[Kind]]) -> Kind:
    """The fit at `path`, rebuilt by whichever of the `kinds` the file names."""
    path = as_path("path", path)
    if not path.is_file():
        raise InputError(f'No file "{path}". A saved fit is a file such as results/fit.nc.')
    try:
        about = _group(path, "/").attrs
        if about["rankbook_format"] > FORMAT_VERSION:
            raise InputError(
                f'"{path}" has format {about["rankbook_format"]}, from rankbook '
                f"{about['rankbook_version']}. This version reads formats up to {FORMAT_VERSION}: "
                "upgrade rankbook to open it."
            )
        stored = _group(path, "fit")
        if _checksum(stored) != stored.attrs["sha256"]:
            raise ValueError("its checksum does not match")
        saved = _unpacked(stored, about["rankbook_format"])
        if (kind := saved.description["kind"]) not in kinds:
            raise InputError(
                f'"{path}" holds a fit of the kind {kind!r}, from rankbook '
                f"{about['rankbook_version']}, which this version does not know: upgrade rankbook "
                "to open it."
            )
        noun = saved.description.get("noun")
        return kinds[kind].unpack(saved).call_units(noun and Noun(*noun))
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # HDF5 reports damage in many ways.
        raise InputError(
            f'"{path}" is damaged, or is not a fit saved by rankbook. Copy it again, or refit.'
        ) from error


def _group(path: Path, name: str) -> xr.Dataset:
    return xr.load_dataset(path, group=name, engine="h5netcdf", decode_cf=False, phony_dims="sort")


def _checksum(stored: xr.Dataset) -> str:
    digest = hashlib.sha256(stored.attrs["description"].encode())
    for name in sorted(map(str, stored.variables)):
        values = stored[name].to_numpy()
        digest.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).tobytes())
    return digest.hexdigest()


def _dataset(fit: FitKind) -> xr.Dataset:
    axes, own = _LAST_AXIS | dict(fit.draw_axes), fit.pack()
    arrays: dict[str, Any] = {
        name: (("chain", "draw", *axes[name]), values) for name, values in vars(fit.draws).items()
    }
    prior = asdict(fit.prior) if isinstance(fit.prior, DirichletProcess) else fit.prior
    description: dict[str, Any] = {
        "kind": fit.kind,
        "rows": len(fit.ids),
        "noun": (fit.noun, fit.nouns),
        "prior": prior if isinstance(prior, str | dict) else "gaussian",
        "settings": asdict(fit.settings),
        "extras": list(map(str, fit.extras)),
    }
    arrays |= own.arrays
    description |= own.description
    # Parquet keeps the types of the user's own columns, and their gaps, which netCDF would not.
    columns = fit.extras.reset_index(drop=True).rename(columns=str).add_prefix("extra ")
    for name in columns.columns[columns.dtypes == np.dtype(object)]:
        if pd.api.types.infer_dtype(columns[name]).startswith("mixed"):
            columns[name] = columns[name].map(str, na_action="ignore")
    if fit.has_ids:
        columns["id"] = fit.ids
    arrays["persons_parquet"] = ("byte", np.frombuffer(columns.to_parquet(), np.uint8))
    return xr.Dataset(arrays, attrs={"description": json.dumps(description, default=float)})


def _unpacked(stored: xr.Dataset, written_as: int) -> Saved:
    description = json.loads(stored.attrs["description"])
    array = {str(name): values.to_numpy() for name, values in stored.items()}
    if written_as == 1:
        from_format_1(array, description)
    if written_as <= 2:
        from_format_2(array, description)
    if written_as <= 3:
        from_format_3(array, description)
    settings, prior = Settings(**description["settings"]), description["prior"]
    prior = prior if isinstance(prior, str) else DirichletProcess(**prior)
    columns = pd.read_parquet(io.BytesIO(array["persons_parquet"].tobytes()))
    ids = columns.pop("id").to_numpy(object) if "id" in columns else None
    extras = columns.set_axis(description["extras"], axis=1).reindex(range(description["rows"]))
    return Saved(array, description, prior, settings, ids, extras)
