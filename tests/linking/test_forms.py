from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lib
from lib.data.responses import Responses
from lib.errors import InputError
from lib.linking.forms import MOST_POPULATIONS, form_populations
from lib.linking.takers import find_takers, form_gaps

SHARED, MODULE = 10, 12


def answers(theta, items, rng, slopes=1.0):
    difficulty = np.resize(rng.permutation(np.linspace(-1.5, 1.5, SHARED)), items)
    return (rng.random((len(theta), items)) < expit(slopes * (theta[:, None] - difficulty))) * 1


def dealt(scores, *stages, shared=SHARED, module=MODULE):
    """Keep the shared items, and the module that each stage names."""
    of_item = (np.arange(scores.shape[1]) - shared) // module
    asked = (of_item < 0) | np.any([of_item == stage[:, None] for stage in stages], axis=0)
    return Responses.unchecked(np.where(asked, scores, -1)[:, asked.any(axis=0)])


def above(values, share=0.5):
    return (values > np.quantile(values, share)) * 1


def apart(gap, persons=1000, seed=1):
    rng = np.random.default_rng(seed)
    form = np.arange(persons) % 2
    return dealt(answers(rng.normal(gap * (form - 0.5)), SHARED + 2 * MODULE, rng), form), form


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def test_one_form_has_no_note():
    found = form_populations(lib.datasets.load("pirls"))
    assert (found.verdict, found.note, found.of_row.any()) == ("single", "", False)


@pytest.mark.parametrize("gap", [0.5, 1, 2])
def test_the_gap_is_found_in_logits(gap):
    responses, form = apart(gap, 8000)
    assert np.ptp(form_gaps(find_takers(responses)).means) == pytest.approx(gap, rel=0.15)
    found = form_populations(responses)
    assert found.verdict == "different"
    assert same_partition(found.of_row, form)


def test_forms_dealt_at_random_are_seldom_told_apart():
    chances = [form_gaps(find_takers(apart(0, 200, seed)[0])).chance for seed in range(200)]
    assert np.mean(chances) == pytest.approx(0.5, abs=3 * np.sqrt(1 / 12 / 200))
    verdicts = [form_populations(apart(0, 200, seed)[0]).verdict for seed in range(50)]
    assert verdicts.count("equivalent") >= 46


def test_a_slight_gap_does_not_matter_however_certain():
    responses = apart(0.06, 60_000)[0]
    assert form_gaps(find_takers(responses)).chance < 0.001
    assert form_populations(responses).verdict == "equivalent"


def misrouted(form, rng):
    return np.where(rng.random(len(form)) < 0.1, 1 - form, form)


def by_lot(score, rng):
    chance = np.array([0.1, 0.5, 0.9])[above(score, 0.3) + above(score, 0.65)]
    return (rng.random(len(score)) < chance) * 1


ROUTERS = {
    "raw": lambda x, rng: above(x.sum(axis=1)),
    "weighted": lambda x, rng: above(x @ np.linspace(0.4, 2, SHARED)),
    "subset": lambda x, rng: misrouted(above(x[:, ::2].sum(axis=1)), rng),
    "misrouted": lambda x, rng: misrouted(above(x.sum(axis=1)), rng),
    "by lot": lambda x, rng: by_lot(x.sum(axis=1), rng),
    "three modules": lambda x, rng: above(x.sum(axis=1), 0.3) + above(x.sum(axis=1), 0.65),
    "middle": lambda x, rng: above(x.sum(axis=1), 0.25) - above(x.sum(axis=1), 0.7),
    "one question": lambda x, rng: x[:, 3],
}
JUDGES = {
    "fallible": lambda theta, rng: above(rng.normal(theta, 0.75)),
    "perfect": lambda theta, rng: above(theta),
    "overruled": lambda theta, rng: misrouted(above(theta, 0.7), rng),
    "middle": lambda theta, rng: above(theta, 0.25) - above(theta, 0.75),
}


@pytest.fixture(params=["normal", "skewed"])
def sitting(request):
    rng = np.random.default_rng(1)
    theta = rng.normal(size=2000) if request.param == "normal" else rng.gamma(2, 0.7, 2000) - 1.4
    slopes = rng.lognormal(0, 0.3, SHARED + 5 * MODULE)
    return theta, answers(theta, len(slopes), rng, slopes), rng


@pytest.mark.parametrize("router", ROUTERS)
def test_routing_is_recognised(sitting, router):
    _, scores, rng = sitting
    found = form_populations(dealt(scores, ROUTERS[router](scores[:, :SHARED], rng)))
    assert (found.verdict, found.of_row.any()) == ("routed", False)


@pytest.mark.parametrize("judge", JUDGES)
def test_a_judge_is_not_taken_for_a_router(sitting, judge):
    theta, scores, rng = sitting
    assert form_populations(dealt(scores, JUDGES[judge](theta, rng))).verdict == "different"


def test_three_stages(sitting):
    _, scores, rng = sitting
    second = misrouted(above(scores[:, :SHARED].sum(axis=1)), rng)
    so_far = dealt(scores, second).raw_score
    third = 2 + second + misrouted(above(so_far), rng)
    assert form_populations(dealt(scores, second, third)).verdict == "routed"


def test_a_noisy_router_shows_in_the_tetrads():
    rng = np.random.default_rng(1)
    scores = answers(rng.normal(size=10_000), SHARED + 2 * MODULE, rng)
    form = above(rng.normal(scores[:, :SHARED].sum(axis=1), 1.5))
    assert form_populations(dealt(scores, form)).verdict == "routed"


@pytest.mark.parametrize("name", ["pirls", "swemath_1", "swesat_verb"])
def test_real_answers_dealt_by_a_router_and_by_an_earlier_test(name):
    scores = lib.datasets.load(name).sample(3000).scores
    earlier, scores = scores[:, ::3], np.delete(scores, np.s_[::3], axis=1)
    third = scores.shape[1] // 3
    for source, verdict in (scores[:, :third], "routed"), (earlier, "different"):
        form = above(source.clip(0).sum(axis=1))
        assert form_populations(dealt(scores, form, shared=third, module=third)).verdict == verdict


def test_it_asks_when_the_answers_cannot_tell():
    """With one shared item that nearly decides the form, the two accounts predict alike."""
    rng = np.random.default_rng(1)
    scores = answers(rng.normal(size=400), 1 + 2 * MODULE, rng)
    asked = 0
    for flipped in range(0, 80, 2):
        form = np.where(np.arange(400) < flipped, 1 - scores[:, 0], scores[:, 0])
        responses = dealt(scores, form, shared=1)
        try:
            form_populations(responses)
        except InputError as error:
            asked += 'forms="routed"' in str(error) and 'forms="different"' in str(error)
            assert form_populations(responses, groups=form).verdict == "different"
    assert 0 < asked < 20


def test_groups_that_go_with_the_forms():
    responses, form = apart(0)
    rng = np.random.default_rng(2)
    for count in 2, 100, 400:
        unrelated = rng.integers(count, size=len(form))
        assert form_populations(responses, groups=unrelated).verdict == "equivalent"
        assert form_populations(responses, groups=2 * unrelated + form).verdict == "different"


def test_the_order_of_the_rows_changes_nothing():
    responses, _ = apart(1, 5000)
    rng = np.random.default_rng(3)
    scores = np.where(rng.random(responses.scores.shape) < 0.05, -1, responses.scores)
    scores[0], scores[1, SHARED:] = -1, -1
    order = rng.permutation(len(scores))
    first, second = (form_populations(Responses.unchecked(x)) for x in (scores, scores[order]))
    assert len(first.names) == 2
    assert (first.of_row[order] == second.of_row).all()
    assert (first.names, first.note) == (second.names, second.note)


def test_a_short_form_within_a_long_one():
    rng = np.random.default_rng(1)
    long = np.arange(1000) % 2
    scores = answers(rng.normal(long - 0.5), 30, rng)
    scores[long == 0, SHARED:] = -1
    scores[rng.random(scores.shape) < 0.03] = -1
    assert same_partition(form_populations(Responses.unchecked(scores)).of_row, long)


def test_a_long_chain_of_forms_is_banded_in_order():
    rng = np.random.default_rng(1)
    form = np.r_[np.arange(40).repeat(150), [40] * 4]
    scores = answers(rng.normal(form / 10 - 2), 42 * 8, rng)
    block = np.arange(scores.shape[1]) // 8 - form[:, None]
    responses = Responses.unchecked(np.where((block == 0) | (block == 1), scores, -1))
    band = form_populations(responses).of_row
    assert band.max() + 1 == MOST_POPULATIONS
    assert np.bincount(band).min() >= 150
    assert pd.Series(form).groupby(band).agg(np.ptp).max() <= 8


def test_a_booklet_column_names_the_populations():
    responses, form = apart(1)
    booklet = np.where(form, "hard", np.resize(["easy", "x", "easy reversed", "x"], len(form)))
    table = pd.DataFrame(responses.scores).replace(-1, np.nan).add_prefix("Q")
    found = form_populations(lib.read_responses(table.assign(booklet=booklet)))
    assert found.names[found.of_row[1]] == "form hard"
    assert found.names[found.of_row[0]] == "form easy + easy reversed"


def test_forms_that_share_no_item():
    responses = Responses.unchecked(apart(1)[0].scores[:, SHARED:])
    assert form_populations(responses).verdict == "equivalent"
    with pytest.raises(InputError, match="share none"):
        form_populations(responses, "different")


@pytest.mark.parametrize("length", [3, 5, 15])
def test_an_adaptive_test_has_one_population(length):
    rng = np.random.default_rng(1)
    theta, bank = rng.normal(size=2000), np.linspace(-3, 3, 60)
    scores, guess, rows = np.full((2000, 60), -1), np.zeros(2000), np.arange(2000)
    for step in range(length):
        item = np.where(scores < 0, abs(guess[:, None] - bank), np.inf).argmin(axis=1)
        scores[rows, item] = rng.random(2000) < expit(theta - bank[item])
        guess += (scores[rows, item] - 0.5) * 3 / (step + 2)
    responses = Responses.unchecked(scores[:, scores.max(axis=0) >= 0])
    assert form_populations(responses).verdict in ("single", "routed")


def test_what_the_user_states_is_followed():
    responses, form = apart(1)
    for stated in "equivalent", "routed":
        found = form_populations(responses, stated)
        assert (found.verdict, len(found.names)) == (stated, 1)
    assert same_partition(form_populations(apart(0)[0], "different").of_row, form)
    with pytest.raises(InputError, match="Did you mean 'routed'"):
        form_populations(responses, "route")
    with pytest.raises(InputError, match="only one"):
        form_populations(lib.datasets.load("lsat6"), "different")


@pytest.mark.parametrize("seed", range(40))
def test_small_odd_tables_get_a_verdict(seed):
    rng = np.random.default_rng(seed)
    persons, shared, module = rng.integers([4, 1, 1], [60, 5, 5])
    form = rng.integers(3, size=persons)
    scores = answers(rng.normal(form * rng.exponential(2) - 2), shared + 3 * module, rng)
    responses = dealt(scores, form, shared=shared, module=module)
    blank = rng.random(responses.scores.shape) < rng.choice([0, 0.1])
    responses = replace(responses, scores=np.where(blank, np.int8(-1), responses.scores))
    found = form_populations(responses, groups=rng.integers(2, size=persons))
    assert set(found.of_row) == set(range(len(found.names)))
    assert (len(found.names) > 1) == (found.verdict == "different")
