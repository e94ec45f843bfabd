"""The report's opening figures against counts over simulated truths."""

import numpy as np
import pytest

import lib
from lib.report.findings import Findings


@pytest.mark.parametrize("persons", [40, 250])
def test_figures_match_joint_draws(persons):
    rng = np.random.default_rng(2)
    se = rng.uniform(0.3, 1, persons)
    estimates = rng.gamma(2, 1, persons) + se * rng.normal(size=persons)
    fit = lib.fit_estimates(estimates, se, chains=2, draws=100)
    found = Findings.of(fit, lib.tiers(fit), 1, 0.9, lower_is_better=False)
    truths = fit.draw_abilities(600)[:, np.argsort(fit.persons().rank_mean.to_numpy())]
    above = np.triu(np.ones((persons, persons), bool), 1)
    in_order = np.array([(row[:, None] < row)[above].mean() for row in truths])
    error = 4 * in_order.std() / np.sqrt(len(truths)) + 0.001  # the second part is the binning
    assert found.pairs_in_order == pytest.approx(in_order.mean(), abs=error)

    tenth, ranks = persons // 10, truths.argsort(axis=1).argsort(axis=1)
    for right, member in (
        (found.top_right, ranks >= persons - tenth),
        (found.bottom_right, ranks < tenth),
    ):
        hits = member[:, np.argsort(member.mean(axis=0))[-tenth:]].sum(axis=1)
        assert right == pytest.approx(hits.mean(), abs=5 * hits.std() / np.sqrt(len(truths)))
    turned = Findings.of(fit, found.tiers, 1, 0.9, lower_is_better=True)
    assert (turned.top_right, turned.bottom_right) == (found.bottom_right, found.top_right)


def test_identical_units_are_said_to_be_inseparable():
    fit = lib.fit_estimates(np.zeros(20), np.ones(20), chains=2, draws=50)
    found = Findings.of(fit, lib.tiers(fit), 18, 0.9, lower_is_better=False)
    assert found.pairs_in_order == pytest.approx(0.5) and "cannot divide" in found.verdict
    assert found.top_right == pytest.approx(0.2, abs=0.01)
