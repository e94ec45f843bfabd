"""The groups of a test's persons, as its report shows them."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lib.checks.invariance import Invariance, check_invariance
from lib.decisions.tiers import Tiers, tiers
from lib.errors import InputError, listing
from lib.fits.base import BaseFit
from lib.fits.grouping.league import GroupFit
from lib.fits.item import Fit
from lib.fits.kind import Regressed
from lib.fits.regression.terms import Groups
from lib.report.findings import Findings, typical_span

# Beyond these, items' effects are too noisy to read, or too many to work out in passing.
MOST_COMPARED, LEAST_COMPARED = 100, 100
_MOST_ITEMS = 500


@dataclass(frozen=True, eq=False)
class RankedGroups:
    """The league of the groups that are in the model of `source`."""

    source: Regressed
    members: Groups
    league: BaseFit
    tiers: Tiers
    level: float

    @classmethod
    def of(cls, source: Regressed, level: float, rates: tuple[float, float]) -> "RankedGroups":
        """`rates` are those of `lib.tiers`."""
        league, members = source.group_league(), source.terms.groups
        assert members is not None
        return cls(source, members, league, tiers(league, *rates, lower_is_better=False), level)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`Fit.groups`, with each group's tier and place."""
        table = self.source.groups(level=self.level)
        places = self.league.place_columns(table, lower_is_better=False)
        return table.assign(tier=self.tiers.persons["tier"].to_numpy(), **places)

    @cached_property
    def findings(self) -> Findings:
        """What the ranking of the groups can support."""
        span = typical_span(self.table)
        return Findings.of(self.league, self.tiers, span, self.level, False)

    @property
    def membership(self) -> pd.Index:
        """A label for each row of the input."""
        return self.members.labels[self.members.of_row]


def items_by_group(fit: BaseFit, groups: Groups) -> Invariance | None:
    """The items of `fit` by group; None unless the groups are few and large."""
    sizes, items = groups.sizes, fit.fitted_items().responses.n_items
    typical = np.quantile(sizes, 0.5, method="lower")
    if len(sizes) > MOST_COMPARED or typical < LEAST_COMPARED or items > _MOST_ITEMS:
        return None
    try:
        return check_invariance(fit, groups.labels[groups.of_row])
    except InputError:  # The groups share no items, or all but one are tiny.
        return None


def unlike_items(found: Invariance | None) -> list[str]:
    """A caution, if any items work differently by group."""
    if found is None or not len(names := found.flagged["item"].unique()):
        return []
    return [
        f"{len(names):,} of the {found.table['item'].nunique():,} items "
        f"{'works' if len(names) == 1 else 'work'} differently by group, among persons of equal "
        f"ability: {listing(names)}. Another choice of items could order close groups differently."
    ]


def cautioned_league(fit: Fit) -> GroupFit:
    """The league of the fit's groups, with that caution, since a league keeps no items to check."""
    league, groups = copy(fit.group_league()), fit.terms.groups
    assert groups is not None
    cautions = [*league.source.cautions, *unlike_items(items_by_group(fit, groups))]
    league.source = replace(league.source, cautions=cautions)
    return league
