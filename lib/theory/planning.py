"""The items or cases that a goal for ranking or selection needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack, overload

from lib.errors import InputError, check_count, check_number, check_option, check_share
from lib.fits.base import BaseFit, RankedUnits
from lib.fits.item import Fit
from lib.models.forms import ItemsLike
from lib.models.shapes import Shape, ShapeLike, as_shape
from lib.theory.concordance import design_w_bar, outcomes
from lib.theory.design import Design, as_design
from lib.theory.fitted_test import FittedTest
from lib.theory.further.league import LeaguePlan, plan_league
from lib.theory.further.separation import Separation, separation
from lib.theory.gaussian import rho_for_concordance, rho_for_hit_rate
from lib.theory.lengths import Plan, shortest_test
from lib.theory.noise import Achieved, NoiseSDs, as_noise
from lib.theory.outcomes import RULES, ExtremeGroup, Outcomes

CERTAINTY, CHANCE = 0.95, 0.8
_LARGEST_BUNDLE = 1000


@dataclass(frozen=True)
class _SupposedTest:
    """A test that the user describes, at any length."""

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


class _Goal(TypedDict, total=False):
    concordance: float | None
    hit_rate: float | None
    top: float | None
    bottom: float | None
    rule: str


@overload
def plan(
    shape: BaseFit, *, separate: Sequence[object], certainty: float = ..., chance: float = ...
) -> Separation: ...
@overload
def plan(shape: RankedUnits, **goal: Unpack[_Goal]) -> LeaguePlan: ...
@overload
def plan(shape: Fit, **goal: Unpack[_Goal]) -> Plan: ...
@overload
def plan(shape: BaseFit, **goal: Unpack[_Goal]) -> Plan | LeaguePlan: ...
@overload
def plan(
    shape: ShapeLike = ...,
    *,
    design: Design | ItemsLike | None = ...,
    model: str | None = ...,
    bundle_size: int | None = ...,
    bundle_sd: float | None = ...,
    day_sd: float | None = ...,
    **goal: Unpack[_Goal],
) -> Plan: ...
def plan(
    shape: ShapeLike | BaseFit = "normal",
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
    separate: Sequence[object] | None = None,
    certainty: float = CERTAINTY,
    chance: float = CHANCE,
) -> Plan | LeaguePlan | Separation:
    """Find the items or cases that reach a `concordance` or a `hit_rate`, or that `separate` two.

    The result is a `Plan` for a test, a `LeaguePlan` for a league, and a `Separation` for two.

    The hit rate is the share of the true `top` or `bottom` group (by default the top 0.1) that is
    found when as many persons are selected. Items are equally spaced on [-1.6, 1.6], unless
    `design` gives a form or a `Design` to lengthen or shorten; its forms keep their proportions
    and their spread of difficulty, and a routing test stays as it is. Item parameters and the
    population are taken as known.

    `shape`, `model` (by default "rasch"), `rule`, `bundle_size`, `bundle_sd` and `day_sd` are as
    in `lib.concordance`. A bundled test grows by whole new bundles. No length removes day-to-day
    noise, so a goal may be out of reach; the error then gives the ceiling. Beyond 1,000 items the
    length is extrapolated, from errors that shrink with its square root.

    In place of a shape, pass a fit to plan from a test in hand, with its items, booklets,
    population, bundles and `retest`. A longer test adds new bundles like the present ones, and a
    shorter one drops items from all of them. Under the 3PL the plan is cautious, because it reads
    two weighted scores and the fit reads whole patterns. On a small sample it is hopeful, because
    it ignores the doubt about the items and the population. Set the result's `present` beside the
    fit's own figures to see by how much.

    From the fit of a league or of groups, the plan is the multiple of every unit's present data
    with which these same units are expected to reach the goal.

    `separate` names two ids of any fit. They are separated once one is above the other with the
    probability `certainty`. New data may go either way, and the two may be truly very close, so
    the answer is the least further data that have this `chance` of separating them, given the
    present posterior. The further items are like the present ones, in new bundles, and are taken
    at one new sitting. A league's further data come from one new year. Under `retest`, that
    sitting or year has its own noise, and perhaps no amount is enough.

    >>> plan("normal", concordance=0.9)
    50 items: w̄ 0.897, empirical reliability 0.899
    Concordance 0.900; finds 76.4% of the true top 10%
    >>> plan(hit_rate=0.7, bottom=0.2, design=Design.at_random([10, 30])).design.lengths
    (9, 26)
    >>> plan(concordance=0.9, bundle_size=5, bundle_sd=0.7).items
    80
    >>> import lib
    >>> countries = lib.fit_estimates(lib.datasets.league("pisa_countries"))
    >>> plan(countries, separate=("Japan", "Poland")).more
    0.0
    >>> 10 < plan(countries, separate=("Japan", "Korea")).more < 200
    True
    """
    check_option("rule", rule, RULES)
    check_number("certainty", certainty, 0.5, 1, "between 0.5 and 1, such as 0.95")
    check_share("chance", chance, 0.8)
    if isinstance(shape, BaseFit) and any(
        x is not None for x in (design, model, bundle_size, bundle_sd, day_sd)
    ):
        raise InputError(
            "A fit supplies its own items and noise: leave out design=, model=, bundle_size=, "
            "bundle_sd= and day_sd=. To change the noise, fit again with bundles= or retest=."
        )
    if separate is not None:
        if not isinstance(shape, BaseFit):
            raise InputError("separate= names two ids of a fit: pass the fit in place of a shape.")
        if rule != "pm" or any(x is not None for x in (concordance, hit_rate, top, bottom)):
            raise InputError(
                "separate= is a goal of its own: leave out concordance=, hit_rate=, top=, bottom= "
                "and rule=, and plan for those in another call."
            )
        return separation(shape, separate, certainty, chance)
    if (certainty, chance) != (CERTAINTY, CHANCE):
        raise InputError('certainty= and chance= go with separate=, such as ("A", "B").')
    if top is not None and bottom is not None:
        raise InputError("Give top= or bottom=, not both: plan for each end in turn.")
    group = (
        ExtremeGroup(0.1 if top is None else top)
        if bottom is None
        else ExtremeGroup(bottom, "bottom")
    )
    rho = _gaussian_rho(concordance, hit_rate, group)
    goal = Achieved(concordance or 0, hit_rate or 0)
    if not isinstance(shape, BaseFit):
        test = _supposed(shape, design, model, as_noise(bundle_size, bundle_sd, day_sd))
        return shortest_test(test, goal, group, rule, rho)
    if (data := shape.further_data()) is None:
        return shortest_test(FittedTest(shape.fitted_forms()), goal, group, rule, rho)
    if rule != "pm":
        raise InputError("A league is planned for its posterior means: leave rule= out.")
    return plan_league(shape, data, goal, group)


def _supposed(
    shape: ShapeLike, design: Design | ItemsLike | None, model: str | None, noise: NoiseSDs
) -> _SupposedTest:
    model = "rasch" if model is None else model
    check_count("bundle_size", noise.bundle_size, 1, _LARGEST_BUNDLE)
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
