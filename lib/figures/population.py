"""The estimated population of any fit."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lib.figures import style
from lib.fits.base import BaseFit

_LEAST_LABELLED = 0.01


@style.styled
def population_density(fit: BaseFit, ax: Axes | None = None, *, level: float = 0.9) -> Figure:
    """The posterior mean density of G, with a pointwise band of probability `level`.

    A density cannot show those at the ends of the measurable range, so labels give their shares.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian")
    >>> figure = lib.figures.population_density(fit)
    """
    curve = fit.distribution(level)
    colour = style.PRIOR_COLOURS.get(str(fit.prior), style.INK)
    ax = style.axes(ax, height=2.8)
    band = curve["density_lower"], curve["density_upper"]
    ax.fill_between(curve["theta"], *band, color=colour, alpha=0.2, linewidth=0)
    ax.plot(curve["theta"], curve["density"], color=colour)
    ax.set_xlabel(fit.axis_label)
    if fit.in_percent:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylabel("Density")
    ax.set_ylim(bottom=0)
    _label_limits(fit, ax)
    return cast(Figure, ax.get_figure(root=True))


def _label_limits(fit: BaseFit, ax: Axes) -> None:
    if not np.isfinite(fit.limits).all():
        return
    under, within = fit.population_cdf(fit.limits)
    ends = zip(fit.limits, (under, 1 - within), ("below", "above"), ("left", "right"), strict=True)
    for limit, share, where, side in ends:
        if share >= _LEAST_LABELLED:
            ax.axvline(limit, color=style.INK, linewidth=0.8, linestyle=":")
            label = f"{share:.0%} at or {where} {limit:.1f}".replace("-", "−")
            ax.text(limit, 1.02, label, ha=side, transform=ax.get_xaxis_transform())
