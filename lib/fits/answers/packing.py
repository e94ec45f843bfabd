"""A fit's responses and standards as arrays and a description, as a file holds them."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.data.coding import Coding, Origin
from lib.data.responses import Responses, row_numbers
from lib.data.who_was_asked import Forms
from lib.dependence.result import Dependence
from lib.fits.kind import Arrays, Packed
from lib.fits.standards import Criterion, Standards
from lib.posterior.suppliers.noise import SharedEffects


def _plain(record: Any, *arrays: str) -> dict[str, Any]:
    return {x.name: getattr(record, x.name) for x in fields(record) if x.name not in arrays}


def pack_responses(responses: Responses) -> Packed:
    """Everything but the ids and the extras, which a league table has too."""
    left_out = np.array(list(responses.left_out.values()), np.int8)
    arrays = {
        "scores": (("person", "item"), responses.scores),
        "max_scores": ("item", responses.max_scores),
        "left_out": (("unused", "person"), left_out.reshape(-1, responses.n_persons)),
        "forms": (("form", "column"), responses.forms.asked.astype(np.int8)),
    }
    if responses.filled is not None:
        arrays["filled"] = (("person", "column"), responses.filled.astype(np.int8))
    if responses.surplus is not None:
        arrays["surplus"] = (("person", "item"), responses.surplus)
    description = {
        "items": responses.items,
        "left_out": list(responses.left_out),
        "notes": responses.notes,
        "coding": asdict(responses.coding),
        "blanks": responses.blanks,
        "full_credit": responses.full_credit,
        "origin": asdict(responses.origin),
        "forms": _plain(responses.forms, "asked"),
        "absent": responses.absent,
    }
    return Packed(arrays, description)


def unpack_responses(
    arrays: Arrays, description: dict[str, Any], ids: NDArray[Any] | None, extras: pd.DataFrame
) -> Responses:
    """The inverse of `pack_responses`."""
    origin, forms = description["origin"], description["forms"]
    return Responses(
        arrays["scores"],
        tuple(description["items"]),
        arrays["max_scores"],
        row_numbers(len(extras)) if ids is None else ids,
        ids is not None,
        extras,
        notes=tuple(description["notes"]),
        coding=Coding(**description["coding"]),
        blanks=description["blanks"],
        filled=arrays["filled"].astype(bool) if "filled" in arrays else None,
        left_out=dict(zip(description["left_out"], arrays["left_out"], strict=True)),
        full_credit=description["full_credit"],
        origin=Origin(**origin | {"items": tuple(origin["items"])}),
        known_forms=Forms(arrays["forms"].astype(bool), **forms | {"names": tuple(forms["names"])}),
        absent=tuple(description["absent"]),
        surplus=arrays.get("surplus"),
    )


def pack_dependence(dependence: Dependence) -> Packed:
    """The bundles, and the noise that the errors allow for."""
    arrays: dict[str, Any] = {"bundle_scales": ("bundle_draw", dependence.scales)}
    if (effects := dependence.effects) is not None:
        arrays["shared"] = (("item", "other_item"), effects.shared)
        arrays["information"] = ("item", effects.weights)
    return Packed(arrays, {"dependence": _plain(dependence, "items", "effects", "scales")})


def unpack_dependence(arrays: Arrays, description: dict[str, Any]) -> Dependence:
    """The inverse of `pack_dependence`."""
    given, effects = description["dependence"], None
    if "shared" in arrays:
        effects = SharedEffects.of(arrays["shared"], arrays["information"])
    layers = tuple({name: tuple(x) for name, x in layer.items()} for layer in given["layers"])
    return Dependence(
        tuple(description["items"]),
        effects=effects,
        scales=arrays["bundle_scales"],
        **given | {"layers": layers, "sds": tuple(given["sds"]), "parts": tuple(given["parts"])},
    )


def pack_standards(standards: Standards) -> Packed:
    """What newcomers are judged by."""
    bounds, criterion = standards.tier_bounds, standards.criterion
    arrays: dict[str, Any] = {}
    description = _plain(standards, "criterion")
    description["tier_bounds"] = None if bounds is None else bounds.tolist()
    if criterion is not None:
        description["criterion"] = _plain(criterion, "cut", "groups")
        if criterion.cut is not None:
            arrays["cut"] = ("cut_draw", criterion.cut)
        if criterion.groups is not None:
            codes, labels = pd.factorize(criterion.groups)
            arrays["groups"], description["groups"] = ("person", codes), labels.tolist()
    return Packed(arrays, {"standards": description})


def unpack_standards(arrays: Arrays, description: dict[str, Any]) -> Standards:
    """The inverse of `pack_standards`."""
    given, criterion = description["standards"], None
    if "criterion" in given:
        groups = np.array(given["groups"], object)[arrays["groups"]] if "groups" in given else None
        criterion = Criterion(**given["criterion"], cut=arrays.get("cut"), groups=groups)
    bounds = None if given["tier_bounds"] is None else np.array(given["tier_bounds"], float)
    return Standards(given["level"], bounds, criterion)
