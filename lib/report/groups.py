"""The groups of a test's persons, as its report shows them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from lib.checks.invariance import Invariance, check_invariance
from lib.decisions.tiers import Tiers, tiers
from lib.errors import InputError
from lib.fits.base import BaseFit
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
        return cls(source, members, league, tiers(league, *rates), level)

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
        return Findings.of(self.league, self.league.noun, self.tiers, span, self.level, False)

    @property
    def membership(self) -> pd.Index:
        """A label for each row of the input."""
        return self.members.labels[self.members.of_row]

    def invariance(self, fit: BaseFit) -> Invariance | None:
        """The items of `fit` by group; None unless the groups are few and large."""
        sizes, items = self.table["n"], fit.fitted_items().responses.n_items
        typical = sizes.quantile(0.5, interpolation="lower")
        if len(sizes) > MOST_COMPARED or typical < LEAST_COMPARED or items > _MOST_ITEMS:
            return None
        try:
            return check_invariance(fit, self.membership)
        except InputError:  # The groups share no items, or all but one are tiny.
            return None
