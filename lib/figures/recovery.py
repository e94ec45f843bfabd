"""Figures on what rank recovery depends on, and on how much information it needs."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lib.figures import style
from lib.models.shapes import SHAPES, as_shape
from lib.theory.gaussian import gaussian_recovery
from lib.theory.shape_effect import ShapeEffect, near_tie_mass


@style.styled
def concordance_curves(effect: ShapeEffect) -> Figure:
    """Concordance against w̄ for each shape, beside the gap between shapes at equal w̄."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(style.WIDTH, 3.5), width_ratios=[3, 2])
    for name, curve in effect.curves.groupby("shape", sort=False):
        colour = style.SHAPE_COLOURS.get(str(name))
        left.plot(curve.reliability, curve.concordance, ".-", color=colour, label=name)
    left.set(xlabel=r"Reliability $\bar w$", ylabel="Concordance", title="Four shapes")
    style.label_lines(left)
    right.plot(effect.gaps, color=style.INK)
    right.plot(effect.gap_at, effect.gap, "o", color=style.INK)
    right.set(xlabel=r"Reliability $\bar w$", ylabel="Highest minus lowest concordance")
    right.set(ylim=(0, 1.15 * effect.gap), title="The gap between them")
    return figure


@style.styled
def crowded_shapes() -> Figure:
    """The four densities, each with its share of pairs that are less than 0.25 apart."""
    figure, panels = plt.subplots(1, len(SHAPES), figsize=(style.WIDTH, 2.2), sharey=True)
    theta = np.linspace(-3, 3.5, 400)
    for ax, name in zip(panels, SHAPES, strict=True):
        density, colour = as_shape(name).density(theta), style.SHAPE_COLOURS[name]
        ax.fill_between(theta, density, color=colour, alpha=0.2, linewidth=0)
        ax.plot(theta, density, color=colour)
        ax.set(title=f"{name.capitalize()}: {near_tie_mass(name):.1%}", xlabel="θ (logits)")
    panels[0].set(ylabel="Density", ylim=(0, None))
    return figure


@style.styled
def decile_recovery(
    published: Mapping[str, tuple[float, float]], tests: pd.DataFrame | None = None
) -> Figure:
    """The share of an extreme decile that is found, against ρ, over published ranges of ρ.

    `tests` adds numbered points from its columns `reliability`, `top` and `bottom`.
    """
    figure, (ax, ranges) = plt.subplots(
        2, 1, figsize=(style.WIDTH, 5.4), sharex=True, height_ratios=[3, 1.15]
    )
    rho = np.sin(np.linspace(0.3, 1.56, 80)) ** 2
    curves = pd.DataFrame(map(gaussian_recovery, rho), index=rho)
    for column, name, dashes in [("hit_phat", r"$\hat P$", "-"), ("hit_pbar", r"$\bar P$", "--")]:
        ax.plot(curves[column], dashes, color=style.INK)
        ax.text(0.33, curves[column].asof(0.33) + 0.03, name, fontsize=12)
    if tests is not None:
        ax.vlines(tests.reliability, tests.bottom, tests.top, color=style.GREY, linewidth=0.8)
        ax.plot(tests.reliability, tests.top, "^", color=style.ORANGE, label="Top decile")
        ax.plot(tests.reliability, tests.bottom, "v", color=style.PURPLE, label="Bottom decile")
        tips = zip(tests.reliability, tests[["top", "bottom"]].max(axis=1), strict=True)
        for number, (x, y) in enumerate(tips, start=1):
            ax.text(x, y + 0.025, str(number), ha="center", fontsize=9)
        ax.legend(loc="upper left", title="Real data", alignment="left")
    ax.set(ylabel="Share of the true decile found", xlim=(0.1, 1), ylim=(0, 1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    for row, (name, span) in enumerate(published.items()):
        ranges.plot(span, [-row, -row], "|-", color=style.GREY, markeredgewidth=1.7)
        ranges.text(span[0], 0.25 - row, name, fontsize=8.5)
    ranges.set(yticks=[], ylim=(0.5 - len(published), 0.9), xlabel="Reliability ρ")
    ranges.spines["left"].set_visible(False)
    return figure


@style.styled
def what_reliability_buys() -> Figure:
    """Pairs in the right order and the top tenth found, against ρ, for a normal population."""
    ax = style.axes(height=3.0)
    rho = np.sin(np.linspace(0.55, 1.56, 80)) ** 2
    marks = np.array([0.5, 0.7, 0.9])
    for field, label, colour, lift in [
        ("concordance", "Pairs put in the right order", style.INK, 7),
        ("hit_phat", "Of the true top tenth, the share found", style.PURPLE, -14),
    ]:
        curve, points = ([getattr(gaussian_recovery(r), field) for r in at] for at in (rho, marks))
        ax.plot(rho, curve, color=colour)
        ax.plot(marks, points, "o", color=colour)
        text: dict[str, Any] = {"textcoords": "offset points", "color": colour}
        for x, y in zip(marks, points, strict=True):
            ax.annotate(f"{y:.0%}", (x, y), (0, lift), ha="center", fontsize=9, **text)
        ax.annotate(
            label, (0.6, np.interp(0.6, rho, curve)), (-130 if lift > 0 else 0, 2.2 * lift), **text
        )
    ax.set(xlabel="Reliability of the scores", xlim=(0.3, 1), ylim=(0.3, 1))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return plt.gcf()
