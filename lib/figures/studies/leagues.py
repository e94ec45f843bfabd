"""The figures of the chapter on league tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lib.arrays import FloatArray
from lib.figures import style


@style.styled
def rate_likelihoods(rates: FloatArray, curves: Mapping[str, FloatArray], mark: float) -> Axes:
    """Likelihoods of a rate, each over its own maximum, with a line at the rate `mark`."""
    ax = style.axes(height=3.0)
    for label, curve in curves.items():
        (line,) = ax.plot(rates, curve / curve.max())
        at = len(rates) // 8
        place = rates[at], curve[at] / curve.max()
        ax.annotate(
            label, place, (4, -14), textcoords="offset points", color=line.get_color(), fontsize=9
        )
    ax.axvline(mark, color=style.GREY, linestyle="--", linewidth=1)
    ax.set(xscale="log", xlabel="True death rate", ylabel="Likelihood, over its maximum")
    ax.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%")
    return ax


@style.styled
def nested_rank_sets(sets: Mapping[str, pd.DataFrame], order: pd.Series) -> Axes:
    """Results of `rank_sets`, the widest first, drawn as places from the top.

    `order` has a value for each row, by which they are sorted with the highest at the top.
    """
    ax, rows = style.axes(height=0.9 + 0.15 * len(order)), np.argsort(order.to_numpy())
    for (label, table), colour in zip(
        sets.items(), (style.FAINT, style.SKY, style.INK), strict=False
    ):
        lower, upper = table[["rank_lower", "rank_upper"]].to_numpy(float)[rows].T
        names, left = table["id"].to_numpy()[rows], len(rows) + 0.5 - upper
        height = 0.3 if colour == style.INK else 0.8
        ax.barh(names, upper - lower + 1, height, left, color=colour, label=label)
    ax.set(xlabel="Place (1 is the best)", xlim=(0.5, len(rows) + 0.5), ylim=(-1, len(rows)))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.tick_params(axis="y", labelsize=7.5, length=0)
    ax.legend(loc="upper right", reverse=True)
    return ax


@style.styled
def information_by_cut(shares: FloatArray, kept: FloatArray, others: Mapping[str, float]) -> Axes:
    """The information that one cut keeps, by the share who pass it, below that of finer grades."""
    ax = style.axes(height=3.2)
    ax.plot(shares, kept, color=style.INK)
    ax.annotate(
        "Pass or fail", (0.5, kept.max()), (0, -16), textcoords="offset points", ha="center"
    )
    lines = [
        ax.plot([0, 1], [value] * 2, color=colour, label=label)[0]
        for (label, value), colour in zip(others.items(), style.SERIES[1:], strict=False)
    ]
    ax.set(xlabel="Share of all pupils who pass", ylabel="Information kept", ylim=(0, 1))
    ax.set_xlim(0, 1)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:.0%}")
    style.label_lines(ax, lines)
    return ax
