"""How many times its present data a league needs, for these same units to be ranked well enough.

True values are drawn from the posterior, and further estimates from those. Each unit's mean is then
moved towards its new estimate by the usual weights, and the order is compared with the true one.
"""

from dataclasses import dataclass
from functools import cache
from math import inf

import numpy as np

from lib.arrays import BoolArray, FloatArray
from lib.errors import InputError
from lib.fits.base import BaseFit
from lib.models.further import FurtherData
from lib.posterior.blocks import recycled_draws
from lib.posterior.sampled import sample_abilities
from lib.theory.further.amounts import MULTIPLES, least, written
from lib.theory.noise import Achieved
from lib.theory.outcomes import ExtremeGroup

_VALUES, _FEWEST_DRAWS, _MOST_DRAWS = 200_000, 100, 8000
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


class _Futures:
    """One set of simulated true values and errors, which serves for every amount of data."""

    def __init__(self, fit: BaseFit, data: FurtherData, group: ExtremeGroup) -> None:
        rng, units = np.random.default_rng(fit.settings.seed), fit.n_persons
        rows = np.lexsort((data.shift, data.noise_sd, data.weight, fit.classes))
        count = int(np.clip(_VALUES // units, _FEWEST_DRAWS, _MOST_DRAWS))
        posteriors, lasting = fit.measured()
        draws, classes = recycled_draws(posteriors, count), fit.classes[rows]
        # The means come from a sample of their own, or they would know something of the truth.
        present, self.measured = (
            data.link(sample_abilities(posteriors, classes, draws, rng)) for _ in range(2)
        )
        self.means, self.variances = present.mean(axis=0), present.var(axis=0, ddof=1)
        self.information, self.noise = (
            data.information(self.measured, rows),
            data.noise_sd[rows] ** 2,
        )
        self.errors = rng.standard_normal(self.measured.shape)
        true = self.measured + lasting[draws % len(lasting)][:, classes]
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
        return ahead <= np.partition(ahead, self.places - 1, axis=1)[:, self.places - 1, None]

    def achieved(self, more: float) -> Achieved:
        """What is expected with this multiple of the present data added."""
        precision = more * self.information / (1 + more * self.information * self.noise)
        pull = precision * (self.measured - self.means) + np.sqrt(precision) * self.errors
        updated = self.means + pull / (precision + 1 / self.variances)
        hits = np.sum(self._chosen(updated) & self.members) / self.members.sum()
        return Achieved(float(np.mean(self._order(updated) == self.order)), float(hits))


def plan_league(fit: BaseFit, data: FurtherData, goal: Achieved, group: ExtremeGroup) -> LeaguePlan:
    """The least multiple of every unit's data that is expected to meet the goal."""
    futures = _Futures(fit, data, group)
    at = cache(futures.achieved)
    more = least(lambda amount: at(amount).meets(goal), [0.0, *MULTIPLES])
    limit = at(MULTIPLES[-1])
    if more == inf:
        raise InputError(
            f"The goal is out of reach: because of {data.noise}, no amount of further {data.noun} "
            f"passes {limit}. Ask for less, or {data.remedy}."
        )
    ceiling = limit if futures.has_ceiling else None
    return LeaguePlan(more, data.noun, *at(more), futures.places, group.side, at(0.0), ceiling)
