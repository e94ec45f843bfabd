"""Items that work differently by group: against TAM and the truth."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from known_items import answers, known_items, quick_fit

import lib
from lib.models.items import MODELS
from lib.survey.design import Sample

# TAM's tam.mml on each country alone: the Netherlands' difficulties less Austria's.
TAM = [
    *(-1.409, -0.726, 0.164, -0.614, -0.381, 0.401, -0.253, -0.842, -0.81, -0.497, 0.209, -0.627),
    *(-0.223, -0.733, -1.144, -1.097, -0.775, -0.707, -0.334, -0.366, -0.5, -0.54, -1.322, -0.98),
    *(-0.085, -0.133, -1.295, -0.874, -0.956, 0.037, -0.739, -0.561, -0.626, -0.27, -0.131),
]
FIRST = 1.0 * (np.arange(12) == 0)


def groups_of(model, sizes, rng, drift=FIRST):
    """The groups are up to a logit apart, and the `drift` is in the last."""
    items, means = known_items(model), np.linspace(-0.5, 0.5, len(sizes))
    drifts = [0.0] * (len(sizes) - 1) + [drift]
    parts = [
        answers(items, rng.normal(mean, 1, size), rng, shift)
        for mean, size, shift in zip(means, sizes, drifts, strict=True)
    ]
    return pd.concat(parts, ignore_index=True), np.repeat(range(len(sizes)), sizes)


def test_pirls_agrees_with_separate_calibrations_by_tam():
    pirls = lib.datasets.load("pirls")
    fit = quick_fit(pirls.take(pirls.extras["country"].isin(["AUT", "NLD"]).to_numpy()))
    found = lib.check_invariance(fit, "country")
    gaps = found.table["effect"] - TAM
    assert abs(gaps - gaps.mean()).max() < 0.03
    assert repr(found).startswith('"NLD", against "AUT"')


@pytest.mark.parametrize("model", MODELS)
def test_one_item_is_flagged_and_leaves_the_rest_as_they_were(model):
    tables = []
    for drift in (0.0, 1.5 * FIRST):
        table, group = groups_of(model, [1500, 1500], np.random.default_rng(0), drift)
        tables.append(lib.check_invariance(quick_fit(table, model, draws=100), group).table)
    sound, found = tables
    assert found["flag"].tolist() == ["harder", *sound["flag"][1:]] and not sound["flag"][0]
    assert (abs(found["effect"] - sound["effect"]) < found["se"])[1:].all()
    assert (abs(found["effect"] - 1.5 * FIRST) < 3.5 * found["se"]).all()


def test_a_steeper_item_is_found():
    items, rng = known_items("2pl"), np.random.default_rng(1)
    before = answers(items, rng.normal(0, 1, 3000), rng)
    items.discrimination[0] *= 2
    table = pd.concat([before, answers(items, rng.normal(0, 1.3, 3000), rng)], ignore_index=True)
    row = lib.check_invariance(quick_fit(table, "2pl"), np.arange(6000) // 3000).table.iloc[0]
    assert "steeper" in row.flag and abs(row.slope_effect - np.log(2)) < 3 * row.slope_se


def test_many_groups_in_booklets_in_any_order():
    rng = np.random.default_rng(2)
    table, group = groups_of("rasch", [5] + [100] * 30 + [1000], rng)
    table = table.mask(np.arange(12) // 4 == rng.integers(3, size=(len(table), 1)))
    found = lib.check_invariance(quick_fit(table), group)
    assert found.flagged[["item", "group"]].to_numpy().tolist() == [["Q0", 31]]
    assert np.std(found.table.query("flag == ''").eval("effect / se")) == pytest.approx(1, abs=0.12)
    assert "Left out" in repr(found)
    again = lib.check_invariance(quick_fit(table[::-1].reset_index(drop=True)), group[::-1])
    pd.testing.assert_frame_equal(again.table, found.table)
    assert len(lib.figures.invariance(found).get_yticklabels()) == 12
    plt.close()


def test_a_weight_of_three_gives_the_effect_of_three_copies_and_not_their_precision():
    table, group = groups_of("rasch", [600, 600], np.random.default_rng(3))
    weights = np.where(table["Q1"] == 1, 3, 1)
    rows = np.repeat(np.arange(1200), weights)
    fit = quick_fit(table)
    plain = lib.check_invariance(fit, group).table
    fit.sample = Sample(100.0 * weights)
    weighted = lib.check_invariance(fit, group).table
    copies = lib.check_invariance(quick_fit(table.iloc[rows].to_numpy()), group[rows]).table
    gaps = weighted["effect"] - copies["effect"]
    # The copies have another G, and may flag more, which moves the origin.
    assert (abs(gaps - gaps.mean()) < weighted["se"] / 3).all()
    assert (weighted["se"] > 1.3 * copies["se"]).all() and weighted["se"].mean() > plain[
        "se"
    ].mean()


def test_what_cannot_be_compared_is_refused():
    table, group = groups_of("rasch", [50, 50], np.random.default_rng(4))
    fit = quick_fit(table)
    for by, message in (
        (None, "no anchors"),
        (0 * group, "needs two groups"),
        (np.arange(100), "needs two groups"),
        (np.where(group, 1, np.nan), "no group is given"),
        ("school", "no column"),
    ):
        with pytest.raises(lib.InputError, match=message):
            lib.check_invariance(fit, by)
