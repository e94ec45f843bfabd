from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lib
from lib.auditing.agreement import agreement
from lib.data.simulate import draw_scores
from lib.models.items import Items

SHORT = {"chains": 1, "draws": 60, "warmup": 60, "on_unconverged": "keep", "bundles": None}
TOPICS = np.arange(24) // 6


def quick(scores, model="rasch", **options):
    return lib.fit(lib.Responses.unchecked(scores), model, **SHORT | options)


def in_sds(found):
    """How far the correlation is from its prediction. The interval is about 2.6 SDs each way."""
    observed, predicted, _, upper = np.arctanh(found.table.loc["correlation"])
    return 2.6 * (observed - predicted) / (upper - predicted)


def named(labels):
    return {str(x): [f"item{at + 1}" for at in np.flatnonzero(labels == x)] for x in set(labels)}


@pytest.fixture(scope="module")
def topics():
    truth = lib.simulate(3000, items=24, bundles=TOPICS, bundle_sd=1.0)
    return np.split(truth.responses.scores, 2)


@pytest.fixture(scope="module")
def naive(topics):
    return quick(topics[0])


def test_under_the_model_the_interval_is_neither_too_narrow_nor_too_wide():
    samples = (lib.simulate(150, items=20, seed=seed).responses.scores for seed in range(60))
    gaps = [in_sds(lib.audit(quick(scores, prior="gaussian"))) for scores in samples]
    assert abs(np.mean(gaps)) < 3 / np.sqrt(60) and abs(np.std(gaps) - 1) < 3 / np.sqrt(120)


@pytest.mark.parametrize("model", ["2pl", "3pl", "pcm", "gpcm"])
def test_it_holds_under_every_model_with_blanks(model):
    scores = lib.simulate(400, model=model, items=12).responses.scores
    blank = np.random.default_rng(1).random(scores.shape) < 0.1
    found = lib.audit(quick(np.where(blank, -1, scores), model))
    assert found.outcome == "holds" and abs(in_sds(found)) < 3


def test_routing_on_the_answers_is_no_failure():
    rng = np.random.default_rng(1)
    items = Items.binary(np.repeat([-1.5, 1.5, 0], 10))
    scores = draw_scores(items, rng.normal(0, 1.3, 4000), rng)
    strong = scores[:, 20:].sum(axis=1) > 5
    scores[strong, :10], scores[~strong, 10:20] = -1, -1
    found = lib.audit(quick(scores))
    assert found.n == 4000 and abs(in_sds(found)) < 3


def test_the_prediction_is_the_correlation_of_raw_scores_by_quadrature():
    truth = lib.simulate(50_000, items=20)
    theta, weights = np.polynomial.hermite_e.hermegauss(41)
    chance, weights = (
        expit(theta[:, None] - truth.items.steps).reshape(41, 2, 10),
        weights / weights.sum(),
    )
    covariance = np.cov(chance.sum(axis=2).T, aweights=weights, ddof=0)
    variances = np.diag(covariance) + weights @ (chance * (1 - chance)).sum(axis=2)
    found = lib.audit(quick(truth.responses.scores))
    exact = covariance[0, 1] / np.sqrt(variances.prod())
    assert found.n == 5000
    assert found.table.predicted["correlation"] == pytest.approx(exact, abs=3 * 0.7 / 5000**0.5)


def test_bundles_fail_a_fit_that_ignores_them_unless_the_halves_share_them(topics, naive):
    found = lib.audit(naive)
    raw = agreement(*topics[0].reshape(1, -1, 2, 12).sum(axis=3).transpose(2, 0, 1))[0]
    assert found.table.observed[1:].tolist() == pytest.approx(raw[1:])  # The order is the same.
    assert not found.passed and not lib.audit(naive, on=topics[1]).passed
    odd = lib.audit(naive, halves="item*[13579]")
    assert odd.passed and odd.halves[0][:2] == ("item1", "item3")


@pytest.mark.parametrize("halves", [None, "item*[13579]", "item[1-9]"])
def test_a_fit_with_the_bundles_predicts_other_persons_on_any_halves(topics, halves):
    found = lib.audit(quick(topics[0], bundles=named(TOPICS)), halves=halves, on=topics[1])
    assert found.outcome == "holds" and abs(in_sds(found)) < 3


def test_a_booklet_meets_few_of_the_bundles():
    labels = np.arange(40) // 5
    scores = lib.simulate(1600, items=40, bundles=labels, bundle_sd=1.0).responses.scores
    scores = np.where((labels - np.arange(1600)[:, None]) % 8 < 2, scores, -1)
    found = lib.audit(quick(scores, bundles=named(labels)))
    assert found.outcome == "holds" and abs(in_sds(found)) < 3


def test_other_persons_may_be_more_spread_out():
    items, rng = Items.binary(np.zeros(20)), np.random.default_rng(1)
    narrow, wide = (draw_scores(items, rng.normal(0, sd, 1500), rng) for sd in (0.8, 1.4))
    assert abs(in_sds(lib.audit(quick(narrow), on=wide))) < 3


def test_it_repeats_in_any_order_of_rows_and_on_any_scale(topics, naive):
    found = lib.audit(naive).table
    pd.testing.assert_frame_equal(lib.audit(naive, on=topics[0][::-1]).table, found)
    assert not lib.audit(naive, seed=2).table.equals(found)
    options = {"bundles": named(TOPICS)}
    a, b = (lib.audit(quick(topics[0], **options, scale=x)) for x in ("reporting", "standard"))
    assert a.error_ratio == pytest.approx(b.error_ratio, abs=0.02)


@pytest.mark.parametrize("rows", [np.ones((1, 24)), np.ones((30, 24)), np.full((30, 24), -1)])
def test_persons_who_cannot_be_compared_leave_it_undecided(naive, rows):
    others = replace(naive.responses.take(np.arange(len(rows))), scores=rows.astype(np.int8))
    found = lib.audit(naive, on=others)
    assert found.outcome == "undecided" and found.table.isna().all(axis=None)
    with pytest.raises(lib.InputError, match="nothing to draw"):
        lib.figures.audit(found)


@pytest.mark.parametrize(("halves", "words"), [("*", "every item"), ([], "no item"), ("Q", "Q")])
def test_halves_must_leave_items_on_both_sides(naive, halves, words):
    with pytest.raises(lib.InputError, match=words):
        lib.audit(naive, halves=halves)


def test_fitting_does_not_audit_and_a_failure_is_shown_first(topics, tmp_path):
    fit = lib.fit(topics[0][:300], prior="gaussian", bundles=None)
    assert "default_audit" not in vars(fit)
    found = lib.audit(fit)
    warning = f"AUDIT FAILED. {found.verdict}"
    results = lib.write_report(fit, tmp_path)
    assert all(" ".join(repr(x).split()).startswith(warning) for x in (fit, results))
    assert f'role="alert"><strong>{warning}' in fit._repr_html_()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index(warning) < page.index("<h1>") and "predicted agreement" in page
    sheets = pd.read_excel(tmp_path / "results.xlsx", None, index_col=0, engine="openpyxl")
    pd.testing.assert_frame_equal(sheets["Audit"], found.table)
    assert sheets["About"].loc["Audit"].item() == warning
    assert lib.load(tmp_path / "fit.nc").audit_verdict == found.verdict


@pytest.mark.parametrize(("items", "model"), [(2, "rasch"), (3, "2pl")])
def test_a_fit_that_can_match_every_pair_is_not_said_to_hold(items, model):
    fit = quick(lib.simulate(500, items=items).responses.scores, model)
    assert lib.audit(fit).outcome == "undecided"


def test_a_retest_that_covers_the_topics_mends_a_failed_audit(topics, naive):
    # Four topics of variance 1 add a quarter to the trait's variance.
    found = lib.audit(quick(topics[0], retest=naive.reliability.empirical / 1.25))
    assert found.passed and not lib.audit(naive).passed
    assert found.error_ratio / found.widened == pytest.approx(1, abs=0.15)
