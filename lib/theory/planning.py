"""The test length and reliability that a goal for ranking or selection needs."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lib.errors import InputError, check_count, check_number, check_option
from lib.fits.base import BaseFit
from lib.models.forms import ItemsLike, shortest_length
from lib.models.shapes import Shape, ShapeLike, as_shape
from lib.theory.concordance import design_w_bar, outcomes
from lib.theory.design import Design, as_design
from lib.theory.fitted_test import FittedTest
from lib.theory.gaussian import rho_for_concordance, rho_for_hit_rate
from lib.theory.noise import Ceiling, NoiseSDs, as_noise, ceiling
from lib.theory.outcomes import RULES, ExtremeGroup, Outcomes

LONGEST = 1000


@dataclass(frozen=True, repr=False)
class Plan:
    """The shortest design that meets the goal, and what it achieves.

    `items` is the length of its longest form. `reliability` is w̄, NaN if that does not exist.
    `gaussian_rho` is the ρ that the goal would need with a normal population and equal errors.
    With day-to-day noise, `ceiling` has the `concordance` and `hit_rate` that no length passes.
    In a plan from a fit, `present` has the same figures for the test as it is.
    """

    items: int
    reliability: float
    empirical_reliability: float
    concordance: float
    hit_rate: float
    gaussian_rho: float
    group: ExtremeGroup
    design: Design
    bundle_size: int = 1
    ceiling: Ceiling | None = None
    present: "Plan | None" = None

    def __repr__(self) -> str:
        *others, last = self.design.lengths
        size = f"Forms of {', '.join(map(str, others))} and {last}" if others else f"{last}"
        if len(others) > 3:
            size = f"Forms of up to {self.items}"
        size += f" items in bundles of {self.bundle_size}" if self.bundle_size > 1 else " items"
        w_bar = "does not exist" if np.isnan(self.reliability) else f"{self.reliability:.3f}"
        lines = [
            f"{size}: w̄ {w_bar}, empirical reliability {self.empirical_reliability:.3f}",
            f"Concordance {self.concordance:.3f}; finds {self.hit_rate:.1%} of the true "
            f"{self.group.side} {100 * self.group.share:g}%",
        ]
        if now := self.present:
            lines.append(f"The present {now.items} items give {_achieved(now)}")
        if self.ceiling:
            lines.append(f"No length passes {_achieved(self.ceiling)}")
        return "\n".join(lines)


def _achieved(result: Plan | Ceiling) -> str:
    return f"concordance {result.concordance:.3f} and hit rate {result.hit_rate:.3f}"


@dataclass(frozen=True)
class _SupposedTest:
    """A test that the user describes, at any length. `FittedTest` has the same members."""

    shape: Shape
    pattern: Design | None
    model: str
    noise: NoiseSDs
    present_length = None

    @property
    def bundle_size(self) -> int:
        return self.noise.bundle_size

    @property
    def day_sd(self) -> float:
        return self.noise.sitting_sd

    def design(self, length: int) -> Design:
        if self.pattern is None:
            return as_design(length, self.model)
        return self.pattern.resized(length, self.bundle_size)

    def outcomes(self, length: int, group: ExtremeGroup) -> Outcomes:
        return outcomes(self.shape, self.design(length), group=group, noise=self.noise)

    def reliabilities(self, length: int, table: Outcomes) -> tuple[float, float]:
        w_bar = design_w_bar(self.shape, self.design(length), noise=self.noise)
        return w_bar, table.empirical_reliability()


def plan(
    shape: ShapeLike = "normal",
    *,
    concordance: float | None = None,
    hit_rate: float | None = None,
    top: float | None = None,
    bottom: float | None = None,
    design: Design | ItemsLike | None = None,
    model: str | None = None,
    rule: str = "pm",
    bundle_size: int | None = None,
    bundle_sd: float | None = None,
    day_sd: float | None = None,
) -> Plan:
    """Find the test length that reaches a `concordance`, a `hit_rate`, or both.

    The hit rate is the share of the true `top` or `bottom` group (by default the top 0.1) that is
    found when as many persons are selected. Items are equally spaced on [-1.6, 1.6], unless
    `design` gives a form or a `Design` to lengthen or shorten; its forms keep their proportions
    and their spread of difficulty, and a routing test stays as it is. Item parameters and the
    population are taken as known.

    `shape`, `model` (by default "rasch"), `rule`, `bundle_size`, `bundle_sd` and `day_sd` are as
    in `lib.concordance`. A bundled test grows by whole new bundles. No length removes day-to-day
    noise, so a goal may be out of reach; the error then gives the ceiling.

    In place of a shape, pass a fit to plan from a test in hand, with its items, booklets,
    population, bundles and `retest`. A longer test adds new bundles like the present ones, and a
    shorter one drops items from all of them. Under the 3PL the plan is cautious, because it reads
    two weighted scores and the fit reads whole patterns. On a small sample it is hopeful, because
    it ignores the doubt about the items and the population. Set the result's `present` beside the
    fit's own figures to see by how much.

    >>> plan("normal", concordance=0.9)
    50 items: w̄ 0.897, empirical reliability 0.899
    Concordance 0.900; finds 76.4% of the true top 10%
    >>> plan(hit_rate=0.7, bottom=0.2, design=Design.at_random([10, 30])).design.lengths
    (9, 26)
    >>> plan(concordance=0.9, bundle_size=5, bundle_sd=0.7).items
    80
    """
    check_option("rule", rule, RULES)
    if top is not None and bottom is not None:
        raise InputError("Give top= or bottom=, not both: plan for each end in turn.")
    group = (
        ExtremeGroup(0.1 if top is None else top)
        if bottom is None
        else ExtremeGroup(bottom, "bottom")
    )
    rho = _gaussian_rho(concordance, hit_rate, group)
    test = _as_test(shape, design, model, bundle_size, bundle_sd, day_sd)
    size = test.bundle_size

    def meets(result: Plan | Ceiling) -> bool:
        return result.concordance >= (concordance or 0) and result.hit_rate >= (hit_rate or 0)

    @cache
    def at(length: int) -> Plan:
        table, found = test.outcomes(length, group), test.design(length)
        reached = table.concordance(rule), table.select(rule).hit_rate
        reliabilities = test.reliabilities(length, table)
        return Plan(max(found.lengths), *reliabilities, *reached, rho, group, found, size)

    limit = ceiling(test.shape, test.day_sd, group) if test.day_sd else None
    if limit and not meets(limit):
        raise InputError(
            f"The goal is out of reach: with this day-to-day noise, no length passes "
            f"{_achieved(limit)}. Ask for less, or test on more than one day."
        )
    most = LONGEST // size
    bundles = shortest_length(lambda count: meets(at(count * size)), most)
    if bundles is None:
        raise InputError(
            f"Even {most * size:,} items give only {_achieved(at(most * size))} under the rule "
            f"{rule!r}. Ask for less, or change the design."
        )
    present = at(test.present_length) if test.present_length else None
    return replace(at(bundles * size), ceiling=limit, present=present)


def _as_test(
    shape: ShapeLike,
    design: Design | ItemsLike | None,
    model: str | None,
    bundle_size: int | None,
    bundle_sd: float | None,
    day_sd: float | None,
) -> FittedTest | _SupposedTest:
    if isinstance(shape, BaseFit):
        if any(x is not None for x in (design, model, bundle_size, bundle_sd, day_sd)):
            raise InputError(
                "A fit supplies its own items and noise: leave out design=, model=, bundle_size=, "
                "bundle_sd= and day_sd=. To change the noise, fit again with bundles= or retest=."
            )
        return FittedTest(shape.fitted_forms())
    noise, model = as_noise(bundle_size, bundle_sd, day_sd), "rasch" if model is None else model
    check_count("bundle_size", noise.bundle_size, 1, LONGEST)
    pattern = None if design is None else as_design(design, model)
    return _SupposedTest(as_shape(shape), pattern, model, noise)


def _gaussian_rho(concordance: float | None, hit_rate: float | None, group: ExtremeGroup) -> float:
    needs = [] if hit_rate is None else [rho_for_hit_rate(hit_rate, group.share)]
    if concordance is not None:
        check_number("concordance", concordance, 0.5, 1, "between 0.5, which is chance, and 1")
        needs.append(rho_for_concordance(concordance))
    if not needs:
        raise InputError("State a goal: concordance=, such as 0.9, or hit_rate=, such as 0.75.")
    return max(needs)
