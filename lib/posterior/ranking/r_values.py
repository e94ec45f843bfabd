"""r-values (Henderson & Newton, 2016): one order that is nearly best for a list of any length.

The best list of k takes the k who are likeliest to belong on it, and these lists are not nested.
A person's r-value is the length, as a share of everybody, at which they first make the list.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from lib.arrays import FloatArray, IntArray
from lib.posterior.ranking.ranks import field_size, integrate_rank_cdf
from lib.posterior.summaries import places_below
from lib.posterior.waist import Posteriors

_EVERY_LENGTH_UP_TO, _LENGTHS = 200, 64
CERTAIN = 1e-6
"""Nearer than this to certainty, quadrature does not order persons; their expected ranks do."""


def r_values(posteriors: Posteriors, rank_mean: FloatArray, top: bool) -> FloatArray:
    """Each class's r-value, for lists of the highest if `top`, and otherwise of the lowest.

    >>> from lib.posterior.suppliers.normals import NormalPosteriors
    >>> four = NormalPosteriors([0.0, 1.0, 2.0, 3.0], [1.0] * 4)
    >>> r_values(four, np.arange(4.0), top=True)
    array([1.  , 0.75, 0.5 , 0.25])
    """
    size = field_size(posteriors)
    ranks = np.arange(1, max(size, 2))
    if size > _EVERY_LENGTH_UP_TO:
        shares = ndtr(np.linspace(1, -1, _LENGTHS) * ndtri(1 / size))
        ranks = np.unique(np.rint(size * shares).astype(np.int64))
    low = integrate_rank_cdf(posteriors, ranks, selects=True).mean
    if top:
        return first_listed(1 - low[:, ::-1], size - ranks[::-1], posteriors.sizes, rank_mean)
    return first_listed(low, ranks, posteriors.sizes, -rank_mean)


def first_listed(
    belongs: FloatArray, lengths: FloatArray | IntArray, sizes: IntArray, then: FloatArray
) -> FloatArray:
    """r-values from the probabilities (class, length) of belonging on lists of rising lengths.

    Equal probabilities are ordered by the highest `then`, and equal persons share their mean place.
    Between two lengths a person's place is taken to move steadily.
    """
    size, after = sizes.sum(), np.unique(-then, return_inverse=True)[1]
    places = np.empty(belongs.shape)
    for column, probability in enumerate(belongs.T):
        level = np.unique(-probability.clip(CERTAIN, 1 - CERTAIN), return_inverse=True)[1]
        ahead, tied = places_below((level * len(sizes) + after).astype(float), sizes)
        places[:, column] = ahead + (tied + 1) / 2
    ends = np.concatenate([[0], lengths, [size]])
    short = np.pad(places, ((0, 0), (1, 1)), mode="edge") - ends
    first, rows = (short <= 0).argmax(axis=1), np.arange(len(sizes))
    before, then = short[rows, first - 1], short[rows, first]
    return (ends[first] + (ends[first] - ends[first - 1]) * then / (before - then)) / size
