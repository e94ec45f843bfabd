"""Unequal forms against one form: at equal w̄, at equal cost, and rule by rule."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import logit

from lib.errors import InputError
from lib.models.forms import as_items
from lib.models.shapes import ShapeLike, as_shape
from lib.theory.concordance import design_w_bar, outcomes
from lib.theory.design import Design, as_design
from lib.theory.outcomes import BOUND, RULES

SCORES = ("proportion", "wle", "pm", "expected_rank")
"""The rules that are meant to order everybody; the tail probability serves one cut."""


def two_forms(short: int, ratio: int = 1, shift: float = 0.0) -> Design:
    """Half take `short` items; half take `ratio` times as many, harder by `shift` logits."""
    first, second = as_items(short).steps, as_items(ratio * short).steps
    return Design.at_random([first - shift / 2, second + shift / 2])


def matched_concordance(
    reliability: ArrayLike, shape: ShapeLike = "normal", ratio: int = 4, shift: float = 0.0
) -> pd.DataFrame:
    """Concordance of `two_forms` that are just long enough for each w̄, and of one form beside it.

    There is a column for each of `SCORES`, for the bound ("pairwise"), for one form with the same
    w̄ ("same_w_bar") and for one form with the same mean number of items ("same_items"). Whole
    lengths are joined by cubic splines.

    >>> matched_concordance([0.8]).loc[0.8, ["same_w_bar", "pm", "same_items"]].round(3).tolist()
    [0.857, 0.864, 0.883]
    """
    population, wanted = as_shape(shape), np.atleast_1d(np.asarray(reliability, dtype=float))

    def curve(ratio: int, shift: float, rules: Sequence[str], longest: int) -> pd.DataFrame:
        # Two forms have about the w̄ of one whose length is their harmonic mean.
        lengths = np.geomspace(5, longest, 9) * (1 + 1 / ratio) / 2
        rows = {}
        for short in np.unique(lengths.round().astype(int)):
            design = two_forms(short, ratio, shift)
            table = outcomes(population, design)
            row = {rule: table.concordance(rule) for rule in rules}
            row["log_items"] = np.log(np.mean(design.lengths))
            rows[logit(design_w_bar(population, design))] = row
        found = pd.DataFrame.from_dict(rows, orient="index")
        if not np.all((found.index[0] <= logit(wanted)) & (logit(wanted) <= found.index[-1])):
            raise InputError(
                "Tests of 5 to 200 items do not span these reliabilities for this shape. "
                "Keep to 0.51 to 0.96, and to a shape whose w̄ exists."
            )
        return found

    mixed = curve(ratio, shift, [*SCORES, BOUND], 200)
    single = curve(1, 0.0, ["pm"], round(200 * (1 + ratio) ** 2 / (4 * ratio)))
    matched = pd.DataFrame(
        CubicSpline(mixed.index, mixed)(logit(wanted)),
        pd.Index(wanted, name="reliability"),
        mixed.columns,
    )
    matched["same_w_bar"] = CubicSpline(single.index, single.pm)(logit(wanted))
    matched["same_items"] = CubicSpline(single.log_items, single.pm)(matched.pop("log_items"))
    return matched


def grade_rules(
    designs: Mapping[str, Design | int], shape: ShapeLike = "normal", assignment: str = "ignored"
) -> pd.DataFrame:
    """One row for each design and rule: concordance, and who fills the top decile.

    `first_form` is the share of the places that goes to persons on the design's first form, and
    `deserved` their share of the true top decile. `bound` is the pairwise bound on concordance,
    for someone who knows how forms were assigned.

    >>> grade_rules({"mixed": Design.at_random([10, 40])}).loc["mixed"].hit_rate.round(3).to_dict()
    {'proportion': 0.613, 'wle': 0.619, 'pm': 0.637, 'expected_rank': 0.628, 'tail': 0.637}
    """
    population, rows = as_shape(shape), []
    for name, design in designs.items():
        table = outcomes(population, design, assignment=assignment)
        common = {
            "deserved": table.true_form_shares()[0],
            "bound": table.concordance(BOUND),
            "reliability": design_w_bar(population, as_design(design)),
        }
        for rule in RULES:
            hit_rate, shares = table.select(rule)
            graded = {"concordance": table.concordance(rule), "hit_rate": hit_rate}
            rows.append({"design": name, "rule": rule, "first_form": shares[0]} | graded | common)
    # Categories keep the order of the arguments through any later reshaping.
    frame = pd.DataFrame(rows).astype(
        {"design": pd.CategoricalDtype(list(designs)), "rule": pd.CategoricalDtype(list(RULES))}
    )
    return frame.set_index(["design", "rule"])
