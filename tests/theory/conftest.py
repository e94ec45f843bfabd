"""A simulation of Rasch designs that shares no code with the quadrature."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit, ndtr, ndtri

BATCHES = 20
GRID = np.linspace(-9, 12, 2101)
ROOT = np.sqrt(1.09)
# For each shape, how to draw from it and its CDF.
SHAPES = {
    "normal": (lambda rng, n: rng.normal(size=n), ndtr),
    "bimodal": (
        lambda rng, n: rng.normal(rng.choice([-1, 1], n), 0.3) / ROOT,
        lambda x: (ndtr((x * ROOT + 1) / 0.3) + ndtr((x * ROOT - 1) / 0.3)) / 2,
    ),
    "skewed": (
        lambda rng, n: (rng.gamma(2, size=n) - 2) / 2**0.5,
        lambda x: stats.gamma.cdf(2 + x * 2**0.5, 2),
    ),
    "logistic": (
        lambda rng, n: rng.logistic(size=n) * 3**0.5 / np.pi,
        lambda x: expit(x * np.pi / 3**0.5),
    ),
}


def _scores(theta, difficulty, rng):
    return (rng.random((len(theta), len(difficulty))) < expit(theta[:, None] - difficulty)).sum(1)


def _warm(score, difficulty):
    def loss(theta):
        p = expit(theta - difficulty)
        return -(score * theta + np.log1p(-p).sum() + np.log(p @ (1 - p)) / 2)

    return round(minimize_scalar(loss, bounds=(-9, 9), options={"xatol": 1e-7}).x, 5)


def _rules(difficulty, prior, cdf):
    """Each rule's value at each raw score, and the posteriors, by sums over a plain grid."""
    scores = np.arange(len(difficulty) + 1)
    log_likelihood = np.outer(scores, GRID) + log_expit(difficulty[:, None] - GRID).sum(axis=0)
    posterior = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True)) * prior + 1e-300
    posterior /= posterior.sum(axis=1, keepdims=True)
    values = {
        "proportion": scores / scores[-1],
        "wle": np.array([_warm(score, difficulty) for score in scores]),
        "pm": (posterior @ GRID).round(9),
        "expected_rank": (posterior @ cdf(GRID)).round(9),
        "tail": posterior @ (cdf(GRID) > 0.9),
    }
    return values, posterior


def _simulate(
    forms,
    shape="normal",
    shares=None,
    correlation=0.0,
    router=(),
    cuts=(),
    modelled=False,
    n=100_000,
):
    """Concordance, top-decile hit rate and share of the first form: by rule and batch."""
    rng, (draw, cdf) = np.random.default_rng(1), SHAPES[shape]
    forms = [np.linspace(-1.6, 1.6, form) if np.isscalar(form) else form for form in forms]
    theta, noise = draw(rng, n), np.sqrt(1 - correlation**2)
    score = _scores(theta, np.asarray(router), rng)
    edges = ndtri(np.cumsum(shares or [1 / len(forms)] * len(forms))[:-1])
    judgement = correlation * ndtri(cdf(theta)) + noise * rng.normal(size=n)
    band = np.digitize(score, cuts) if len(router) else np.digitize(judgement, edges)
    z = ndtri(cdf(GRID).clip(1e-15, 1 - 1e-15))
    chance = np.diff(ndtr((edges[:, None] - correlation * z) / noise), axis=0, prepend=0, append=1)

    tables, posteriors, outcome = [], [], np.zeros(n, int)
    for index, form in enumerate(forms):
        prior = cdf(GRID + 0.005) - cdf(GRID - 0.005)
        if modelled:
            prior = prior * chance[[np.array_equal(form, other) for other in forms]].sum(axis=0)
        here = band == index
        outcome[here] = sum(map(len, posteriors)) + score[here] + _scores(theta[here], form, rng)
        values, posterior = _rules(np.append(router, form), prior, cdf)
        tables.append(values)
        posteriors.append(posterior)
    on_first = np.array([np.array_equal(forms[0], form) for form in forms])[band]

    def concordance(signs):
        right = (1 + signs * np.sign(theta - np.roll(theta, 1))) / 2
        return right.reshape(BATCHES, -1).mean(axis=1)

    results, deserving = {}, (cdf(theta) > 0.9).reshape(BATCHES, -1)
    for rule in tables[0]:
        value = np.concatenate([table[rule] for table in tables])[outcome]
        chosen = np.argsort(-value.reshape(BATCHES, -1), kind="stable")[:, : n // BATCHES // 10]
        results[rule] = {
            "concordance": concordance(np.sign(value - np.roll(value, 1))),
            "hit_rate": np.take_along_axis(deserving, chosen, 1).sum(1) / deserving.sum(1),
            "first_form": np.take_along_axis(on_first.reshape(BATCHES, -1), chosen, 1).mean(1),
        }
    mass = np.vstack(posteriors)
    above = mass @ (mass.cumsum(axis=1) - mass / 2).T
    # Two bands on one form tie, and rounding error must not tell them apart.
    bound = concordance(np.sign((above - above.T).round(9))[outcome, np.roll(outcome, 1)])
    error = np.zeros(n)
    for index, form in enumerate(forms):
        p = expit(GRID[:, None] - np.append(router, form))
        error[band == index] = np.interp(theta[band == index], GRID, 1 / (p * (1 - p)).sum(axis=1))
    return SimpleNamespace(
        rules=results,
        bound=bound,
        reliability=1 / (1 + error.reshape(BATCHES, -1).mean(axis=1)),
        deserved=on_first[deserving.ravel()],
    )


@pytest.fixture(scope="session")
def simulate_design():
    return _simulate
