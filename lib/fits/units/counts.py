"""A fit to counts of events: deaths out of operations, or observed against expected."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.fits.core import Settings
from lib.fits.kind import OwnResults, Packed, Saved, ShownInput
from lib.fits.units.base import UnitFit, count_column
from lib.fits.units.pairwise import count_tests
from lib.likelihoods.counted import EventTotals
from lib.likelihoods.table import Table
from lib.likelihoods.transform import Transform
from lib.models.further import FurtherData
from lib.models.priors import Prior
from lib.posterior.ranking.stepdown import PairTests
from lib.sampler.draws import UnitDraws

_EDGE = 1e-12
_REACH = 7  # SDs


class CountFit(UnitFit):
    """The posterior of units' true rates or ratios, as `lib.fit_counts` returns it.

    Estimates, cuts and differences are rates, from 0 to 1, or ratios. With covariates, a unit's
    is what it would have if it took everybody's cases. `posterior`, `diagnostics` and `slopes` are
    in log odds or log ratios, on which scale the population is modelled.

    >>> import lib
    >>> fit = lib.fit_counts([0, 9, 60], cases=[40, 100, 200], ids=["a", "b", "c"])
    >>> fit.persons()[["id", "events", "cases", "pm"]].round(1)
      id  events  cases   pm
    0  a       0     40  0.0
    1  b       9    100  0.1
    2  c      60    200  0.3
    """

    kind, called = "counts", "a league of counts"

    def __init__(
        self,
        table: Table,
        totals: EventTotals,
        prior: str | Prior,
        draws: UnitDraws,
        settings: Settings,
    ) -> None:
        super().__init__(table, prior, draws, settings)
        self._totals, self.transform = totals, totals.transform
        self.low, self.high, self.exposure, self.expected = totals[:4]
        self.size, self.of_cases = self.exposure, totals.transform.name == "rate"
        known = (
            "the covariates"
            if table.covariates
            else ""
            if self.of_cases
            else "the expected numbers"
        )
        mix = f" that {known} leave out" if known else ""
        self.allows_for = (
            "the luck of the counts, and any retest correlation that was stated. They do not allow "
            f"for differences in case mix{mix}, or in how events are recorded."
        )

    @property
    def average(self) -> float:
        """The rate or ratio of all units together, at which `expected` is worked out."""
        return float(self.expected.sum() / self.exposure.sum())

    @cached_property
    def estimate(self) -> FloatArray:  # type: ignore[override]
        """Observed over expected, times the average; a suppressed count is taken at its middle."""
        events = (self.low + self.high) / 2
        if not self.table.covariates:
            return events / self.exposure
        return (self.average * events / self.expected).clip(*self.limits)

    @cached_property
    def se(self) -> FloatArray:  # type: ignore[override]
        """That of the estimate, for a unit whose true value is the average."""
        return self.average * np.sqrt(self._totals.variances) / self.expected

    @property
    def _ceilings(self) -> FloatArray | None:
        """For ratios, where a unit would expect so many events that its own are out of reach."""
        if self.of_cases:
            return None
        events = self.high + _REACH * (np.sqrt(self.high) + 2)
        slopes = np.abs(self.table.units.means) * self.draws.slopes.std(axis=(0, 1))
        doubt = np.sqrt(self.year_variance) + slopes.sum(axis=1)
        return (
            self.transform.inverse(self.average) + np.log(events / self.expected) + _REACH * doubt
        )

    @property
    def _exposure_name(self) -> str:
        return "cases" if self.of_cases else "expected"

    @property
    def title(self) -> str:
        """One line that says what was fitted."""
        return f"League table of {self.transform.name}s: {self.n_persons:,} {self.nouns}"

    @property
    def _all_events(self) -> str:
        events = " to ".join(f"{x:,}" for x in sorted({self.low.sum(), self.high.sum()}))
        size = self.exposure.sum()
        return (
            f"{events} in {size:,.0f} cases"
            if self.of_cases
            else f"{events}, for {size:,.1f} expected"
        )

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        counted = {
            "no events": sum(self.high == 0),
            "a suppressed count": sum(self.low < self.high),
        }
        more = "".join(
            f"; {count:,} {f'{self.noun} has' if count == 1 else f'{self.nouns} have'} {what}"
            for what, count in counted.items()
            if count
        )
        return [("Events", self._all_events + more), *super().facts()]

    # What `FitKind` asks for.

    @property
    def data_summary(self) -> str:
        """The numbers of units and of events."""
        return f"{self.n_persons:,} {self.nouns}. Events: {self._all_events}."

    def own_results(self) -> OwnResults:
        """The counts, against the events that each would have if it were average."""
        size = self.expected / self.average if self.table.covariates else self.exposure
        noise = "binomial" if self.of_cases else "poisson"
        own = self._own(self.low / size, self.high / size, size, self.average, noise)
        if not (self.of_cases and self.table.covariates):
            return own
        # The binomial with the mean and the variance of a sum of unequal risks.
        return own._replace(cases=self.expected**2 / (self.expected - self._totals.variances))

    def case_mix(self, level: float) -> pd.DataFrame | None:
        """`slopes`, with the odds ratios or ratios that they stand for."""
        if (slopes := super().case_mix(level)) is None:
            return None
        return slopes.assign(
            **{"odds_ratio" if self.of_cases else "ratio": np.exp(slopes["slope"])}
        )

    @property
    def slope_meaning(self) -> str:
        """What a slope and its ratio are."""
        ratio, what = ("odds ratio", "odds of an event") if self.of_cases else ("ratio", "events")
        return (
            f"Each rise of 1 in a covariate multiplies the {what} by the {ratio}, so above 1 means "
            f"more events. The slope is the {ratio}’s logarithm."
        )

    def input_columns(self) -> dict[str, Any]:
        """The counts and the crude rate; with covariates, also the standardised one."""
        exposure = self.exposure.astype(np.int64) if self.of_cases else self.exposure
        columns = {"events": count_column(self.low, self.high), self._exposure_name: exposure}
        columns["estimate"] = (self.low + self.high) / 2 / self.exposure
        return columns | ({"adjusted": self.estimate} if self.table.covariates else {})

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """The counts and the crude rate."""
        size, name = self._exposure_name, self.transform.name
        exact = (self.low == self.high)[table.index]  # A suppressed count has no one rate.
        rates = {"Crude": "estimate"} | ({"Adjusted": "adjusted"} if self.table.covariates else {})
        return [
            ShownInput("Events", table["events"], whole=True),
            ShownInput(size.title(), table[size], whole=self.of_cases),
            *(ShownInput(f"{x} {name}", table[y].where(exact), False) for x, y in rates.items()),
        ]

    @property
    def axis_label(self) -> str:
        """The name of the reported value."""
        name = "True rate" if self.of_cases else "True ratio of observed to expected"
        return name + (", at a common case mix" if self.table.covariates else "")

    @property
    def in_percent(self) -> bool:
        """Rates are shown as percentages."""
        return self.of_cases

    def further_data(self) -> FurtherData:
        """More cases of each unit's own mix, as the count of like cases with that mean and SD."""
        transform, (low, high) = self.transform, self.transform.ends
        share = 1 - self._totals.variances / self.expected
        typical = share if self.of_cases else self.expected / self.exposure
        return replace(
            super().further_data(),
            family="binomial" if self.of_cases else "poisson",
            weight=self.expected / typical if transform.offsets.any() else self.exposure,
            shift=Transform(transform.name).inverse(typical) - transform.inverse(self.average),
            sizes=self.exposure,
            noun="cases" if self.of_cases else "expected events",
            link=lambda value: transform.inverse(value.clip(low + _EDGE, high - _EDGE)),
        )

    def pair_tests(self) -> PairTests:
        """The counts themselves."""
        return count_tests(self.table, self._totals)

    def pack(self) -> Packed:
        """The table, the units' totals, and the way to rates or ratios."""
        (arrays, description), transform = super().pack(), self.transform
        arrays |= {x: ("person", getattr(self._totals, x)) for x in EventTotals._fields[:-1]}
        arrays |= {"offsets": ("offset", transform.offsets), "shares": ("offset", transform.shares)}
        return Packed(arrays, description | {"transform": transform.name})

    @classmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""
        arrays = saved.arrays
        transform = Transform(saved.description["transform"], arrays["offsets"], arrays["shares"])
        totals = EventTotals(
            **{x: arrays[x] for x in EventTotals._fields[:-1]}, transform=transform
        )
        return cls(cls._table(saved), totals, saved.prior, saved.draws(UnitDraws), saved.settings)
