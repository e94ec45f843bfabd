"""Who shares a population, and where the effects put it.

A *profile* is the persons with one group and one row of covariates. Its *place* is the shift and
the log spread that turn G into its own population.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import bare_kernel

SHIFT, LOG_SPREAD = range(2)
"""The columns of an array of places."""

OWN_SPREAD_FROM = 200
"""A group this large has a spread of its own. In a smaller one, its error would drown the gain."""


class Design(NamedTuple):
    """The profiles, in order of group. Without groups, everybody is in group 0."""

    group: IntArray
    columns: FloatArray  # (profile, slope), with weighted mean zero
    spread_columns: FloatArray
    sizes: FloatArray  # by profile: persons, as they are weighted in the likelihood
    shares: FloatArray  # by profile: of the pooled population
    spread_of: IntArray  # by group: which log spread is its own, or −1

    @classmethod
    def of(
        cls,
        group: IntArray,
        columns: FloatArray,
        spread_columns: FloatArray,
        weights: FloatArray,
        shares: FloatArray,
    ) -> tuple["Design", IntArray]:
        """The design of these persons, and each one's profile. Their order changes nothing."""
        table = np.column_stack([group, columns, spread_columns])
        order = np.lexsort([shares, *table.T[::-1]])
        opens = np.append(True, np.diff(table[order], axis=0).any(axis=1))
        profile = np.empty(len(order), np.int64)
        profile[order] = opens.cumsum() - 1
        sizes, pooled = (
            np.bincount(profile[order], x[order]).astype(float) for x in (weights, shares)
        )
        pooled, members = pooled / pooled.sum(), order[opens]
        centred = [
            x[members] - np.einsum("p,pk->k", pooled, x[members]) for x in (columns, spread_columns)
        ]
        large = (np.bincount(group, weights) >= OWN_SPREAD_FROM) & group.any()
        spread_of = np.where(large, large.cumsum() - 1, -1)
        first, second = (np.array(x, order="C") for x in centred)
        return cls(group[members], first, second, sizes, pooled, spread_of), profile

    @property
    def n_groups(self) -> int:
        """The number of groups; one if there are none."""
        return len(self.spread_of)

    @property
    def group_sizes(self) -> FloatArray:
        """The persons in each group, as they are weighted."""
        return np.bincount(self.group, self.sizes).astype(float)

    def group_means(self, values: FloatArray) -> FloatArray:
        """The means of values (profile, column) in each group, as (group, column)."""
        totals = np.zeros((self.n_groups, values.shape[1]))
        np.add.at(totals, self.group, self.sizes[:, None] * values)
        return totals / self.group_sizes.clip(1e-300)[:, None]


class Effects(NamedTuple):
    """What sets the places."""

    slopes: FloatArray
    spread_slopes: FloatArray
    of_groups: FloatArray
    log_spreads: FloatArray


@bare_kernel
def write_places(design: Design, effects: Effects, places: FloatArray) -> None:
    """Write each profile's shift and log spread."""
    for p in range(len(places)):
        group = np.uint64(design.group[p])
        shift, own = effects.of_groups[group], design.spread_of[group]
        log_spread = effects.log_spreads[own] if own >= 0 else 0.0
        for k in range(len(effects.slopes)):
            shift += design.columns[p, k] * effects.slopes[k]
        for k in range(len(effects.spread_slopes)):
            log_spread += design.spread_columns[p, k] * effects.spread_slopes[k]
        places[p, SHIFT], places[p, LOG_SPREAD] = shift, log_spread


def places_of(design: Design, effects: Effects) -> FloatArray:
    """Each profile's place, as (profile, 2)."""
    places = np.empty((len(design.group), 2))
    write_places(design, effects, places)
    return places
