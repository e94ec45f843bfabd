"""What was decided from a fit, kept so that newcomers are judged as the fitted persons were."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import FloatArray
from lib.errors import InputError, check_share, check_type
from lib.fits.core import FitCore


def fingerprint(fit: FitCore) -> int:
    """A number that tells one fit's draws from another's."""
    return zlib.crc32(np.ascontiguousarray(fit.draws.means, "<f8").tobytes())


@dataclass(frozen=True, eq=False)
class Criterion:
    """The event that a selection was for: beyond a `cut` on θ, or among the `k` at one end.

    With neither, it is beyond the average of the fitted persons.
    """

    text: str
    is_low: bool
    k: int | None
    cut: FloatArray | None  # one θ, or one for each draw
    threshold: float | None  # the probability that selects a person, if nobody else matters
    blanks_known: bool
    by: str | None  # the column of the groups within which `k` applies
    groups: NDArray[Any] | None  # each fitted row's group, as text
    fingerprint: int
    last_place: float | None = None  # the lowest probability on a list that was filled by it


@runtime_checkable
class TiersLike(Protocol):
    """A result of `lib.tiers`."""

    @property
    def persons(self) -> pd.DataFrame:
        """Each row's `id` and `tier`."""

    @property
    def n_tiers(self) -> int:
        """The number of tiers."""


@runtime_checkable
class SelectionLike(Protocol):
    """A result of `lib.select`."""

    @property
    def criterion(self) -> Criterion:
        """What it was for."""


@dataclass(frozen=True, eq=False)
class Standards:
    """The level of the intervals, where the tiers part, and what was selected for."""

    level: float = 0.9
    tier_bounds: FloatArray | None = None  # expected ranks, midway between neighbouring tiers
    criterion: Criterion | None = None

    def updated(
        self,
        fit: FitCore,
        level: float | None,
        tiers: TiersLike | None,
        selection: SelectionLike | None,
    ) -> "Standards":
        """These standards, with whichever of the three are given. They must be of `fit`."""
        found = self
        if level is not None:
            check_share("level", level, 0.9)
            found = replace(found, level=float(level))
        if tiers is not None:
            check_type("tiers", tiers, TiersLike, "a result of lib.tiers")
            found = replace(found, tier_bounds=_bounds(fit, tiers))
        if selection is not None:
            check_type("selection", selection, SelectionLike, "a result of lib.select")
            if selection.criterion.fingerprint != fingerprint(fit):
                raise InputError("The selection is of another fit: make it from this one.")
            found = replace(found, criterion=selection.criterion)
        return found


def _bounds(fit: FitCore, tiers: TiersLike) -> FloatArray:
    if np.array_equal(tiers.persons["id"], fit.ids):
        ranked = tiers.persons[["tier"]].assign(rank=fit.averages.rank_mean[fit.classes])
        ends = ranked.groupby("tier")["rank"].agg(["min", "max"]).to_numpy(float)
        if (ends[:-1, 1] < ends[1:, 0]).all():
            return (ends[:-1, 1] + ends[1:, 0]) / 2
    raise InputError("The tiers are of another fit: make them from this one.")
