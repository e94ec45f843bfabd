"""A map of the items that have more in common than the trait."""

from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from lib.checks.pairs import check_pairs
from lib.figures import style
from lib.figures.people import shortened
from lib.fits.base import BaseFit

MAP_HEIGHT = 5.8
_MARGIN, _NAMES_TO_THE_INCH = 0.8, 11
_MOST_MARKED = 80
_NARROWEST_SCALE = 0.25
_COLOURS = LinearSegmentedColormap.from_list(
    "excess", [style.BLUE, "white", style.VERMILION]
).with_extremes(bad=style.FAINT)


def residual_correlations(fit: BaseFit, ax: Axes | None = None) -> Figure:
    """A heat map of the `excess` of `lib.check_pairs`, with each bundle gathered and outlined.

    Dots mark the flagged pairs, where there is room. A pair that too few persons answered is grey.

    >>> import lib
    >>> figure = lib.figures.residual_correlations(lib.fit(lib.datasets.load("pisa_reading")))
    """
    return pair_map(fit, check_pairs(fit), ax)


@style.styled
def pair_map(fit: BaseFit, pairs: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """`residual_correlations`, for a caller who has the result of `check_pairs`."""
    bundles = _disjoint_bundles(fit)
    order = pd.Index(
        [*(x for items in bundles for x in items), *fit.fitted_items().responses.items]
    )
    order = order.unique()
    count, row, column = len(order), *(order.get_indexer(pairs[x]) for x in ("first", "second"))
    excess = np.full((count, count), np.nan)
    excess[row, column] = excess[column, row] = pairs["excess"]
    # Chance alone must look pale, however few the persons.
    limit = max(_NARROWEST_SCALE, 4 / np.sqrt(pairs["n"].median())) if len(pairs) else 1.0

    ax = style.axes(ax, height=MAP_HEIGHT)
    image = ax.imshow(excess, cmap=_COLOURS, vmin=-limit, vmax=limit, interpolation="nearest")
    _name_items(ax, list(order))
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.6, pad=0.02, extend="both")
    bar.set_label("Q3, less that expected")
    if count <= _MOST_MARKED:
        flagged = (pairs["flag"] != "").to_numpy()
        dots = np.r_[row[flagged], column[flagged]], np.r_[column[flagged], row[flagged]]
        ax.plot(*dots, "o", color=style.INK, markersize=min(5, 70 / count), markeredgewidth=0)
    start = -0.5
    for size in map(len, bundles):
        outline = Rectangle((start, start), size, size, fill=False, clip_on=False, zorder=3)
        outline.set(edgecolor=style.INK, linewidth=np.clip(60 / count, 0.5, 1.4))
        ax.add_patch(outline)
        start += size
    ax.spines[:].set_visible(False)
    return cast(Figure, ax.figure)


def _disjoint_bundles(fit: BaseFit) -> list[tuple[str, ...]]:
    """One order of the items cannot gather a bundle that cuts across an earlier one."""
    found, taken = [], set[str]()
    for layer in fit.bundle_layers:
        for items in layer.values():
            if taken.isdisjoint(items):
                found.append(items)
                taken.update(items)
    return found


def _name_items(ax: Axes, items: list[str]) -> None:
    """Every item if there is room, and otherwise evenly spaced ones."""
    inches = ax.bbox.width / ax.figure.dpi
    room = max(4, int((inches - _MARGIN) * _NAMES_TO_THE_INCH))
    step = 1 if len(items) <= room else -(-3 * len(items) // (2 * room))
    places, names = range(0, len(items), step), [shortened(item) for item in items[::step]]
    size = min(9, 6 * room / len(names))
    text: dict[str, Any] = {"fontsize": size, "parse_math": False, "usetex": False}
    ax.set_xticks(places, names, rotation=90, **text)
    ax.set_yticks(places, names, **text)
    ax.tick_params(length=0 if step == 1 else 2)
