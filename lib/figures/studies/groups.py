"""Figures for the chapter on groups."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.pyplot import subplots

from lib.arrays import FloatArray
from lib.figures import style


@style.styled
def groups_against_truth(truth: FloatArray, tables: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each table of group means. An interval that misses the `truth` is coloured."""
    figure, panels = subplots(1, len(tables), sharex=True, sharey=True, squeeze=False)
    for ax, (title, table) in zip(panels[0], tables.items(), strict=True):
        missed = ((truth < table["lower"]) | (table["upper"] < truth)).to_numpy()
        ax.axline((0, 0), slope=1, color=style.GREY, linewidth=0.8)
        for rows, colour, face in ((~missed, style.INK, "white"), (missed, style.VERMILION, None)):
            ax.vlines(truth[rows], table["lower"][rows], table["upper"][rows], colour, lw=1)
            ax.plot(truth[rows], table["mean"][rows], "o", color=colour, mfc=face, markersize=3.5)
        ax.set(title=title, xlabel="True mean, in logits")
        count = f"{missed.sum()} of {len(missed)} intervals miss"
        ax.text(0.04, 0.93, count, color=style.VERMILION, transform=ax.transAxes)
    panels[0, 0].set_ylabel("Estimate, with 90% interval")
    return figure


@style.styled
def differences(
    table: pd.DataFrame, label: str, mark: tuple[float, str] = (0, ""), ax: Axes | None = None
) -> Axes:
    """A line for each row's `mean`, `lower` and `upper`, and a named vertical line at `mark`."""
    ax, rows = style.axes(ax, 1.0 + 0.36 * len(table)), np.arange(len(table))
    ax.axvline(mark[0], color=style.GREY, linewidth=0.8)
    ax.text(mark[0], 1.02, mark[1], transform=ax.get_xaxis_transform(), ha="center", fontsize=9)
    ax.hlines(rows, table["lower"], table["upper"], color=style.SKY, linewidth=4)
    ax.plot(table["mean"], rows, "o", color=style.INK)
    ax.set_yticks(rows, table.index)
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel=f"{label}, with 90% interval")
    ax.tick_params(axis="y", length=0)
    return ax
