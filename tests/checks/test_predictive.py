import numpy as np
import pandas as pd
import pytest

import lib
from lib.arrays import MISSING
from lib.checks.replication import replicate
from lib.models.items import Items
from lib.models.scores import score_probabilities


@pytest.fixture(scope="module")
def bimodal():
    responses = lib.simulate(1000, "bimodal", items=25).responses
    return {prior: lib.fit(responses, prior=prior, draws=100) for prior in ("gaussian", "focused")}


@pytest.fixture(scope="module")
def gappy():
    truth = lib.simulate(500, model="gpcm", items=6)
    scores = truth.responses.scores.copy()
    scores[:250, :2] = scores[-1] = MISSING
    return lib.fit(lib.Responses.unchecked(scores), "gpcm", "gaussian", draws=100)


def test_scores_reject_a_gaussian_for_a_bimodal_population(bimodal):
    assert lib.check_scores(bimodal["gaussian"]).p_value < 0.01
    assert lib.check_scores(bimodal["focused"]).p_value > 0.05


def test_expected_counts_match_the_exact_score_distribution(bimodal):
    fit, theta = bimodal["focused"], np.linspace(-8, 8, 321)
    density = fit.distribution(theta=theta).density.to_numpy()
    exact = 1000 * density @ score_probabilities(fit.mean_items, theta) / density.sum()
    table = lib.check_scores(fit).table
    assert table.observed.tolist() == np.bincount(fit.responses.raw_score, minlength=26).tolist()
    assert np.abs((table.expected - exact) / np.sqrt(exact + 1)).max() < 0.4
    # Sampling alone gives a 90 % interval 3.29 SDs wide; uncertain parameters at most double Var.
    widths = ((table.upper - table.lower) / np.sqrt(exact))[exact > 20]
    assert 3.1 < widths.mean() < 3.29 * np.sqrt(2)


def test_items_single_out_the_one_with_another_slope():
    items = Items.binary(np.linspace(-1, 1, 16), np.where(np.arange(16) == 5, 0.3, 1))
    responses = lib.simulate(800, items=items).responses
    rasch, free = (
        lib.check_items(lib.fit(responses, model, "gaussian", draws=100), replications=250)
        for model in ("rasch", "2pl")
    )
    assert (rasch.observed - rasch.expected).abs().idxmax() == 5
    assert rasch.p_value[5] == 2 / 251 and rasch.observed[5] < rasch.lower[5]
    assert free.p_value.min() > 0.05


def test_a_true_model_with_blanks_and_partial_credit_passes(gappy):
    scores = lib.check_scores(gappy, replications=100)
    assert scores.p_value > 0.02 and "p = " in repr(scores)
    assert scores.table.observed.sum() == 499 == pytest.approx(scores.table.expected.sum())
    assert lib.check_items(gappy, replications=100).p_value.min() > 0.02


def test_replications_keep_the_blanks(gappy):
    scores = gappy.responses.scores
    first, second = replicate(
        gappy.fitted_items(), np.arange(len(scores)), 2, np.random.default_rng(1)
    )
    assert ((first == MISSING) == (scores == MISSING)).all() and (first != second).any()


def test_items_are_checked_on_the_correlation_that_the_fit_reports(gappy):
    frame = pd.DataFrame(gappy.responses.scores).replace(MISSING, np.nan)
    centred = frame - frame.mean()
    expected = [frame[i].corr(centred.drop(columns=i).mean(axis=1)) for i in frame]
    np.testing.assert_allclose(lib.check_items(gappy, replications=20).observed, expected)
    np.testing.assert_allclose(gappy.items().item_rest, expected)


@pytest.mark.parametrize("check", [lib.check_scores, lib.check_items])
def test_bad_arguments_are_refused(check, gappy):
    with pytest.raises(lib.InputError, match="level"):
        check(gappy, level=90)
    with pytest.raises(lib.InputError, match="at least 20"):
        check(gappy, replications=3)
    with pytest.raises(lib.InputError, match="result of lib.fit"):
        check(gappy.responses)
