"""Fits on an earlier scale: against the truth, quadrature and TAM."""

import re

import numpy as np
import pandas as pd
import pytest
from known_items import answers, bank, known_items, quick_fit
from scipy.stats import norm

import lib
from lib.models.items import MODELS

ITEMS = known_items("rasch")
BANK = bank(ITEMS, "rasch")
CLASS = answers(ITEMS, np.random.default_rng(1).normal(0.5, 1, 30), np.random.default_rng(2))


@pytest.fixture(scope="module")
def years():
    """France on the first 20 items of PIRLS, and the Netherlands on the last 20."""
    pirls = lib.datasets.load("pirls")
    table, country = pd.DataFrame(pirls.scores, columns=pirls.items), pirls.extras["country"]
    earlier = quick_fit(table[country == "FRA"].iloc[:, :20])
    second = table[country == "NLD"].iloc[:, 15:]
    return earlier, second, quick_fit(second, anchors=earlier)


def test_a_real_gain_agrees_with_tam_and_names_the_anchor_that_drifts(years):
    earlier, _, later = years
    found = later.gain(earlier)
    assert found.estimate == pytest.approx(0.638, abs=0.03)  # TAM, tam.mml with two groups
    assert found.drift_sd > 0.2
    assert re.search('"R31P01M" is 1.. logits harder', later.cautions[0]) and "Anchors" in repr(
        later
    )
    assert lib.check_invariance(later).flagged["item"].iloc[0] == "R31P01M"
    assert later.items().query("anchor")["item"].tolist() == list(later.anchors.items)


def test_linking_error_reaches_every_theta_and_no_rank(years):
    _, _, later = years
    unlinked = later.changed(draws=later.link.removed(later.fitted_items()))
    unlinked.link = None
    with_error, without = later.persons(), unlinked.persons()
    assert with_error.rank_mean.to_numpy() == pytest.approx(without.rank_mean, abs=0.5)
    assert with_error.pm.to_numpy() == pytest.approx(without.pm, abs=0.02)
    added = np.median(with_error.psd**2 - without.psd**2)
    assert added == pytest.approx(later.link.error**2, rel=0.1)
    assert later.reliability.empirical == pytest.approx(unlinked.reliability.empirical)


def test_every_way_of_giving_the_anchors_gives_the_same_scale(years, tmp_path):
    earlier, second, later = years
    lib.write_report(earlier, tmp_path)
    for given in ("fit.nc", "items.csv", "results.xlsx"):
        again = quick_fit(second, anchors=tmp_path / given)
        assert again.gain(earlier).estimate == pytest.approx(later.gain(earlier).estimate, abs=0.02)
    assert quick_fit(second, anchors=later.anchors).persons().equals(later.persons())
    shuffled = quick_fit(second[::-1], anchors=later.anchors)
    assert shuffled.link.error == pytest.approx(later.link.error)
    fewer = quick_fit(second, anchors=later.anchors.without("R31P01M").table())
    assert fewer.link.error < later.link.error and len(fewer.anchors) == 4


def test_a_saved_fit_keeps_its_link(years, tmp_path):
    earlier, _, later = years
    later.save(tmp_path / "fit.nc")
    loaded = lib.load(tmp_path / "fit.nc")
    assert loaded.gain(earlier) == later.gain(earlier) and repr(loaded) == repr(later)
    assert loaded.items().equals(later.items())
    assert loaded.anchors.table().equals(later.anchors.table())


def test_the_earlier_calibration_counts_once_in_a_gain():
    """With the same answers twice, a gain has the error of two independent samples."""
    rng = np.random.default_rng(3)
    table = answers(ITEMS, rng.normal(0, 1, 400), rng)
    earlier = quick_fit(table, draws=1000)
    found = quick_fit(table, anchors=earlier, draws=1000).gain(earlier)
    one = earlier.posterior.population_mean.std().item()
    assert np.sqrt(found.sd**2 - found.drift_sd**2) == pytest.approx(np.sqrt(2) * one, rel=0.1)
    assert found.estimate == pytest.approx(0, abs=0.01)


def test_a_banks_own_error_is_in_the_mean():
    rng = np.random.default_rng(4)
    later = quick_fit(
        answers(ITEMS, rng.normal(0, 1, 2000), rng), anchors=BANK[:4].assign(difficulty_sd=0.4)
    )
    own = np.sqrt(later.link.error**2 - later.link.by_drift.var())
    assert own == pytest.approx(0.4 / np.sqrt(4), rel=0.2)


@pytest.mark.parametrize("model", MODELS)
def test_half_of_the_items_carry_a_banks_origin_and_unit(model):
    items, rng = known_items(model), np.random.default_rng(5)
    unit = 1.5 if MODELS[model].has_slopes else 1.0
    given = bank(items, model)
    for column in given.filter(regex="step|difficulty"):
        given[column] = unit * given[column] + 6
    if unit != 1:
        given["discrimination"] /= unit
    fit = quick_fit(answers(items, rng.normal(0.7, 1, 800), rng), model, anchors=given[:6])
    for name, truth in (("population_mean", 6 + 0.7 * unit), ("population_sd", unit)):
        draws = fit.posterior[name]
        assert abs(draws.mean() - truth) < 3 * draws.std() < 0.6 * unit
    table, truth = fit.items(), given.filter(regex="step|difficulty").mean(axis=1)
    assert (abs(table.difficulty - truth) < 3.5 * table.difficulty_sd).all()
    assert table.difficulty[:6].to_numpy() == pytest.approx(truth[:6], abs=0.03)


@pytest.mark.parametrize("prior", ["adaptive", "gaussian", "focused"])
def test_a_class_is_scored_on_the_items_that_all_got_right(prior):
    easiest = f"Q{ITEMS.steps.argmin()}"
    table = CLASS.assign(**{easiest: 1})
    fit = quick_fit(table, anchors=BANK, prior=prior)
    assert easiest in fit.responses.items and "Left out" not in repr(fit)
    # Quadrature at each draw of G, with the bank's items.
    nodes, draws = np.linspace(-12, 12, 600), fit.link.removed(fit.fitted_items())
    atoms = draws.weights * norm.pdf(nodes[:, None, None, None], draws.means, draws.sds)
    masses = atoms.sum(axis=3).reshape(len(nodes), -1)
    likelihood = ITEMS.probabilities(nodes)[:, np.arange(12), table.to_numpy()].prod(axis=2).T
    means = (likelihood * nodes.clip(*fit.limits)) @ masses / (likelihood @ masses)
    assert fit.persons().pm.to_numpy() == pytest.approx(means.mean(axis=1), abs=0.02)
    assert fit.score(table[:3]).pm.to_numpy() == pytest.approx(fit.persons().pm[:3], abs=0.02)


def test_ratings_keep_the_earlier_categories():
    rng = np.random.default_rng(6)
    theta = rng.normal(0, 1, (300, 1))
    ratings = pd.DataFrame((3 + theta + rng.normal(0, 1, (300, 5))).round().clip(1, 5)).add_prefix(
        "Q"
    )
    ratings["Q0"] = 6 - ratings["Q0"]
    plain = ratings.drop(columns="Q0")
    earlier, high = quick_fit(plain, "pcm"), plain[plain.min(axis=1) > 1][:25]
    later = quick_fit(high, "pcm", anchors=earlier)
    assert (later.responses.scores == high.to_numpy() - 1).all()
    with pytest.raises(lib.InputError, match="The scores start at 2"):
        quick_fit(high, "pcm", anchors=earlier.items())

    earlier = quick_fit(lib.read_responses(ratings, reverse="Q0"), "pcm")
    low = ratings[ratings.max(axis=1) < 5][:40]
    later = quick_fit(lib.read_responses(low, reverse="Q0"), "pcm", anchors=earlier)
    assert (later.responses.scores[:, 0] == 5 - low["Q0"]).all()
    assert (later.responses.max_scores == 4).all()


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (BANK.assign(item=BANK.item + "x"), {}, "names none of the items"),
        (BANK[:1], {}, "only one"),
        (BANK[:0], {}, "no rows"),
        (BANK.drop(columns="difficulty"), {}, "needs the columns"),
        (pd.concat([BANK, BANK[:1]]), {}, '"Q0" twice'),
        (BANK.assign(difficulty=[np.nan, *ITEMS.steps[1:]]), {}, '"Q0": the difficulty is empty'),
        (BANK.assign(difficulty="hard"), {}, 'is "hard"'),
        (BANK.assign(difficulty=np.inf), {}, "must be a number"),
        (BANK.assign(difficulty_sd=-1), {}, "must be an SD"),
        (BANK.assign(discrimination=-1), {"model": "2pl"}, "between 0 and"),
        (BANK.assign(discrimination=2, guessing=20), {"model": "3pl"}, "between 0 and"),
        (BANK.assign(difficulty=500 + 100 * ITEMS.steps), {}, "not logits"),
        (BANK.assign(difficulty=0.5 - ITEMS.steps / 5), {}, "shares of right answers"),
        (BANK, {"model": "2pl"}, 'Pass model="rasch"'),
        (BANK.assign(discrimination=1, discrimination_sd=0), {"model": "2pl"}, "Rasch model"),
        (bank(known_items("3pl"), "3pl"), {"model": "2pl"}, 'Pass model="3pl"'),
        (bank(known_items("pcm"), "pcm"), {}, "up to 1 here, and up to 2"),
        (BANK.assign(step_2=1.0), {}, "step_1"),
        (BANK, {"scale": "standard"}, "Both"),
        ("absent.csv", {}, "No file"),
    ],
)
def test_bad_anchors_are_refused_before_any_fit(given, options, message, monkeypatch):
    for module in ("calibrated.calibration", "units.fitting"):
        monkeypatch.setattr(f"lib.fits.{module}.warmed_chains", None)
    with pytest.raises(lib.InputError, match=message):
        lib.fit(CLASS, anchors=given, **options)


def test_other_top_scores_and_other_fits_are_refused(years):
    rng, graded = np.random.default_rng(7), known_items("pcm")
    marks = answers(graded, rng.normal(0, 1, 500), rng)
    with pytest.raises(lib.InputError, match="up to 2 here, and up to 1"):
        quick_fit(marks, "pcm", anchors=BANK)
    with pytest.raises(lib.InputError, match='"Q3" is scored up to 1 here'):
        quick_fit(marks.assign(Q3=marks.Q3.clip(0, 1)), "pcm", anchors=bank(graded, "pcm"))
    with pytest.raises(lib.InputError, match="population SDs"):
        quick_fit(CLASS, anchors=quick_fit(CLASS, scale="standard"))
    with pytest.raises(lib.InputError, match="has no items"):
        quick_fit(CLASS, anchors=lib.fit_estimates([1, 2, 4], [1, 1, 1], draws=20))
    earlier, _, later = years
    with pytest.raises(lib.InputError, match="did not come from"):
        later.gain(quick_fit(CLASS))
    with pytest.raises(lib.InputError, match="needs one scale"):
        earlier.gain(later)


def test_a_third_year_inherits_the_second_years_linking_error(years):
    _, second, later = years
    third = quick_fit(second.iloc[:, 5:], anchors=later)
    assert third.link.error == pytest.approx(later.link.error, rel=0.2)
    assert third.gain(later).sd < later.link.error / 3
