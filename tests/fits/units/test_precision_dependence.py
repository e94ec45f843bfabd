"""A population that depends on precision: found where it is there, and not made up."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib.checks.funnel import Funnel
from lib.studies.practice.league_calibration import LeagueScenario, calibrate_leagues


def league(location, spread, count=1500):
    rng = np.random.default_rng(0)
    z = rng.uniform(-1, 1, count) * np.sqrt(3)
    theta, se = location * z + np.exp(spread * z) * rng.normal(size=count), np.exp(z / 2)
    return theta, rng.normal(theta, se), se


@pytest.mark.parametrize("slopes", [(0, 0), (1, 0), (-0.5, 0.4)])
def test_the_slopes_are_recovered_and_the_population_is_everybodys(slopes):
    theta, estimate, se = league(*slopes)
    fit = lib.fit_estimates(estimate, se, chains=1, draws=200)
    found, persons = fit.precision_slopes(), fit.persons()
    assert (np.abs(found.slope - list(slopes)) < 3 * found.sd).all()
    assert float(fit.posterior.population_sd.median()) == pytest.approx(theta.std(), rel=0.08)
    errors, small = (persons.pm - theta) / persons.psd, se > 1.5
    assert abs(errors[small].mean()) < 0.2 and errors[small].std() == pytest.approx(1, abs=0.12)


def test_ignoring_it_misplaces_the_small_units():
    theta, estimate, se = league(1, 0)
    persons = lib.fit_estimates(estimate, se, precision="independent", chains=1, draws=50).persons()
    assert ((persons.pm - theta) / persons.psd)[se > 1.5].mean() < -0.5


def test_errors_that_are_worked_out_from_the_estimates_predict_nothing():
    rng = np.random.default_rng(0)
    rates = rng.binomial(200, rng.uniform(0.1, 0.2, 60)) / 200
    given = rates, np.sqrt(rates * (1 - rates) / 200)
    fit, plain = (lib.fit_estimates(*given, precision=x) for x in ("dependent", "independent"))
    assert fit.persons().equals(plain.persons()) and "give the counts" in " ".join(fit.cautions)


@pytest.mark.parametrize(
    "scenario",
    [
        LeagueScenario("binomial", "gaussian", covariate=True),
        LeagueScenario("poisson", "adaptive", suppressed=True),
        LeagueScenario("grades", "gaussian"),
    ],
    ids=lambda scenario: scenario.model,
)
def test_each_likelihood_is_calibrated(scenario):
    assert calibrate_leagues(scenario, 100).p_value > 0.001


@pytest.mark.parametrize("correlation", [0, -0.8])
def test_good_hospitals_may_take_the_hard_cases(correlation):
    rng, count = np.random.default_rng(0), 400
    mix, own = rng.normal(size=(2, count))
    theta = -1 + 0.6 * (correlation * mix + np.sqrt(1 - correlation**2) * own)
    unit = np.repeat(np.arange(count), 20)
    risk = rng.normal(mix[unit], 1)
    died = rng.logistic(theta[unit] + risk) > 0
    fit = lib.fit_counts(died, unit=unit, covariates={"risk": risk}, chains=1, draws=200)
    slope, persons = fit.slopes().iloc[0], fit.persons()
    assert slope.slope == pytest.approx(1, abs=3 * slope.sd)
    truth = np.array([np.mean(1 / (1 + np.exp(-each - risk))) for each in theta])
    assert ((persons.pm - truth) / persons.psd).std() == pytest.approx(1, abs=0.15)
    assert float(fit.posterior.population_sd.median()) == pytest.approx(0.6, abs=0.12)


def test_a_link_with_size_that_runs_through_intake_is_reported_and_drawn():
    rng, count = np.random.default_rng(0), 80
    z = rng.uniform(-1.5, 1.5, count)
    unit = np.repeat(np.arange(count), np.exp(4 + z / 2).astype(int))
    mix = z + rng.normal(0, 0.3, count)
    theta, intake = rng.normal(-mix / 2, 0.15), rng.normal(mix[unit])
    rows = pd.DataFrame({"school": unit, "y": rng.normal(theta[unit] + intake), "x": intake})
    read = lib.read_league(rows, unit="school", value="y", adjust_for="x")
    fit = lib.fit_estimates(read)
    assert "lie higher" in fit.size_effect
    own = fit.own_results()
    assert (Funnel(own).zones["funnel_wide"] != 2).mean() < 0.1
    limits = Funnel(own).limits(np.quantile(own.size, [0.1, 0.9]), wide=True)
    small, large = limits[:, 1:3].mean(axis=1)
    assert small - large == pytest.approx(np.ptp(np.quantile(z, [0.1, 0.9])) / 2, abs=0.25)
