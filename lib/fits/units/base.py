"""What the fits of all league tables share: estimates, counts and grades."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.auditing.result import Audit
from lib.auditing.units import audit_units
from lib.data.responses import row_numbers
from lib.errors import InputError
from lib.fits.base import RankedUnits
from lib.fits.core import Settings
from lib.fits.kind import OwnResults, Packed, Saved
from lib.fits.regression.effects import slope_table
from lib.fits.units.pairwise import estimate_tests
from lib.fits.units.sizes import clear_links, population_by_size, total_slopes
from lib.headings import Names
from lib.likelihoods.precision import pooled
from lib.likelihoods.table import Table
from lib.models.further import FurtherData
from lib.models.priors import Prior
from lib.posterior.moments import Averages, Moments
from lib.posterior.ranking.stepdown import PairTests
from lib.posterior.suppliers.league import LeaguePosteriors
from lib.sampler.draws import Draws, UnitDraws

INTAKE_SLOPE = "location on intake"
SIZE_SLOPES = ("location on log SE", "log spread on log SE")


def count_column(low: IntArray, high: IntArray) -> np.ndarray:
    """Whole numbers; or text, if some are known only to lie in a range.

    >>> count_column(np.array([7, 1]), np.array([7, 4])).tolist()
    ['7', '1 to 4']
    """
    if (low == high).all():
        return low
    ends = zip(low, high, strict=True)
    return np.array([f"{a}" if a == b else f"{a} to {b}" for a, b in ends], object)


class UnitFit(RankedUnits):
    """The posterior of a league's true values.

    `estimate` and `se` are each unit's own evidence, unshrunken, on the scale of the results and
    after allowing for any covariates. `size` is how much data it has.
    """

    noun = "unit"
    draw_axes: ClassVar = {
        "size_slopes": ("size_slope",),
        "intake_slope": (),
        "slopes": ("covariate",),
    }
    draws: UnitDraws
    estimate: FloatArray
    se: FloatArray
    size: FloatArray

    def __init__(
        self, table: Table, prior: str | Prior, draws: UnitDraws, settings: Settings
    ) -> None:
        self.table, self.prior, self.draws, self.settings = table, prior, draws, settings
        self.has_ids, units = table.ids is not None, len(table.constants)
        self.ids = row_numbers(units) if table.ids is None else np.array(table.ids, dtype=str)
        self.extras = (
            table.extras if len(table.extras) else pd.DataFrame(index=pd.RangeIndex(units))
        )
        self.halves, self.retest = table.halves, table.retest
        self.year_variance = table.year_variance

    @cached_property
    def posteriors(self) -> LeaguePosteriors:
        """Every tie class's posterior, draw by draw."""
        return LeaguePosteriors(self.table.units, self.draws, self.transform, self._ceilings)

    @property
    def _ceilings(self) -> FloatArray | None:
        return None

    @property
    def classes(self) -> IntArray:
        """The tie class of each unit. The units of a class have the same data."""
        return self.posteriors.classes

    @property
    def _moments(self) -> Moments:
        return self.posteriors.moments

    @property
    def averages(self) -> Averages:
        """Each tie class's posterior mean, variance and expected rank."""
        return self.posteriors.averages

    @cached_property
    def population(self) -> Draws:
        """The draws with the G of all units together, large and small."""
        return pooled(self.table.units, self.draws)

    def groups(self, *by: Any, **options: Any) -> Any:
        """Refused, unless the units are estimates."""
        raise self._lacks(
            "groups of units. Rank the groups themselves, by giving them as --unit, or compare "
            "them by their slopes, with --adjust-for."
        )

    def slopes(self, level: float = 0.9) -> pd.DataFrame:
        """One row for each covariate: what one unit of it adds, with an interval.

        For counts that is to the log odds or the log ratio. A category is compared with its
        column's first, in alphabetical order.
        """
        if not self.table.covariates:
            raise InputError("This fit has no covariates, and so no slopes. Pass --adjust-for.")
        return slope_table(self.table.covariates, np.concatenate(self.draws.slopes), level)

    def precision_slopes(self, level: float = 0.9) -> pd.DataFrame:
        """How the population's location and log spread change with one SD of the log errors.

        A positive slope means that imprecise, or small, units lie higher or vary more. Both are
        zero if the fit takes precision not to matter. The first counts any link that runs through
        the units' case mix; that in `posterior` is at equal case mix.
        """
        table = slope_table(SIZE_SLOPES, total_slopes(self.table.units, self.draws), level)
        return table.rename(columns={"covariate": "quantity"})

    @property
    def size_effect(self) -> str:
        """In words, whether small units differ from large ones; empty if that was not allowed."""
        if not self.table.units.is_dependent:
            return ""
        found = clear_links(self.precision_slopes(0.95))
        return (
            f"less precise {self.nouns} {found}" if found else "no clear link with the true value"
        )

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        lines = [
            ("Covariates", ", ".join(self.table.covariates)),
            ("Precision", self.size_effect),
            ("Retest", "" if self.retest is None else self._retest_effect),
        ]
        return [*(line for line in lines if line[1]), *super().facts()]

    @property
    def _retest_effect(self) -> str:
        if self.year_variance:
            sd, logs = (
                np.sqrt(self.year_variance),
                "" if self.transform.is_identity else ", in logs,",
            )
            return (
                f"{self.retest:g}, which adds an error with SD {sd:.3g}{logs} to every {self.noun}"
            )
        implied = self.table.implied_retest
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
    def notes(self) -> tuple[str, ...]:
        """What was decided about the data in fitting them."""
        return self.table.notes

    @property
    def allowance(self) -> str:
        """What the retest correlation adds. If that is nothing, a caution says so."""
        if not self.year_variance:
            return ""
        return f"The stated retest correlation is {self._retest_effect}."

    def further_data(self) -> FurtherData:
        """Another year's estimates, as precise as these."""
        zeros = np.zeros(len(self.ids))
        return FurtherData("normal", self.se**-2, zeros + self.year_variance**0.5, zeros)

    def unshrunken(self, rows: IntArray) -> dict[str, FloatArray]:
        """A league table's own estimates are its "wle"."""
        return {"wle": self.estimate[rows]}

    def own_results(self) -> OwnResults:
        """The estimates, about the mean of the true values."""
        average = float(np.average(self.averages.mean, weights=self.posteriors.sizes))
        return self._own(self.estimate, self.estimate, self.se**-2, average, "normal")

    def _own(
        self, low: FloatArray, high: FloatArray, size: FloatArray, average: float, noise: str
    ) -> OwnResults:
        population = partial(population_by_size, self.table, self.draws, size)
        return OwnResults(low, high, size, average, noise, population, self.transform)

    def case_mix(self, level: float) -> pd.DataFrame | None:
        """`slopes`."""
        return self.slopes(level) if self.table.covariates else None

    @property
    def size_verdict(self) -> str:
        """`size_effect`, for a reader of the report."""
        if not self.table.units.is_dependent:
            return ""
        small = f"smaller, or less precisely measured, {self.nouns}"
        if found := clear_links(self.precision_slopes(0.95)):
            return (
                f"The true values of {small} tend to {found}, beyond what luck explains. So each "
                f"estimate is drawn towards those of {self.nouns} of its own size."
            )
        return (
            f"There is no clear sign that the true values of {small} differ from the others’. The "
            "places allow for the chance that they do."
        )

    def pair_tests(self) -> PairTests:
        """The unshrunken estimates, with normal errors."""
        return estimate_tests(self.table)

    def observations(self) -> np.ndarray:
        """Each unit's number, its estimate as it was read, and the variance that `retest` adds."""
        count = len(self.ids)
        return np.column_stack(
            [np.arange(count), *self.table.given, np.full(count, self.year_variance)]
        )

    def log_likelihood(self, rows: np.ndarray, index: IntArray) -> FloatArray:
        """That of some units at these draws, over G in closed form, as (draw, row)."""
        units = rows[:, 0].astype(np.int64)
        return (
            self.posteriors.log_marginals(self.classes[units], index) + self.table.constants[units]
        )

    def own_parameters(self) -> tuple[list[str], list[FloatArray]]:
        """The slopes on precision, on intake and on the covariates."""
        units, draws = self.table.units, self.draws
        sizes, intakes = 2 * units.is_dependent, int(units.intakes.any())
        names = [*SIZE_SLOPES[:sizes], *[INTAKE_SLOPE] * intakes]
        values = [draws.size_slopes[..., :sizes], draws.intake_slope[..., None][..., :intakes]]
        return [*names, *(f"slope[{x}]" for x in self.table.covariates)], [*values, draws.slopes]

    def own_variables(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The same as variables and coordinates of `posterior`."""
        variables: dict[str, Any] = {}
        coordinates, at = {}, ("chain", "draw")
        if self.table.units.is_dependent:
            variables["precision_slope"] = ((*at, "quantity"), self.draws.size_slopes)
            coordinates["quantity"] = list(SIZE_SLOPES)
        if self.table.units.intakes.any():
            variables["intake_slope"] = (at, self.draws.intake_slope)
        if self.table.covariates:
            variables["slope"] = ((*at, "covariate"), self.draws.slopes)
            coordinates["covariate"] = list(self.table.covariates)
        return variables, coordinates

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
        (estimate, se), noise = self.table.given, np.mean(self.table.units.errors**2)
        found = audit_units(estimate, se, self.halves, rng, self.noun)
        return replace(found, widened=float(noise / (noise - self.year_variance)) ** 0.5)

    def pack(self) -> Packed:
        """The table."""
        return Packed(*self.table.pack())

    @staticmethod
    def _table(saved: Saved) -> Table:
        table = Table.unpack(saved.arrays, saved.description)
        return replace(table, ids=saved.ids, extras=saved.extras)
