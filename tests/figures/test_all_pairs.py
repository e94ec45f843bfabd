import leagues
import matplotlib.pyplot as plt
import numpy as np
import pytest

import lib


@pytest.mark.parametrize(("lower_is_better", "order"), [(False, [1, 2, 0]), (True, [0, 2, 1])])
def test_the_best_comes_first_and_ids_stay_text(lower_is_better, order):
    ids = np.array(["$a^$", "b", "c"])
    fit = leagues.league([-1.0, 1.0, 0.0], [0.5] * 3, [[1.0]], [[0.0]], [[1.0]], ids)
    figure = lib.figures.all_pairs(fit, lower_is_better=lower_is_better)
    figure.canvas.draw()
    ax = figure.axes[0]
    assert [x.get_text() for x in ax.get_yticklabels()] == ids[order].tolist()
    assert ax.yaxis_inverted() and not ax.xaxis_inverted()
    assert ax.images[0].get_array()[0, 1] == pytest.approx(0.897, abs=1e-3)  # Φ(0.8 / √0.4)
    plt.close(figure)


def test_more_than_a_table_of_pairs_can_hold_are_thinned():
    figure = lib.figures.all_pairs(leagues.table(3000, (0.3, 0.6), leagues.NORMAL)[1])
    assert figure.axes[0].images[0].get_array().shape == (400, 400)
    assert figure.axes[0].get_xlim() == (0.5, 3000.5)
    plt.close(figure)
