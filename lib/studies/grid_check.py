"""What a finer and wider grid would change, in units of Monte Carlo error.

Running the sampler again would mix the grid's effect with fresh noise. So the same draws are
reweighted by the ratio of the finer likelihood to the sampler's, which gives the posterior under
the finer grid, and the persons are summarised again on it.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax

from lib.arrays import FloatArray
from lib.fits.item import Fit
from lib.posterior.blocks import BatchMeans, batched, every_draw
from lib.posterior.moments import averages
from lib.posterior.suppliers.items import ItemPosteriors, pattern_log_likelihood
from lib.sampler.run.diagnostics import mcse_mean

_REFINEMENT = 3


def grid_check(fit: Fit) -> pd.Series:
    """The largest move of each kind of reported value, over that value's Monte Carlo error.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian", draws=100)
    >>> bool(grid_check(fit).max() < 1)
    True
    """
    data = fit.responses.scores, fit.responses.max_scores, fit.model
    draws = every_draw(fit.pooled_posteriors)
    finer = pattern_log_likelihood(*data, fit.draws, draws, _REFINEMENT).sum(axis=1)
    weights = softmax(finer - fit.draws.log_likelihood.ravel())

    def reweighted(values: FloatArray) -> float:
        move = (weights - weights.mean()) @ values.reshape(len(weights), -1)
        return float(np.abs(move / mcse_mean(values)).max())

    moves = {"Item steps": reweighted(fit.draws.steps)}
    if fit.model.has_slopes:
        moves["Discriminations"] = reweighted(fit.draws.discrimination)
    if fit.model.has_guessing:
        moves["Guessing"] = reweighted(fit.draws.guessing)
    moves["Quartiles of G"] = reweighted(fit.posterior.population_quartile.to_numpy())

    def summaries(posteriors: ItemPosteriors) -> FloatArray:
        parts = (averages(posteriors, part, batches=1) for part in batched(draws))
        return np.array([[part.mean, np.sqrt(part.variance), part.rank_mean] for part in parts])

    usual = summaries(fit.pooled_posteriors)
    refined = ItemPosteriors(
        *data, fit.population, limits=fit.limits, noise=fit.noise, refinement=_REFINEMENT
    )
    change = (summaries(refined) - usual).mean(axis=0)
    largest = np.abs(change / BatchMeans(usual.mean(axis=0), usual).mcse).max(axis=1)
    names = "Posterior means", "Posterior SDs", "Expected ranks"
    return pd.Series(moves | dict(zip(names, largest, strict=True)))
