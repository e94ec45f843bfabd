"""Which likelihoods are evaluated, so that the work follows the variety of persons.

A *cell* is the persons with one tie class and one profile. Its likelihood, as a function of e, is
its class's at θ = shift + spread · e. The classes of a *family* have log likelihoods that differ
only by a multiple of θ: a family is a form or, with guessing, a single class. A *sheet* is some
rows of one family at one place.

A family with few cells gets a sheet for each profile. One with many gets a sheet at each point of a
lattice of places, and its cells' log marginal likelihoods are interpolated between those.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.sampler.items.interpolation import STENCIL
from lib.sampler.items.tallies import Tallies, offsets
from lib.sampler.regression.design import LOG_SPREAD, SHIFT

_FEW_ROWS = 24  # too few to be worth a lattice
_NARROW_SPREADS = 0.6  # a range of log spreads that a parabola spans well


class Axis(NamedTuple):
    """Equally spaced values."""

    first: float
    spacing: float
    length: int

    @classmethod
    def over(cls, low: float, high: float, length: int) -> "Axis":
        """From `low` to `high`."""
        return cls(float(low), float(high - low) / max(length - 1, 1) or 1.0, int(length))

    @property
    def values(self) -> FloatArray:
        """All of them."""
        return self.first + self.spacing * np.arange(self.length)


class Lattice(NamedTuple):
    """Places, with the shift running fastest."""

    shifts: Axis
    log_spreads: Axis

    @classmethod
    def spanning(cls, extent: FloatArray, spacing: float) -> "Lattice":
        """From the place `extent[0]` to `extent[1]`, with shifts at most `spacing` apart."""
        widths = np.ptp(extent, axis=0)
        shifts = max(STENCIL, int(np.ceil(widths[SHIFT] / spacing)) + 1)
        spreads = (
            1 + 2 * int(widths[LOG_SPREAD] > 0) + 2 * int(widths[LOG_SPREAD] > _NARROW_SPREADS)
        )
        (low, least), (high, most) = extent
        return cls(Axis.over(low, high, shifts), Axis.over(least, most, spreads))

    @property
    def places(self) -> FloatArray:
        """All of them, as (place, 2)."""
        return np.stack(np.meshgrid(self.shifts.values, self.log_spreads.values), -1).reshape(-1, 2)


class Cells(NamedTuple):
    """In order of profile."""

    profile: IntArray
    tie_class: IntArray
    sizes: FloatArray

    @classmethod
    def of(
        cls, profile: IntArray, classes: IntArray, weights: FloatArray
    ) -> tuple["Cells", IntArray]:
        """The cells of these persons, and each one's cell."""
        count = classes.max() + 1
        keys, cell = np.unique(profile * count + classes, return_inverse=True)
        return cls(keys // count, keys % count, np.bincount(cell, weights).astype(float)), cell


class Layout(NamedTuple):
    """The sheets, the lattice's first, and where each cell finds its rows among theirs."""

    lattice: Lattice
    n_on_lattice: int
    curve: IntArray  # by sheet: the first of its family's rows in the tallies
    profile: IntArray  # by sheet; or, on the lattice, which place
    row_start: IntArray  # by sheet
    source: IntArray  # by row: its row in the tallies, or −1 − its class
    cell_start: IntArray  # by profile
    tie_class: IntArray  # this and the rest are by cell
    sizes: FloatArray
    row: IntArray  # its own row, or the first that it is interpolated from, on the first sheet
    stride: IntArray  # the rows on a sheet of the lattice; zero off it
    score_nodes: IntArray  # the rows that it is interpolated among; zero if it has its own

    @classmethod
    def of(cls, tallies: Tallies, cells: Cells, lattice: Lattice) -> "Layout":
        """The layout with the fewest rows."""
        class_start, family_start = tallies.class_start, tallies.row_start
        if tallies.has_guessing:
            class_start = family_start = np.arange(len(tallies.sizes) + 1)
        heights, places = np.diff(family_start), len(lattice.places)
        by_score = heights < np.diff(class_start)
        family = np.searchsorted(class_start, cells.tie_class, "right") - 1
        within = cells.tie_class - class_start[family]

        # Cells are sorted by profile and class, so those of a sheet are together.
        opens = np.append(True, (np.diff(cells.profile) != 0) | (np.diff(family) != 0))
        sheet, firsts = opens.cumsum() - 1, np.flatnonzero(opens)
        own_family, members = family[firsts], np.bincount(sheet)
        own_heights = np.minimum(members, heights[own_family])
        tabulated = np.bincount(own_family, own_heights, len(heights)) > np.maximum(
            heights * places, _FEW_ROWS
        )
        kept, on_lattice = ~tabulated[own_family], tabulated[family]
        # A sheet holds either all the rows of its family, or one for each of its cells.
        whole = on_lattice | (members >= heights[own_family])[sheet]

        latticed = np.flatnonzero(tabulated)
        families = np.append(latticed.repeat(places), own_family[kept])
        row_start = offsets(np.append(heights[latticed].repeat(places), own_heights[kept]))
        n_on_lattice = len(latticed) * places
        home = np.where(
            on_lattice,
            (tabulated.cumsum() - 1)[family] * places,
            n_on_lattice + (kept.cumsum() - 1)[sheet],
        )
        interpolated, in_sheet = whole & by_score[family], np.arange(len(sheet)) - firsts[sheet]
        row = row_start[home] + np.where(whole, within * ~interpolated, in_sheet)
        source = np.arange(row_start[-1])
        source += (family_start[families] - row_start[:-1]).repeat(np.diff(row_start))
        single = np.where(by_score[family], -1 - cells.tie_class, family_start[family] + within)
        source[row[~whole]] = single[~whole]
        return cls(
            lattice,
            n_on_lattice,
            curve=family_start[families],
            profile=np.append(np.arange(n_on_lattice) % places, cells.profile[firsts][kept]),
            row_start=row_start,
            source=source,
            cell_start=offsets(np.bincount(cells.profile)),
            tie_class=cells.tie_class,
            sizes=cells.sizes,
            row=row,
            stride=heights[family] * on_lattice,
            score_nodes=heights[family] * interpolated,
        )
