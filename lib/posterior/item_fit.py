"""How well each item follows its model.

Each answer is compared with its prediction from the same person's *other* answers, with θ
integrated out. Under the model that residual has mean zero and a known variance on a test of any
length. The usual residuals, taken at an ability estimated from the answer itself, have neither.
In a routed test later stages are left out, since the form that they are on gives the answer away.
"""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import chdtrc, ndtr, softmax

from lib.arrays import MISSING, FloatArray, IntArray, ScoreArray
from lib.data.responses import Responses
from lib.data.who_was_asked import row_blocks
from lib.errors import check_type
from lib.posterior.blocks import spaced_draws
from lib.posterior.waist import Grid
from lib.sampler.draws import ItemDraws

FALSE_FLAG_RATE = 0.05
"""The most that chance may flag any item of a test that fits."""
SMALLEST_MISFIT = 0.03
"""Smaller departures are not flagged, however many persons make them certain."""

_MOST_PERSONS = 20_000
_DRAWS = 100
_LOGIT_VARIANCE = 10.0  # Only enough to keep the chances of populations finite.
_MOST_GROUPS = 8
_GROUP_VARIANCE = 5.0  # Enough in each group for its residual to be nearly normal.


class FittedItems(NamedTuple):
    """Responses, and draws of the items and of G that were fitted to them.

    G is everybody's. If the takers of the forms differ, `populations` numbers each row's from 0.
    """

    responses: Responses
    draws: ItemDraws
    populations: IntArray | None = None
    routed: bool = False  # whether earlier answers decided the later items

    def answered_rows(self, most: int, rng: np.random.Generator) -> IntArray:
        """The rows that have an answer, or a random `most` of them if there are more."""
        rows = np.flatnonzero(self.responses.scores.max(axis=1) != MISSING)
        return rng.choice(rows, most, replace=False) if len(rows) > most else rows

    def answered_sample(self, most: int, rng: np.random.Generator) -> ScoreArray:
        """The scores in the `answered_rows`."""
        return self.responses.scores[self.answered_rows(most, rng)]

    def stages(self, rows: IntArray) -> IntArray:
        """The stage at which each answer was given, as (row, item); all 0 unless routed.

        A module is a set of items that are on the same forms. That on all of them is stage 0, and
        a person's others follow in the order of their columns.
        """
        answered = self.responses.scores[rows] != MISSING
        stages = np.zeros(answered.shape, dtype=np.int64)
        if self.routed:
            asked = self.responses.forms.asked[:, : answered.shape[1]]
            module = np.unique(asked.T, axis=0, return_inverse=True)[1].ravel()
            for each in pd.unique(module[~asked.all(axis=0)]):
                own = answered & (module == each)
                stages += own * (stages.max(axis=1, keepdims=True) + 1)
        return stages


class MeanModel(NamedTuple):
    """The posterior means of G's masses at some nodes, and of Pr(score | θ) as (θ, item, score)."""

    nodes: FloatArray
    population: FloatArray
    curves: FloatArray

    @classmethod
    def of(cls, fitted: FittedItems, count: int = _DRAWS) -> "MeanModel":
        """Average over `count` evenly spaced draws."""
        draws, tops = fitted.draws, fitted.responses.max_scores
        index = spaced_draws(draws, count)
        at = np.divmod(index, draws.shape[1])
        weights, means, sds = draws.weights[at], draws.means[at], draws.sds[at]
        centre = float(np.median((weights * means).sum(axis=1)))
        grid = Grid.stretched(centre - 30, centre + 30, centre, core=3.0, spacing=0.12)
        inner_edges = grid.edges[1:-1, None, None]
        below = (weights * ndtr((inner_edges - means) / sds)).sum(axis=2).mean(axis=1)
        population = np.diff(below, prepend=0, append=1).clip(1e-300)
        curves = sum(draws.items(d, tops).probabilities(grid.nodes) for d in index) / len(index)
        return cls(grid.nodes, population, np.clip(curves, 1e-12, None))

    def posterior(self, scores: ScoreArray) -> FloatArray:
        """Each person's posterior masses, as (person, θ)."""
        log_joint = np.log(self.population) + sum(
            (scores == score) @ np.log(self.curves[:, :, score].T)
            for score in range(self.curves.shape[2])
        )
        return softmax(log_joint, axis=1)


def population_chances(fitted: FittedItems, model: MeanModel) -> tuple[FloatArray, IntArray]:
    """Pr(population | θ) as (population, θ), by maximum likelihood; and each row's population.

    G times a row of chances is that population's own distribution, whatever groups it is made of.
    The logits are quadratic in θ, as they are between normal populations.
    """
    if (of_row := fitted.populations) is None:
        return np.ones((1, len(model.nodes))), np.zeros(len(fitted.responses), dtype=np.int64)
    rows, count = fitted.answered_rows(_MOST_PERSONS, np.random.default_rng(0)), of_row.max() + 1
    scores = fitted.responses.scores[rows]
    parts = [model.posterior(scores[of_row[rows] == each]) for each in range(count)]
    low, middle, high = np.interp([0.25, 0.5, 0.75], model.population.cumsum(), model.nodes)
    powers = np.vander(((model.nodes - middle) / (high - low)).clip(-3, 3), 3).T

    def chances_at(values: FloatArray) -> FloatArray:
        return softmax(values.reshape(count, 3) @ powers, axis=0).clip(1e-12)

    def loss(values: FloatArray) -> tuple[float, FloatArray]:
        chances = chances_at(values)
        totals = [part @ own for part, own in zip(parts, chances, strict=True)]
        counts = chances * [(1 / t) @ part for part, t in zip(parts, totals, strict=True)]
        gradient = ((counts - chances * counts.sum(axis=0)) @ powers.T).ravel()
        penalty = values / _LOGIT_VARIANCE
        return penalty @ values / 2 - np.log(np.concatenate(totals)).sum(), penalty - gradient

    return chances_at(minimize(loss, np.zeros(3 * count), jac=True, method="L-BFGS-B").x), of_row


def log_ratio_given_form(fitted: FittedItems) -> FloatArray:
    """The log of each row's probability in its own population, over that in everybody's."""
    scores = fitted.responses.scores
    ratios = np.ones(len(scores))
    if fitted.populations is not None:
        model = MeanModel.of(fitted)
        chances, of_row = population_chances(fitted, model)
        chances /= (chances @ model.population)[:, None]
        for rows in row_blocks(scores):
            ratios[rows] = np.vecdot(model.posterior(scores[rows]), chances[of_row[rows]])
    return np.log(ratios)


@runtime_checkable
class ItemSource(Protocol):
    """A fit, which has items or says that it has none."""

    def fitted_items(self) -> FittedItems:
        """The responses and the items' draws."""


class _Statistics(NamedTuple):
    infit: float
    outfit: float
    misfit: float
    misfit_p: float
    flag: str


def item_fit(fit: ItemSource) -> pd.DataFrame:
    """Fit statistics and a flag for each item, from at most 20,000 persons chosen at random.

    - `infit`, `outfit`: mean squared residuals, weighted by variance and not. Both have
      expectation 1. Above 1 the answers are less predictable than the model says.
    - `misfit`: the root mean square gap between observed and predicted scores over groups of
      like ability, net of chance, as a share of the item's maximum.
    - `misfit_p`: the chi-squared p-value of those gaps.
    - `flag`: empty, unless `misfit` exceeds 0.03 and `misfit_p` is below 0.05 over the number
      of items.

    `Fit.items` includes these columns.
    """
    check_type("fit", fit, ItemSource, "the result of lib.fit")
    fitted = fit.fitted_items()
    sample = fitted.answered_rows(_MOST_PERSONS, np.random.default_rng(0))
    scores, max_scores = fitted.responses.scores[sample], fitted.responses.max_scores
    model = MeanModel.of(fitted)
    chances, of_row = population_chances(fitted, model)
    stages = fitted.stages(sample)
    posteriors = [
        model.posterior(np.where(stages <= stage, scores, MISSING)) * chances[of_row[sample]]
        for stage in range(stages.max() + 1)
    ]
    rows = []
    for item, top in enumerate(max_scores):
        observed = scores[:, item]
        curve = model.curves[:, item, : top + 1]
        by_stage = [_predict_from_others(observed, posterior, curve) for posterior in posteriors]
        mean, variance = np.array(by_stage)[stages[:, item], :, np.arange(len(scores))].T
        given = observed != MISSING
        level = FALSE_FLAG_RATE / len(max_scores)
        rows.append(_statistics(observed[given] / top, mean[given], variance[given], level))
    return pd.DataFrame(rows).assign(item=fitted.responses.items)[["item", *_Statistics._fields]]


def _predict_from_others(
    observed: ScoreArray, posterior: FloatArray, curve: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The mean and variance of one item's score, as a share of its maximum, given the others.

    Dividing a person's posterior by the probability of their own answer takes that answer out.
    """
    categories = curve.shape[1]
    ratios = (curve[:, None, :] / curve[:, :, None]).reshape(len(curve), -1)
    by_own_answer = (posterior @ ratios).reshape(-1, categories, categories)
    predicted = by_own_answer[np.arange(len(observed)), observed]
    predicted /= predicted.sum(axis=1, keepdims=True)
    shares = np.linspace(0, 1, categories)
    mean = predicted @ shares
    return mean, (predicted * (shares - mean[:, None]) ** 2).sum(axis=1)


def _ability_groups(mean: FloatArray, variance: FloatArray) -> IntArray:
    """Groups of about equal variance, in order of prediction, with equal predictions together."""
    # Rounding error depends on the answer that was divided out, so it must not split a tie.
    _, level = np.unique(mean.round(8), return_inverse=True)
    total = np.bincount(level, variance)
    count = int(np.clip(total.sum() / _GROUP_VARIANCE, 1, _MOST_GROUPS))
    group = ((total.cumsum() - total / 2) / total.sum() * count).astype(np.int64)
    return np.unique(group.clip(max=count - 1), return_inverse=True)[1][level]


def _statistics(
    observed: FloatArray, mean: FloatArray, variance: FloatArray, level: float
) -> _Statistics:
    if len(observed) == 0:
        return _Statistics(np.nan, np.nan, np.nan, np.nan, "")
    residual = observed - mean
    group = _ability_groups(mean, variance)
    size, gap, noise = (np.bincount(group, weight) for weight in (None, residual, variance))
    chi_squared = (gap**2 / noise).sum()
    # The difficulty takes up one degree of freedom. Not charging for a slope errs towards quiet.
    p_value = chdtrc(len(size) - 1, chi_squared) if len(size) > 1 else np.nan
    misfit = np.sqrt(max(0.0, ((gap**2 - noise) / size).sum() / len(observed)))
    flag = ""
    if p_value < level and misfit > SMALLEST_MISFIT:
        position = np.arange(len(size)) - np.average(np.arange(len(size)), weights=noise)
        trend = gap @ position / np.sqrt(noise @ position**2)
        if trend**2 < chi_squared / 2:
            flag = "curve differs from the model"
        else:
            flag = f"discriminates {'more' if trend > 0 else 'less'} than modelled"
    infit, outfit = (residual**2).sum() / variance.sum(), (residual**2 / variance).mean()
    return _Statistics(infit, outfit, misfit, p_value, flag)
