"""A figure on the lecturers. It takes what `lib.studies.practice.lecturers.held_out` returns."""

from matplotlib.axes import Axes

from lib.figures import style
from lib.studies.practice.lecturers import HeldOut


@style.styled
def held_out_ratings(found: HeldOut, ax: Axes | None = None) -> Axes:
    """Each tenth's mean rating in the fitted half, and the stated and real ones in the other."""
    ax, means = style.axes(ax), found.tenths.groupby("tenth").mean()
    ax.plot(means["fitted"], "--", color=style.GREY, label="From the students fitted")
    ax.plot(means["real"], "o", color=style.INK, label="From the others: real", zorder=3)
    ax.plot(means["stated"], color=style.PRIOR_COLOURS["adaptive"], label="From the others: stated")
    ax.set(xticks=means.index, xlabel="Tenth of the fitted ranking, from the lowest")
    ax.set_ylabel("Mean rating, from 1 to 5")
    style.label_lines(ax)
    return ax
