"""Do two items have more in common than the trait? Yen's Q3, and what chance makes of it.

Q3 is the correlation of two items' residuals at each person's posterior mean. It is negative by
construction, since that mean is fitted to both answers. The residuals e at the *true* θ are
uncorrelated, so the posterior expectation E[e_i e_j | answers] has mean zero on a test of any
length. Its sum over persons measures the excess of Q3, and no data need be replicated.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.stats import pearson3
from threadpoolctl import threadpool_limits

from lib.arrays import MISSING, FloatArray, ScoreArray
from lib.data.who_was_asked import row_blocks
from lib.dependence.pairs import expansion
from lib.fits.base import BaseFit, check_fit
from lib.posterior.item_fit import FALSE_FLAG_RATE, MeanModel

SMALLEST_EXCESS = 0.1
"""A smaller excess is not flagged, however many persons make it certain."""
FEWEST_PERSONS = 20
"""A pair that fewer persons answered is not listed."""
FLAG = "go together"

_MOST_PERSONS = 100_000
_DEGREE = 3  # of the polynomial that follows an item's curve across one person's posterior


class _Sums(NamedTuple):
    """Sums over the persons who answered both items, as (item, item). r is Q3's residual."""

    n: FloatArray
    r: FloatArray  # the row's item
    r_squared: FloatArray
    r_product: FloatArray
    e_product: FloatArray
    e_variance: FloatArray  # of e_i e_j, under the model
    e_third_moment: FloatArray


def check_pairs(fit: BaseFit) -> pd.DataFrame:
    """Residual correlations: one row for each pair of items that at least 20 persons answered.

    - `first`, `second`, `n`: the items, and the number who answered both.
    - `q3`: Yen's Q3, the correlation of their residuals at each person's posterior mean.
    - `expected`: what the fitted model gives if items are independent. It is below zero.
    - `excess`: `q3` less `expected`. Items on one passage or topic have a positive excess.
      So, more weakly, do two items that are both steeper than the model allows.
    - `p_value`: the chance of an excess so large, not adjusted for the number of pairs.
    - `flag`: "go together" if `excess` is over 0.1 and `p_value` is below 0.05 over the number of
      pairs. So chance flags any pair at all in under 5 % of tests.
    - `bundle`: the bundle that holds both items, if any. The stated errors allow for such a pair.

    The largest excess comes first. Beyond 100,000 persons the check uses a random 100,000.

    >>> import lib
    >>> pairs = check_pairs(lib.fit(lib.datasets.load("verbal_aggression")))
    >>> pairs.loc[0, ["first", "second", "flag"]].tolist()
    ['S1WantScold', 'S2WantScold', 'go together']
    """
    check_fit(fit)
    fitted = fit.fitted_items()
    scores = fitted.answered_sample(_MOST_PERSONS, np.random.default_rng(0))
    with threadpool_limits(1):  # A product split between threads can round differently.
        sums = _sums(scores, MeanModel.of(fitted))
    pair = first, second = np.nonzero(np.triu(sums.n >= FEWEST_PERSONS, 1))
    n, r_first, r_second = sums.n[pair], sums.r[first, second], sums.r[second, first]
    squares = sums.r_squared[first, second] - r_first**2 / n
    squares *= sums.r_squared[second, first] - r_second**2 / n
    spread = np.sqrt(np.where(squares > 1e-12, squares, np.nan))
    q3 = (sums.r_product[pair] - r_first * r_second / n) / spread
    excess = sums.e_product[pair] / spread
    # Two rare answers coincide as in a Poisson count, whose tail is far from the normal's.
    sd = np.sqrt(sums.e_variance[pair])
    skew = (sums.e_third_moment[pair] / sd**3).clip(0)
    p_value = pearson3.sf(sums.e_product[pair] / sd, skew)
    flagged = (p_value * len(n) < FALSE_FLAG_RATE) & (excess > SMALLEST_EXCESS)
    items = np.array(fitted.responses.items, dtype=object)
    table = pd.DataFrame(
        {
            "first": items[first],
            "second": items[second],
            "n": n.astype(np.int64),
            "q3": q3,
            "expected": q3 - excess,
            "excess": excess,
            "p_value": p_value,
            "flag": np.where(flagged, FLAG, ""),
            "bundle": _shared_bundles(fit, items)[pair],
        }
    )
    return table.sort_values("excess", ascending=False, kind="stable", ignore_index=True)


def _shared_bundles(fit: BaseFit, items: NDArray[np.object_]) -> NDArray[np.object_]:
    """As (item, item), the name of the first bundle that holds both."""
    shared = np.full((len(items), len(items)), "", dtype=object)
    for layer in reversed(fit.bundle_layers):
        for name, members in layer.items():
            inside = np.isin(items, members)
            shared[np.ix_(inside, inside)] = name
    return shared


def _sums(scores: ScoreArray, model: MeanModel) -> _Sums:
    values = np.arange(model.curves.shape[2])
    mean = model.curves @ values
    variance, third = ((model.curves * (values - mean[..., None]) ** k).sum(axis=2) for k in (2, 3))
    mean_at = CubicSpline(model.nodes, mean)
    total = np.zeros((len(_Sums._fields), scores.shape[1], scores.shape[1]))
    sums = _Sums(*total)
    for rows in row_blocks(scores):
        block, posterior = scores[rows], model.posterior(scores[rows])
        answered = block != MISSING
        # E[e_i e_j] is the product of the mean residuals, plus the covariance of the two curves.
        _, *terms = expansion(posterior, mean.sum(axis=1), _DEGREE)
        # Single precision halves the time, and errs far less than the sample does.
        given, r, e, v, t, *shared = (
            np.where(answered, part, 0).astype(np.float32)
            for part in (
                answered,
                block - mean_at(posterior @ model.nodes),
                block - posterior @ mean,
                posterior @ variance,
                posterior @ third,
                *(term @ mean for term in terms),
            )
        )
        total[0] += given.T @ given
        total[1] += r.T @ given
        total[2] += (r * r).T @ given
        total[3] += r.T @ r
        total[4] += sum(part.T @ part for part in (e, *shared))
        total[5] += v.T @ v
        total[6] += t.T @ t
    return sums
