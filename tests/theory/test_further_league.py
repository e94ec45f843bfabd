"""Plans for leagues, against collecting the further data in simulation and updating exactly."""

from math import inf

import numpy as np
import pytest
from futures import FUTURES, PARTICLES, QUICK, assert_borne_out, neighbours, plausible_pairs
from scipy import stats
from scipy.special import expit, softmax

import lib
from lib.report.findings import pairs_in_order

UNITS = 40


def made(kind, **options):
    """A fit, and the law of further data, given true values, a multiple and rows."""
    rng = np.random.default_rng(1)
    size, effect = 10 * rng.integers(3, 30, UNITS), rng.normal(0, 0.6, UNITS)
    if kind == "estimates":
        se = 6 / np.sqrt(size)
        fit = lib.fit_estimates(rng.normal(effect, se), se, **QUICK, **options)

        def law(theta, more, rows):
            return stats.norm(theta, np.sqrt(se[rows] ** 2 / more + fit.year_variance))

    elif kind == "cases":
        fit = lib.fit_counts(rng.binomial(size, expit(effect - 4)), size, **QUICK, **options)

        def law(theta, more, rows):
            return stats.binom(np.ceil((more * size[rows]).round(6)).astype(int), theta)

    else:
        expected = size / 100
        events = rng.poisson(expected * np.exp(effect))
        fit = lib.fit_counts(events, expected=expected, **QUICK, **options)

        def law(theta, more, rows):
            return stats.poisson(more * expected[rows] * theta)

    return fit, law


def log_likelihoods(law, seen):
    """As (future, particle), from each distinct outcome once."""
    values, at = np.unique(seen, return_inverse=True)
    return getattr(law, "logpmf" if hasattr(law.dist, "pmf") else "logpdf")(values[:, None])[at]


@pytest.fixture(scope="module", params=["estimates", "cases", "expected"])
def league(request):
    return made(request.param)


def check_separation(fit, law, ids, plan):
    rows, rng = [list(fit.ids).index(x) for x in ids], np.random.default_rng(1)
    seen = law(plausible_pairs(fit, ids, FUTURES, 1), plan.more, rows).rvs(random_state=rng)
    particles = plausible_pairs(fit, ids, PARTICLES, 2)
    logs = [log_likelihoods(law(particles[:, k], plan.more, rows[k]), seen[:, k]) for k in (0, 1)]
    assert_borne_out(plan, particles, sum(logs))


@pytest.mark.parametrize("chance", [0.1, 0.6])
def test_further_data_separate_as_often_as_is_stated(league, chance):
    fit, law = league
    ids = neighbours(fit, 0.7 * fit.persons().psd.median())
    plan = lib.plan(fit, separate=ids, certainty=0.9, chance=chance)
    assert chance <= plan.chance < chance + 0.1
    check_separation(fit, law, ids, plan)


@pytest.mark.parametrize("goal", [{"concordance": 0.85}, {"hit_rate": 0.8, "bottom": 0.2}])
def test_a_league_achieves_what_was_planned(league, goal):
    (fit, law), rng = league, np.random.default_rng(1)
    plan, true, particles = lib.plan(fit, **goal), *(fit.draw_abilities(1000, x) for x in (1, 2))
    seen = law(true, plan.more, np.arange(UNITS)).rvs(random_state=rng)
    means = np.column_stack(
        [
            softmax(log_likelihoods(law(x, plan.more, j), seen[:, j]), axis=1) @ x
            for j, x in enumerate(particles.T)
        ]
    )
    right = [np.mean(stats.kendalltau(*x).statistic + 1) / 2 for x in zip(true, means, strict=True)]
    ends = [
        stats.rankdata(x * (-1) ** (plan.side == "top"), axis=1) <= plan.places
        for x in (true, means)
    ]
    hits = (ends[0] & ends[1]).sum(axis=1) / plan.places
    # The plan takes posteriors to be normal, and this check does not learn the population anew.
    assert plan.concordance == pytest.approx(np.mean(right), abs=0.003 + 3 * stats.sem(right))
    assert plan.hit_rate == pytest.approx(hits.mean(), abs=0.01 + 3 * stats.sem(hits))
    assert plan.present.concordance == pytest.approx(pairs_in_order(fit), abs=0.005)
    assert plan.times == 1 + plan.more > 1


def test_a_goal_that_is_met_needs_nothing(league):
    plan = lib.plan(league[0], concordance=0.55)
    assert plan.more == 0 and "already meet the goal" in repr(plan)


def test_many_equal_units_need_what_the_gaussian_calibration_says():
    true, rng = stats.norm.ppf((np.arange(1000) + 0.5) / 1000), np.random.default_rng(1)
    fit = lib.fit_estimates(rng.normal(true), np.ones(1000), **QUICK)
    rho, variance = np.sin(np.pi * (0.9 - 0.5)) ** 2, fit.estimate.var() - 1
    assert lib.plan(fit, concordance=0.9).times == pytest.approx(
        rho / (1 - rho) / variance, rel=0.06
    )


def test_the_year_sets_a_ceiling():
    fit, law = made("estimates", retest=0.3)
    with pytest.raises(lib.InputError, match="out of reach: because of change from year to year"):
        lib.plan(fit, concordance=0.95)
    assert "No amount passes" in repr(lib.plan(fit, concordance=0.6))
    ids = neighbours(fit, 0.3 * fit.persons().psd.median())
    plan = lib.plan(fit, separate=ids, certainty=0.8)
    assert plan.more == inf and "pool several years" in repr(plan)
    check_separation(fit, law, ids, plan)


def test_the_order_of_the_rows_changes_no_plan():
    table = lib.datasets.league("pisa_countries")
    fits = [lib.fit_estimates(x, **QUICK) for x in (table, table[::-1].reset_index(drop=True))]
    for goal in ({"concordance": 0.98}, {"separate": ("Japan", "Korea")}):
        assert repr(lib.plan(fits[0], **goal)) == repr(lib.plan(fits[1], **goal))


def test_groups_need_pupils_by_their_variance_within():
    rng, group = np.random.default_rng(1), np.arange(1200) % 30
    values = rng.normal(rng.normal(0, 0.3, 30)[group])
    groups = lib.fit_estimates(values, np.full(1200, 0.5), **QUICK).group_league(group)
    within = (values.reshape(-1, 30).var(axis=0, ddof=1)).mean()
    assert groups.sizes / groups.further_data().weight == pytest.approx(within, rel=0.03)
    plan = lib.plan(groups, separate=neighbours(groups, 0.1))
    assert plan.each == (np.ceil(round(40 * plan.more, 6)),) * 2 and "more units for" in repr(plan)


def test_a_linking_error_limits_only_groups_that_took_different_forms(tmp_path):
    rng, group = np.random.default_rng(1), np.arange(1800) % 6
    form = group % 2
    drift = form[:, None] * rng.normal(0, 0.4, 24)
    gaps = rng.normal(0.5 * form + 0.5 * (group // 4))[:, None] - np.tile(np.linspace(-1, 1, 8), 3)
    answers = (rng.random(gaps.shape) < expit(gaps + drift)) * 1.0
    answers[form == 0, 16:] = answers[form == 1, :8] = np.nan
    fit = lib.fit(answers, groups=group, bundles=None, **QUICK)
    fit.group_league(group).save(tmp_path / "groups.nc")
    groups = lib.load(tmp_path / "groups.nc")
    same, other = (
        lib.plan(groups, separate=ids, certainty=0.999, chance=0.95) for ids in ((0, 2), (1, 4))
    )
    assert same.more < inf == other.more and "because of the linking error" in repr(other)


def test_further_cases_have_each_units_own_case_mix():
    rng, unit, frail = np.random.default_rng(1), np.arange(60) // 2, np.arange(60) % 2
    cases = np.where(frail == unit % 2, 180, 20)
    events = rng.binomial(cases, expit(rng.normal(-4, 0.5, 30)[unit] + 3 * frail))
    fit = lib.fit_counts(events, cases, unit=unit, covariates={"frail": frail}, **QUICK)
    table = fit.persons().assign(kind=np.arange(30) % 2)
    central = table.assign(off=(table.pm - table.pm.median()).abs()).sort_values("off")
    ids = central.groupby("kind").id.first().tolist()
    plan = lib.plan(fit, separate=ids, certainty=0.9, chance=0.4)
    assert plan.each == (np.ceil(round(200 * plan.more, 6)),) * 2
    true, particles = (plausible_pairs(fit, ids, *x) for x in ((FUTURES, 1), (PARTICLES, 2)))
    logs = 0
    for k, name in enumerate(ids):
        for row in np.flatnonzero(unit == int(name)):
            n, offset = round(plan.more * cases[row]), fit.transform.offsets[frail[row]]
            real, supposed = (
                stats.binom(n, expit(fit.transform.inverse(x[:, k]) + offset))
                for x in (true, particles)
            )
            logs += log_likelihoods(supposed, real.rvs(random_state=rng))
    assert_borne_out(plan, particles, logs)


def test_the_year_moves_the_log_of_a_ratio():
    (fit, law), rng = made("expected", retest=0.15), np.random.default_rng(1)
    ids, sd = neighbours(fit, 0.3), fit.year_variance**0.5
    plan = lib.plan(fit, separate=ids, certainty=0.7, chance=0.2)
    assert sd > 0.3 and plan.more < inf
    true, particles = (plausible_pairs(fit, ids, *x) for x in ((FUTURES, 1), (PARTICLES, 2)))
    years, logs = stats.lognorm(sd).ppf((np.arange(40) + 0.5) / 40), 0
    for k, row in enumerate(int(name) - 1 for name in ids):
        seen = law(true[:, k] * rng.lognormal(0, sd, FUTURES), plan.more, row).rvs(random_state=rng)
        counts = np.arange(seen.max() + 1)[:, None]
        logs += np.log(sum(law(particles[:, k] * x, plan.more, row).pmf(counts) for x in years))[
            seen
        ]
    assert_borne_out(plan, particles, logs)


def test_further_pupils_separate_as_often_as_is_stated():
    rng, cuts = np.random.default_rng(1), np.array([-np.inf, -0.8, 0, 0.9, np.inf])
    counts = rng.multinomial(60, np.diff(stats.norm.cdf(cuts, rng.normal(0, 0.4, (40, 1)))))
    fit = lib.fit_grades(counts, **QUICK)
    ids, spreads = neighbours(fit, 0.1), fit.persons().set_index("id").spread
    plan = lib.plan(fit, separate=ids, certainty=0.9, chance=0.5)
    true, particles = (plausible_pairs(fit, ids, *x) for x in ((FUTURES, 1), (PARTICLES, 2)))
    cuts[1:-1], logs = fit.cuts, 0
    for k, name in enumerate(ids):
        real, supposed = (
            np.diff(stats.norm.cdf(cuts, x[:, k, None], spreads[name])) for x in (true, particles)
        )
        logs += rng.multinomial(int(plan.each[k]), real) @ np.log(supposed).T
    assert_borne_out(plan, particles, logs)
