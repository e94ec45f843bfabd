import numpy as np
import pytest
from scipy import stats

import lib
from lib.data.responses import Responses
from lib.fits.answers.typical_forms import typical_forms
from lib.models.forms import as_items
from lib.report.findings import pairs_in_order
from lib.theory.fitted_test import FittedTest
from lib.theory.outcomes import TOP_DECILE

QUICK = {"prior": "gaussian", "chains": 1, "draws": 100, "warmup": 100, "on_unconverged": "keep"}
LABELS = np.arange(20) % 4


def bundled_fit(model, persons=2000, booklets=False, **options):
    drawn = lib.simulate(persons, model=model, items=20, bundles=LABELS, bundle_sd=0.8).responses
    scores = drawn.scores.copy()
    if booklets:  # A third of the persons meet only two of the bundles.
        scores[::3, LABELS > 1] = -1
    named = {str(k): list(np.array(drawn.items)[k == LABELS]) for k in range(4)}
    responses = Responses.unchecked(scores, drawn.max_scores)
    return lib.fit(responses, model, bundles=named, **QUICK, **options)


@pytest.mark.parametrize(
    "model, options",
    [
        ("rasch", {"booklets": True}),
        ("2pl", {"scale": "standard", "retest": 0.6}),
        ("3pl", {}),
        ("gpcm", {}),
    ],
)
def test_at_the_present_length_a_plan_gives_the_fits_own_figures(model, options):
    fit = bundled_fit(model, **options)
    now = lib.plan(fit, concordance=0.6).present
    assert now.items == 20
    assert now.empirical_reliability == pytest.approx(fit.reliability.empirical, abs=0.015)
    assert now.reliability == pytest.approx(fit.reliability.w_bar, abs=0.015)
    assert now.concordance == pytest.approx(pairs_in_order(fit), abs=0.005)


def test_a_fit_foresees_the_true_testlet_model_at_other_lengths():
    test, steps = FittedTest(bundled_fit("rasch", 20_000).fitted_forms()), as_items(20).steps
    for items, size in [(np.tile(steps, 2), 5), (np.tile(steps, 5), 5), (12, 3)]:
        true = lib.concordance(items=items, bundle_size=size, bundle_sd=0.8).concordance
        length = items if np.isscalar(items) else len(items)
        assert test.outcomes(length, TOP_DECILE).concordance() == pytest.approx(true, abs=0.005)


def test_booklets_add_nothing_to_the_population_that_is_planned_for():
    fits = (bundled_fit("rasch", 20_000, booklets) for booklets in (False, True))
    whole, in_booklets = (FittedTest(fit.fitted_forms()).shape.variance for fit in fits)
    assert in_booklets == pytest.approx(whole, rel=0.03)


def test_a_stated_retest_puts_goals_out_of_reach():
    fit = bundled_fit("rasch", retest=0.55)
    ratio = fit.population.sds.mean() / fit.dependence.day_variance**0.5
    most = 0.5 + np.arctan(ratio) / np.pi
    plan = lib.plan(fit, concordance=most - 0.03)
    assert plan.ceiling.concordance == pytest.approx(most, abs=0.003)
    assert "The present 20 items" in repr(plan) and plan.items > 20
    with pytest.raises(lib.InputError, match="out of reach"):
        lib.plan(fit, concordance=most + 0.01)


def test_a_few_forms_stand_for_many():
    rng = np.random.default_rng(1)
    forms, takers = rng.random((300, 40)) < rng.random((300, 1)), rng.integers(1, 20, 300)
    few, shares = typical_forms(forms, takers)
    lengths = forms.sum(axis=1)
    assert len(few) < 20 and few.sum(axis=1).max() == lengths.max()
    assert stats.wasserstein_distance(few.sum(axis=1), lengths, shares, takers) < 1
    assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"model": "rasch"}, "supplies its own items"),
        ({"day_sd": 0.3}, "fit again with"),
        ({"rule": "wle"}, "ranks by its posterior"),
    ],
)
def test_a_fit_is_not_overruled(written_fit, options, message):
    with pytest.raises(lib.InputError, match=message):
        lib.plan(written_fit().fit, concordance=0.8, **options)
