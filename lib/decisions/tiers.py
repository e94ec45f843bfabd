"""Tiers: as much of the ranking as the data can support."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.decisions.bins import MOST_BINS, bin_classes
from lib.decisions.partition import Grouping, Partitions
from lib.decisions.selection import unconverged
from lib.errors import check_number, check_switch
from lib.fits import display
from lib.fits.base import BaseFit, check_fit
from lib.posterior.events import exceedance

_MISORDER_RATE, _BOUNDARY_RATE, _OFF = 0.05, 0.1, 0.5
# Monte Carlo error moves a misorder rate by about this share of itself, or less.
_NUDGE = 0.02
_LARGE_STEP = 0.05
_MOST_SIZES_SHOWN = 20
# With fewer bins than this to a tier, rounding the cuts to the bins costs a fair share of tiers.
_BINS_TO_A_TIER = 4


@dataclass(frozen=True, eq=False, repr=False)
class Tiers:
    """The result of `lib.tiers`. Tier 1 is the lowest, as rank 1 is, unless `from_best` was used.

    `persons` has the `tier` of each input row, and `table` a row for each tier. `separated` is the
    share of all pairs that are in different tiers, and `misorder_rate` the share of those that are
    expected to be the wrong way round. The table's `boundary_rate` is the same share among the
    pairs between a tier and the one below. `limit` and `boundary_limit` are the limits that were
    set on the two.
    """

    persons: pd.DataFrame
    table: pd.DataFrame
    separated: float
    misorder_rate: float
    limit: float
    boundary_limit: float
    cautions: tuple[str, ...]
    _partitions: Partitions
    _chosen: Grouping
    lower_is_better: bool | None = None

    def from_best(self, lower_is_better: bool) -> "Tiers":
        """The same tiers, numbered from the best, with `first_place` and `last_place` in `table`.

        A tier's `boundary_rate` is then with the next better one.
        """
        check_switch("lower_is_better", lower_is_better)
        persons, table = self.persons, self.table
        if (self.lower_is_better in (None, True)) != lower_is_better:
            persons = persons.assign(tier=self.n_tiers + 1 - persons["tier"])
            table = table[::-1].reset_index(drop=True)
            table = table.assign(tier=table.index + 1, boundary_rate=table["boundary_rate"].shift())
        table = table.rename(columns={"first_rank": "first_place", "last_rank": "last_place"})
        last = table["size"].cumsum()
        table = table.assign(first_place=last - table["size"] + 1, last_place=last)
        return replace(self, persons=persons, table=table, lower_is_better=bool(lower_is_better))

    @property
    def n_tiers(self) -> int:
        """The number of tiers. One means that no division meets both limits."""
        return len(self.table)

    @property
    def limits(self) -> str:
        """The limits, in words."""
        if self.boundary_limit == _OFF:
            return f"{100 * self.limit:g}% overall"
        return (
            f"{100 * self.limit:g}% overall and {100 * self.boundary_limit:g}% between "
            "neighbouring tiers"
        )

    @property
    def headline(self) -> str:
        """One sentence that says how much was separated, and how reliably."""
        if self.n_tiers == 1:
            return f"1 tier: no division keeps the misordered pairs within {self.limits}"
        headline = (
            f"{self.n_tiers:,} tiers separate {_share(self.separated)} of pairs, of which "
            f"{self.misorder_rate:.1%} are expected to be misordered"
        )
        if self.n_tiers == 2:
            return headline
        worst = self.table["boundary_rate"].max()
        return f"{headline} (at most {worst:.1%} between neighbouring tiers)"

    @cached_property
    def path(self) -> pd.DataFrame:
        """What other limits would give, as `n_tiers`, `separated` and `misorder_rate`.

        The rows run from one tier, through this result, to the most that `boundary_limit` allows.
        Each is the optimum when its own rate is the limit. A limit between two rows separates at
        least as much as the first, and often more.
        """
        pairs = _pairs(self.table["size"].sum())
        steps = {step.separated: step for step in (*self._partitions.path(), self._chosen)}
        rows = [
            (len(step.edges) - 1, separated / pairs, step.misorder_rate)
            for separated, step in sorted(steps.items())
        ]
        return pd.DataFrame(rows, columns=["n_tiers", "separated", "misorder_rate"])

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        sizes = self.table["size"]
        first = "lowest" if self.lower_is_better is None else "best"
        shown = f"{', '.join(map(str, sizes))} (from tier 1, the {first})"
        if len(sizes) > _MOST_SIZES_SHOWN:
            shown = f"from {sizes.min():,} to {sizes.max():,}"
        return [("Sizes", shown), ("Limits", self.limits)]

    def __repr__(self) -> str:
        return display.as_text("", self.headline, self.facts(), self.cautions)

    def _repr_html_(self) -> str:
        return display.as_html("", self.headline, self.facts(), self.cautions)


def tiers(
    fit: BaseFit,
    misorder_rate: float = _MISORDER_RATE,
    boundary_rate: float = _BOUNDARY_RATE,
    *,
    lower_is_better: bool | None = None,
) -> Tiers:
    """Cut the order of expected ranks into tiers, separating as many pairs as is safe.

    Of the pairs placed in different tiers, at most `misorder_rate` are expected to be the wrong way
    round; and of those between any two neighbouring tiers, at most `boundary_rate`. Both limits
    always hold, so raise both for a looser grouping. A `boundary_rate` of 0.5 switches that limit
    off. The rates are averages over pairs: the two persons nearest a boundary
    may still be close to a coin toss.

    No other way to cut the order within the limits separates more pairs. Among equals the one with
    the fewest misordered is taken, and then the one whose cuts, read from the top, come lowest.
    Persons with the same answers share a tier, and a single tier is a valid result.

    Tier 1 is the lowest. Given `lower_is_better`, True or False, it is the best, as in a league's
    report.

    More than 500 tie classes are first put in 500 bins, which end at the widest gaps. The
    stated rates stay exact, but the optimum is then among cuts between bins.

    >>> import lib
    >>> fit = lib.fit_estimates([-2.0, 0.1, 0.0, 3.0], [0.2, 0.2, 0.2, 0.2])
    >>> lib.tiers(fit, misorder_rate=0.05, boundary_rate=0.1).persons.tier.tolist()
    [1, 2, 2, 3]
    >>> lib.tiers(fit, lower_is_better=False).persons.tier.tolist()
    [3, 2, 2, 1]
    """
    check_fit(fit)
    check_rates(misorder_rate, boundary_rate)
    if lower_is_better is not None:
        check_switch("lower_is_better", lower_is_better)
    bins = bin_classes(fit.averages, fit.posteriors.sizes)
    exceeds = exceedance(fit.posteriors, bins)
    sizes = np.bincount(bins, fit.posteriors.sizes).astype(np.int64)
    # Neighbours in expected rank can be a little worse than a coin toss, so 0.5 itself would bind.
    between = 1.0 if boundary_rate == _OFF else boundary_rate
    partitions = Partitions(exceeds, sizes, between)
    chosen, pairs = partitions.most_informative(misorder_rate), _pairs(sizes.sum())

    by_class = chosen.labels[bins] + 1
    table = _table(fit, by_class)
    table["boundary_rate"] = np.append(np.nan, partitions.boundary_rates(chosen))
    tier = pd.arrays.IntegerArray(by_class[fit.classes], fit.classes < 0)
    cautions = (
        unconverged(fit),
        _overruled(misorder_rate, boundary_rate),
        _fragile(exceeds, sizes, misorder_rate, between),
        _coarse(fit, len(sizes), len(table)),
        _unproven(chosen),
    )
    found = Tiers(
        pd.DataFrame({"id": fit.ids, "tier": tier}),
        table,
        chosen.separated / pairs,
        chosen.misorder_rate,
        misorder_rate,
        boundary_rate,
        tuple(filter(None, cautions)),
        partitions,
        chosen,
    )
    return found if lower_is_better is None else found.from_best(lower_is_better)


def check_rates(
    misorder_rate: float = _MISORDER_RATE, boundary_rate: float = _BOUNDARY_RATE
) -> None:
    """Raise an `InputError` unless both are limits that `tiers` can take."""
    advice = "above 0 and below 0.5, which tossing coins would achieve"
    check_number("misorder_rate", misorder_rate, 0, 0.5, advice)
    advice = "above 0 and at most 0.5, which switches the limit off"
    check_number("boundary_rate", boundary_rate, 0, np.nextafter(_OFF, 1), advice)


def _table(fit: BaseFit, tier: IntArray) -> pd.DataFrame:
    by_class = pd.DataFrame({"tier": tier, "n": fit.posteriors.sizes, "pm": fit.averages.mean})
    table = by_class.groupby("tier", as_index=False).agg(
        size=("n", "sum"), lowest_pm=("pm", "min"), highest_pm=("pm", "max")
    )
    table.insert(2, "last_rank", table["size"].cumsum())
    table.insert(2, "first_rank", table["last_rank"] - table["size"] + 1)
    return table


def _overruled(limit: float, boundary_limit: float) -> str:
    """A caution if the overall limit was loosened beyond the one between neighbours."""
    if limit <= max(boundary_limit, _MISORDER_RATE):
        return ""
    return (
        f"The misorder rate may be {100 * limit:g}%, but the boundary rate still holds "
        f"neighbouring tiers to {100 * boundary_limit:g}%. Raise that too for a looser grouping."
    )


def _fragile(exceeds: FloatArray, sizes: IntArray, limit: float, boundary_limit: float) -> str:
    """A caution if the optimum takes a large step just at the limits."""
    strict, loose = (
        Partitions(exceeds, sizes, boundary_limit * x).most_informative(limit * x).separated
        / _pairs(sizes.sum())
        for x in (1 - _NUDGE, 1 + _NUDGE)
    )
    if loose - strict < _LARGE_STEP:
        return ""
    return (
        f"The tiers change sharply near these limits: at {1 - _NUDGE:g} times both they separate "
        f"{strict:.0%} of pairs, and at {1 + _NUDGE:g} times {loose:.0%}. Another seed may give "
        "either."
    )


def _coarse(fit: BaseFit, bins: int, count: int) -> str:
    """A caution if it is the bins, as much as the data, that limit the number of tiers."""
    if count * _BINS_TO_A_TIER <= bins or len(np.unique(fit.averages.rank_mean)) <= MOST_BINS:
        return ""
    return (
        f"These data may support more than {count:,} tiers: cuts were tried at only {bins - 1:,} "
        "places. With data so precise, the rank intervals say more than tiers do."
    )


def _unproven(chosen: Grouping) -> str:
    """A caution if the search ran out of room before it had ruled out every better grouping."""
    if not chosen.shortfall:
        return ""
    return (
        "These tiers meet both limits, but the search for better ones was cut short. Another "
        f"grouping might separate up to {chosen.shortfall:,.0f} more pairs."
    )


def _share(share: float) -> str:
    """A percentage that is not rounded to none or all."""
    if share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _pairs(persons: int) -> float:
    return float(persons * (persons - 1) / 2)
