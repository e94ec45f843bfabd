"""Figures of what PM, CB and GR do to one set of posteriors."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import norm

from lib.arrays import FloatArray
from lib.figures import style
from lib.posterior.summaries import Estimates

_THREE = ("pm", "cb", "gr")


@style.styled
def posteriors_and_summaries(
    means: FloatArray, variances: FloatArray, estimates: Estimates
) -> Figure:
    """A few normal posteriors with their average, above the three sets of estimates."""
    figure, (top, bottom) = plt.subplots(
        2, sharex=True, figsize=(style.WIDTH, 3.8), height_ratios=(3, 2)
    )
    sds = np.sqrt(variances)
    theta = np.linspace((means - 2.5 * sds).min(), (means + 2.5 * sds).max(), 300)
    densities = norm.pdf(theta[:, None], means, sds)
    top.plot(theta, densities, color=style.GREY, linewidth=0.8)
    top.fill_between(
        theta,
        densities.mean(axis=1),
        color=style.SKY,
        alpha=0.5,
        linewidth=0,
        label=r"Their average, $\bar G$",
    )
    top.legend(loc="upper right")
    top.set(ylabel="Posterior density", ylim=(0, None))
    sets = np.array([getattr(estimates, name) for name in _THREE])
    bottom.plot(sets, range(3), color=style.FAINT, linewidth=1)
    for row, name in enumerate(_THREE):
        bottom.plot(sets[row], 0 * means + row, style.SUMMARY_MARKERS[name], color=style.INK)
    bottom.set_yticks(range(3), [style.SUMMARY_LABELS[name] for name in _THREE])
    bottom.set(xlabel="θ (logits)", ylim=(2.5, -0.5))
    return figure


@style.styled
def ensembles(sets: pd.DataFrame, truth: FloatArray, prior: str = "focused") -> Figure:
    """A histogram of each column of estimates, over that of the true traits."""
    figure, panels = plt.subplots(
        1, sets.shape[1], sharex=True, sharey=True, figsize=(style.WIDTH, 2.7)
    )
    low, high = np.quantile(np.append(sets, truth), [0.001, 0.998])
    bins = list(np.linspace(low, high, 27))
    for ax, name in zip(panels, sets, strict=True):
        ax.hist(truth, bins, color=style.FAINT)
        colour = style.PRIOR_COLOURS[prior]
        ax.hist(sets[name], bins, histtype="step", color=colour, linewidth=1.5)
        ax.set(title=name, xlabel="θ (logits)")
    panels[0].set_ylabel("Persons")
    return figure


@style.styled
def nine_estimate_sets(persons: Mapping[str, pd.DataFrame], ax: Axes | None = None) -> Axes:
    """One row for each summary and prior, with a marker for each raw score of a complete form.

    `persons` maps the name of each prior to its fit's `persons()`.
    """
    ax = style.axes(ax, height=4.2)
    rows, heights, labels = [], [], []
    for block, name in enumerate(_THREE):
        for place, (prior, table) in enumerate(persons.items()):
            by_score = table.groupby("raw_score")[name]
            rows.append(by_score.mean().to_numpy())
            heights.append(block * (len(persons) + 0.6) + place)
            labels.append(f"{style.PRIOR_LABELS[prior]} + {style.SUMMARY_LABELS[name]}")
            ax.scatter(
                rows[-1],
                np.full(len(rows[-1]), heights[-1]),
                s=4 + 700 * by_score.size() / len(table),
                marker=style.SUMMARY_MARKERS[name],
                color=style.PRIOR_COLOURS[prior],
                linewidths=0,
            )
    ax.plot(rows, heights, color=style.FAINT, linewidth=0.8, zorder=0)
    ax.set_yticks(heights, labels)
    ax.invert_yaxis()
    ax.set_xlabel("Estimate of θ (logits)")
    return ax
