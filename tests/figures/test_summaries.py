import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from lib import figures
from lib.posterior.summaries import Estimates

SETS = pd.DataFrame({"pm": [-1, -1, 0.5], "cb": [-2, -2, 1.0], "gr": [-3, -3, 4.0]})


def teardown_function():
    plt.close("all")


def test_each_row_of_the_nine_shows_the_set_that_labels_it():
    persons = {
        prior: (SETS + shift).assign(raw_score=[0, 0, 5])
        for prior, shift in (("gaussian", 0), ("broad", 10))
    }
    ax = figures.nine_estimate_sets(persons)
    labels = {label.get_position()[1]: label.get_text() for label in ax.get_yticklabels()}
    rows = {labels[marks.get_offsets()[0, 1]]: marks for marks in ax.collections}
    assert rows["Broad + CB"].get_offsets()[:, 0].tolist() == [8, 11]
    assert rows["Gaussian + GR"].get_offsets()[:, 0].tolist() == [-3, 4]
    assert np.diff(rows["Gaussian + PM"].get_sizes()) < 0


def test_markers_stand_at_the_estimates():
    pm, cb, gr = SETS.to_numpy().T
    figure = figures.posteriors_and_summaries(pm, np.ones(3), Estimates(pm, cb, gr, gr, pm))
    shown = {line.get_marker(): line.get_xdata().tolist() for line in figure.axes[1].lines}
    assert (shown["o"], shown["s"], shown["^"]) == (list(pm), list(cb), list(gr))


def test_each_histogram_has_its_own_set():
    truth = np.linspace(-5, 5, 200)
    figure = figures.ensembles(pd.DataFrame({"low": 0 * truth - 2, "high": 0 * truth + 3}), truth)
    for ax, name, value in zip(figure.axes, ("low", "high"), (-2, 3), strict=True):
        outline = ax.patches[-1].get_xy()
        left, right = outline[outline[:, 1] == 200, 0]
        assert ax.get_title(loc="left") == name and left <= value <= right
