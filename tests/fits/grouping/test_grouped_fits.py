"""Groups and covariates in a fit to item responses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import lib
from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.models.forms import as_items
from lib.posterior.groups import member_means
from lib.posterior.population import density_and_cdf, population_moments
from lib.sampler.regression.design import Design
from lib.studies.practice.group_calibration import GroupScenario, calibrate_groups
from lib.studies.practice.groups import League, simulate_league

QUICK = {"prior": "gaussian", "draws": 150, "warmup": 60, "chains": 2, "bundles": None}


@pytest.fixture(scope="module")
def reading():
    return lib.datasets.load("pisa_reading")


@pytest.fixture(scope="module")
def schools(reading):
    return lib.fit(reading, groups="idschool")


@pytest.fixture(scope="module")
def countries():
    return lib.fit(lib.datasets.load("pirls"), groups="country")


def test_countries_agree_with_tam(countries):
    """TAM 4.3's latent regression, which has one variance. The errors are about 0.045."""
    table = countries.groups()
    assert table["mean"].to_numpy() == pytest.approx([0.275, 0.767, 0.208, 0.824], abs=0.045 / 1.5)
    assert table["sd"].mean() == pytest.approx(0.045, abs=0.005)
    assert 0.7 < countries.group_league().exceeds("NLD", "DEU") < 0.9


def test_schools_agree_with_lme4(schools):
    """The SDs of glmer's Rasch model, within half a posterior SD."""
    for name, theirs in (("between_sd", 0.94), ("within_sd", 1.04)):
        draws = schools.posterior[name].to_numpy()
        assert abs(np.median(draws) - theirs) < draws.std() / 2


def test_integrated_means_agree_with_the_samplers_own_draws(reading):
    schools = lib.fit(reading, groups="idschool", prior="gaussian")
    regression, table = schools.regression, schools.groups()
    drawn = np.concatenate(regression.draws.effects + regression.origin(schools.limits)[..., None])
    error = 4 * table["sd"].to_numpy() / np.sqrt(200)  # The slowest group's ESS is about 200.
    assert (np.abs(table["mean"] - drawn.mean(axis=0)) < error).all()
    assert (np.abs(table["sd"] - drawn.std(axis=0)) < error).all()
    assert table.rank_mean.sum() == pytest.approx(56 * 57 / 2, abs=0.01)
    inside = (table.lower.to_numpy() < drawn) & (drawn < table.upper.to_numpy())
    assert inside.mean() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("smallest", [5, 200])
def test_a_group_that_holds_nearly_everybody_has_the_error_of_its_own_draws(smallest):
    responses, group, _ = simulate_league(League(2, smallest, 2000), np.random.default_rng(1))
    fit = lib.fit(responses, prior="gaussian", groups=group)
    drawn = fit.regression.draws.effects + fit.regression.origin(fit.limits)[..., None]
    assert fit.groups()["sd"].to_numpy() == pytest.approx(drawn.std(axis=(0, 1)), rel=0.1)


def test_a_fit_without_groups_is_made_again_with_them(reading, schools):
    plain = lib.fit(reading)
    assert plain.regression is None
    table, direct = plain.groups("idschool"), schools.groups()
    assert table["mean"].to_numpy() == pytest.approx(direct["mean"], abs=0.05)
    assert plain.grouped_by("idschool") is plain.grouped_by("idschool")
    assert member_means(plain, "idschool")["mean"].std() < 0.9 * table["mean"].std()


def test_equal_answers_get_equal_results_unless_conditioned(reading, schools):
    persons = schools.persons()
    assert (persons.groupby("raw_score")[["pm", "rank_mean"]].nunique() == 1).all(axis=None)
    own = lib.fit(reading, groups="idschool", conditioned=True, **QUICK)
    school = own.groups().set_index("group")["mean"][reading.extras.idschool].to_numpy()
    gains = own.persons().assign(school=school).groupby("raw_score")[["pm", "school"]].corr()
    assert gains.xs("pm", level=1).school.loc[3:].min() > 0.99
    twin = own.score(reading.take([0, 1])).pm
    assert twin.to_numpy() == pytest.approx(own.unconditioned.persons().pm[:2], abs=1e-3)


def test_the_pooled_population_is_the_mixture_of_the_groups(countries):
    regression, theta = countries.regression, np.linspace(-3, 4, 15)
    draws, shares = regression.draws, regression.terms.design.shares
    centre, cdf = population_moments(draws)[0][..., None], 0
    for g, share in enumerate(shares):
        spread = np.exp(draws.log_spreads[..., [g]])
        means = centre + draws.effects[..., [g]] + spread * (draws.means - centre)
        below = norm.cdf(theta[:, None, None, None], means, spread * draws.sds)
        cdf += share * (draws.weights * below).sum(axis=3).mean(axis=(1, 2))
    assert density_and_cdf(countries.draws, theta)[1].mean(axis=0) == pytest.approx(cdf, abs=0.005)


@pytest.mark.parametrize("model", ["rasch", "2pl", "3pl", "pcm", "gpcm"])
def test_value_added_is_recovered_under_every_model(model):
    rng, group = np.random.default_rng(1), np.arange(1200) % 12
    added, intake = rng.normal(0, 0.4, (2, 12))
    x = pd.DataFrame(
        {"prior": rng.normal(3 * intake[group], 2), "sex": rng.choice(["F", "M"], 1200)}
    )
    theta = rng.normal(added[group] + 0.3 * x.prior - 0.4 * (x.sex == "M"), 0.8)
    items = as_items(14, model)
    responses = Responses.unchecked(draw_scores(items, theta, rng), items.max_scores)
    fit = lib.fit(responses, model, groups=group, covariates=x, **QUICK)
    slopes, table = fit.slopes(), fit.groups()
    assert slopes.covariate.tolist() == ["prior", "sex: M"]
    assert (np.abs(slopes.slope - [0.3, -0.4]) < 3.5 * slopes.sd).all()
    errors = table["mean"] - added
    assert (np.abs(errors - errors.mean()) < 3.5 * table.sd).all()


def test_a_large_group_has_its_own_spread_so_a_ceiling_does_not_bias_it():
    rng, group = np.random.default_rng(1), np.arange(6000) % 2
    scores = draw_scores(as_items(10), rng.normal(1.5, 0.7 + group), rng)
    fit = lib.fit(Responses.unchecked(scores), groups=group, **QUICK)
    table = fit.groups()
    assert abs(table["mean"].diff()[1]) < 3 * np.hypot(*table.sd)
    ratio = np.exp(np.diff(fit.regression.draws.log_spreads))
    assert abs(ratio.mean() - 1.7 / 0.7) < 3 * ratio.std()


def test_identical_groups_get_one_tier():
    responses, group, _ = simulate_league(League(30, 5, 300, between=0), np.random.default_rng(1))
    assert lib.tiers(lib.fit(responses, groups=group).group_league()).persons.tier.nunique() == 1


def test_groups_with_the_same_answers_tie(reading):
    rows = np.r_[np.arange(200), np.arange(10)]
    group = np.append(np.arange(200) // 10, [99] * 10)
    table = lib.fit(Responses.unchecked(reading.scores[rows]), groups=group, **QUICK).groups()
    assert table.iloc[0, 1:].tolist() == table.iloc[-1, 1:].tolist()


def test_the_order_of_the_rows_and_the_units_of_a_covariate_change_nothing(reading):
    options = {"groups": "idschool", "covariates": "hisei", **QUICK}
    fit = lib.fit(reading, **options)
    shuffled = lib.fit(reading.take(np.random.default_rng(1).permutation(len(reading))), **options)
    pd.testing.assert_frame_equal(fit.groups(), shuffled.groups())
    rescaled = lib.fit(reading, **options | {"covariates": {"x": 1024 * reading.extras.hisei}})
    assert 1024 * rescaled.slopes().slope[0] == pytest.approx(fit.slopes().slope[0])


def test_the_standard_scale_and_anchors_carry_the_groups_along(reading):
    fit = lib.fit(reading, groups="idschool", **QUICK)
    standard = lib.fit(reading, groups="idschool", scale="standard", **QUICK)
    mean, sd = (x.mean() for x in population_moments(fit.population, fit.limits))
    expected = (fit.groups()["mean"] - mean) / sd
    assert standard.groups()["mean"].to_numpy() == pytest.approx(expected, abs=0.03)
    bank = fit.items()[["item", "difficulty"]].assign(difficulty=lambda x: x.difficulty + 3)
    anchored = lib.fit(reading, anchors=bank, **QUICK).groups("idschool")
    assert (anchored["mean"] - fit.groups()["mean"]).mean() == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    "scenario",
    [GroupScenario("rasch", "gaussian", thin=6, covariate=True), GroupScenario("2pl", "adaptive")],
)
def test_simulation_based_calibration(scenario):
    assert calibrate_groups(scenario, 60).p_value > 0.001


def test_calibration_fails_if_the_truth_has_another_prior(monkeypatch):
    monkeypatch.setattr("lib.studies.practice.group_calibration.EFFECT_PRIOR", (4.0, 0.01, 0.06))
    assert calibrate_groups(GroupScenario("rasch", "gaussian", thin=6), 40).p_value < 0.001


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-2, 2), st.integers(1, 9)), min_size=2))
def test_profiles_reproduce_every_person(rows):
    group, x, weights = np.transpose(rows)
    group = np.unique(group, return_inverse=True)[1]
    none = np.empty((len(x), 0))
    design, profile = Design.of(group, x[:, None] * 1.0, none, weights, weights)
    assert (design.group[profile] == group).all()
    assert design.columns[profile, 0] == pytest.approx(x - np.average(x, weights=weights))
    assert len(design.group) == len(set(zip(group, x, strict=True)))


def with_columns(responses, **columns):
    return {"covariates": responses.extras[["hisei"]].assign(**columns)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda r: {"groups": "school"}, "no column 'school'"),
        (lambda r: {"groups": r.extras.idschool.where(r.extras.index > 0)}, "no group is given"),
        (lambda r: {"groups": ["a"] * len(r)}, "one group"),
        (lambda r: {"groups": r.ids}, "a group of their own"),
        (
            lambda r: with_columns(r, twice=2 * r.extras.hisei + 1),
            '"twice" is collinear with "hisei"',
        ),
        (lambda r: with_columns(r, k=3.0), "the same for everybody"),
        (lambda r: with_columns(r, k="yes"), "the same for everybody"),
        (lambda r: with_columns(r, age=[np.nan, *range(1, len(r))]), '"age" has no value'),
        (lambda r: with_columns(r, age=["ten", *map(str, range(1, len(r)))]), 'found "ten"'),
        (lambda r: with_columns(r, name=[f"p{k}" for k in range(len(r))]), "above 200"),
        (lambda r: {"groups": "female", "covariates": "female"}, "collinear with the groups"),
        (lambda r: {"covariates": [1, 2]}, "names of columns"),
        (lambda r: {"conditioned": True}, "something to go on"),
        (lambda r: {"groups": "female", "weights": r.extras.female}, "has weight 0"),
    ],
)
def test_bad_terms_are_refused(reading, options, message):
    with pytest.raises(lib.InputError, match=message):
        lib.fit(reading, **options(reading))
