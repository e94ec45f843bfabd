"""Figures with a row for each person, whether there are five or a million."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from lib.arrays import IntArray

MOST_NAMED = 70
_LONGEST_NAME = 24
_SMALLEST_TYPE = 5.5


def evenly(rows: IntArray, most: int) -> IntArray:
    """At most `most` evenly spaced entries, with the first and the last among them."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]


def height_for(persons: int) -> float:
    """A height in inches that gives each person a named row, if there are few enough."""
    return 4.2 if persons > MOST_NAMED else max(2.2, 1 + min(0.2 * persons, 2 + 0.075 * persons))


def number_axis(axis: Axis) -> None:
    """Tick whole numbers, with thousands separated."""
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def label_rows(ax: Axes, ids: Iterable[str], persons: int, title: str) -> None:
    """Name the rows 1 to `persons` by their ids if these fit, and otherwise count them."""
    ax.set_ylim(0.5, persons + 0.5)
    ax.set_ylabel(title)
    size = min(9, 72 * ax.bbox.height / ax.figure.dpi / persons)
    if persons > MOST_NAMED or size < _SMALLEST_TYPE:
        number_axis(ax.yaxis)
        return
    names = [shortened(name) for name in ids]
    # An id is the user's text, in which a dollar sign does not start a formula.
    ax.set_yticks(range(1, persons + 1), names, fontsize=size, parse_math=False, usetex=False)
    ax.tick_params(axis="y", length=0)


def shortened(name: str) -> str:
    """On one line, and without its middle if it is long: ids often differ only at the end."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
