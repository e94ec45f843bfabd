"""A figure on real tests. It takes what `lib.studies.practice.bundles.held_out_audits` returns."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lib.auditing.result import MATERIAL_RATIO
from lib.figures import style

_TITLES = {"by order": "First half against second", "by bundle": "Halves that keep bundles whole"}
_MARKS = {
    "ignored": ("Independent items", style.ORANGE, "s", -0.16),
    "found": ("With bundles", style.INK, "o", 0.16),
}


@style.styled
def audits_before_and_after(audits: pd.DataFrame) -> Figure:
    """Each test's real errors over those stated, with 99 % intervals, without and with bundles."""
    before = audits[audits["bundles"] == "ignored"]
    order = before.groupby("test")["ratio"].max().sort_values(ascending=False).index
    size = style.WIDTH, 1.4 + 0.26 * len(order)
    figure, panels = plt.subplots(1, 2, figsize=size, sharex=True, sharey=True)
    for ax, (split, title) in zip(panels, _TITLES.items(), strict=True):
        ax.axvspan(1 / MATERIAL_RATIO, MATERIAL_RATIO, color=style.FAINT, alpha=0.6, linewidth=0)
        ax.axvline(1, color=style.GREY, linewidth=0.8)
        for bundles, (label, colour, marker, shift) in _MARKS.items():
            chosen = audits[(audits["split"] == split) & (audits["bundles"] == bundles)]
            rows, places = chosen.set_index("test").loc[order], np.arange(len(order)) + shift
            ax.hlines(places, rows["lower"], rows["upper"], color=colour, linewidth=1)
            ax.plot(rows["ratio"], places, marker, color=colour, markersize=4, label=label)
        ax.set_title(title)
    panels[0].set_yticks(np.arange(len(order)), order)
    panels[0].set_ylim(len(order) - 0.4, -0.6)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.supxlabel("Real errors, as a multiple of those stated", fontsize=10)
    return figure
