"""How many times its present data a league needs, for these same units to be ranked well enough.

True values are drawn from the posterior, and further estimates from those. Given a draw of the
population, a unit's posterior is updated as a normal one, on a scale that evens out a count's
error. The draws are reweighted by how well they predict all the new estimates, and the order of the
means is compared with the true one.
"""

from dataclasses import dataclass
from functools import cache
from math import inf

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.errors import InputError
from lib.fits.base import BaseFit
from lib.models.further import FurtherData
from lib.posterior.blocks import combine, spaced_draws
from lib.posterior.sampled import sample_abilities
from lib.posterior.waist import Posteriors
from lib.theory.further.amounts import MULTIPLES, least, written
from lib.theory.noise import Achieved
from lib.theory.outcomes import ExtremeGroup

_VALUES, _FEWEST_FUTURES, _MOST_FUTURES = 200_000, 100, 4000
_MOST_DRAWS = 1000
_PAIRINGS = 4


@dataclass(frozen=True, repr=False)
class LeaguePlan:
    """The data that a league needs to meet a goal, and what it is expected to achieve with them.

    `more` is the further data, as a multiple of each unit's present data, and `times` includes
    those. The hit rate is for the true `places` at the `side` of the table. `present` has the
    `concordance` and `hit_rate` of now, and `ceiling` those that noise lets no amount pass.

    >>> LeaguePlan(3.0, "cases", 0.9, 0.8, 5, "top", Achieved(0.8, 0.6), None)
    4 times the present cases, or 3 times as much again
    Concordance 0.900; finds 80.0% of the true top 5
    The present data give concordance 0.800 and hit rate 0.600
    """

    more: float
    noun: str
    concordance: float
    hit_rate: float
    places: int
    side: str
    present: Achieved
    ceiling: Achieved | None

    @property
    def times(self) -> float:
        """All the data needed, as a multiple of the present."""
        return 1 + self.more

    def __repr__(self) -> str:
        times = f"{self.times:,.2f}".rstrip("0").removesuffix(".")
        need = f"{times} times the present {self.noun}, or {written(self.more)} times as much again"
        lines = [
            need if self.more else "The present data already meet the goal",
            f"Concordance {self.concordance:.3f}; finds {self.hit_rate:.1%} of the true "
            f"{self.side} {self.places:,}",
        ]
        if self.more:
            lines.append(f"The present data give {self.present}")
        if self.ceiling:
            lines.append(f"No amount passes {self.ceiling}")
        return "\n".join(lines)


def _moments(
    posteriors: Posteriors, draws: IntArray, x: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The mean and variance of x, which is given at the nodes, as (draw, class)."""
    powers, parts = np.array([[x, x**2]]), []
    for block in posteriors.blocks(draws):
        parts.append(combine(block, block.windows.integrate(block.mass, powers)))
    mean, square = np.moveaxis(np.concatenate(parts), 2, 0)
    return mean, np.maximum(square - mean**2, np.finfo(float).eps * square)


class _Futures:
    """One set of simulated true values and errors, which serves for every amount of data."""

    def __init__(self, fit: BaseFit, data: FurtherData, group: ExtremeGroup) -> None:
        rng, units = np.random.default_rng(fit.settings.seed), fit.n_persons
        rows = np.lexsort((data.shift, data.noise_sd, data.weight, fit.classes))
        (posteriors, lasting), classes = fit.measured(), fit.classes[rows]
        count = int(np.clip(_VALUES // units, _FEWEST_FUTURES, _MOST_FUTURES))
        draws = spaced_draws(posteriors, min(count, _MOST_DRAWS))
        self.draw = np.arange(count) * len(draws) // count
        edges, nodes = posteriors.grid
        x = data.link(edges)  # A link may be dear, so it is worked out at the edges only.
        scaled = data.stabilised(x)[0]
        scaled -= np.median(scaled)
        to_scale = PchipInterpolator(edges, scaled)
        measured = to_scale(sample_abilities(posteriors, classes, draws[self.draw], rng))
        means, variances = _moments(posteriors, draws, to_scale(nodes))
        self.measured, self.means, self.variances = (
            measured,
            means[:, classes],
            variances[:, classes],
        )
        at_means = np.interp(self.means, scaled, x)
        stretch = data.stabilised(at_means)[1] ** 2
        self.information = data.information(at_means, rows) / stretch
        self.noise, self.errors = (
            data.noise_sd[rows] ** 2 * stretch,
            rng.standard_normal(measured.shape),
        )
        true = measured + lasting[draws[self.draw] % len(lasting)][:, classes]
        self.has_ceiling = bool(data.noise_sd.any() or lasting.any())
        others = np.arange(units) + rng.integers(1, units, (_PAIRINGS, count, units))
        self.others = others % units + units * np.arange(count)[:, None]
        self.order = self._order(true)
        self.sign, self.places = group.sign, int(np.clip(round(group.share * units), 1, units - 1))
        self.members = self._chosen(true)

    def _order(self, values: FloatArray) -> BoolArray:
        return values > values.ravel()[self.others]

    def _chosen(self, values: FloatArray) -> BoolArray:
        ahead = -self.sign * values
        chosen, first = np.zeros(ahead.shape, bool), np.argpartition(ahead, self.places - 1, axis=1)
        np.put_along_axis(chosen, first[:, : self.places], True, axis=1)
        return chosen

    def _updated(self, more: float) -> FloatArray:
        """The posterior means in each future, as (future, unit)."""
        if not more:
            return np.tile(self.means.mean(axis=0), (len(self.draw), 1))
        errors = 1 / (more * self.information) + self.noise
        seen = self.measured + np.sqrt(errors[self.draw]) * self.errors
        precisions = 1 / (self.variances + errors)
        constants = (np.log(precisions) - precisions * self.means**2).sum(axis=1)
        with threadpool_limits(1):  # A product split between threads can round differently.
            logs = constants + 2 * seen @ (precisions * self.means).T - seen**2 @ precisions.T
            weights, gains = softmax(logs / 2, axis=1), self.variances * precisions
            return weights @ ((1 - gains) * self.means) + (weights @ gains) * seen

    def achieved(self, more: float) -> Achieved:
        """What is expected with this multiple of the present data added."""
        updated = self._updated(more)
        hits = np.sum(self._chosen(updated) & self.members) / self.members.sum()
        return Achieved(float(np.mean(self._order(updated) == self.order)), float(hits))


def plan_league(fit: BaseFit, data: FurtherData, goal: Achieved, group: ExtremeGroup) -> LeaguePlan:
    """The least multiple of every unit's data that is expected to meet the goal."""
    futures = _Futures(fit, data, group)
    at = cache(futures.achieved)
    more = least(lambda amount: at(amount).meets(goal), [0.0, *MULTIPLES])
    limit = at(MULTIPLES[-1])
    if more == inf and not futures.has_ceiling:
        raise InputError(
            "The goal is so near 1 that no data could show it to be met. Ask for less."
        )
    if more == inf:
        raise InputError(
            f"The goal is out of reach: because of {data.noise}, no amount of further {data.noun} "
            f"passes {limit}. Ask for less, or {data.remedy}."
        )
    ceiling = limit if futures.has_ceiling else None
    return LeaguePlan(more, data.noun, *at(more), futures.places, group.side, at(0.0), ceiling)
