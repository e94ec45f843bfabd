"""Fits to tests whose items hang together, with the truth known."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib import InputError
from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.models.forms import as_items
from lib.models.items import Items

SHORT = {"chains": 2, "draws": 100, "warmup": 120}
LABELS = np.random.default_rng(0).permutation(np.repeat(np.arange(4), [8, 6, 4, 2]))


def bundled(persons=1500, model="rasch", sd=1.0, labels=LABELS):
    return lib.simulate(persons, model=model, items=len(labels), bundles=labels, bundle_sd=sd)


def groups(labels):
    names = np.array([f"item{at + 1}" for at in range(len(labels))])
    return {tuple(names[labels == label]) for label in set(labels)}


def mean_square_z(fit, theta):
    """Of the errors in stated SDs, after θ is put on the fit's scale. It should be near one."""
    persons = fit.persons()
    sd = np.sqrt(persons.pm.var() + (persons.psd**2).mean())
    truth = persons.pm.mean() + sd * (theta - theta.mean()) / theta.std()
    return ((persons.pm - truth) ** 2).mean() / (persons.psd**2).mean()


@pytest.fixture(scope="module")
def truth():
    return bundled()


@pytest.fixture(scope="module")
def fit(truth):
    return lib.fit(truth.responses, **SHORT)


def test_unnamed_bundles_are_found(fit):
    """A bundle of two has a single pair to show it, and can be missed."""
    assert {x for x in groups(LABELS) if len(x) > 2} <= set(fit.bundles.values()) <= groups(LABELS)
    assert "item1" in str(fit.dependence.table) and "Bundles      found" in repr(fit)


@pytest.mark.parametrize("model", ["rasch", "2pl", "3pl", "pcm", "gpcm"])
def test_most_of_the_excess_error_is_stated_even_with_blanks(model):
    """With slopes a little excess stays, as a large bundle's are overstated."""
    truth = bundled(model=model)
    scores = truth.responses.scores.copy()
    scores[::3, LABELS == 0], scores[1::3, LABELS == 1] = -1, -1
    responses = Responses.unchecked(scores, truth.responses.max_scores)
    fit = lib.fit(responses, model, "gaussian", chains=1, draws=40, warmup=80)
    ignored = fit.changed(dependence=lib.Dependence())
    before, after = (mean_square_z(x, truth.theta) - 1 for x in (ignored, fit))
    assert before > 0.3 and abs(after) < before / 4


def test_one_raw_score_still_ties_and_items_stay_as_they_were(truth, fit):
    plain = lib.fit(truth.responses, bundles=None, **SHORT)
    persons = fit.persons()
    assert (persons.groupby("raw_score")[["pm", "rank_lower"]].nunique() == 1).all(axis=None)
    assert np.array_equal(fit.posterior.difficulty, plain.posterior.difficulty)
    assert fit.reliability.w_bar < plain.reliability.w_bar and not plain.bundles
    alarms = [lib.select(x, top=150).expected_false_alarms for x in (fit, plain)]
    assert alarms[0] > 1.1 * alarms[1]


def test_independent_items_are_left_alone_even_if_the_model_is_wrong():
    rng = np.random.default_rng(1)
    items = Items.binary(rng.normal(size=25), np.exp(rng.normal(0, 0.5, 25)), 0.2)
    responses = lib.simulate(3000, "bimodal", "3pl", items=items).responses
    fit, plain = (lib.fit(responses, bundles=x, **SHORT) for x in ("auto", None))
    assert fit.bundles == {} and "none found" in repr(fit)
    pd.testing.assert_frame_equal(fit.persons(), plain.persons(), check_exact=True)


def test_the_order_of_the_persons_changes_nothing(truth, fit):
    other = lib.fit(truth.responses.take(np.arange(1500)[::-1]), **SHORT)
    assert other.persons().pm.to_numpy()[::-1] == pytest.approx(fit.persons().pm.to_numpy())


def test_naming_what_was_found_gives_the_same_reliability(truth, fit):
    named = lib.fit(truth.responses, bundles=fit.bundles, **SHORT)
    assert named.bundles == fit.bundles and named.dependence.source == "given"
    assert named.reliability.empirical == pytest.approx(fit.reliability.empirical, abs=0.01)


def test_a_twin_scores_the_same_after_saving(truth, fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = lib.load(tmp_path / "fit.nc")
    new = loaded.score(truth.responses.scores[:20])
    assert loaded.bundles == fit.bundles
    assert new[["pm", "psd"]].to_numpy() == pytest.approx(
        fit.persons()[["pm", "psd"]][:20].to_numpy()
    )


def test_somebody_who_met_one_bundle_is_less_sure_than_one_who_met_four(fit):
    spread = np.array([np.flatnonzero(label == LABELS)[:2] for label in range(4)]).ravel()
    new = np.full((2, 20), np.nan)
    new[0, LABELS == 0], new[1, spread] = [0, 1] * 4, [0, 1] * 4
    narrow, wide = fit.score(new).psd
    assert narrow > 1.1 * wide


def test_the_standard_scale_is_that_of_the_trait(truth, fit):
    standard = lib.fit(truth.responses, scale="standard", **SHORT)
    persons = standard.persons()
    assert persons.pm.var() + (persons.psd**2).mean() == pytest.approx(1, abs=0.03)
    assert standard.reliability.empirical == pytest.approx(fit.reliability.empirical, abs=0.005)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_a_test_of_two_things_says_so_first(model):
    halves = [lib.simulate(1500, items=n, seed=n).responses.scores for n in (6, 8)]
    names = [*(f"care{at}" for at in range(6)), *(f"wit{at}" for at in range(8))]
    table = pd.DataFrame(np.hstack(halves), columns=names).sample(frac=1, axis=1, random_state=1)
    fit = lib.fit(lib.read_responses(table, keep="*"), model, **SHORT)
    assert set(fit.dependence.parts) == {"care*", "wit*"}
    assert abs(fit.dependence.part_correlation) < 0.15
    assert repr(fit).index("measures two things") < repr(fit).index("persons ×")


def test_a_small_class_is_not_said_to_measure_several_things():
    names = {k: [f"item{4 * k + at}" for at in range(1, 5)] for k in range(3)}
    for seed in range(12, 18):
        small = lib.simulate(28, items=12, bundles=np.arange(12) // 4, bundle_sd=0.5, seed=seed)
        assert lib.fit(small.responses, bundles=names, **SHORT).dependence.parts == ()


def test_long_tails_do_not_shrink_the_share_of_the_bundles():
    """A tenth of the persons are five times as far out, on the trait and on both bundles."""
    rng = np.random.default_rng(4)
    far = rng.choice([1, 5], 2500, p=[0.9, 0.1])
    theta, *effects = far * rng.normal(0, np.sqrt([[0.06], [0.14], [0.14]]), (3, 2500))
    scores = np.hstack([draw_scores(as_items(8, "pcm"), theta + x, rng) for x in effects])
    fit = lib.fit(scores, "pcm", **SHORT)
    noise = 0.14 * 7 / 15  # Seven of an item's fifteen pairs are within its bundle.
    share = fit.dependence.bundle_variance / np.mean(fit.sitting_sds**2)
    assert share == pytest.approx(noise / (0.06 + noise), abs=0.1)
    assert share / fit.dependence.tails != pytest.approx(noise / (0.06 + noise), abs=0.1)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_a_repeated_item_is_a_bundle_and_the_ranks_are_not_too_sure(model):
    """Under the 2PL the three copies get huge slopes, which must not set the size of the grid."""
    truth = lib.simulate(800, model=model, items=20)
    scores = truth.responses.scores
    fit = lib.fit(np.column_stack([scores, scores[:, [9, 9]]]), model, **SHORT)
    assert ("item10", "item21", "item22") in fit.bundles.values()
    assert model == "rasch" or fit.draws.discrimination[..., 9].mean() > 20
    assert len(fit.posteriors.grid.nodes) < 1000
    persons, ranks = fit.persons(), truth.theta.argsort().argsort() + 1
    assert ((persons.rank_lower <= ranks) & (ranks <= persons.rank_upper)).mean() > 0.87


def test_the_reliability_is_that_of_mirts_testlet_model():
    """From bfactor of mirt 1.46.1 (Chalmers, 2012), by benchmarks/peers/mirt_testlet.R."""
    passages = {"G": "R31G*", "P": "R31P*"}
    fit = lib.fit(lib.datasets.load("pirls"), prior="gaussian", bundles=passages, **SHORT)
    ignored = fit.changed(dependence=lib.Dependence())
    found = ignored.reliability.empirical, fit.reliability.empirical
    assert found == pytest.approx((0.890, 0.808), abs=0.01)


def test_a_bundle_that_is_a_whole_form_is_refused(truth):
    scores = truth.responses.scores.copy()
    scores[::2, :9], scores[1::2, 9:] = -1, -1
    responses = Responses.unchecked(scores, truth.responses.max_scores)
    with pytest.raises(InputError, match='nobody answered both "a" and an item outside it'):
        lib.fit(responses, bundles={"a": list(responses.items[:9])})


def test_a_retest_reliability_is_carried_into_the_errors():
    """Two days whose effects have SD 0.6, on independent items."""
    days = lib.simulate(3000, items=60, bundles=np.arange(60) % 2, bundle_sd=0.6)
    first, second = days.responses.scores[:, ::2], days.responses.scores[:, 1::2]
    retest = np.corrcoef(first.sum(axis=1), second.sum(axis=1))[0, 1]
    fit = lib.fit(first, retest=retest, **SHORT)
    assert fit.reliability.empirical == pytest.approx(retest, abs=0.002)
    assert mean_square_z(fit, days.theta) == pytest.approx(1, abs=0.11)  # four standard errors
    hopeful = lib.fit(first, retest=0.99, **SHORT)
    assert hopeful.noise is None and "nothing was added" in " ".join(repr(hopeful).split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bundles": "yes"}, "bundles must be 'auto', None, or a dict"),
        ({"bundles": {"a": "Z*"}}, 'nothing matches "Z\\*"'),
        ({"bundles": {"a": []}}, '"a" has no items'),
        ({"bundles": {"a": "item1*", "b": "item10,item2"}}, 'both "a" and "b" hold "item10"'),
        ({"bundles": {"a": "*"}}, "holds every item"),
        ({"bundles": {}}, "no two items"),
        ({"bundles": {1: "item1,item2", "1": "item3,item4"}}, "a name of its own"),
        ({"retest": 1.2}, "retest must be between 0 and 1"),
    ],
)
def test_bad_options_are_refused(truth, options, message):
    with pytest.raises(InputError, match=message):
        lib.fit(truth.responses, **options)
