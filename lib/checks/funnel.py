"""The limits of a funnel plot (Spiegelhalter 2005), and the units that lie outside them.

The narrow limits are quantiles of a unit's result if every unit is truly average. The wide ones are
its quantiles if its true value comes from the fitted population of units of its size.

A count's distribution function is interpolated between whole numbers, with each count spread over
half an event on either side. So a unit is outside when its mid-p value is, and both tails hold
about their share, except that where few events are expected even none may not be too few. Spread
only downwards, a count of zero could lie above the upper limit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize.elementwise import find_root
from scipy.special import betainc, gammaincc, ndtr

from lib.arrays import FloatArray, IntArray
from lib.fits.kind import OwnResults
from lib.posterior.population import mixture_quantiles

TAILS = np.array([0.001, 0.025, 0.975, 0.999])
_SIDES = {None: ("below", "above"), True: ("better", "worse"), False: ("worse", "better")}
_SCORES = np.linspace(-4.2, 4.2, 141)
_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_KNOTS, _BLOCK = 7, 2000


def share_below(noise: str, result: FloatArray, size: FloatArray, truth: FloatArray) -> FloatArray:
    """The chance of a lower result than this at these true values, with half that of an equal one.

    >>> float(share_below("binomial", np.array(0.5), np.array(2.0), np.array(0.5)))
    0.5
    """
    if noise == "normal":
        return ndtr((result - truth) * np.sqrt(size))
    count, part = np.divmod(result * size + 0.5, 1)

    def at_most(k: FloatArray) -> FloatArray:
        if noise == "poisson":
            return np.where(k < 0, 0, gammaincc(k.clip(0) + 1, truth * size))
        inner = betainc((size - k).clip(1e-9), k.clip(0) + 1, 1 - truth)
        return np.where(k < 0, 0, np.where(k >= size, 1, inner))

    return (1 - part) * at_most(count - 1) + part * at_most(count)


@dataclass(frozen=True, eq=False)
class Funnel:
    """Limits and verdicts for the units' own results."""

    own: OwnResults

    @cached_property
    def _population(self) -> tuple[FloatArray, FloatArray]:
        """Some log sizes, and the population's quantiles at each, on G's scale."""
        knots = np.linspace(np.log(self.own.size.min()), np.log(self.own.size.max()), _KNOTS)
        return knots, mixture_quantiles(self.own.population(np.exp(knots)), ndtr(_SCORES))

    def _truths(self, size: FloatArray, wide: bool) -> tuple[FloatArray, FloatArray]:
        """The true values that units of these sizes may have, as (size, value), and weights."""
        if not wide:
            return np.full((len(size), 1), self.own.average), np.ones(1)
        knots, quantiles = self._population
        values = np.column_stack([np.interp(np.log(size), knots, x) for x in quantiles.T])
        return self.own.transform(values), _WEIGHTS

    def limits(self, size: FloatArray, wide: bool = False) -> FloatArray:
        """The results below which the `TAILS` fall, as (size, tail)."""
        noise, (truths, weights) = self.own.noise, self._truths(size, wide)

        def excess(result: FloatArray, row: FloatArray, tail: FloatArray) -> FloatArray:
            at = row.astype(int)
            shares = share_below(noise, result[..., None], size[at][..., None], truths[at])
            return shares @ weights - tail

        lowest, highest = truths.min(axis=1), truths.max(axis=1)
        if noise == "normal":
            ends = lowest - 4 / np.sqrt(size), highest + 4 / np.sqrt(size)
        else:
            ends = -1 / size, highest + 4 * np.sqrt(highest / size) + 6 / size
        rows = np.arange(len(size), dtype=float)[:, None]
        bracket = ends[0][:, None], ends[1][:, None]
        found = find_root(excess, bracket, args=(rows, TAILS), tolerances={"fatol": 1e-7}).x
        # With case mix, a unit of low risk can have more events than its size.
        most = 1 if noise == "binomial" and self.own.cases is None else None
        return found if noise == "normal" else found.clip(0, most)

    def tails(self, wide: bool = False) -> FloatArray:
        """Each unit's `share_below`. A suppressed count has its range's value nearest a half."""
        blocks = np.array_split(np.arange(len(self.own.size)), -(-len(self.own.size) // _BLOCK))
        return np.concatenate([self._tails(rows, wide) for rows in blocks])

    def _tails(self, rows: IntArray, wide: bool) -> FloatArray:
        own = self.own
        size, low, high = (x[rows, None] for x in (own.size, own.low, own.high))
        truths, weights = self._truths(own.size[rows], wide)
        if own.cases is not None:  # Each unit is judged at its own patients' average risk.
            ratio = size / own.cases[rows, None]
            risk = ratio * own.average
            odds = risk / (1 - risk) * (1 - own.average) / own.average
            truths = odds * truths / (1 - truths + odds * truths)
            size, low, high = size / ratio, low * ratio, high * ratio
        least = share_below(own.noise, low, size, truths) @ weights
        if np.array_equal(low, high):
            return least
        return np.clip(0.5, least, share_below(own.noise, high, size, truths) @ weights)

    @cached_property
    def zones(self) -> dict[str, IntArray]:
        """How many of the four limits each unit is above, of the narrow and of the wide."""
        found = {"funnel": self.tails(), "funnel_wide": self.tails(wide=True)}
        return {name: np.digitize(tails, TAILS) for name, tails in found.items()}

    def sides(self, lower_is_better: bool | None = None) -> dict[str, pd.Series]:
        """The `zones` in words."""
        words = np.array(zone_names(lower_is_better), object)
        return {name: pd.Series(words[zones]) for name, zones in self.zones.items()}


def zone_names(lower_is_better: bool | None) -> list[str]:
    """From the lowest zone to the highest.

    >>> zone_names(True)[:3]
    ['better, beyond 99.8%', 'better, beyond 95%', '']
    """
    low, high = _SIDES[lower_is_better]
    lower, upper = ([f"{side}, beyond {x}" for x in ("95%", "99.8%")] for side in (low, high))
    return [*lower[::-1], "", *upper]
