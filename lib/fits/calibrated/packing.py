"""A fit's terms and effects as arrays and a description, as a file holds them."""

import io
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from lib.data.case_mix import Covariates
from lib.data.responses import Responses
from lib.fits.kind import Arrays, Packed
from lib.fits.regression.effects import Regression
from lib.fits.regression.terms import Groups, Terms
from lib.linking.forms import FormPopulations
from lib.sampler.draws import ItemDraws, RegressionDraws
from lib.survey.design import pack_sample, unpack_sample

# Of the regression's draws, those that are not the fit's own too.
_AXES = {
    "weights": "within_atom",
    "means": "within_atom",
    "sds": "within_atom",
    "slopes": "slope",
    "spread_slopes": "spread_slope",
    "effects": "group",
    "log_spreads": "large_group",
    "effect_mean": "one",
    "effect_sd": "one",
}


def pack_terms(terms: Terms, regression: Regression | None) -> Packed:
    """The terms, with the draws of their effects if there are any."""
    forms, groups = terms.forms, terms.groups
    arrays: dict[str, Any] = {
        "form_population": ("person", forms.of_row),
        "covariates": (("person", "covariate"), terms.covariates.values),
    }
    about: dict[str, Any] = {
        "forms": {"names": forms.names, "verdict": forms.verdict, "note": forms.note},
        "covariates": terms.covariates.names,
    }
    if groups:
        arrays["group_of_row"] = ("person", groups.of_row)
        arrays["group_labels_parquet"] = ("label_byte", _as_bytes(groups.labels))
        about["groups"] = {"column": groups.column}
    for name, axis in _AXES.items() if regression else ():
        arrays[f"regression_{name}"] = (("chain", "draw", axis), getattr(regression.draws, name))  # type: ignore[union-attr]
    of_sample, sample = pack_sample(terms.sample) if terms.sample else ({}, {})
    return Packed(arrays | of_sample, {"terms": about} | sample)


def _as_bytes(labels: pd.Index) -> np.ndarray:
    """Parquet keeps dates and categories as they are. Labels of several types become text."""
    labels = labels.map(str) if labels.inferred_type.startswith("mixed") else labels
    return np.frombuffer(pd.DataFrame({"label": labels}).to_parquet(), np.uint8)


def unpack_terms(
    arrays: Arrays, description: dict[str, Any], responses: Responses, draws: ItemDraws
) -> tuple[Terms, Regression | None]:
    """The inverse of `pack_terms`. A file without terms holds a fit of one population."""
    terms = Terms.plain(responses)
    if (about := description.get("terms")) is None:
        return terms, None
    if "groups" in about:
        written = pd.read_parquet(io.BytesIO(arrays["group_labels_parquet"].tobytes()))
        labels, name = pd.Index(written["label"]).rename(None), about["groups"]["column"]
        terms = replace(terms, groups=Groups(arrays["group_of_row"], labels, name))
    forms = about["forms"] | {"names": tuple(about["forms"]["names"])}
    terms = replace(
        terms,
        covariates=Covariates(np.asarray(arrays["covariates"]), tuple(about["covariates"])),
        forms=FormPopulations(arrays["form_population"], **forms),
        sample=unpack_sample(arrays, description),
    )
    if not terms.has_effects:
        return terms, None
    shared = {x.name: getattr(draws, x.name) for x in fields(draws)}
    own = {name: arrays[f"regression_{name}"] for name in _AXES}
    return terms, Regression(terms, RegressionDraws(**shared | own))
