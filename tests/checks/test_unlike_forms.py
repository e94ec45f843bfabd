"""The checks, on forms whose takers differ or were routed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logsumexp

import lib
from lib.studies.practice.forms import Sitting, two_forms

SHORT = {"chains": 1, "draws": 200, "on_unconverged": "keep"}


@pytest.fixture(scope="module", params=["apart", "judged", "routed"])
def sitting(request):
    truth, harder = two_forms(Sitting(request.param, persons=6000), np.random.default_rng(1))
    return truth, harder, lib.fit(truth.responses, **SHORT)


def test_a_true_model_raises_no_alarm(sitting):
    fit = sitting[2]
    assert (fit.items().flag == "").all()
    assert lib.check_scores(fit, replications=100).p_value > 0.02
    assert (lib.check_items(fit, replications=100).p_value < 0.05).mean() < 0.2
    assert (lib.check_pairs(fit).flag == "").all() and not fit.bundles
    assert (lib.check_persons(fit).flag != "").mean() < 0.015


def test_a_flat_item_on_one_form_is_still_found(sitting):
    truth, harder, _ = sitting
    scores, chance = truth.responses.scores.copy(), expit(0.3 * truth.theta)
    scores[harder, -1] = (np.random.default_rng(2).random(len(chance)) < chance)[harder]
    fit = lib.fit(replace(truth.responses, scores=scores), bundles=None, **SHORT)
    assert "discriminates less than modelled" in fit.items().flag.iloc[-1]
    assert lib.check_items(fit, replications=100).p_value.iloc[-1] < 0.05


def test_the_items_of_a_short_routing_test_are_not_flagged():
    scores = lib.simulate(8000, items=[*np.linspace(-1, 1, 5)] * 5).responses.scores
    passed = scores[:, :5].sum(axis=1) > 2
    scores[passed, 5:15], scores[~passed, 15:] = -1, -1
    items = lib.fit(lib.Responses.unchecked(scores), bundles=None, **SHORT).items()
    assert items.misfit_p.min() > 0.05 / len(items)


def test_loo_predicts_a_new_taker_of_the_same_form():
    truth, harder = two_forms(Sitting("apart", persons=3000), np.random.default_rng(1))
    fits = {x: lib.fit(truth.responses, forms=x, **SHORT) for x in ("different", "equivalent")}
    assert lib.compare_fits(fits).index[0] == "different"

    nodes, scores = np.linspace(-6, 6, 121), truth.responses.scores
    curves = np.log(truth.items.probabilities(nodes))
    prior = -((nodes - harder[:, None] + 0.5) ** 2) / 2
    prior -= logsumexp(prior, axis=1, keepdims=True)
    true = logsumexp(prior + sum((scores == x) @ curves[..., x].T for x in (0, 1)), axis=1).sum()
    # An estimate from new data falls short of the truth by half its parameters, on average.
    found = lib.loo(fits["different"])
    assert found.elpd == pytest.approx(true - found.p_loo / 2, abs=3 * np.sqrt(found.p_loo / 2))
