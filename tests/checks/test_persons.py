import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lib
from lib.arrays import MISSING
from lib.checks.patterns import patterns
from lib.checks.persons import FELL, RANDOM, STOPPED, UNUSUAL
from lib.models.items import MODELS, Items
from lib.posterior.item_fit import MeanModel

QUICK = {"prior": "gaussian", "chains": 1, "draws": 100, "on_unconverged": "keep", "bundles": None}
SHUFFLED = list(np.random.default_rng(0).permutation(np.linspace(-2, 2, 40)))


def persons_of(scores, model="rasch", **options):
    return lib.check_persons(lib.fit(lib.Responses.unchecked(scores), model, **QUICK), **options)


def test_the_statistics_are_snijders_and_the_score_test():
    rng = np.random.default_rng(1)
    a, b, nodes = rng.uniform(0.5, 2, 12), rng.normal(size=12), np.linspace(-8, 8, 8001)
    curves = Items.binary(b, a).probabilities(nodes)
    scores = rng.integers(-1, 2, (20, 12)).astype(np.int8)
    found = patterns(scores, MeanModel(nodes, np.full(8001, 1 / 8001), curves))
    for row, node, erratic, fall, _, _ in zip(scores, *found, strict=True):
        given = row != MISSING
        slope, logit = a[given], (a * (nodes[int(node)] - b))[given]
        residual, variance = row[given] - expit(logit), expit(logit) * expit(-logit)
        assert slope @ residual == pytest.approx(nodes[int(node)] / 9, abs=0.02)  # the mode
        weight = logit - slope * (variance * slope @ logit) / (variance @ slope**2)
        assert -erratic == pytest.approx(weight @ residual / np.sqrt(variance @ weight**2), 1e-3)
        z = [0.0]
        for cut in range(max(2, given.sum() // 4), given.sum() - 1):
            early, late = (x.sum() for x in np.split(variance * slope**2, [cut]))
            before, after = (x.sum() for x in np.split(residual * slope, [cut]))
            z.append((before / early - after / late) / np.sqrt(1 / early + 1 / late))
        assert fall == pytest.approx(max(z), abs=1e-3)


@pytest.mark.parametrize("model", MODELS)
def test_chance_flags_the_stated_share_of_each_booklet(model):
    scores = lib.simulate(3000, model=model, items=18).responses.scores.copy()
    scores[:1500, ::3] = scores[-1] = MISSING
    persons = persons_of(scores, model, rate=0.1)
    for booklet in np.split((persons.flag != "").to_numpy(), 2):
        assert 0.06 < booklet.mean() < 0.1 + 3 * np.sqrt(0.09 / 1500)
    assert persons.iloc[-1, 1:4].isna().all() and persons.flag.iloc[-1] == ""


@pytest.mark.parametrize("items", [SHUFFLED, 40], ids=["shuffled", "easiest first"])
def test_bundles_do_not_flood_the_list(items):
    truth = lib.simulate(4000, items=items, bundles=np.arange(40) // 8, bundle_sd=1)
    assert (persons_of(truth.responses.scores).flag != "").mean() < 0.02


def test_each_kind_of_odd_person_is_named():
    truth = lib.simulate(1000, items=SHUFFLED)
    scores, easiest = truth.responses.scores.copy(), np.argsort(SHUFFLED)
    scores[0] = np.isin(np.arange(40), easiest[1::2])
    scores[1] = np.arange(40) < 26
    scores[2] = ~np.isin(np.arange(40), easiest[:4])
    scores[3], scores[4], scores[5] = 0, 1, np.isin(np.arange(40), easiest[:20])
    assert persons_of(scores).flag[:6].tolist() == [RANDOM, FELL, UNUSUAL, "", "", ""]


def test_a_blank_end_is_flagged_only_if_it_was_asked_and_scored_wrong():
    sheet = pd.DataFrame(lib.simulate(400, items=24).responses.scores).add_prefix("Q").astype(float)
    sheet.iloc[:200, 16:] = sheet.iloc[200:, :8] = np.nan
    sheet.iloc[0, 12:] = sheet.iloc[1, 13:] = sheet.iloc[2, 4:12] = np.nan
    sheet["booklet"] = np.repeat(["A", "B"], 200)
    for blanks, stopped in (("wrong", [0]), ("missing", [])):
        persons = lib.check_persons(lib.fit(lib.read_responses(sheet, blanks=blanks), **QUICK))
        assert np.flatnonzero(persons.flag == STOPPED).tolist() == stopped


def test_two_items_flag_nobody():
    assert set(persons_of(lib.simulate(200, items=2).responses.scores).flag) == {""}


def test_the_order_of_the_rows_changes_nothing():
    rng, scores = np.random.default_rng(1), lib.simulate(200, items=12).responses.scores
    scores = np.where(rng.random(scores.shape) < 0.1, MISSING, scores).astype(np.int8)
    forwards, backwards = persons_of(scores), persons_of(scores[::-1])
    np.testing.assert_allclose(forwards.p_value, backwards.p_value[::-1])
