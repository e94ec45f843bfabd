"""The figures of the chapter on groups draw what their tables hold."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from lib import figures

TABLE = pd.DataFrame(
    {"mean": [0.0, 1.0, 2.0], "lower": [-0.5, 0.5, 1.5], "upper": [0.5, 1.5, 2.5]}, list("abc")
)


def test_intervals_that_miss_on_either_side_are_counted():
    tables = {"narrow": TABLE, "wide": TABLE.assign(lower=-9.0, upper=9.0)}
    figure = figures.groups_against_truth(np.array([-1.0, 1.2, 3.0]), tables)
    counts = [ax.texts[0].get_text() for ax in figure.axes]
    assert counts == ["2 of 3 intervals miss", "0 of 3 intervals miss"]
    plt.close(figure)


def test_each_difference_is_drawn_beside_its_name():
    ax = figures.differences(TABLE, "Gain")
    names = {label.get_position()[1]: label.get_text() for label in ax.get_yticklabels()}
    drawn = {names[y]: [low, high] for (low, y), (high, _) in ax.collections[0].get_segments()}
    assert drawn == {"a": [-0.5, 0.5], "b": [0.5, 1.5], "c": [1.5, 2.5]}
    plt.close(ax.figure)
