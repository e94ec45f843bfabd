"""The observed agreement between two halves of the data, against that predicted."""

import numpy as np
from matplotlib.axes import Axes

from lib.auditing.result import Audit
from lib.errors import InputError, check_type
from lib.figures import style

AUDIT_HEIGHT = 2.4


@style.styled
def audit(found: Audit, ax: Axes | None = None) -> Axes:
    """Each observed agreement as a dot, on a bar for the interval that the fit predicts.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian")
    >>> len(audit(lib.audit(fit)).get_yticklabels())
    3
    """
    check_type("found", found, Audit, "the result of lib.audit")
    if np.isnan(found.error_ratio):
        raise InputError(f"There is nothing to draw. {found.verdict}")
    ax, table = style.axes(ax, AUDIT_HEIGHT), found.table
    rows, widths = np.arange(len(table)), table["upper"] - table["lower"]
    bars = ax.barh(rows, widths, 0.36, table["lower"], color=style.SKY, alpha=0.55)
    ax.vlines(table["predicted"], rows - 0.18, rows + 0.18, color=style.BLUE, linewidth=1.2)
    (dots,) = ax.plot(table["observed"], rows, "o", color=style.INK, markersize=6, clip_on=False)
    for row, value in zip(rows, table["observed"], strict=True):
        written = f"{value:.0%}" if row else f"{value:z.2f}".replace("-", "−")
        ax.text(value, row - 0.22, written, ha="center", va="bottom", fontsize=9)
    ends = [f"Overlap of the\n{end} {found.group:,}" for end in ("top", "bottom")]
    ax.set_yticks(rows, ["Correlation", *ends])
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(min(0, table.min(axis=None) - 0.05), 1), ylim=(2.4, -0.65))
    ax.set_xlabel("Agreement between the halves")
    key = [dots, bars[0]], ["Observed", "Predicted"]
    ax.legend(*key, ncols=2, frameon=True, loc="lower right", bbox_to_anchor=(1, 0.97))
    return ax
