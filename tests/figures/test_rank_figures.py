"""The figures that users call on any fit draw what the tables say."""

from io import StringIO

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import lib
from lib.figures.ranks import crowding

IDS = ["$\\nonsense{$", "$1 and $2", "<b>&", "two\nlines", "x" * 60 + "007"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def five():
    return lib.fit_estimates([3.0, -2, 0, 0.2, 5], [0.3] * 5, "gaussian", ids=IDS, draws=50)


@pytest.fixture(scope="module")
def many():
    return lib.fit(lib.simulate(30_000, items=12).responses, prior="gaussian", draws=20, warmup=30)


def test_a_caterpillar_shows_each_interval_in_order(five):
    persons = five.persons(level=0.8).sort_values("rank_mean")
    ax = lib.figures.caterpillar(five, tiers=lib.tiers(five), level=0.8).axes[0]
    ends = np.array(ax.collections[0].get_segments())[:, :, 0] + [0.5, -0.5]
    assert ends.tolist() == persons[["rank_lower", "rank_upper"]].to_numpy(float).tolist()
    assert ax.lines[0].get_xdata().tolist() == persons.rank_mean.tolist()
    assert ax.get_yticklabels()[0].get_text() == IDS[1]
    assert len(ax.texts) == lib.tiers(five).n_tiers
    assert "80%" in ax.get_xlabel()


def test_ids_stay_plain_text(five):
    selection = lib.select(five, top=2)
    for figure in (lib.figures.caterpillar(five), lib.figures.selection_probabilities(selection)):
        with mpl.rc_context({"svg.fonttype": "none"}):
            figure.savefig(page := StringIO(), format="svg")
        for text in (IDS[0], IDS[1], "&lt;b&gt;&amp;", "two lines", "xx007<"):
            assert text in page.getvalue()


def test_a_large_fit_is_drawn_with_few_marks(many):
    selection = lib.select(many, bottom=3000)
    for figure in (
        lib.figures.caterpillar(many, tiers=lib.tiers(many)),
        lib.figures.rank_crowding(many),
        lib.figures.selection_probabilities(selection),
        lib.figures.error_trade_off(selection),
    ):
        figure.savefig(page := StringIO(), format="svg")
        assert len(page.getvalue()) < 1_000_000
        assert len(figure.axes[0].get_yticks()) < 12


def test_selection_figures_show_the_selection(five):
    selection = lib.select(five, above=0.1, cost_ratio=4)
    selected, _, threshold = lib.figures.selection_probabilities(selection).axes[0].lines
    expected = selection.persons.query("decision == 'selected'").probability
    assert list(selected.get_xdata()) == sorted(expected, reverse=True)
    assert threshold.get_xdata()[0] == pytest.approx(0.2)
    curve, chosen, _ = lib.figures.error_trade_off(selection).axes[0].lines
    x, y = chosen.get_xydata()[0]
    assert (x, y) == (selection.expected_false_alarms, selection.expected_misses)
    assert np.interp(x, *curve.get_xydata().T) == pytest.approx(y, abs=1e-6)


def test_crowding_counts_the_others_within_one_sd():
    rng = np.random.default_rng(1)
    pm, sd = rng.normal(size=50).round(1), rng.uniform(0.1, 1, 50)
    expected = (abs(pm[:, None] - pm) <= sd[:, None]).sum(axis=1) - 1
    found = crowding(pd.DataFrame({"pm": [*pm, np.nan], "psd": [*sd, np.nan]}))
    assert found[:50].tolist() == expected.tolist() and np.isnan(found[50])


def test_the_wrong_object_is_refused(five, many):
    with pytest.raises(lib.InputError, match="for the same fit"):
        lib.figures.caterpillar(many, tiers=lib.tiers(five))
    with pytest.raises(lib.InputError, match="lib.select"):
        lib.figures.error_trade_off(five)
