import matplotlib.pyplot as plt
import pytest
from scipy import stats

from lib.figures import reliability_by_nodes
from lib.models.forms import as_items
from lib.models.quadrature import midpoint_quantiles
from lib.models.reliability import w_bar
from lib.models.shapes import as_shape


def test_grouping_the_middle_nodes_does_not_show_in_the_figure():
    items, heavy = as_items(10), as_shape(stats.t(5)).standardised()
    ax = reliability_by_nodes(items, {"t": heavy})
    for n, drawn in ax.lines[0].get_xydata()[:10:3]:
        nodes = midpoint_quantiles(heavy, int(n))
        assert drawn == pytest.approx(w_bar(items, nodes.theta, nodes.weights, 1), abs=1e-3)
    plt.close(ax.figure)
