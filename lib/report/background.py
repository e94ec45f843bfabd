"""What a report says beside its ranking: groups, covariates, the sample, forms and anchors."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from lib.checks.invariance import Invariance, check_invariance
from lib.fits.base import BaseFit, places
from lib.fits.kind import Regressed
from lib.linking.gain import Gain
from lib.report.groups import RankedGroups, items_by_group, unlike_items

_FACTS = ("Groups", "Covariates", "Persons", "Sample", "Forms", "Anchors", "Linking error")
_VALUE_ADDED = (
    "The groups are ranked by value added: the mean that each would have if its persons had "
    "average covariates. A group with a low mean can rank high. Whatever the covariates leave out "
    "is credited to the group, so this does not show that the group caused the difference."
)


@dataclass(frozen=True, eq=False)
class Background:
    """Each part is None, or empty, for a fit that has no such thing.

    `by` names a column of groups, in place of the fit's own. `rates` are those of `lib.tiers`.
    """

    fit: BaseFit
    by: str | None
    level: float
    rates: tuple[float, float]
    gain: Gain | None
    lower_is_better: bool

    @cached_property
    def _source(self) -> Regressed | None:
        return self.fit.regressed(self.by)

    @cached_property
    def facts(self) -> dict[str, str]:
        """The lines of the printed fit on who was tested, and how that was allowed for."""
        lines = dict((self._source or self.fit).facts())
        return {label: lines[label] for label in _FACTS if label in lines}

    @cached_property
    def ranked(self) -> RankedGroups | None:
        """The groups that are in the model."""
        if self._source is None or self._source.terms.groups is None:
            return None
        return RankedGroups.of(self._source, self.level, self.rates)

    @cached_property
    def groups(self) -> pd.DataFrame | None:
        """The groups' table. A league table's groups of units get no tiers."""
        if self.ranked is not None:
            return self.ranked.table
        if self.by is None:
            return None
        table = self.fit.groups(self.by, level=self.level)
        if not self.fit.in_places:
            return table
        table = table.assign(**places(table, len(table), self.lower_is_better))
        return table.sort_values("place_mean", kind="stable")

    @property
    def group_noun(self) -> str:
        """What one of the groups is called."""
        return self.ranked.league.noun if self.ranked else "group"

    @property
    def value_added(self) -> str:
        """What the groups' values mean, if they allow for covariates."""
        return _VALUE_ADDED if {"Groups", "Covariates"} <= self.facts.keys() else ""

    @cached_property
    def slopes(self) -> pd.DataFrame | None:
        """`Fit.slopes`."""
        if self._source is None or not self._source.terms.covariates.names:
            return None
        return self._source.slopes(self.level)

    @cached_property
    def case_mix(self) -> pd.DataFrame | None:
        """A league's slopes."""
        return self.fit.case_mix(self.level)

    @cached_property
    def survey_means(self) -> pd.DataFrame | None:
        """`Fit.survey_means` for everybody, and then for any groups."""
        if self._source is None or self.fit.sample is None:
            return None
        parts = [None, *([self.ranked.membership] if self.ranked else [])]
        means = [self._source.survey_means(by, level=self.level) for by in parts]
        return pd.concat(means, ignore_index=True)

    @cached_property
    def drift(self) -> Invariance | None:
        """The anchors against their earlier values."""
        found = None if self.fit.link is None else check_invariance(self.fit)
        return None if found is None or found.table.empty else found

    @cached_property
    def invariance(self) -> Invariance | None:
        """The items by group."""
        return items_by_group(self.fit, self.ranked.members) if self.ranked else None

    def plausible_values(self, n: int) -> pd.DataFrame:
        """`Fit.plausible_values`, before the input's other columns."""
        assert self._source is not None
        values, extras = self._source.plausible_values(n), self.fit.extras.reset_index(drop=True)
        return values.join(extras.rename(columns=lambda c: f"{c}_input" if c in values else c))

    @property
    def cautions(self) -> list[str]:
        """What a reader of the groups' results should know."""
        found = []
        if self.ranked and self.ranked.league.failure and self.fit.converged:
            found.append(f"The fit with the groups did not converge: {self.ranked.league.failure}")
        return found + unlike_items(self.invariance)

    def summary(self) -> list[tuple[str, str]]:
        """Labelled sentences, for the terminal and the workbook."""
        lines = {
            "Ranks of groups": self.ranked.findings.verdict if self.ranked else "",
            "Value added": self.value_added,
            "Since the anchors' fit": f"{self.gain}." if self.gain else "",
        }
        return [(label, line) for label, line in lines.items() if line]

    def sheets(self) -> dict[str, pd.DataFrame]:
        """The tables that there are, by the names of their sheets."""
        tables = {
            "Groups": self.groups,
            "Group tiers": self.ranked.tiers.table if self.ranked else None,
            "Slopes": self.case_mix if self.slopes is None else self.slopes,
            "Survey means": self.survey_means,
            "Anchors": self.drift.table.drop(columns="group") if self.drift else None,
            "Items by group": self.invariance.table if self.invariance else None,
        }
        return {name: table for name, table in tables.items() if table is not None}
