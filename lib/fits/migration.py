"""Bringing what an older file holds up to the present format. The fit itself is never changed."""

import re
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from lib.arrays import MISSING, BoolArray, ScoreArray
from lib.data.booklets import find_forms
from lib.data.case_mix import CaseMix, Covariates
from lib.data.coding import Origin
from lib.data.who_was_asked import NO_NAME, Forms
from lib.dependence.result import Dependence
from lib.fits.answers.packing import pack_dependence, pack_standards
from lib.fits.kind import Arrays
from lib.fits.standards import Standards
from lib.likelihoods.table import Table

# Format 1 says how its table was read only in its notes, which had these words.
_ORIGIN_NOTES = (
    r'Took "(?P<id>.*)" for the ids, as it differs in every row\.',
    r'Read one row for each answer, from "(?P<id>.*)", "(?P<item_column>.*)" and '
    r'"(?P<response_column>.*)"\.',
    r"Read wave (?P<wave>.*); set aside .*",
    r"Set aside row .*: the id is repeated, and its (?P<repeats>first|last) row is kept\.",
)
_FULL_CREDIT_NOTE = "Items with partial credit score 1 for full credit only."


def from_format_1(arrays: Arrays, description: dict[str, Any]) -> None:
    """Add, in place, what format 2 has, as far as the stored answers and notes reveal it.

    The full marks of dichotomised items, the tiers and the selection were not stored.
    """
    if "model" not in description:  # Format 1 had only these two kinds.
        description |= {"kind": "estimates", "rows": len(arrays["estimate"])}
        return
    description |= {"kind": "responses", "rows": len(arrays["scores"])}
    notes, items = description["notes"], [*description["items"], *description["left_out"]]
    said = (re.fullmatch(pattern, note) for pattern in _ORIGIN_NOTES for note in notes)
    origin = {
        name: value for found in filter(None, said) for name, value in found.groupdict().items()
    }
    if _FULL_CREDIT_NOTE in notes:
        description["coding"]["full_marks"] = {}
    scores = np.column_stack([arrays["scores"], *arrays["left_out"]])
    if "filled" in arrays:
        arrays["filled"] = np.pad(arrays["filled"], ((0, 0), (0, len(arrays["left_out"]))))
        forms = _forms_as_filled(scores, arrays["filled"].astype(bool), items, notes)
    else:
        forms = find_forms(scores, items)
    arrays["forms"] = forms.asked
    description |= pack_standards(Standards()).description | {
        "full_credit": False,
        "origin": asdict(Origin()) | origin,
        "forms": {name: value for name, value in vars(forms).items() if name != "asked"},
        "absent": (),
    }


def from_format_2(arrays: Arrays, description: dict[str, Any]) -> None:
    """Add, in place, what format 3 has. Earlier fits took their items to be independent."""
    if description["kind"] == "responses":
        none = pack_dependence(Dependence())
        arrays |= {name: values for name, (_, values) in none.arrays.items()}
        description |= none.description


def from_format_3(arrays: Arrays, description: dict[str, Any]) -> None:
    """Add, in place, what format 4 has. Earlier leagues had one population and no covariates."""
    if description["kind"] == "estimates":
        estimate, by_draw = arrays["estimate"], arrays["log_likelihood"].shape
        none = CaseMix.of_units(Covariates.none(len(estimate)), 1.0)
        table = Table.of_estimates(estimate, arrays["se"], description.get("retest"), none).table
        packed, about = table.pack()
        arrays |= {name: values for name, (_, values) in packed.items()}
        arrays |= {"size_slopes": np.zeros((*by_draw, 2)), "slopes": np.zeros((*by_draw, 0))}
        arrays["intake_slope"] = np.zeros(by_draw)
        description |= about


def _forms_as_filled(
    scores: ScoreArray, filled: BoolArray, items: list[str], notes: list[str]
) -> Forms:
    """The forms that the fit acted on. Its items were calibrated so, rightly or not."""
    given = np.where(filled, np.int8(MISSING), scores)
    forms = find_forms(given, items)
    unasked = filled & ~forms.omissions(given, np.full(len(given), NO_NAME))[0]
    if len(forms.asked) > 1 and not forms.doubt and unasked.any():
        notes[:] = [note for note in notes if not re.match(r"Scored \S+ blanks as wrong", note)]
        notes.append(
            f"This fit scored {filled.sum():,} blanks as wrong, and {unasked.sum():,} of them "
            "may have been outside the person's booklet. Fit the answers again."
        )
    answered = scores != MISSING
    if answered[answered.any(axis=1)].all():
        return replace(forms, asked=np.ones((1, len(items)), dtype=bool), doubt="")
    return forms
