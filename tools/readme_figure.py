"""Redraw the README's figure, which is the front page's."""

from pathlib import Path

import matplotlib.pyplot as plt

from lib import figures

with plt.rc_context({"svg.hashsalt": "rankbook", "svg.fonttype": "none"}):
    figures.what_reliability_buys().savefig(
        Path(__file__).with_suffix(".svg"),
        facecolor="white",
        metadata={"Date": None, "Creator": None},
    )
