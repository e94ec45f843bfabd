"""Fits whose draws are written down, not sampled, and a plain NumPy posterior to check them by."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.models.items import item_model
from lib.posterior.base import Settings
from lib.posterior.fit import Fit
from lib.sampler.draws import Draws


def _written_fit(model="rasch", persons=200, items=20, draws=6, missing=0.0, seed=0, jitter=0.1):
    """A fit on a bimodal G, with the θ from which its first draw generated the answers."""
    rng, chosen = np.random.default_rng(seed), item_model(model)
    tops = rng.integers(1, 4, items) if chosen.partial_credit else np.ones(items, np.int64)

    def around(values):
        return values + jitter * rng.normal(size=(1, draws, len(values)))

    sampled = Draws(
        steps=around(rng.uniform(-1.8, 1.8, tops.sum())),
        discrimination=np.exp(around(rng.normal(0, 0.3, items)) * chosen.has_slopes),
        guessing=np.full((1, draws, items), 0.2 * chosen.has_guessing),
        weights=np.tile([0.65, 0.35], (1, draws, 1)),
        means=around(np.array([-0.7, 1.3])),
        sds=np.exp(around(np.log([0.7, 0.5]))),
        log_likelihood=np.zeros((1, draws)),
    )
    atom = rng.choice(2, persons, p=sampled.weights[0, 0])
    theta = rng.normal(sampled.means[0, 0, atom], sampled.sds[0, 0, atom])
    scores = draw_scores(sampled.items(0, tops), theta, rng)
    scores[:, 1:][rng.random((persons, items - 1)) < missing] = -1
    fit = Fit(Responses.unchecked(scores, tops), chosen, "focused", sampled, Settings())
    return SimpleNamespace(fit=fit, theta=theta)


def _brute_force(fit, repeats, scores=None, seed=0):
    """θ as (draw, repeat, person), from Bayes's rule on a fine even grid."""
    rng, x = np.random.default_rng(seed), np.linspace(-7, 7, 1401)
    scores, draws = fit.responses.scores if scores is None else scores, fit.draws
    theta = np.empty((draws.shape[1], repeats, len(scores)))
    for d in range(draws.shape[1]):
        chances = draws.items(d, fit.responses.max_scores).probabilities(x)
        given = scores[:, :, None] == np.arange(chances.shape[2])
        logs = np.log(np.maximum(chances, 1e-300)).reshape(len(x), -1)
        prior = norm.pdf(x[:, None], draws.means[0, d], draws.sds[0, d]) @ draws.weights[0, d]
        cdf = (prior * np.exp(given.reshape(len(scores), -1) @ logs.T)).cumsum(axis=1)
        for p, row in enumerate(cdf):
            levels = rng.permutation(np.arange(repeats) + rng.random(repeats)) / repeats
            theta[d, :, p] = np.interp(levels * row[-1], row, x + 0.005)
    return theta


@pytest.fixture(scope="session")
def written_fit():
    return _written_fit


@pytest.fixture(scope="session")
def brute_force():
    return _brute_force
