"""Replicated responses: what the same persons' forms could have shown if the model were true."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from lib.arrays import MISSING, FloatArray, IntArray, ScoreArray
from lib.data.simulate import draw_scores
from lib.posterior.blocks import recycled_draws
from lib.posterior.item_fit import FittedItems, MeanModel, population_chances


def replicate(
    fitted: FittedItems, rows: IntArray, count: int, rng: np.random.Generator
) -> Iterator[ScoreArray]:
    """Yield `count` data sets of new persons, with the blanks and the populations of these rows.

    Answers that routed a person cannot change while the form stays. So a routed test keeps all but
    each person's last module, and draws θ given the answers that it keeps.
    """
    draws, like = fitted.draws, fitted.responses.scores[rows]
    stages = fitted.stages(rows)
    kept = (like == MISSING) | (stages < stages.max(axis=1, keepdims=True).clip(int(fitted.routed)))
    if fitted.routed or fitted.populations is not None:
        model = MeanModel.of(fitted)
        edges = np.r_[model.nodes[0], (model.nodes[1:] + model.nodes[:-1]) / 2, model.nodes[-1]]
        chances, of_row = population_chances(fitted, model)
    if fitted.routed:
        below = model.posterior(np.where(kept, like, np.int8(MISSING))).cumsum(axis=1)
    for index in recycled_draws(draws, count):
        at = divmod(index, draws.shape[1])
        weights, means, sds = draws.weights[at], draws.means[at], draws.sds[at]
        if fitted.routed:
            theta = _drawn(below, edges, rng)
        elif fitted.populations is not None:
            masses = np.diff(ndtr((edges[:, None] - means) / sds) @ weights).clip(1e-300)
            theta = _drawn((masses * chances).cumsum(axis=1)[of_row[rows]], edges, rng)
        else:
            atom = rng.choice(len(weights), len(like), p=weights)
            theta = rng.normal(means[atom], sds[atom])
        scores = draw_scores(draws.items(int(index), fitted.responses.max_scores), theta, rng)
        yield np.where(kept, like, scores)


def _drawn(below: FloatArray, edges: FloatArray, rng: np.random.Generator) -> FloatArray:
    """One θ for each row of cumulative masses, which need not end at one."""
    cell = (below < rng.random((len(below), 1)) * below[:, -1:]).sum(axis=1)
    return rng.uniform(edges[cell], edges[cell + 1])
