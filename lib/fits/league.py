"""A fit to a league table: units with estimates and standard errors."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.arrays import FloatArray, IntArray
from lib.auditing.result import Audit
from lib.auditing.units import audit_units
from lib.data.leagues import UnitHalves
from lib.data.responses import row_numbers
from lib.errors import InputError, check_option
from lib.fits.base import RankedUnits
from lib.fits.core import Settings
from lib.fits.grouping.league import GroupFit, Source
from lib.fits.grouping.units import Units
from lib.fits.kind import Packed, Saved, ShownInput
from lib.fits.regression.terms import Groups
from lib.headings import Names
from lib.models.priors import Prior
from lib.posterior.blocks import affordable
from lib.posterior.groups import check_draws
from lib.posterior.membership import ColumnLike
from lib.posterior.moments import Averages, Moments, averages
from lib.posterior.suppliers.league import LeaguePosteriors
from lib.sampler.draws import Draws

_MOST_DRAWS = 2000


def year_variance(estimate: FloatArray, se: FloatArray, retest: float | None) -> float:
    """The variance that every unit's error must gain for two years to correlate `retest`.

    That correlation is the share of the estimates' variance which lasts. The standard errors
    account for some of the rest, and perhaps for all of it.

    >>> year_variance(np.array([-2.0, 0.0, 2.0]), np.ones(3), retest=0.5)
    1.0
    """
    if retest is None:
        return 0.0
    # Sorted, so that the order of the rows does not change even the rounding.
    return max(0.0, float((1 - retest) * np.sort(estimate).var(ddof=1) - np.sort(se**2).mean()))


def with_year(estimate: FloatArray, se: FloatArray, retest: float | None) -> FloatArray:
    """The standard errors with the `year_variance` added."""
    return np.hypot(se, np.sqrt(year_variance(estimate, se, retest)))


class LeagueFit(RankedUnits):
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

    kind, called, noun = "estimates", "a league table", "unit"
    allows_for = (
        "the standard errors, and any retest correlation that was stated. They do not allow for "
        "bias, such as differences in whom the units serve."
    )

    def __init__(
        self,
        estimate: ArrayLike,
        se: ArrayLike,
        ids: ArrayLike | None,
        prior: str | Prior,
        draws: Draws,
        settings: Settings,
        extras: pd.DataFrame | None = None,
        halves: UnitHalves | None = None,
        retest: float | None = None,
    ) -> None:
        self.estimate, self.se = np.array(estimate, dtype=float), np.array(se, dtype=float)
        self.prior, self.draws, self.settings = prior, draws, settings
        self.has_ids, units = ids is not None, len(self.se)
        self.ids = row_numbers(units) if ids is None else np.array(ids, dtype=str)
        self.extras = pd.DataFrame(index=pd.RangeIndex(units)) if extras is None else extras
        self.halves, self.retest = halves, retest

    @cached_property
    def year_variance(self) -> float:
        """The variance that `retest` adds to each unit's error; 0 if it adds none."""
        return year_variance(self.estimate, self.se, self.retest)

    @cached_property
    def _errors(self) -> FloatArray:
        return with_year(self.estimate, self.se, self.retest)

    @cached_property
    def posteriors(self) -> LeaguePosteriors:
        """Every tie class's posterior, draw by draw."""
        return LeaguePosteriors(self.estimate, self._errors, self.draws)

    @property
    def classes(self) -> IntArray:
        """The tie class of each unit. A class has one estimate and standard error."""
        return self.posteriors.classes

    @cached_property
    def _moments(self) -> Moments:
        return self.posteriors.moments()

    @cached_property
    def averages(self) -> Averages:
        """Means and variances in closed form at every draw; expected ranks from the grid."""
        draws = affordable(self.posteriors, _MOST_DRAWS, effort=3)
        return replace(averages(self.posteriors, draws, batches=1), **vars(self._moments))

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
        units = Units(self.estimate, self._errors, groups.of_row)
        classes, curves, population = units.evidence(of_members, np.random.default_rng(seed))
        ids, checks = list(map(str, groups.labels)), self.diagnostics().iloc[:-1]
        title = f"League of {len(ids):,} groups of units"
        source = Source(title, self.axis_label, [], [], "", Source.columns(checks), [], "units")
        return GroupFit(
            ids, groups.sizes, classes, curves, "gaussian", population, self.settings, source
        )

    @property
    def title(self) -> str:
        """One line that says what was fitted."""
        return f"League table: {self.n_persons:,} units"

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        errors = f"from {self.se.min():.3g} to {self.se.max():.3g}, median {np.median(self.se):.3g}"
        retest = [] if self.retest is None else [("Retest", self._retest_effect)]
        return [("Standard errors", errors), *retest, *super().facts()]

    @property
    def _retest_effect(self) -> str:
        if self.year_variance:
            sd = np.sqrt(self.year_variance)
            return f"{self.retest:g}, which adds an error with SD {sd:.3g} to every unit"
        noise, whole = np.mean(self.se**2), self.estimate.var(ddof=1)
        implied = 1 - noise / max(noise, whole)
        return (
            f"{self.retest:g}, which adds nothing: the standard errors already imply {implied:.2f}"
        )

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a reader should know before using the results."""
        if self.retest is None or self.year_variance:
            return super().cautions
        return (f"The retest correlation is {self._retest_effect}.", *super().cautions)

    # What `FitKind` asks for.

    @property
    def allowance(self) -> str:
        """What the retest correlation adds. If that is nothing, a caution says so."""
        if not self.year_variance:
            return ""
        return f"The stated retest correlation is {self._retest_effect}."

    def input_columns(self) -> dict[str, Any]:
        """The estimate and its standard error."""
        return {"estimate": self.estimate, "se": self.se}

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """The estimate and its standard error."""
        return [
            ShownInput("Given estimate", table["estimate"], whole=False),
            ShownInput("Standard error", table["se"], whole=False),
        ]

    def unshrunken(self, rows: IntArray) -> dict[str, FloatArray]:
        """A league table's own estimates are its "wle"."""
        return {"wle": self.estimate[rows]}

    @property
    def axis_label(self) -> str:
        """The name of θ, with its units."""
        return "True value, in the units of the estimates"

    def observations(self) -> np.ndarray:
        """Each unit's estimate and standard error, with any that `retest` adds."""
        return np.column_stack([self.estimate, self._errors])

    def log_likelihood(self, rows: np.ndarray, index: IntArray) -> FloatArray:
        """That of some estimates at these draws, over G in closed form, as (draw, row)."""
        draws = self.draws
        estimate, se = rows.T[:, :, None]
        by_draw = []
        for at in zip(*np.divmod(index, draws.shape[1]), strict=True):
            used = draws.weights[at] > 0
            variance = draws.sds[at][used] ** 2 + se**2
            squares = (estimate - draws.means[at][used]) ** 2
            exponent = squares / variance + np.log(2 * np.pi * variance)
            by_atom = np.log(draws.weights[at][used]) - exponent / 2
            by_draw.append(np.logaddexp.reduce(by_atom, axis=1))
        return np.array(by_draw)

    @property
    def unauditable(self) -> str:
        """Why there is nothing to compare, if the halves of the units' rows are not known."""
        if self.halves is not None:
            return ""
        return (
            "that takes two halves of the observations behind each estimate, and the fit was given "
            "none"
        )

    @property
    def audit_remedy(self) -> str:
        """State the retest correlation, which takes in whatever a unit's rows share by chance."""
        return (
            "Rows of one class or year are not independent. If you know how well two years' "
            "estimates correlate, state it with --retest."
        )

    def audited(self, halves: Names, on: object, rng: np.random.Generator) -> Audit:
        """The halves of each unit's rows, against the standard errors as they were given."""
        if self.halves is None:
            raise InputError(
                f"{self.audit_verdict} Read the observations, not sorted by value, with "
                "lib.read_league, and pass its whole result to lib.fit_estimates."
            )
        if halves is not None or on is not None:
            raise InputError(
                "A league table is audited on the halves that lib.read_league made: leave out "
                "halves and on, and choose the halves there, with --split-by."
            )
        found = audit_units(self.estimate, self.se, self.halves, rng)
        return replace(found, widened=float(1 + self.year_variance / np.mean(self.se**2)) ** 0.5)

    def pack(self) -> Packed:
        """The estimates, their standard errors and halves, and the retest correlation."""
        arrays: dict[str, Any] = {"estimate": ("person", self.estimate), "se": ("person", self.se)}
        description: dict[str, Any] = {"retest": self.retest}
        if self.halves is not None:
            means, rows, description["split_by"] = self.halves
            axes = ("half", "person")
            arrays |= {"half_means": (axes, means), "half_rows": (axes, rows)}
        return Packed(arrays, description)

    @classmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""
        arrays, about, halves = saved.arrays, saved.description, None
        if "half_means" in arrays:
            halves = UnitHalves(arrays["half_means"], arrays["half_rows"], about["split_by"])
        given = arrays["estimate"], arrays["se"], saved.ids, saved.prior, saved.draws(Draws)
        return cls(*given, saved.settings, saved.extras, halves, about.get("retest"))
