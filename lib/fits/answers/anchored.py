"""A fit's link to its anchors, as arrays and a description."""

from typing import Any

import numpy as np

from lib.fits.kind import Arrays, Packed
from lib.linking.anchors import Anchors
from lib.linking.departures import Departures
from lib.linking.link import Link
from lib.models.items import ItemModel, Items

_AXES = {"steps": "anchor_step"}
_BY_DRAW = ("stretch", "shift", "by_drift")


def pack_link(link: Link | None) -> Packed:
    """Nothing, for a fit without anchors."""
    if link is None:
        return Packed({}, {})
    anchors = link.anchors
    arrays: dict[str, Any] = {
        "anchor_difficulty_sds": ("anchor", anchors.difficulty_sds),
        "anchor_covariance": (("anchor_value", "other_anchor_value"), anchors.covariance),
        "link_found": (("statistic", "anchor_parameter", "anchor"), np.array(link.found, float)),
    }
    for part in ("values", "sds"):
        for name, values in vars(getattr(anchors, part)).items():
            arrays[f"anchor_{part}_{name}"] = _AXES.get(name, "anchor"), values
    for name in _BY_DRAW:
        arrays[f"link_{name}"] = ("link_chain", "link_draw"), getattr(link, name)
    plain = {"drift_sd": link.drift_sd, "centre": link.centre}
    return Packed(arrays, {"link": plain | {"items": anchors.items, "lowest": anchors.lowest}})


def unpack_link(arrays: Arrays, description: dict[str, Any], model: ItemModel) -> Link | None:
    """The inverse of `pack_link`."""
    if (given := description.get("link")) is None:
        return None
    values, sds = (
        Items(**{name: arrays[f"anchor_{part}_{name}"] for name in Items.__annotations__})
        for part in ("values", "sds")
    )
    errors = arrays["anchor_difficulty_sds"], arrays["anchor_covariance"]
    anchors = Anchors(tuple(given["items"]), model, values, sds, *errors, given["lowest"])
    effect, se, p, flagged = arrays["link_found"]
    by_draw = {name: arrays[f"link_{name}"] for name in _BY_DRAW}
    found = Departures(effect, se, p, flagged > 0)
    return Link(anchors, found, given["drift_sd"], centre=given["centre"], **by_draw)
