import numpy as np
import pytest
from scipy import stats

from lib.posterior.sampled import sample_abilities


def test_sampled_traits_have_the_posterior_distribution(written_fit, brute_force):
    fit = written_fit("2pl", persons=100, draws=2).fit
    classes = np.append(np.full(100_000, fit.classes[7]), -1)
    theta = sample_abilities(fit.posteriors, classes, np.arange(2), np.random.default_rng(0))
    assert np.isnan(theta[:, -1]).all()
    references = brute_force(fit, 100_000, fit.responses.scores[7:8])[..., 0]
    for sample, reference in zip(theta[:, :-1], references, strict=True):
        assert stats.ks_2samp(sample, reference).statistic < 1.95 / np.sqrt(100_000)
        assert sample.var() == pytest.approx(reference.var(), rel=0.018)


def test_the_draws_estimator_converges_to_the_exact_one(written_fit):
    fit = written_fit("2pl", persons=120, draws=3000, jitter=0.05).fit
    exact, sampled = fit.persons(), fit.persons(estimator="draws")
    assert list(sampled) == list(exact)
    for columns, sd, allowance in (
        (["pm", "psd", "median", "cb", "cb_joint"], exact.psd, 6),
        (["gr", "gr_spread"], exact.psd, 16),  # neighbours may swap points
        (["rank_mean", "rank_sd", "rank_lower", "rank_upper"], exact.rank_sd + 4, 14),
    ):
        errors = (sampled[columns] - exact[columns]).astype(float).div(sd / np.sqrt(3000), axis=0)
        assert errors.abs().quantile(0.95).max() < allowance / 2
        assert errors.mean().abs().max() < 1


def test_only_the_draws_estimator_splits_ties(written_fit):
    fit = written_fit(draws=50).fit
    exact, sampled = fit.estimates(), fit.estimates("draws")
    assert len(set(exact.pm)) == len(set(fit.responses.raw_score))
    assert len(set(sampled.pm)) == 200
    assert np.array_equal(sampled.pm, fit.persons(estimator="draws").pm)
    assert not np.array_equal(sampled.pm, fit.estimates("draws", seed=2).pm)
