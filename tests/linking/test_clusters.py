"""Gains and items' departures, where the persons were not sampled one by one."""

import numpy as np
import pandas as pd
import pytest
from known_items import quick_fit
from scipy.special import expit

import lib

SCHOOL = np.repeat(np.arange(80), 25)
DIFFICULTY = np.linspace(-1.5, 1.5, 20)


def answers(logits, rng):
    return pd.DataFrame(rng.random(logits.shape) < expit(logits), dtype=int).add_prefix("Q")


def test_a_gain_counts_the_sampling_of_schools():
    """Each mean has the variance of the schools' means over their number."""
    rng, fits, variance = np.random.default_rng(1), [None], 0.0
    for _ in range(2):
        means = rng.normal(0, 0.7, 80)
        scores = answers(rng.normal(means[SCHOOL])[:, None] - DIFFICULTY, rng)
        fits.append(quick_fit(scores, clusters=SCHOOL, anchors=fits[-1]))
        variance += (means.var(ddof=1) + 1.3 / 25) / 80
    assert fits[2].gain(fits[1]).sd == pytest.approx(np.sqrt(variance), rel=0.15)


def test_covariates_make_a_gain_no_surer():
    rng, plain, adjusted = np.random.default_rng(1), [None], [None]
    for _ in range(2):
        x = pd.DataFrame({"x": rng.normal(size=500)})
        scores = answers(rng.normal(x.x, 0.5)[:, None] - DIFFICULTY, rng)
        plain.append(quick_fit(scores, anchors=plain[-1]))
        adjusted.append(quick_fit(scores, covariates=x, anchors=adjusted[-1]))
    assert adjusted[2].gain(adjusted[1]).sd == pytest.approx(plain[2].gain(plain[1]).sd, rel=0.15)


def test_items_that_some_schools_teach_do_not_seem_to_differ_by_region():
    """The mean of 152 free squared z has an SD of 0.12."""
    rng = np.random.default_rng(1)
    taught = rng.normal(0, 0.7, (80, len(DIFFICULTY)))[SCHOOL]
    scores = answers(rng.normal(size=(len(SCHOOL), 1)) + taught - DIFFICULTY, rng)
    squares = []
    for clusters in (None, SCHOOL):
        table = lib.check_invariance(quick_fit(scores, clusters=clusters), SCHOOL // 9).table
        squares.append(((table.effect / table.se) ** 2).mean())
    assert squares[0] > 2 and 0.6 < squares[1] < 1.3
