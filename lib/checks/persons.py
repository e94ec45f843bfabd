"""Person fit: whose answers are unlike those of others with the same score?

The statistics are far from normal on a short test. So each person is compared with persons
simulated from the fit who have about the same estimate, and answered about as many items.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray, ScoreArray
from lib.checks.patterns import like_guessing, patterns
from lib.data.responses import Responses
from lib.data.who_was_asked import row_blocks
from lib.errors import check_count, check_number
from lib.fits.base import BaseFit, check_fit
from lib.posterior.item_fit import MeanModel

RATE = 0.01
"""The share of persons who follow the model and are flagged all the same, by default."""
RANDOM, UNUSUAL = "answers look random", "unusual answers"
FELL, STOPPED = "fell away towards the end", "left the end blank"

_SIMULATED = 60_000
_ABILITY_GROUPS, _LENGTH_GROUPS = 10, 3
_LOWEST_RATE = 0.001  # A group of simulated persons resolves no less.
_BLANK_SHARE, _FEWEST_BLANKS = 0.25, 3


class _Peers(NamedTuple):
    """The group of each real person, and of each simulated one."""

    real: IntArray
    simulated: IntArray

    def tail(self, real: FloatArray, simulated: FloatArray) -> FloatArray:
        """The share of each real person's group, with that person, whose value is as large."""
        share = np.ones(len(real))
        for group in np.unique(self.simulated):
            others, own = np.sort(simulated[self.simulated == group]), self.real == group
            share[own] = 1 - np.searchsorted(others, real[own] - 1e-9) / (len(others) + 1)
        return share


def check_persons(fit: BaseFit, *, rate: float = RATE, seed: int = 1) -> pd.DataFrame:
    """Person fit: one row for each input row, with a flag for answers that the model finds odd.

    - `lz`: Snijders's lz*. Below zero, easy items were missed and hard ones were not.
    - `fall`: the most that the last answers fall below the first, in standard errors, wherever
      the cut is made after the first quarter. Items are taken in the order of their columns.
    - `p_value`: for the more extreme of the two, among simulated persons with a like score.
    - `flag`: empty, unless `p_value` is at most `rate`. Then it is "fell away towards the end";
      or "answers look random", if blind guessing explains them better than the model does; or else
      "unusual answers". Whatever the p-value, it is "left the end blank" if the last quarter of
      a person's items, and at least three, were blanks that were scored wrong.

    Chance flags about the share `rate` of persons who follow the model, and fewer on a short
    test. Dependent items make all patterns vary more, which is measured and allowed for. A flag
    changes no score or rank, and it does not say why the answers are odd.

    >>> import lib
    >>> persons = check_persons(lib.fit(lib.datasets.load("swemath_1"), model="2pl"))
    >>> list(persons)
    ['id', 'lz', 'fall', 'p_value', 'flag']
    >>> bool((persons.flag != "").mean() < 0.03)
    True
    """
    check_fit(fit)
    fitted = fit.fitted_items()
    check_number("rate", rate, _LOWEST_RATE, 1, f"between {_LOWEST_RATE} and 1, such as {RATE}")
    check_count("seed", seed, 0)
    responses, model, rng = fitted.responses, MeanModel.of(fitted), np.random.default_rng(seed)
    rows = np.flatnonzero(responses.n_used)
    scores, answered = responses.scores[rows], responses.n_used[rows]
    # Drawn in an order that the blanks alone set, so that the order of the rows changes nothing.
    like = rng.choice(np.lexsort(np.packbits(scores == MISSING, axis=1).T), _SIMULATED)
    real, null = patterns(scores, model), patterns(_simulate(model, scores[like], rng), model)
    ability = _quantile_groups(real.node, null.node, _ABILITY_GROUPS)
    length = _quantile_groups(answered, answered[like], _LENGTH_GROUPS)
    peers = _Peers(*(a * _LENGTH_GROUPS + n for a, n in zip(ability, length, strict=True)))

    # A few guessers flatten the items' curves, which shifts everybody else without widening them.
    own, theirs = (x.erratic - np.median(x.erratic) for x in (real, null))
    wider = _widening((own, theirs), (-own, -theirs))
    p_erratic = peers.tail(real.erratic / wider, null.erratic)
    wider = _widening((real.fall, null.fall), (real.rise, null.rise))
    p_fall = peers.tail(real.fall / wider, null.fall)
    p_value = np.minimum(1, 2 * np.minimum(p_erratic, p_fall))

    flag = np.full(len(rows), "", dtype=object)
    odd = np.flatnonzero(p_value <= rate)
    random = like_guessing(scores[odd], responses.max_scores, real.log_likelihood[odd])
    flag[odd] = np.select([p_fall[odd] <= p_erratic[odd], random], [FELL, RANDOM], UNUSUAL)
    flag[_left_the_end_blank(responses)[rows]] = STOPPED
    columns = {"lz": -real.erratic, "fall": real.fall, "p_value": p_value, "flag": flag}
    table = pd.DataFrame(columns, index=rows).reindex(pd.RangeIndex(responses.n_persons))
    table.insert(0, "id", fit.ids)
    return table.fillna({"flag": ""})


def _simulate(model: MeanModel, like: ScoreArray, rng: np.random.Generator) -> ScoreArray:
    """New persons from G, with the blanks of `like`.

    They answer the mean items, by which they are judged, as the real persons are judged by items
    that were fitted to them. Draws of the items would make a small class look too regular.
    """
    at_most = model.curves.cumsum(axis=2).astype(np.float32)
    node = rng.choice(len(model.nodes), len(like), p=model.population / model.population.sum())
    scores = np.zeros_like(like)
    for rows in row_blocks(like):
        uniform = rng.random(like[rows].shape, np.float32)
        for score in range(at_most.shape[2] - 1):
            scores[rows] += uniform >= at_most[node[rows], :, score]
    return np.where(like == MISSING, like, scores)


def _quantile_groups(real: np.ndarray, simulated: np.ndarray, count: int) -> _Peers:
    edges = np.quantile(simulated, np.arange(1, count) / count)
    return _Peers(np.searchsorted(edges, real), np.searchsorted(edges, simulated))


def _widening(*sides: tuple[FloatArray, FloatArray]) -> float:
    """How much more a statistic varies among the real persons than among the simulated.

    Dependent items widen it on both sides: a passage that suits somebody makes them rise as often
    as another makes them fall. Guessing and giving up widen one side, so the lesser ratio counts.
    """

    def top_tenth(values: FloatArray) -> float:
        return max(float(np.sort(values)[len(values) * 9 // 10 :].mean()), 1e-9)

    return max(1.0, min(top_tenth(real) / top_tenth(null) for real, null in sides))


def _left_the_end_blank(responses: Responses) -> BoolArray:
    if responses.filled is None:
        return np.zeros(responses.n_persons, dtype=bool)
    filled = responses.filled[:, : responses.n_items]
    written = (responses.scores != MISSING) & ~filled
    after_last = ~np.logical_or.accumulate(written[:, ::-1], axis=1)[:, ::-1]
    blanks = np.count_nonzero(filled & after_last, axis=1)
    return blanks >= np.maximum(_FEWEST_BLANKS, _BLANK_SHARE * responses.n_used)
