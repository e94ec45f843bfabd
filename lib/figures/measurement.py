"""Figures on what a test measures: response curves, likelihoods, information and reliability."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.arrays import FloatArray
from lib.figures import style
from lib.models.items import Items
from lib.models.reliability import w_bar
from lib.models.scores import score_probabilities
from lib.models.shapes import ShapeLike, as_shape

_THETA = np.linspace(-4, 4, 321)
_TRAIT = r"Trait $\theta$ (logits)"


def _pair() -> tuple[Figure, Axes, Axes]:
    figure, (left, right) = plt.subplots(1, 2, figsize=(style.WIDTH, 3.0))
    for ax in (left, right):
        ax.set(xlabel=_TRAIT, xlim=(_THETA[0], _THETA[-1]))
    return figure, left, right


def _name_peaks(ax: Axes, curves: FloatArray, names: list[int]) -> None:
    for curve, name in zip(curves.T, names, strict=True):
        ax.plot(_THETA, curve, color=style.INK, linewidth=1.2)
        peak = np.clip(curve.argmax(), 12, len(curve) - 13)
        ax.text(_THETA[peak], curve.max() + 0.02, str(name), ha="center", va="bottom")


@style.styled
def response_curves(binary: Mapping[str, Items], partial_credit: Items) -> Figure:
    """The chance of a right answer to each named item, and of each score on one with steps."""
    figure, left, right = _pair()
    for name, item in binary.items():
        left.plot(_THETA, item.probabilities(_THETA)[:, 0, 1], label=name)
    left.set(title="Right or wrong", ylabel="Probability", ylim=(0, 1.08))
    left.legend(loc="upper left")
    chances = partial_credit.probabilities(_THETA)[:, 0]
    _name_peaks(right, chances, list(range(chances.shape[1])))
    right.set(title="Partial credit, by score", ylim=(0, 1.08))
    return figure


@style.styled
def score_likelihoods(items: Items, scores: list[int]) -> Figure:
    """The likelihoods of some raw scores, each scaled to a height of one, and 1/√J."""
    figure, left, right = _pair()
    likelihood = score_probabilities(items, _THETA)[:, scores]
    _name_peaks(left, likelihood / likelihood.max(axis=0), scores)
    left.set(title="Likelihood, by raw score", ylabel="Relative likelihood", ylim=(0, 1.12))
    right.plot(_THETA, items.information(_THETA) ** -0.5)
    right.plot(items.steps, 0.05 + 0 * items.steps, "|", color=style.GREY, markersize=9)
    right.annotate("item difficulties", (items.steps.mean(), 0.15), ha="center", color=style.GREY)
    right.set(title="Standard error", ylabel=r"$1/\sqrt{J(\theta)}$ (logits)", ylim=(0, None))
    return figure


@style.styled
def reliability_by_nodes(
    items: Items, shapes: Mapping[str, ShapeLike], ax: Axes | None = None
) -> Axes:
    """w̄ computed on ever more midpoint quantiles of each shape. It settles only if it exists."""
    ax = style.axes(ax, height=3.0)
    counts = np.geomspace(50, 200_000, 13).round().astype(int)
    for name, shape in shapes.items():
        population, values = as_shape(shape), []
        for n in counts:
            # The 1/J of most nodes is small and smooth, so the middle ones are taken in groups.
            steps = np.geomspace(1, n // 2, 150).round()
            edges = np.unique(np.concatenate([[0], steps, n - steps, [n]])) / n
            nodes = population.quantile((edges[1:] + edges[:-1]) / 2)
            values.append(w_bar(items, nodes, np.diff(edges), population.variance))
        ax.plot(counts, values, label=name, color=style.SHAPE_COLOURS.get(name, style.GREY))
    ax.set(xscale="log", xlabel="Quadrature nodes", ylabel=r"Computed $\bar w$", ylim=(0, 1))
    style.label_lines(ax, gap=0.08)
    return ax
