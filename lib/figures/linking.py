"""Items that work differently by group, and anchors that have drifted."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import ndtri

from lib.checks.invariance import Invariance
from lib.errors import check_type
from lib.figures import style
from lib.linking.departures import SMALLEST_EFFECT

_MOST_ITEMS = 40
_MOST_NAMED = 5  # groups, each with its own marker
_MARKERS = "osD^v"


def invariance_height(found: Invariance) -> float:
    """A height in inches that gives each item its row."""
    items, groups = found.table[["item", "group"]].nunique()
    return float(1.3 + min(items, _MOST_ITEMS) * (0.22 if 1 < groups <= _MOST_NAMED else 0.19))


@style.styled
def invariance(found: Invariance, ax: Axes | None = None) -> Axes:
    """Each item's effect in each group. A flagged one is coloured, and has its 90 % interval.

    With a single comparison, every effect has its interval. Effects within the band are too small
    to be flagged. Of over 40 items, those with the clearest effects are drawn.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("verbal_aggression"), prior="gaussian")
    >>> len(invariance(lib.check_invariance(fit, by="gender")).get_yticklabels())
    24
    """
    check_type("found", found, Invariance, "the result of lib.check_invariance")
    table = found.table.assign(flagged=found.table["flag"].str.contains("harder|easier"))
    by_item = table.groupby("item", sort=False).agg(flagged=("flagged", "any"), p=("p", "min"))
    clearest = by_item.sort_values(["flagged", "p"], ascending=[False, True], kind="stable")
    items = by_item.index[by_item.index.isin(clearest.index[:_MOST_ITEMS])]
    table = table[table["item"].isin(items)]
    codes, groups = pd.factorize(table["group"])
    named = 1 < len(groups) <= _MOST_NAMED
    offsets = (codes - codes.max() / 2) * 0.7 / len(groups) * named
    table = table.assign(row=items.get_indexer(pd.Index(table["item"])) + offsets)

    ax = style.axes(ax, invariance_height(found))
    ax.axvspan(-SMALLEST_EFFECT, SMALLEST_EFFECT, color=style.FAINT, alpha=0.6, linewidth=0)
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    for code in range(len(groups) if named else 1):
        rows, marker = table[codes == code] if named else table, _MARKERS[code]
        colours = np.where(rows["flagged"], style.VERMILION, style.GREY)
        barred = (rows["flagged"] | (len(groups) == 1)).to_numpy()
        reach = ndtri(0.95) * rows["se"]
        ends = (rows["effect"] - reach)[barred], (rows["effect"] + reach)[barred]
        ax.hlines(rows["row"][barred], *ends, colors=colours[barred].tolist(), linewidth=1)
        faces = np.where(rows["flagged"], style.VERMILION, "white").tolist()
        ax.scatter(
            rows["effect"], rows["row"], 18, faces, marker=marker, ec=colours.tolist(), zorder=3
        )
    if named:
        keys = [
            ax.plot([], [], x, color=style.GREY, mfc="white")[0] for x in _MARKERS[: len(groups)]
        ]
        key = ax.legend(
            keys, map(str, groups), ncols=len(groups), loc="lower right", bbox_to_anchor=(1, 1)
        )
        for text in key.get_texts():
            text.set_parse_math(False)
    ax.set_yticks(range(len(items)), [name[:30] for name in items], fontsize=8, parse_math=False)
    ax.set_ylim(len(items) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", linewidth=0.4)
    who = f'Harder for "{groups[0]}" than for' if len(groups) == 1 else "Harder than for"
    label = "Harder than before" if list(groups) == [""] else f"{who} {found.against}"
    ax.set_xlabel(f"{label}, in logits", parse_math=False)
    if len(items) < len(by_item):
        ax.set_ylabel(f"The clearest {len(items)} of {len(by_item):,} items")
    return ax
