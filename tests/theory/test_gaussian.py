import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr

import lib
from lib.theory import gaussian
from lib.theory.discordance import observed_concordance

RHO, SHARES = np.array([0.25, 0.6, 0.9]), np.array([0.5, 0.2, 0.3])


@pytest.mark.parametrize(
    "rho, hits", [(0.5, (0.10, 0.47)), (0.7, (0.32, 0.6)), (0.9, (0.67, 0.78))]
)
def test_equal_errors_give_the_textbook_forms(rho, hits):
    found = gaussian.gaussian_recovery(rho)
    assert found.concordance == pytest.approx(1 / 2 + np.arcsin(rho**0.5) / np.pi)
    assert found.mse_pbar == pytest.approx(1 / 12 - np.arcsin(rho / 2) / (2 * np.pi))
    assert found.mse_phat == pytest.approx(1 / 6 - np.arcsin(rho**0.5 / 2) / np.pi)
    assert (found.hit_pbar, found.hit_phat) == pytest.approx(hits, abs=0.005)


@pytest.mark.parametrize("rho", [0.05, 0.7, 0.999])
def test_the_hit_rate_is_scipys_bivariate_normal_probability(rho):
    both = stats.multivariate_normal(cov=[[1, rho**0.5], [rho**0.5, 1]])
    expected = both.cdf([stats.norm.ppf(0.05)] * 2) / 0.05
    assert gaussian.gaussian_recovery(rho, share=0.05).hit_phat == pytest.approx(expected, abs=1e-6)
    assert gaussian.rho_for_hit_rate(expected, 0.05) == pytest.approx(rho, abs=1e-5)
    assert gaussian.rho_for_concordance(gaussian.gaussian_concordance(rho)) == pytest.approx(rho)


@pytest.mark.parametrize("rho, shares", [(np.array([0.7]), None), (RHO, SHARES)])
def test_quadrature_on_any_scale_matches_the_closed_forms(rho, shares):
    table = gaussian.gaussian_outcomes(15 * np.sqrt(1 / rho - 1), shares, mean=100, sd=15)
    exact, found = gaussian.gaussian_recovery(rho, shares), table.recovery()
    assert found[:3] == pytest.approx(exact[:3], abs=1e-5)
    assert found[3:] == pytest.approx(exact[3:], abs=0.002)  # A threshold falls inside a bin.
    for rule in gaussian.GAUSSIAN_RULES:
        closed, summed = gaussian.gaussian_selection(rho, shares, rule), table.select(rule)
        assert summed.hit_rate == pytest.approx(closed.hit_rate, abs=0.001)
        assert summed.form_shares == pytest.approx(closed.form_shares, abs=0.003)
    for rule in ("wle", "expected_rank"):
        closed = gaussian.gaussian_concordance(rho, shares, rule)
        assert table.concordance(rule) == pytest.approx(closed, abs=1e-5)


def test_unequal_errors_against_simulation():
    rng, n = np.random.default_rng(1), 200_000
    kind = rng.choice(3, n, p=SHARES)
    rho, theta, edge = RHO[kind], rng.normal(size=n), stats.norm.ppf(0.9)
    y = rng.normal(theta, np.sqrt(1 / rho - 1))
    shrunken = ndtr(rho * y / np.sqrt(2 - rho))
    tail = (rho * y - edge) / np.sqrt(1 - rho)
    for rule, value in {"wle": y, "pm": rho * y, "expected_rank": shrunken, "tail": tail}.items():
        chosen, exact = (
            value > np.quantile(value, 0.9),
            gaussian.gaussian_selection(RHO, SHARES, rule),
        )
        # 20,000 are selected, so a share has a standard error of at most 0.0035.
        assert np.mean(theta[chosen] > edge) == pytest.approx(exact.hit_rate, abs=0.014)
        assert np.bincount(kind[chosen]) / chosen.sum() == pytest.approx(exact[1], abs=0.014)
        if rule != "tail":
            closed = gaussian.gaussian_concordance(RHO, SHARES, rule)
            assert observed_concordance(value, theta) == pytest.approx(closed, abs=0.0025)
    exact = gaussian.gaussian_recovery(RHO, SHARES)
    assert np.mean((shrunken - ndtr(theta)) ** 2) == pytest.approx(exact.mse_pbar, rel=0.02)
    ranked = stats.rankdata(shrunken) / n
    assert np.mean((ranked - ndtr(theta)) ** 2) == pytest.approx(exact.mse_phat, rel=0.02)


def test_the_posterior_mean_attains_the_pairwise_bound():
    table = gaussian.gaussian_outcomes(np.sqrt(1 / RHO - 1), SHARES, bins=400)
    closed = gaussian.gaussian_concordance(RHO, SHARES)
    assert table.concordance("pairwise") == pytest.approx(closed, abs=5e-5)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.floats(0.02, 0.98), min_size=1, max_size=5))
def test_at_equal_w_bar_unequal_errors_never_lower_concordance(rho):
    equal = gaussian.gaussian_concordance(stats.hmean(rho))
    raw, rank, mean = (
        gaussian.gaussian_concordance(rho, rule=rule) for rule in ("wle", "expected_rank", "pm")
    )
    assert equal <= raw + 1e-12
    assert max(raw, rank) <= mean + 1e-12


@pytest.mark.parametrize("rho", [0, 1, 70, np.nan, [], [[0.5]]])
def test_a_bad_rho_is_explained(rho):
    with pytest.raises(lib.InputError, match="between 0 and 1"):
        gaussian.gaussian_recovery(rho)
