import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

from lib.figures import style


def test_labels_keep_their_order_and_stand_apart():
    ax = style.axes()
    for name, end in {"b": 0.51, "a": 0.50, "c": 0.52, "far": 0.9, "_hidden": 0.1}.items():
        ax.plot([0, 1, 2], [0, end, np.nan], label=name)
    ax.set_ylim(0, 1)
    style.label_lines(ax, gap=0.1)
    heights = {text.get_text(): text.xy[1] for text in ax.texts}
    assert heights == pytest.approx({"a": 0.41, "b": 0.51, "c": 0.61, "far": 0.9})
    plt.close(ax.figure)


def test_a_styled_function_leaves_the_callers_settings_alone():
    with mpl.rc_context({"axes.spines.top": True}):
        assert style.styled(lambda: mpl.rcParams["axes.spines.top"])() is False
        assert mpl.rcParams["axes.spines.top"] is True
