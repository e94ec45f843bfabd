import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import lib

QUICK = {"prior": "gaussian", "chains": 1, "draws": 100, "on_unconverged": "keep"}


def test_bundles_are_gathered_and_outlined():
    names = ["a1", "$x^$", "b1", "a2", "b2", "a3"]
    truth = lib.simulate(800, items=6, bundles=[0, 2, 1, 0, 1, 0], bundle_sd=2)
    sheet = lib.read_responses(pd.DataFrame(truth.responses.scores, columns=names), items=names)
    fit = lib.fit(sheet, bundles={"A": "a*", "B": "b*"}, **QUICK)
    figure = lib.figures.residual_correlations(fit)
    figure.canvas.draw()
    ax = figure.axes[0]
    order = [label.get_text() for label in ax.get_yticklabels()]
    assert order == ["a1", "a2", "a3", "b1", "b2", "$x^$"]
    assert [(*box.get_xy(), box.get_width()) for box in ax.patches] == [
        (-0.5, -0.5, 3),
        (2.5, 2.5, 2),
    ]
    shown, pairs = ax.images[0].get_array(), lib.check_pairs(fit)
    for pair in pairs.itertuples():
        assert shown[order.index(pair.second), order.index(pair.first)] == pair.excess
    assert len(ax.lines[0].get_xdata()) == 2 * (pairs.flag != "").sum() > 0
    plt.close(figure)


@pytest.mark.parametrize(("persons", "items"), [(10, 5), (40, 200)])
def test_names_do_not_overlap_whatever_the_size(persons, items):
    fit = lib.fit(lib.simulate(persons, items=items).responses, bundles=None, **QUICK)
    figure = lib.figures.residual_correlations(fit)
    figure.canvas.draw()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    assert np.all([above.y0 >= below.y1 for above, below in zip(boxes, boxes[1:], strict=False)])
    plt.close(figure)
