import numpy as np
import pandas as pd
import pytest

import lib
from lib.arrays import MISSING
from lib.models.items import MODELS

QUICK = {"prior": "gaussian", "chains": 1, "draws": 100, "on_unconverged": "keep", "bundles": None}

# From residuals(type = "Q3") of mirt 1.46.1 (Chalmers, 2012), by benchmarks/peers/mirt_q3.R.
MIRT = {
    ("verbal_aggression", "rasch"): {
        ("S1WantCurse", "S1WantScold"): 0.2341,
        ("S1WantScold", "S2WantScold"): 0.3866,
        ("S1WantShout", "S4WantShout"): 0.1570,
    },
    ("help_support_friends", "2pl"): {
        ("N1A", "N1B"): -0.0077,
        ("N1C", "N1L"): -0.0686,
        ("N1M", "N1N"): -0.1089,
    },
    ("swemath_1", "pcm"): {("Q1", "Q2"): 0.0299, ("Q3", "Q12"): 0.0615, ("Q13", "Q14"): -0.0561},
}


def pairs_of(scores, model="rasch", **options):
    return lib.check_pairs(lib.fit(lib.Responses.unchecked(scores), model, **QUICK | options))


@pytest.mark.parametrize(("name", "model"), MIRT)
def test_q3_is_mirts(name, model):
    fit = lib.fit(lib.datasets.load(name, partial_credit=model == "pcm"), model, **QUICK)
    q3 = lib.check_pairs(fit).set_index(["first", "second"]).q3
    # Slopes from 470 persons owe something to their prior, which mirt does not have.
    tolerance = 0.02 if model == "2pl" else 0.003
    assert {pair: q3[pair] for pair in MIRT[name, model]} == pytest.approx(
        MIRT[name, model], abs=tolerance
    )


@pytest.mark.parametrize("model", MODELS)
def test_independent_items_show_no_excess_although_q3_is_negative(model):
    scores = lib.simulate(3000, model=model, items=8).responses.scores.copy()
    scores[:1000, :2] = scores[1000:2000, 2:4] = scores[-1] = MISSING
    pairs = pairs_of(scores, model)
    assert sorted(set(pairs.n)) == [999, 1999, 2999]
    assert pairs.q3.mean() < -0.05
    assert abs(pairs.excess.mean()) < 0.01
    assert (pairs.excess * np.sqrt(pairs.n)).abs().max() < 3.5
    assert not pairs.flag.ne("").any()


def test_chance_seldom_flags_a_pair_even_of_rare_answers():
    flagged, small = 0, []
    for seed in range(25):
        truth = lib.simulate(100, items=list(np.linspace(-4, 4, 20)), seed=seed)
        pairs = pairs_of(truth.responses.scores, warmup=100)
        flagged += pairs.flag.ne("").any()
        small.append((pairs.p_value < 0.05).mean())
    assert flagged <= 4  # which a rate of 5 % exceeds once in a hundred and forty times
    assert 0.01 < np.mean(small) < 0.055


def test_a_pair_that_shares_an_effect_is_the_one_flagged():
    truth = lib.simulate(1500, items=10, bundles=[0, 1, 2, 3, 4, 5, 3, 7, 8, 9], bundle_sd=1.5)
    pairs = pairs_of(truth.responses.scores)
    assert pairs.query("flag != ''")[["first", "second"]].values.tolist() == [["item4", "item7"]]


def test_a_certain_but_small_excess_is_not_flagged():
    truth = lib.simulate(30_000, items=10, bundles=[0, 1, 2, 3, 4, 5, 3, 7, 8, 9], bundle_sd=0.55)
    pairs = pairs_of(truth.responses.scores)
    assert pairs.p_value[0] < 1e-6 and not pairs.flag.ne("").any()


def test_pairs_that_too_few_answered_are_left_out():
    scores = lib.simulate(300, items=5).responses.scores.copy()
    scores[:150, 0] = scores[169:, 4] = MISSING
    pairs = pairs_of(scores)
    assert len(pairs) == 9 and pairs.n.min() == 150
    few = pairs_of(scores[150:162])
    assert few.empty and list(few) == list(pairs)


def test_each_pair_names_the_bundle_that_it_shares():
    passages = {name: f"{name}*" for name in ("R432", "R456", "R460")}
    fit = lib.fit(lib.datasets.load("pisa_reading"), **QUICK | {"bundles": passages})
    pairs = lib.check_pairs(fit)
    first, second = pairs["first"].str[:4], pairs["second"].str[:4]
    shared = first.where((first == second) & first.isin(passages), "")
    pd.testing.assert_series_equal(pairs.bundle, shared, check_names=False, check_dtype=False)
