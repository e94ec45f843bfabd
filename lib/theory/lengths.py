"""The shortest test that meets a goal: by quadrature, and for a very long one by extrapolation."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Protocol

import numpy as np

from lib.errors import InputError
from lib.models.forms import shortest_length
from lib.models.shapes import Shape
from lib.theory.design import Design
from lib.theory.noise import Achieved, ceiling
from lib.theory.outcomes import ExtremeGroup, Outcomes

_MOST_ITEMS, _MOST_POINTS = 1000, 4000  # that are summed over; the points are of all forms
_ENDLESS = 10**40  # bundles
_SLOWEST = 2**0.5  # the least factor by which twice the length must cut a squared loss's excess


class AnyLength(Protocol):
    """A test that can be given any length."""

    @property
    def shape(self) -> Shape:
        """The population."""

    @property
    def bundle_size(self) -> int:
        """The number of items by which it grows."""

    @property
    def day_sd(self) -> float:
        """The SD of the noise that no length removes."""

    @property
    def present_length(self) -> int | None:
        """That of a test in hand."""

    def design(self, length: int) -> Design:
        """The forms, with the longest at this length."""

    def outcomes(self, length: int, group: ExtremeGroup) -> Outcomes:
        """The joint distribution of θ, form and score."""

    def reliabilities(self, length: int, table: Outcomes) -> tuple[float, float]:
        """w̄ and the empirical reliability."""


@dataclass(frozen=True, repr=False)
class Plan:
    """The shortest design that meets the goal, and what it achieves.

    `items` is the length of its longest form. `reliability` is w̄, NaN if that does not exist.
    `gaussian_rho` is the ρ that the goal would need with a normal population and equal errors.
    With day-to-day noise, `ceiling` has the `concordance` and `hit_rate` that no length passes.
    In a plan from a fit, `present` has the same figures for the test as it is. Those of a very long
    test are `extrapolated` from shorter ones.
    """

    items: int
    reliability: float
    empirical_reliability: float
    concordance: float
    hit_rate: float
    gaussian_rho: float
    group: ExtremeGroup
    _design: Callable[[], Design] = field(compare=False)
    bundle_size: int = 1
    ceiling: Achieved | None = None
    present: "Plan | None" = None
    extrapolated: bool = False

    @cached_property
    def design(self) -> Design:
        """The forms, item by item."""
        return self._design()

    @property
    def _achieved(self) -> Achieved:
        return Achieved(self.concordance, self.hit_rate)

    @property
    def _size(self) -> str:
        if self.extrapolated:
            return f"About {self.items:,}"
        *others, last = self.design.lengths
        if len(others) > 3:
            return f"Forms of up to {self.items}"
        return f"Forms of {', '.join(map(str, others))} and {last}" if others else f"{last}"

    def __repr__(self) -> str:
        bundles = f" in bundles of {self.bundle_size}" if self.bundle_size > 1 else ""
        w_bar = "does not exist" if np.isnan(self.reliability) else f"{self.reliability:.3f}"
        lines = [
            f"{self._size} items{bundles}: w̄ {w_bar}, empirical reliability "
            f"{self.empirical_reliability:.3f}",
            f"Concordance {self.concordance:.3f}; finds {self.hit_rate:.1%} of the true "
            f"{self.group.side} {100 * self.group.share:g}%",
        ]
        if now := self.present:
            lines.append(f"The present {now.items} items give {now._achieved}")
        if self.ceiling:
            lines.append(f"No length passes {self.ceiling}")
        return "\n".join(lines)


def shortest_test(
    test: AnyLength, goal: Achieved, group: ExtremeGroup, rule: str, rho: float
) -> Plan:
    """The plan for this goal under this `rule`; `rho` is only recorded."""
    size = test.bundle_size

    @cache
    def at(length: int) -> Plan:
        table, items = test.outcomes(length, group), max(test.design(length).lengths)
        reached = table.concordance(rule), table.select(rule).hit_rate
        figures = *test.reliabilities(length, table), *reached
        return Plan(items, *figures, rho, group, partial(test.design, length), size)

    limit = ceiling(test.shape, test.day_sd, group) if test.day_sd else None
    if limit and not limit.meets(goal):
        raise InputError(
            f"The goal is out of reach: with this day-to-day noise, no length passes {limit}. "
            "Ask for less, or test on more than one day."
        )
    half = _most_summed(test) // (2 * size) or 1
    bundles = shortest_length(lambda count: at(count * size)._achieved.meets(goal), 2 * half)
    if bundles is None:
        known = at(half * size), at(2 * half * size)
        found = _beyond(test, known, 2 * half, goal, limit or Achieved(1, 1))
        if found is None:
            raise InputError(
                f"The goal is out of reach under the rule {rule!r}: {known[1].items:,} items give "
                f"{known[1]._achieved}, and more add little. Ask for less, or change the design "
                "or the rule."
            )
    else:
        found = at(bundles * size)
    present = at(test.present_length) if test.present_length else None
    return replace(found, ceiling=limit, present=present)


def _most_summed(test: AnyLength) -> int:
    forms = test.design(_MOST_ITEMS).forms
    points = sum(int(form.max_scores.sum()) for form in forms)
    return min(_MOST_ITEMS, _MOST_ITEMS * _MOST_POINTS // points)


def _beyond(
    test: AnyLength, known: tuple[Plan, Plan], bundles: int, goal: Achieved, limit: Achieved
) -> Plan | None:
    """From the plans at half of this many `bundles` and at all; None if they are levelling off.

    In a long test the misordered pairs, and the misses, are in proportion to the SD of the error.
    So their square is that at the `limit` plus a multiple of 1/length, as is (1 − r)/r for either
    reliability r. A slower fall between the known lengths, as with heavy tails, is kept.
    """
    floor, longest = (1 - np.array(limit)) ** 2, known[1]
    before, excess = (np.maximum((1 - np.array(x._achieved)) ** 2 - floor, 1e-300) for x in known)
    fall = np.minimum(before / excess, 2)
    power = np.log2(fall) * (fall > _SLOWEST)

    def achieved(count: int) -> Achieved:
        return Achieved(*(1 - np.sqrt(floor + excess * (bundles / count) ** power)).tolist())

    count = shortest_length(lambda count: achieved(count).meets(goal), _ENDLESS, bundles + 1)
    if count is None:
        return None
    odds = [1 / np.array([x.reliability, x.empirical_reliability]) - 1 for x in known]
    lasting = np.clip(2 * odds[1] - odds[0], 0, odds[1]) * bool(test.day_sd)
    w_bar, empirical = 1 / (1 + lasting + (odds[1] - lasting) * (bundles / count))
    return replace(
        longest,
        items=longest.items + (count - bundles) * test.bundle_size,
        reliability=float(w_bar),
        empirical_reliability=float(empirical),
        concordance=achieved(count).concordance,
        hit_rate=achieved(count).hit_rate,
        _design=partial(test.design, count * test.bundle_size),
        extrapolated=True,
    )
