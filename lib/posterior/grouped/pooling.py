"""The population of everybody together, as a mixture of normals like any other G.

It is G at every profile's place, mixed by the profiles' shares. The places are gathered in a few
bands, and each band keeps its mean and variance exactly.
"""

from dataclasses import replace

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.sampler.draws import ItemDraws, RegressionDraws
from lib.sampler.elementary import exp
from lib.sampler.regression.design import LOG_SPREAD, SHIFT, Design, Effects, write_places

_FEW_BANDS, _MANY_BANDS = np.array([-0.6, 0.6]), np.array([-2.0, -1.1, -0.35, 0.35, 1.1, 2.0])


def effects_of(draws: RegressionDraws) -> Effects:
    """The effects with a row for each draw, through the chains in turn."""
    arrays = draws.slopes, draws.spread_slopes, draws.effects, draws.log_spreads
    return Effects(*(np.concatenate(x).astype(float, order="C", copy=False) for x in arrays))


def place_moments(design: Design, draws: RegressionDraws) -> FloatArray:
    """Each band's share, and its totals of shift, shift² and spread²: (chain, draw, band, 4)."""
    typical = np.median((draws.weights * draws.sds**2).sum(axis=2))
    edges = _MANY_BANDS if np.median(draws.effect_sd) ** 2 > 2 * typical else _FEW_BANDS
    moments = np.zeros((np.prod(draws.shape), len(edges) + 1, 4))
    _add_moments(design, effects_of(draws), edges, moments)
    return moments.reshape(*draws.shape, -1, 4)


@kernel
def _add_moments(design: Design, effects: Effects, edges: FloatArray, moments: FloatArray) -> None:
    places, (slopes, spread_slopes, of_groups, log_spreads) = (
        np.empty((len(design.group), 2)),
        effects,
    )
    for d in range(len(moments)):
        write_places(
            design, Effects(slopes[d], spread_slopes[d], of_groups[d], log_spreads[d]), places
        )
        mean, square = 0.0, 0.0
        for p in range(len(places)):
            mean += design.shares[p] * places[p, SHIFT]
            square += design.shares[p] * places[p, SHIFT] ** 2
        sd = np.sqrt(max(square - mean**2, 0.0))
        for p in range(len(places)):
            share, shift, band = design.shares[p], places[p, SHIFT], np.uint64(0)
            for k in range(len(edges)):
                band += np.uint64(shift > mean + sd * edges[k])
            moments[d, band, 0] += share
            moments[d, band, 1] += share * shift
            moments[d, band, 2] += share * shift**2
            moments[d, band, 3] += share * exp(2 * places[p, LOG_SPREAD])


def pooled(draws: RegressionDraws, moments: FloatArray) -> ItemDraws:
    """The items, and the G of a person picked from the whole population."""
    shares = moments[:, :, None, :, 0]
    shift, square, stretch = (moments[:, :, None, :, k] / shares.clip(1e-300) for k in (1, 2, 3))
    weights, means, sds = (x[..., None] for x in (draws.weights, draws.means, draws.sds))
    centre = (weights * means).sum(axis=2, keepdims=True)
    weights = weights * shares
    means = np.where(weights > 0, centre + shift + np.sqrt(stretch) * (means - centre), 0)
    sds = np.where(weights > 0, np.sqrt(stretch * sds**2 + (square - shift**2).clip(0)), 1)
    weights, means, sds = (x.reshape(*draws.shape, -1) for x in (weights, means, sds))
    return replace(draws.without_effects, weights=weights, means=means, sds=sds)
