"""How much more data would put two persons or units in order."""

from dataclasses import dataclass
from functools import cache, partial
from math import inf
from typing import Any

import numpy as np

from lib.errors import InputError, as_array, wrong
from lib.fits.base import BaseFit
from lib.models.further import FurtherData
from lib.theory.fitted_test import FittedTest
from lib.theory.further.amounts import MULTIPLES, WHOLE, least, written
from lib.theory.further.measurements import Measurement, of_items, of_unit
from lib.theory.further.pair import Pair


@dataclass(frozen=True, repr=False)
class Separation:
    """The further data that would settle the order of two, as `lib.plan` returns it.

    `probability` is the present one that the first of `ids` is the higher. `more` is the number of
    further items for each person, or for a league the further data as a multiple of each unit's
    present data. It is 0 if the two are separated already, and infinite if no amount would do.
    `each` has the same in `noun`, such as cases, where the fit knows the units' sizes.

    With that much, the order becomes as sure as `certainty` with the probability `chance`, of which
    `reversed` is for the order opposite to the present one. If no amount would do, they are the
    most that any gives.

    >>> Separation(("A", "B"), 0.97, 0.95, "cases", 0.0, (0.0, 0.0), 1.0, 0.0)
    "A" is above "B" with probability 0.97.
    They are already separated: that is at least 0.95.
    """

    ids: tuple[str, str]
    probability: float
    certainty: float
    noun: str
    more: float
    each: tuple[float, ...] | None
    chance: float
    reversed: float
    obstacle: tuple[str, str] | None = None  # the noise that no amount removes, and the way out

    def __repr__(self) -> str:
        higher, lower = self.ids if self.probability >= 0.5 else self.ids[::-1]
        sure = max(self.probability, 1 - self.probability)
        digits = max(2, len(f"{self.certainty:g}") - 2)
        step = 10**digits  # Rounded down, so that it never seems to reach what it does not.
        shown = f"{min(int(round(sure * step, 6)), step - 1) / step:.{digits}f}"
        now = f'"{higher}" is above "{lower}" with probability {shown}.'
        if not self.more:
            return f"{now}\nThey are already separated: that is at least {self.certainty:g}."
        goal = (
            f"{_percent(self.chance)} chance of being {100 * self.certainty:g}% sure of their order"
        )
        if self.more == inf:
            noise, remedy = self.obstacle or ("how alike they may be", "")
            return (
                f"{now}\nNo amount of further {self.noun} would be enough, because of {noise}: "
                f"at most there is {goal}.\nAsk for less{remedy and ', or '}{remedy}."
            )
        against = f'That includes {_percent(self.reversed)} chance that "{lower}" comes out above.'
        return f"{now}\nWith {self._amount}, there is {goal}.\n{against}"

    @property
    def _amount(self) -> str:
        if self.noun == "items":
            return f"{written(self.more)} more item{'s' * (self.more > 1)} each"
        multiple = f"{written(self.more)} times as much data again"
        if self.each is None:
            return multiple
        (a, b), (first, second) = map(written, self.each), self.ids
        return f'{multiple} ({a} more {self.noun} for "{first}" and {b} for "{second}")'


def _percent(chance: float) -> str:
    digits = 0 if 0.01 <= chance <= 0.99 else 1
    number = f"{100 * min(chance, 0.999):z.{digits}f}"
    return f"{'an' if number[0] == '8' or number in ('11', '18') else 'a'} {number}%"


@dataclass(frozen=True)
class _MoreItems:
    """The same further items for both persons. `_MoreOfEach` has the same members."""

    test: FittedTest
    noun, amounts, link = "items", WHOLE, staticmethod(np.asarray)

    obstacle = "change from day to day", "test on several days"

    @property
    def noisy(self) -> bool:
        return bool(self.test.day_sd)

    def measurement(self, row: int, amount: float) -> Measurement:
        return of_items(self.test, int(amount))

    def each(self, rows: list[int], amount: float) -> tuple[float, ...] | None:
        return amount, amount


class _MoreOfEach:
    """A multiple of each unit's present data."""

    amounts = MULTIPLES

    def __init__(self, data: FurtherData) -> None:
        self.data, self.noun, self.link = data, data.noun, data.link
        self.noisy, self.obstacle = bool(data.noise_sd.any()), (data.noise, data.remedy)

    def measurement(self, row: int, amount: float) -> Measurement:
        return of_unit(self.data, row, amount)

    def each(self, rows: list[int], amount: float) -> tuple[float, ...] | None:
        if self.data.sizes is None:
            return None
        needs = (amount * self.data.sizes[rows]).round(6)
        return tuple((needs if self.data.family == "poisson" else np.ceil(needs)).tolist())


def separation(fit: BaseFit, ids: Any, certainty: float, chance: float) -> Separation:
    """The least further data with this `chance` of making the order of two `ids` that certain."""
    wanted = 'two ids, such as ("A", "B")'
    if as_array("separate", ids, wanted).shape != (2,):
        raise wrong("separate", wanted, ids)
    first, second = map(str, ids)
    if first == second:
        raise InputError(f'separate= has "{first}" twice: name two different ones.')
    rows, data = [fit._row(name) for name in (first, second)], fit.further_data()
    source = _MoreItems(FittedTest(fit.fitted_forms())) if data is None else _MoreOfEach(data)
    probability = fit.exceeds(first, second)
    result = partial(Separation, (first, second), probability, certainty, source.noun)
    if max(probability, 1 - probability) >= certainty:
        return result(0.0, source.each(rows, 0.0), 1.0, 0.0)

    ordered = sorted(
        rows, key=lambda row: fit.classes[row]
    )  # The same sums, whichever is named first.
    pair = Pair.of(fit.measured(), fit.classes[ordered].tolist(), source.link)

    @cache
    def chances(amount: float) -> tuple[float, float]:
        return pair.chances([source.measurement(row, amount) for row in ordered], certainty)

    more = least(lambda amount: sum(chances(amount)) >= chance, source.amounts)
    higher, lower = chances(min(more, source.amounts[-1]))
    against = lower if (probability >= 0.5) == (ordered == rows) else higher
    obstacle = source.obstacle if source.noisy or pair.lasting else None
    return result(more, source.each(rows, more), higher + lower, against, obstacle)
