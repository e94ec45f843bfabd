"""A league table of any kind, ready to be fitted or saved."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.data.case_mix import CaseMix
from lib.data.leagues import UnitHalves
from lib.sampler.units.model import UnitModel

_MODEL_AXES = {"curves": ("curve", "centre_sd_area"), "means": ("covariate",)}
_MODEL_NUMBERS = ("origin", "log_error_centre", "log_error_scale")


def year_variance(spread: float, noise: float, retest: float | None) -> float:
    """The variance that every unit's error must gain for two years to correlate `retest`.

    That correlation is the share of the estimates' variance, `spread`, which lasts. The mean
    variance of their errors, `noise`, accounts for some of the rest, and perhaps for all of it.

    >>> year_variance(4.0, 1.0, retest=0.5)
    1.0
    """
    return 0.0 if retest is None else max(0.0, float((1 - retest) * spread - noise))


@dataclass(frozen=True, eq=False)
class Table:
    """A league table, ready to be fitted."""

    units: UnitModel  # with the year's variance in it
    given: FloatArray  # (2, unit): the estimates as they were read, and their standard errors
    constants: FloatArray  # what each unit's curves leave out of its log likelihood
    ids: np.ndarray | None = None
    extras: pd.DataFrame = field(default_factory=pd.DataFrame)
    covariates: tuple[str, ...] = ()
    halves: UnitHalves | None = None
    retest: float | None = None
    year_variance: float = 0.0
    implied_retest: float = 1.0  # by the errors alone
    notes: tuple[str, ...] = ()
    within: FloatArray | None = None  # from `CaseMix.within_units`, if there are covariates

    @classmethod
    def of_estimates(
        cls, estimate: FloatArray, se: FloatArray, retest: float | None, mix: CaseMix
    ) -> "Prepared":
        """Estimates with normal errors."""
        # Sorted, so that the order of the rows does not change even the rounding.
        ordered, zeros = np.sort(estimate), np.zeros(len(se))
        table = cls(UnitModel.normal(estimate, se), np.array([estimate, se]), zeros)
        table = table.with_year(float(ordered.var(ddof=1)), float(np.sort(se**2).mean()), retest)
        errors = table.units.errors
        units = replace(table.units, log_errors=np.log(errors), origin=float(ordered.mean()))
        scale = float(max(ordered.std(), np.median(errors)))
        return Prepared(replace(table, units=units).with_mix(mix), mix, scale)

    def with_mix(self, mix: CaseMix) -> "Table":
        """The same with covariates, for likelihoods that were worked out at the mix's slopes."""
        units = self.units.moved((mix.means * mix.slopes).sum(axis=1))
        units = replace(units, means=mix.means, simple=units.simple & (not mix.names))
        within = mix.within_units() if mix.names else None
        return replace(self, units=units, covariates=mix.names, within=within)

    def with_year(self, spread: float, noise: float, retest: float | None) -> "Table":
        """The same with the `year_variance` added to every likelihood."""
        added, zeros = year_variance(spread, noise, retest), np.zeros(len(self.constants))
        implied, units = float(1 - noise / max(noise, spread)), self.units.moved(zeros, added)
        return replace(
            self, units=units, retest=retest, year_variance=added, implied_retest=implied
        )

    def pack(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Arrays with their axes, and a description: all but the ids and extras."""
        arrays: dict[str, Any] = {
            f"unit_{name}": (("person", *_MODEL_AXES.get(name, ())), values * 1)
            for name, values in self.units.arrays.items()
        }
        arrays |= {"estimate": ("person", self.given[0]), "se": ("person", self.given[1])}
        arrays |= {"constants": ("person", self.constants)}
        names = ("covariates", "retest", "year_variance", "implied_retest", "notes")
        description = {name: vars(self)[name] for name in names}
        description |= {name: vars(self.units)[name] for name in _MODEL_NUMBERS}
        if self.within is not None:
            arrays["within"] = ("covariate", "step_or_root"), self.within
        if self.halves is not None:
            means, rows, description["split_by"] = self.halves
            axes = ("half", "person")
            arrays |= {"half_means": (axes, means), "half_rows": (axes, rows)}
        return arrays, description

    @classmethod
    def unpack(cls, arrays: dict[str, Any], about: dict[str, Any]) -> "Table":
        """The table that was saved."""
        halves = None
        if "half_means" in arrays:
            halves = UnitHalves(arrays["half_means"], arrays["half_rows"], about["split_by"])
        model = {x.removeprefix("unit_"): arrays[x] for x in arrays if x.startswith("unit_")}
        model |= {"simple": model["simple"] > 0} | {name: about[name] for name in _MODEL_NUMBERS}
        given = np.array([arrays["estimate"], arrays["se"]])
        first = UnitModel(**model), given, arrays["constants"], None, pd.DataFrame()
        year = about["retest"], about["year_variance"], about["implied_retest"]
        last = tuple(about["notes"]), arrays.get("within")
        return cls(*first, tuple(about["covariates"]), halves, *year, *last)


class Prepared(NamedTuple):
    """A table, what is known of its covariates' slopes, and the scale for the prior on G."""

    table: Table
    mix: CaseMix
    scale: float
    reference: FloatArray | float = 0.0  # the covariates at which θ is taken, less their mean

    def with_table(self, **changes: Any) -> "Prepared":
        """The same with some fields of the table changed."""
        return self._replace(table=replace(self.table, **changes))

    def at(self, units: IntArray) -> "Prepared":
        """The units in another order."""
        table = self.table
        given, constants = table.given[:, units], table.constants[units]
        moved = self.with_table(units=table.units.at(units), given=given, constants=constants)
        return moved._replace(mix=self.mix._replace(means=self.mix.means[units]))
