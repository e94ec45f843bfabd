"""The waist of a league table: each unit's likelihood times its population, draw by draw.

The grid is fitted to the posteriors, so it resolves every unit however precise. For rates and
ratios its cells are then carried to the reported scale, and keep their masses.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.likelihoods.transform import IDENTITY, Transform
from lib.posterior.blocks import (
    LEAST_PARTS,
    THREADS_FROM,
    affordable,
    batched,
    each_part,
    every_draw,
    spaced_draws,
)
from lib.posterior.fitted_grid import Extents, FittedGrid, fit_grid
from lib.posterior.moments import Averages, Moments, averages, moments_from_sums
from lib.posterior.suppliers.lattice import Basis, basis_for
from lib.posterior.suppliers.normals import TAIL
from lib.posterior.suppliers.unit_terms import Terms, add_extents, fill, summarise
from lib.posterior.waist import Block, Grid, Limits
from lib.sampler.draws import UnitDraws
from lib.sampler.units.model import UnitModel

_BLOCK_NUMBERS = 500_000
_PILOT_DRAWS, _FIRST_DRAWS, _MOST_DRAWS = 48, 192, 2000
_PRECISE = 0.012  # a Monte Carlo error, as a share of the posterior SD
_FINEST_DETAIL = 1 / 16  # of a posterior's SD
_FARTHEST_LOG = 25.0  # odds or ratio; beyond it rates would round to one


class LeaguePosteriors:
    """The posteriors of units, given draws in the same units. Equal data make a tie class.

    Normal curves fall more slowly than a count's likelihood, and a ratio's mean would feel that
    however far out. So `ceilings` may give each unit a θ above which its data rule out everything.
    """

    def __init__(
        self,
        units: UnitModel,
        draws: UnitDraws,
        transform: Transform = IDENTITY,
        ceilings: FloatArray | None = None,
    ) -> None:
        first, self.classes, self.sizes = units.classes()
        self._ceilings = np.inf if ceilings is None or units.is_normal else ceilings[first]
        self._units, self._draws, self._transform = units.at(first), draws, transform
        self.shape, self.limits = draws.shape, Limits(*transform.ends)

    def _summaries(self, terms: Terms, draws: IntArray) -> Iterator[FloatArray]:
        """`summarise`, a few draws at a time."""
        terms = terms.apart()
        for part in batched(draws, 1 + len(draws) * len(terms.z) // _BLOCK_NUMBERS):
            out = np.empty((len(part), 3, len(terms.z)))
            summarise(terms, np.array(part, np.int64), out)
            yield out

    def log_marginals(self, classes: IntArray, draws: IntArray) -> FloatArray:
        """The log likelihood of some classes' curves over their population, as (draw, class)."""
        terms = Terms.of(self._units.at(classes), self._draws)
        return np.concatenate([x[:, 2] for x in self._summaries(terms, draws)])

    @cached_property
    def moments(self) -> Moments:
        """Means and variances on the scale of G, in closed form, which owe nothing to the grid.

        In a long table of counts G is well known, and most units' posteriors hardly differ from
        draw to draw. Only the others are then averaged over all the draws.
        """
        if len(self.sizes) < THREADS_FROM or self._units.curves.shape[1] == 1:
            return self._closed_form(every_draw(self))
        found = self._closed_form(spaced_draws(self, _FIRST_DRAWS))
        unsure = np.flatnonzero(found.mcse**2 > _PRECISE**2 * found.variance)
        if unsure.size:
            better = self._closed_form(every_draw(self), unsure)
            for name in ("mean", "variance", "mcse"):
                getattr(found, name)[unsure] = getattr(better, name)
        return found

    def _closed_form(self, draws: IntArray, classes: IntArray | None = None) -> Moments:
        classes = np.arange(len(self.sizes)) if classes is None else classes
        units, sizes = self._units.at(classes), self.sizes[classes].astype(float)
        parts, estimates = batched(draws), units.estimates
        sums = np.zeros((len(parts), len(sizes), 2))
        persons, centred = sizes.sum(), estimates - np.average(estimates, weights=sizes)
        terms = Terms.of(units, self._draws)

        def add(batch: int) -> float:
            spread = 0.0
            for found in self._summaries(terms, parts[batch]):
                sums[batch] += found[:, :2].sum(axis=0).T
                mean, variance = centred + found[:, 0], found[:, 1] - found[:, 0] ** 2
                total, squares, variances = ((sizes * x).sum(1) for x in (mean, mean**2, variance))
                spread += (squares + variances - (total**2 + variances) / persons).sum()
            return spread

        return moments_from_sums(sums, parts, estimates, sum(each_part(self, add, parts)))

    @cached_property
    def averages(self) -> Averages:
        """The moments on the reported scale, and expected ranks.

        The grid can afford only some of the draws. For rates and ratios the closed forms, with and
        without the others, say how much those would move each mean and variance.
        """
        draws, whole = affordable(self, _MOST_DRAWS), self.moments
        found = averages(self, draws, batches=LEAST_PARTS)
        if self._transform.is_identity:
            return replace(found, **vars(whole))
        some = whole if len(draws) == np.prod(self.shape) else self._closed_form(draws)
        slope = np.sqrt(found.variance / some.variance)
        # A long tail widens the SD far more than a shift of the whole would move the mean.
        room = np.minimum(found.mean - self.limits[0], self.limits[1] - found.mean)
        mean = (found.mean + np.minimum(slope, room) * (whole.mean - some.mean)).clip(*self.limits)
        variance, mcse = slope**2 * whole.variance, slope * whole.mcse
        spread = found.spread * whole.spread / some.spread
        return replace(found, mean=mean, variance=variance, mcse=mcse, spread=spread)

    def _extents(self, units: UnitModel) -> Extents:
        """Where the posteriors of these units lie."""
        terms, draws = Terms.of(units, self._draws), spaced_draws(self, _PILOT_DRAWS)
        sums = np.full((3, len(terms.z)), [[0], [np.inf], [-np.inf]])
        add_extents(terms, draws, sums)
        totals = [x.sum(axis=0) for x in self._summaries(terms, draws)]
        shift, square, _ = np.sum(totals, axis=0) / len(draws)
        log_variance, low, high = sums
        detail, estimates = np.exp(log_variance / len(draws) / 2), units.estimates
        sd = np.sqrt(np.maximum(square - shift**2, detail**2))
        low, high = np.minimum(low, shift - TAIL * sd), np.maximum(high, shift + TAIL * sd)
        # Humps that are narrow on the whole vary in width too, so allow for the ratio twice.
        detail = sd * np.maximum((detail / sd) ** 2, _FINEST_DETAIL)
        far = np.inf if self._transform.is_identity else _FARTHEST_LOG
        ends = (
            x.clip(-far, far)
            for x in (estimates + low, np.minimum(estimates + high, self._ceilings))
        )
        return Extents(estimates + shift, sd, detail, *ends)

    @cached_property
    def _layout(self) -> tuple[Terms, Basis, FittedGrid]:
        rows, count = self._units, len(self.sizes)
        pairs = np.column_stack([rows.estimates, rows.errors])
        basis = Basis(pairs, np.arange(count), np.ones((count, 1)))
        if rows.is_normal:
            basis = basis_for(pairs, lambda some: self._extents(self._units.like(*some.T)))
            rows = rows.like(*basis.rows.T)
        return Terms.of(rows, self._draws), basis, fit_grid(self._extents(rows))

    @cached_property
    def grid(self) -> Grid:
        """Cells fitted to the units' posteriors."""
        edges, nodes = grid = self._layout[2].grid
        if self._transform.is_identity:
            return grid
        points = self._transform.rising(np.insert(edges, np.arange(1, len(edges)), nodes))
        return Grid(points[::2].copy(), points[1::2].copy())

    def blocks(self, draws: IntArray) -> Iterator[Block]:
        """Stream the units' posteriors at the given draws."""
        _, (_, first, weights), (_, _, windows) = self._layout
        length = max(_BLOCK_NUMBERS // (windows.size + weights.size), 1)
        for start in range(0, len(draws), length):
            mass = self._masses(np.array(draws[start : start + length], np.int64))
            count = len(mass)
            yield Block(mass, windows, first[None].repeat(count, 0), weights[None].repeat(count, 0))

    def _masses(self, draws: IntArray) -> FloatArray:
        terms, _, (grid, widths, windows) = self._layout
        mass = np.empty((len(draws), windows.size))
        # With more classes, the estimators have already divided the draws among threads.
        divided = len(self.sizes) < THREADS_FROM and mass.size > _BLOCK_NUMBERS / 4
        parts = batched(np.arange(len(draws)), LEAST_PARTS if divided else 1)

        def work(number: int) -> None:
            part = slice(parts[number][0], parts[number][-1] + 1)
            layout = grid, widths, windows.starts, windows.offsets
            fill(
                terms.apart(),
                draws[part],
                layout,
                np.empty((3, len(widths)), np.float32),
                mass[part],
            )

        each_part(self, work, parts, many=divided)
        return mass
