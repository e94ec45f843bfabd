"""A fit to a league table: units with estimates and standard errors."""

from typing import Any, Self

import numpy as np
import pandas as pd

from lib.data.nouns import Noun
from lib.errors import check_option
from lib.fits.core import Settings
from lib.fits.grouping.league import GroupFit, Source
from lib.fits.grouping.units import Units
from lib.fits.kind import Saved, ShownInput
from lib.fits.regression.terms import Groups
from lib.fits.units.base import UnitFit
from lib.likelihoods.table import Table
from lib.models.priors import Prior
from lib.posterior.groups import check_draws
from lib.posterior.membership import ColumnLike
from lib.sampler.draws import UnitDraws


class LeagueFit(UnitFit):
    """The posterior of units' true values, as `lib.fit_estimates` returns it.

    Results are in the units of the estimates. `persons()` has a row for each unit.

    >>> import lib
    >>> fit = lib.fit_estimates([-2.0, 0.1, 0.0, 3.0], [0.1, 0.1, 0.1, 0.1], ids=list("abcd"))
    >>> fit.persons()[["id", "rank_lower", "rank_upper"]]
      id  rank_lower  rank_upper
    0  a           1           1
    1  b           2           3
    2  c           2           3
    3  d           4           4
    """

    kind, called = "estimates", "a league table"
    allows_for = (
        "the standard errors, and any retest correlation that was stated. They do not allow for "
        "bias, such as differences in whom each one serves."
    )

    def __init__(
        self, table: Table, prior: str | Prior, draws: UnitDraws, settings: Settings
    ) -> None:
        super().__init__(table, prior, draws, settings)
        units, self.se = table.units, table.given[1]
        self.estimate = units.estimates - (units.means * draws.slopes.mean(axis=(0, 1))).sum(axis=1)
        self.size = self.se.clip(1e-150) ** -2

    def groups(
        self,
        by: ColumnLike,
        *,
        of: str = "population",
        level: float = 0.9,
        draws: int = 1000,
        seed: int = 1,
    ) -> pd.DataFrame:
        """One row for each group of units, as in `Fit.groups`.

        The units' true values are taken to be normal about their group's mean. The means are
        integrated, not drawn, so `draws` changes nothing here.

        >>> import lib
        >>> fit = lib.fit_estimates([1.0, 1.2, 0.9, 3.0, 3.1, 2.8], [0.2] * 6)
        >>> fit.groups(list("aaabbb"))["mean"].round().tolist()
        [1.0, 3.0]
        """
        check_option("of", of, ("population", "members"))
        check_draws(draws, seed)
        groups = Groups.among(self, self.classes >= 0, by, "by")
        return self._league(groups, of == "members", seed).table(level).assign(group=groups.labels)

    def group_league(self, by: ColumnLike) -> GroupFit:
        """A fit whose units are the groups of `groups`, as in `Fit.group_league`."""
        return self._league(Groups.among(self, self.classes >= 0, by, "by"), False, 1)

    def _league(self, groups: Groups, of_members: bool, seed: int) -> GroupFit:
        units = Units(self.estimate, self.table.units.errors, groups.of_row)
        classes, curves, population = units.evidence(of_members, np.random.default_rng(seed))
        ids, checks = list(map(str, groups.labels)), self.diagnostics().iloc[:-1]
        title = f"League of {len(ids):,} groups of units"
        source = Source(title, self.axis_label, [], [], "", Source.columns(checks), [], "units")
        league = GroupFit(
            ids, groups.sizes, classes, curves, "gaussian", population, self.settings, source
        )
        return league.call_units(Noun.in_heading(groups.column))

    @property
    def title(self) -> str:
        """One line that says what was fitted."""
        return f"League table: {self.n_persons:,} {self.nouns}"

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        errors = f"from {self.se.min():.3g} to {self.se.max():.3g}, median {np.median(self.se):.3g}"
        return [("Standard errors", errors), *super().facts()]

    # What `FitKind` asks for.

    def input_columns(self) -> dict[str, Any]:
        """The estimate and its standard error; with covariates, also the estimate at their mean."""
        adjusted = {"adjusted": self.estimate} if self.table.covariates else {}
        return {"estimate": self.table.given[0], "se": self.se} | adjusted

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """The estimate and its standard error."""
        return [
            ShownInput("Given estimate", table["estimate"], whole=False),
            ShownInput("Standard error", table["se"], whole=False),
        ]

    @property
    def axis_label(self) -> str:
        """The name of θ, with its units."""
        return "True value, in the units of the estimates"

    @classmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""
        return cls(cls._table(saved), saved.prior, saved.draws(UnitDraws), saved.settings)
