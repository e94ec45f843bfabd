"""The keyword `anchors`: what it may be, and the link that it gives a fit."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from lib.data.responses import Responses
from lib.errors import InputError, as_path, wrong
from lib.fits.base import BaseFit
from lib.fits.grouping.league import TEST_FIT
from lib.fits.item import Fit
from lib.fits.loading import load
from lib.linking.anchors import Anchors
from lib.linking.bank import read_bank
from lib.linking.matching import matched
from lib.models.items import ItemModel

AnchorsLike: TypeAlias = Fit | Anchors | pd.DataFrame | str | PathLike[str] | None

_HDF5 = b"\x89HDF"


def resolve_anchors(
    given: AnchorsLike, responses: Responses, model: ItemModel, scale: str
) -> tuple[Anchors | None, Responses]:
    """The anchors among the items, and the responses as they are to be fitted."""
    if given is None:
        return None, responses
    anchors = _read(given, model)
    if scale == "standard":
        raise InputError("Both --anchors and --scale standard set the scale. Leave one out.")
    return matched(anchors, responses, model)


def _read(given: object, model: ItemModel) -> Anchors:
    if isinstance(given, str | PathLike):
        path = as_path("anchors", given)
        given = load(path) if is_saved_fit(path) else read_bank(path, model)
    if isinstance(given, Anchors):
        return given
    if isinstance(given, pd.DataFrame):
        return read_bank(given, model)
    if not isinstance(given, BaseFit):
        raise wrong("anchors", "an earlier fit, a table of items, or the path of either", given)
    if not isinstance(given, Fit):
        raise InputError(f"--anchors is {given.called}, which has no items. {TEST_FIT}")
    if given.settings.scale == "standard":
        raise InputError(
            "--anchors is a fit in population SDs, not in logits. Fit the earlier answers again "
            "without --scale standard."
        )
    return Anchors.of_fit(given.fitted_items(), given.model)


def is_saved_fit(path: Path) -> bool:
    """Whether the file holds a fit, and not a table of items."""
    if path.suffix.lower() == ".nc" or not path.is_file():
        return path.suffix.lower() == ".nc"
    with path.open("rb") as file:
        return file.read(len(_HDF5)) == _HDF5
