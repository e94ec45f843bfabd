"""A fit to counts in ordered grades."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lib.fits.core import Settings
from lib.fits.kind import Packed, Saved, ShownInput
from lib.fits.units.base import UnitFit, count_column
from lib.likelihoods.counted import GradeTotals
from lib.likelihoods.table import Table
from lib.models.further import FurtherData
from lib.models.priors import Prior
from lib.sampler.draws import UnitDraws

_AXES = {"low": ("person", "grade"), "high": ("person", "grade"), "cuts": ("cut",)}


class GradeFit(UnitFit):
    """The posterior of units' mean attainment, as `lib.fit_grades` returns it.

    The scale is the one that the grades divide, with all pupils together at mean 0 and SD 1.
    `cuts` are the boundaries between the grades. In `persons()`, `spread` is the SD among a unit's
    own pupils, shrunken towards the other units'.

    >>> import lib
    >>> fit = lib.fit_grades([[30, 15, 5], [15, 20, 15], [5, 15, 30]], ids=["a", "b", "c"])
    >>> fit.persons().pm.round().tolist(), fit.cuts.round(1).tolist()
    ([-1.0, -0.0, 1.0], [-0.4, 0.4])
    """

    kind, called = "grades", "a league of grades"
    allows_for = (
        "the luck of which pupils each has, and any retest correlation that was stated. They take "
        "each one’s pupils to be normal on a common scale, and do not allow for differences in "
        "intake that no covariate describes."
    )

    def __init__(
        self,
        table: Table,
        totals: GradeTotals,
        prior: str | Prior,
        draws: UnitDraws,
        settings: Settings,
    ) -> None:
        super().__init__(table, prior, draws, settings)
        self._totals, self.cuts, self.labels = totals, totals.cuts, totals.labels
        self.low, self.high, (self.estimate, self.se) = totals.low, totals.high, table.given
        self.size = (self.low + self.high).sum(axis=1) / 2

    @property
    def title(self) -> str:
        """One line that says what was fitted."""
        return f"League table of grades: {self.n_persons:,} {self.nouns}"

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        cuts = ", ".join(f"{cut:z.2f}" for cut in self.cuts)
        grades = f"{', '.join(self.labels)}, from the lowest; cut at {cuts}"
        return [("Grades", grades), *super().facts()]

    # What `FitKind` asks for.

    @property
    def data_summary(self) -> str:
        """The numbers of units, pupils and grades."""
        pupils = f"{self.size.sum():,.0f} results in {len(self.labels)} grades"
        return f"{self.n_persons:,} {self.nouns}, with {pupils}."

    def input_columns(self) -> dict[str, Any]:
        """The number of pupils, the unshrunken mean with its error, and the SD."""
        n = count_column(self.low.sum(axis=1), self.high.sum(axis=1))
        return {"n": n, "estimate": self.estimate, "se": self.se, "spread": self._totals.spreads}

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """The number of pupils, and the unshrunken mean."""
        return [
            ShownInput("Results", table["n"], whole=True),
            ShownInput("Own mean", table["estimate"], whole=False),
        ]

    @property
    def axis_label(self) -> str:
        """The name of θ, with its units."""
        return f"True {'value added' if self.table.covariates else 'mean'}, in SDs of individuals"

    def further_data(self) -> FurtherData:
        """More pupils, each as informative as the unit's present ones."""
        return replace(super().further_data(), sizes=self.size, noun="results")

    def pack(self) -> Packed:
        """The table, the units' counts and SDs, and the cuts."""
        arrays, description = super().pack()
        for name in GradeTotals._fields[:-1]:
            arrays[name] = _AXES.get(name, "person"), getattr(self._totals, name)
        return Packed(arrays, description | {"labels": self.labels})

    @classmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""
        arrays = {name: np.asarray(saved.arrays[name]) for name in GradeTotals._fields[:-1]}
        totals = GradeTotals(**arrays, labels=tuple(saved.description["labels"]))
        return cls(cls._table(saved), totals, saved.prior, saved.draws(UnitDraws), saved.settings)
