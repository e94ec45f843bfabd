import numpy as np
import pytest
from scipy import stats

import lib
from lib.models.items import MODELS
from lib.posterior.suppliers.items import pattern_log_likelihood


@pytest.mark.parametrize("model", MODELS)
def test_posteriors_match_brute_force(model):
    scores = lib.simulate(300, "skewed", model, items=16, seed=2).responses.scores.copy()
    scores[:40, 9:], scores[0], scores[1, :] = -1, -1, 0
    fit = lib.fit(lib.Responses.unchecked(scores), model, "broad", bundles=None, chains=1, draws=20)
    max_scores, draws, at = fit.responses.max_scores, fit.draws, np.array([7])

    theta = np.linspace(-60, 60, 3001)
    p = draws.items(7, max_scores).probabilities(theta)
    prior = stats.norm.pdf(theta[:, None], draws.means[0, 7], draws.sds[0, 7]) @ draws.weights[0, 7]
    likelihood = np.prod([np.where(y >= 0, p[:, i, y], 1) for i, y in enumerate(scores.T)], axis=0)
    joint = likelihood * prior[:, None] * 0.04

    (block,) = fit.posteriors.blocks(at)
    rows = block.first[0][:, None] + np.arange(block.weights.shape[2])
    means = (
        block.weights[0]
        * (block.mass.reshape(len(block.windows), -1) @ fit.posteriors.grid.nodes)[rows]
    ).sum(axis=1)
    expected = theta @ joint / joint.sum(axis=0)
    np.testing.assert_allclose(means[fit.classes[1:]], expected[1:], atol=2e-3)
    found = pattern_log_likelihood(scores, max_scores, MODELS[model], draws, at)[0]
    np.testing.assert_allclose(found, np.log(joint.sum(axis=0)), atol=2e-3)
