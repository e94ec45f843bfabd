"""Figures of rank uncertainty, for any fit."""

from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lib.decisions.tiers import Tiers
from lib.errors import InputError, check_switch
from lib.figures import style
from lib.figures.people import MOST_NAMED, evenly, height_for, label_rows, number_axis, shortened
from lib.fits.base import BaseFit, check_fit, places
from lib.posterior.ranking.pairs import pair_probabilities

_MOST_LINES = 150
_MOST_POINTS = 2000
_LABEL_INCHES = 0.12
MOST_PAIRED = 400
_MOST_NUMBERED = 12
_PAIR_STEPS = (0, 0.05, 0.2, 0.8, 0.95, 1)
_PAIR_COLOURS = ListedColormap([style.VERMILION, "#F0C7A6", "#F1F1F1", "#A6CEE4", style.BLUE])


@style.styled
def caterpillar(
    fit: BaseFit,
    ax: Axes | None = None,
    *,
    tiers: Tiers | None = None,
    level: float = 0.9,
    lower_is_better: bool | None = None,
) -> Figure:
    """Everybody's expected rank and rank interval, in order, with `tiers` as shaded bands.

    Given `lower_is_better`, True or False, or tiers that were, it shows places and starts with the
    best.

    Rows carry their ids where there is room. Many persons are drawn as one band. For ids in a
    script that the default font lacks, set Matplotlib's "font.family" first.

    >>> import lib
    >>> schools = lib.datasets.league("london_schools")
    >>> fit = lib.fit_estimates(schools.estimate, schools.se, "gaussian", ids=schools.id)
    >>> figure = lib.figures.caterpillar(fit, tiers=lib.tiers(fit))
    """
    check_fit(fit)
    if tiers is not None and not (
        isinstance(tiers, Tiers) and np.array_equal(tiers.persons["id"], fit.ids)
    ):
        raise InputError("tiers must be the result of lib.tiers for the same fit.")
    persons, n = fit.persons(level=level), fit.n_persons
    if lower_is_better is None and tiers is not None:
        lower_is_better = tiers.lower_is_better
    word, first = "rank", "lowest"
    if lower_is_better is not None:
        check_switch("lower_is_better", lower_is_better)
        word, first, tiers = "place", "best", tiers and tiers.from_best(lower_is_better)
        persons = persons[["id"]].assign(**places(persons, n, lower_is_better))
    order = np.lexsort([fit.ids.astype(str), persons[f"{word}_mean"].to_numpy(float)])
    shown = evenly(order[:n], _MOST_POINTS)
    rows, place = persons.iloc[shown], np.linspace(1, n, len(shown))
    mean, lower, upper = (rows[f"{word}_{x}"].to_numpy(float) for x in ("mean", "lower", "upper"))

    ax = style.axes(ax, height=height_for(n))
    if n <= _MOST_LINES:
        # A rank takes up a unit of the axis, so that an interval of one rank can still be seen.
        ax.hlines(place, lower - 0.5, upper + 0.5, color=style.SKY, linewidth=min(4, 130 / n))
        ax.plot(mean, place, "o", color=style.INK, markersize=np.clip(180 / n, 1.5, 5))
    else:
        ax.fill_betweenx(place, lower, upper, step="mid", color=style.SKY, alpha=0.6, linewidth=0)
        ax.plot(mean, place, color=style.INK, linewidth=1.2)
    ax.set_xlim(0.5, n + 0.5)
    ax.set_xlabel(f"{word.title()} (1 is the {first}), with {100 * level:g}% interval")
    number_axis(ax.xaxis)
    label_rows(ax, rows["id"], n, f"In order of expected {word}")
    if lower_is_better is not None:
        ax.invert_yaxis()
    if tiers is not None:
        _shade(ax, tiers.table, n)
    return cast(Figure, ax.figure)


def _shade(ax: Axes, table: pd.DataFrame, n: int) -> None:
    """Shade alternate tiers, and name as many as have room."""
    named, gap = -np.inf, n * _LABEL_INCHES * ax.figure.dpi / ax.bbox.height
    for tier, size, last in zip(table["tier"], table["size"], table["size"].cumsum(), strict=True):
        first = last - size + 1
        if tier % 2 == 0:
            ax.axhspan(first - 0.5, last + 0.5, color=style.FAINT, alpha=0.55, lw=0, zorder=0)
        middle = (first + last) / 2
        if middle - named >= gap:
            place = ax.get_yaxis_transform()
            ax.text(1.015, middle, f"Tier {tier}", transform=place, va="center", fontsize=8)
            named = middle


@style.styled
def all_pairs(fit: BaseFit, ax: Axes | None = None, *, lower_is_better: bool = False) -> Figure:
    """The probability that each row is truly better than each column, with the best first.

    The pale band along the diagonal holds the pairs whose order the data leave open. Rows carry
    their ids where there is room. Of more than 400, an evenly spaced 400 are shown.

    >>> import lib
    >>> figure = lib.figures.all_pairs(lib.fit_estimates(lib.datasets.league("pisa_countries")))
    """
    check_fit(fit)
    check_switch("lower_is_better", lower_is_better)
    ranked, n = np.flatnonzero(fit.classes >= 0), fit.n_persons
    expected = fit.averages.rank_mean[fit.classes[ranked]] * (1 if lower_is_better else -1)
    shown = evenly(ranked[np.lexsort([fit.ids[ranked].astype(str), expected])], MOST_PAIRED)
    above = pair_probabilities(fit.posteriors, fit.classes[shown])
    better = above.T if lower_is_better else above
    np.fill_diagonal(better, np.nan)

    ax = style.axes(ax, height=pairs_height(n))
    colours = _PAIR_COLOURS.with_extremes(bad=style.GREY)
    norm, ends = BoundaryNorm(_PAIR_STEPS, colours.N, clip=True), (0.5, n + 0.5, n + 0.5, 0.5)
    image = ax.imshow(better, colours, norm, interpolation="nearest", extent=ends)
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.6, pad=0.02, format="{x:.0%}")
    bar.set_label("Probability that the row is the better")
    bar.outline.set_visible(False)
    ax.spines[:].set_visible(False)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    if n > MOST_NAMED:
        number_axis(ax.xaxis)
        number_axis(ax.yaxis)
        label = "In order of expected place (1 is the best)"
        ax.set(xlabel=label, ylabel=label)
    else:
        _name_pairs(ax, [shortened(name) for name in fit.ids[shown]], better)
    return cast(Figure, ax.figure)


def pairs_height(persons: int) -> float:
    """The height of `all_pairs`, in inches."""
    return min(3.6 + 0.1 * persons, 6.2)


def _name_pairs(ax: Axes, names: list[str], better: np.ndarray) -> None:
    """Rule the cells, name them, and give their values if there is room."""
    n, at = len(names), np.arange(1, len(names) + 1)
    size = min(9, 55 * ax.bbox.height / ax.figure.dpi / n)
    text: dict[str, Any] = {"fontsize": size, "parse_math": False, "usetex": False}
    ax.set_xticks(at, names, rotation=90 * (max(map(len, names)) > 2 or n > 30), **text)
    ax.set_yticks(at, names, **text)
    ax.tick_params(length=0)
    for rule in (ax.hlines, ax.vlines):
        rule(at[1:] - 0.5, 0.5, n + 0.5, color="white", linewidth=min(1, 20 / n))
    if n <= _MOST_NUMBERED:
        for row, column in zip(*np.nonzero(~np.eye(n, dtype=bool)), strict=True):
            value = better[row, column]
            ink = style.INK if _PAIR_STEPS[1] <= value < _PAIR_STEPS[-2] else "white"
            shown = ">99" if value > 0.995 else "<1" if value < 0.005 else f"{100 * value:.0f}"
            ax.text(column + 1, row + 1, shown, color=ink, size=7.5, ha="center", va="center")


def crowding(persons: pd.DataFrame) -> pd.Series:
    """For each row of `fit.persons()`, the number of others within one posterior SD of its PM.

    >>> crowding(pd.DataFrame({"pm": [0.0, 0.5, 3.0], "psd": [1.0, 0.2, 1.0]})).tolist()
    [1, 0, 0]
    """
    scored = persons[["pm", "psd"]].dropna()
    ordered, pm, sd = np.sort(scored["pm"]), scored["pm"], scored["psd"]
    near = np.searchsorted(ordered, pm + sd, side="right") - np.searchsorted(ordered, pm - sd)
    return pd.Series(near - 1, index=scored.index, name="crowding").reindex(persons.index)


@style.styled
def rank_crowding(fit: BaseFit, ax: Axes | None = None) -> Figure:
    """Rank SD against the number of others who are within one posterior SD, shaded by that SD.

    The line is half that number, which is about what the rank SD is where the crowd is even.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("verbal_aggression"), prior="gaussian")
    >>> figure = lib.figures.rank_crowding(fit)
    """
    check_fit(fit)
    persons = fit.persons()
    points = persons[["pm", "psd", "rank_sd"]].assign(crowding=crowding(persons)).dropna()
    points = points.drop_duplicates().sort_values("pm")
    points = points.iloc[evenly(np.arange(len(points)), _MOST_POINTS)]

    ax = style.axes(ax)
    size = np.clip(4000 / len(points), 6, 30)
    dots = ax.scatter(points["crowding"], points["rank_sd"], size, points["psd"], cmap="cividis")
    ax.axline((0, 0), slope=0.5, color=style.GREY, linewidth=1, linestyle=":", zorder=0)
    ax.set(xlabel="Others within one posterior SD", ylabel="Posterior SD of the rank")
    ax.set_xlim(right=max(ax.get_xlim()[1], 1))
    ax.set_ylim(bottom=0)
    number_axis(ax.xaxis)
    figure = cast(Figure, ax.figure)
    figure.colorbar(dots, ax=ax, label="Posterior SD of θ", ticks=MaxNLocator(5))
    return figure
