"""Each unit's own result against its size, within the limits of chance."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import (
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    PercentFormatter,
)

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.checks.funnel import Funnel, zone_names
from lib.errors import InputError, check_switch
from lib.figures import style
from lib.figures.leagues.labels import name_points
from lib.fits.base import BaseFit, check_fit

FUNNEL_HEIGHT = 4.6
_MARGIN = 1.15
_NAMES_TO_THE_INCH = 3


def funnel(fit: BaseFit, ax: Axes | None = None, *, lower_is_better: bool | None = None) -> Figure:
    """Each unit's unshrunken result against its size or precision, with 95% and 99.8% limits.

    The shaded limits are those of chance alone, if every unit were truly average. For counts they
    are binomial or Poisson, and a suppressed count is a bar. With case mix, the result is observed
    over expected. The lines are wider limits, which add the fitted spread between units of that
    size. Units outside the shading are named, the furthest first, as far as there is room.

    Given `lower_is_better`, True or False, the key calls the two sides better and worse.

    >>> import lib
    >>> fit = lib.fit_estimates(lib.datasets.league("london_schools"), prior="gaussian")
    >>> figure = lib.figures.funnel(fit)
    """
    check_fit(fit)
    if lower_is_better is not None:
        check_switch("lower_is_better", lower_is_better)
    if (own := fit.own_results()) is None:
        raise InputError(
            f"A funnel plot needs each {fit.noun}'s own estimate with its size or standard error, "
            f"and this is {fit.called}. Use lib.figures.caterpillar."
        )
    return draw_funnel(fit, Funnel(own), ax, lower_is_better)


@style.styled
def draw_funnel(
    fit: BaseFit, found: Funnel, ax: Axes | None, lower_is_better: bool | None
) -> Figure:
    """`funnel`, for a caller who has the limits."""
    own, ax = found.own, style.axes(ax, height=FUNNEL_HEIGHT)
    # With case mix, rates are shown over the average rate, and sizes as expected events.
    unit = 1.0 if own.cases is None else own.average

    def across(size: FloatArray) -> FloatArray:
        return size**-0.5 if own.noise == "normal" else size * unit

    reach = _MARGIN**2 if own.noise == "normal" else _MARGIN
    ends = own.size.min() / reach, own.size.max() * reach
    fine, coarse = np.geomspace(*ends, 200), np.geomspace(*ends, 30)
    narrow, wide = found.limits(fine) / unit, found.limits(coarse, wide=True) / unit
    for at, (level, shade, dashes) in enumerate((("99.8%", 0.17, ":"), ("95%", 0.4, "--"))):
        band = narrow[:, at], narrow[:, -1 - at]
        ax.fill_between(
            across(fine), *band, color=style.SKY, alpha=shade, lw=0, label=f"Chance, {level}"
        )
        lines = ax.plot(across(coarse), wide[:, [at, -1 - at]], dashes, color=style.GREY, lw=1)
        lines[0].set_label(f"With true spread, {level}")
    ax.axhline(own.average / unit, color=style.INK, linewidth=0.8)

    low, high = own.low / unit, own.high / unit
    bottom, top = _view(found, unit)
    points = np.column_stack([across(own.size), ((low + high) / 2).clip(bottom, top)])
    ax.set(xscale="log", xlim=across(np.array(ends)))
    ax.set_ylim(bottom - 0.05 * (top - bottom), top + 0.05 * (top - bottom))
    zones = found.zones["funnel"]
    _mark(ax, points, low, high, zones, lower_is_better)
    _label_axes(ax, fit, found)

    outside = np.flatnonzero(zones != 2)
    distance = (np.abs(low + high - 2 * own.average / unit) * np.sqrt(own.size))[outside]
    inner = zones[outside] % 2
    most = int(_NAMES_TO_THE_INCH * ax.bbox.width / ax.figure.dpi)
    named = outside[np.lexsort([fit.ids[outside].astype(str), -distance, inner])][:most]
    name_points(ax, points[named], list(map(str, fit.ids[named])), points)
    return cast(Figure, ax.get_figure(root=True))


def _view(found: Funnel, unit: float) -> tuple[float, float]:
    """All the results and a typical unit's limits, unless a few would flatten the rest."""
    own = found.own
    small, typical = found.limits(np.quantile(own.size, [0.1, 0.5]))[:, [0, -1]]
    body = np.quantile(np.r_[own.low, own.high], [0.01, 0.99])
    low, high = min(small[0], body[0]), max(small[1], body[1])
    bottom = max(min(own.low.min(), typical[0]), low - (high - low) / 2)
    top = min(max(own.high.max(), typical[1]), high + (high - low) / 2)
    return bottom / unit, top / unit


def _mark(
    ax: Axes,
    points: FloatArray,
    low: FloatArray,
    high: FloatArray,
    zones: IntArray,
    lower_is_better: bool | None,
) -> None:
    """Units outside the 95% limits are in colour, and filled if outside the 99.8% ones too."""
    area = float(np.clip(1500 / len(points) ** 0.85, 4, 26))
    colours = (style.VERMILION, style.BLUE)[:: -1 if lower_is_better is False else 1]
    exact, within = low == high, zones == 2
    faint = 0.75 if len(points) < 500 else 0.4

    def dots(at: BoolArray, size: float, **look: Any) -> None:
        if at.any():
            ax.scatter(points[at, 0], points[at, 1], size, **look)

    dots(within & exact, area, color=style.INK, alpha=faint, linewidths=0, zorder=3)
    ax.vlines(
        points[~exact, 0], low[~exact], high[~exact], style.INK, lw=area / 16, alpha=faint / 2
    )
    for zone in (3, 4, 1, 0):
        at, colour, marker = zones == zone, colours[zone < 2], "Ds"[zone < 2]
        beyond = np.count_nonzero(zones <= zone if zone < 2 else zones >= zone)
        label = f"{zone_names(lower_is_better)[zone].capitalize()} ({beyond:,})"
        face, line = "white" if zone % 2 else colour, min(1, area / 10)
        dots(at, area, marker=marker, label=label, fc=face, ec=colour, lw=line, zorder=4)
    for off, marker in ((low > points[:, 1], "^"), (high < points[:, 1], "v")):
        dots(
            off, 70, marker=marker, label="Off the scale", fc="none", ec=style.INK, lw=0.6, zorder=5
        )


def _label_axes(ax: Axes, fit: BaseFit, found: Funnel) -> None:
    own = found.own
    left, right = sorted(ax.get_xlim())
    steps = (1,) if right > 3000 * left else (1, 2, 5) if right > 5 * left else (1, 1.5, 2, 3, 5, 7)
    if right > 2.5 * left:
        ax.xaxis.set_major_locator(LogLocator(subs=steps))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.10g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    if fit.in_percent and own.cases is None:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    across, up = {
        "normal": ("Standard error (more precise to the right)", "Estimate, unshrunken"),
        "binomial": ("Cases", "Observed rate"),
        "poisson": ("Expected events", "Observed over expected"),
    }[own.noise if own.cases is None else "poisson"]
    ax.set(xlabel=across, ylabel=up)
    narrow = ax.bbox.width / ax.figure.dpi < 4.5
    handles, labels = ax.get_legend_handles_labels()
    order = [2, 0, 3, 1, *range(4, len(labels))]
    ax.legend(
        [handles[at] for at in order],
        [labels[at] for at in order],
        loc="lower center",
        bbox_to_anchor=(0.45 if narrow else 0.48, 1),
        ncols=2 if narrow else min(4, -(-len(labels) // 2)),
        fontsize=7,
        columnspacing=0.9,
        handletextpad=0.4,
        handlelength=1.6,
    )
