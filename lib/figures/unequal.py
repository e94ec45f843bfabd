"""Figures on designs in which persons answer different items."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lib.figures import style
from lib.theory.few_persons import FewPersons
from lib.theory.outcomes import RULES

_MARKS: dict[str, dict[str, Any]] = {
    "proportion": {"marker": "x", "color": style.ORANGE},
    "wle": {"marker": "+", "color": style.PURPLE, "markersize": 8},
    "pm": {"marker": style.SUMMARY_MARKERS["pm"], "color": style.INK},
    "expected_rank": {"marker": "d", "color": style.SKY},
    "tail": {"marker": "*", "color": style.GREY, "markersize": 8},
}


@style.styled
def crossing_posteriors(persons: FewPersons, reference: str) -> Figure:
    """Each person's Pr(θ > x) minus the reference person's. A change of sign is a crossing."""
    ax = style.axes(height=3.2)
    above = persons.above.loc[-3.5:3.5]
    for name, colour in zip(above, style.SERIES, strict=False):
        lead = above[name] - above[reference]
        ax.plot(lead, color=colour)
        at = lead.abs().loc[:0].idxmax()
        ax.annotate(name, (at, lead[at]), (-3, 6), textcoords="offset points", color=colour)
    ax.axvline(persons.cut, color=style.GREY, linestyle=":", linewidth=1)
    ax.text(persons.cut + 0.05, 0.95, "Edge of the top decile", transform=ax.get_xaxis_transform())
    ax.set(xlabel="Cut x (logits)", ylabel=f"Pr(θ > x), minus {reference}'s")
    ax.margins(y=0.12)
    return ax.figure  # type: ignore[return-value]


@style.styled
def unequal_information(matched: pd.DataFrame) -> Figure:
    """From `matched_concordance`: each rule's concordance, less that of one form of equal w̄."""
    ax = style.axes(height=3.8)
    gains = matched.sub(matched.same_w_bar, axis=0)
    ax.plot(gains.same_items, "--", color=style.GREY, label="One form, as many items")
    ax.plot(gains.pairwise, color=style.FAINT, linewidth=6)
    for rule in gains.columns.intersection(list(RULES)):
        label = "Posterior mean, on the bound" if rule == "pm" else RULES[rule]
        ax.plot(gains[rule], label=label, markevery=10, linewidth=1.2, **_MARKS[rule])
    ax.plot(gains.same_w_bar, ":", color=style.GREY, label=r"One form, equal $\bar w$")
    ax.set(xlabel=r"Reliability $\bar w$ of the mixed design", ylabel="Gain in concordance")
    ax.set_ylim(-0.15 * gains.same_items.max(), None)
    style.label_lines(ax, gap=0.055)
    return ax.figure  # type: ignore[return-value]


@style.styled
def rules_by_design(graded: pd.DataFrame, panels: Mapping[str, str]) -> Figure:
    """From `grade_rules`: a row for each design, a mark for each rule, and a panel per column.

    A bar marks the pairwise bound on concordance, and the deserved share of the places.
    """
    designs = list(graded.index.unique("design"))
    size = (style.WIDTH, 1.3 + 0.55 * len(designs))
    figure, axes = plt.subplots(1, len(panels), figsize=size, sharey=True, squeeze=False)
    for ax, (column, label) in zip(axes[0], panels.items(), strict=True):
        _rule_marks(ax, graded, column, designs)
        ax.set(xlabel=label, yticks=range(len(designs)), yticklabels=designs)
    axes[0, 0].set_ylim(len(designs) - 0.5, -0.5)
    figure.legend(*axes[0, -1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _rule_marks(ax: Axes, graded: pd.DataFrame, column: str, designs: list[str]) -> None:
    for place, rule in enumerate(RULES):
        if (rule, column) == ("tail", "concordance"):  # It serves one cut, not the whole order.
            continue
        values = graded[column].xs(rule, level="rule").loc[designs]
        rows = [row + 0.14 * (place - 2) for row in range(len(designs))]
        ax.plot(values, rows, linestyle="none", label=RULES[rule], **_MARKS[rule])
    ideal = {"concordance": "bound", "first_form": "deserved"}.get(column)
    for row, design in enumerate(designs):
        ax.axhline(row + 0.5, color=style.FAINT, linewidth=0.8)
        if ideal:
            ax.vlines(graded.loc[design, ideal].iloc[0], row - 0.4, row + 0.4, color=style.GREY)
    if column != "concordance":
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
