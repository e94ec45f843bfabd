"""The waist of an item-response fit: each tie class's posterior, draw by draw."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from lib.arrays import MISSING, FloatArray, IntArray, ScoreArray
from lib.jit import bare_kernel
from lib.models.items import ItemModel
from lib.posterior.population import pooled_masses, population_moments
from lib.posterior.suppliers.noise import Noise, Smoother, smooth
from lib.posterior.waist import UNLIMITED, Block, Grid, Limits
from lib.sampler.draws import ItemDraws
from lib.sampler.gridded import atom_shares
from lib.sampler.items.curves import Parameters
from lib.sampler.items.form_sums import form_totals
from lib.sampler.items.interpolation import STENCIL, lagrange_weight, locate
from lib.sampler.items.likelihood import Evaluation, evaluate
from lib.sampler.items.tallies import Tallies, reduce_responses, step_indicators
from lib.sampler.population_prior import WEIGHT, mix
from lib.sampler.seam import Marginal

_BLOCK_NUMBERS = 400_000
_SPACING = 0.4  # of the smallest posterior SD
_SHARPEST = 64  # the precision that the grid resolves, over that of the noise
_NARROWEST = 1.0  # cells in an atom's SD; only a G near a point is widened by this
_TAIL = 1e-7  # of the mass that one person could have, left beyond the grid by any one atom
_SHORT_TEST, _EXACT_ON_SHORT_TESTS = 12, 256


class Flat(NamedTuple):
    """All draws in a row, in the form that the sampler's kernels take."""

    slopes: FloatArray
    intercepts: FloatArray
    guessing: FloatArray
    atoms: FloatArray
    masses: FloatArray  # (draw, cell), in place of the atoms; or empty


def _noise_by_form(
    noise: Noise, scores: ScoreArray, tallies: Tallies, classes: IntArray
) -> FloatArray:
    member = np.empty(len(tallies.sizes) + 1, np.int64)
    member[classes] = np.arange(len(scores))
    return noise.by_form(scores[member[tallies.class_start[:-1]]] != MISSING)


def mean_noise(noise: Noise, scores: ScoreArray, tallies: Tallies, classes: IntArray) -> FloatArray:
    """The variance of δ at each draw, over the forms taken. A booklet has more than the pool."""
    takers = np.add.reduceat(tallies.sizes, tallies.class_start[:-1])
    by_form = _noise_by_form(noise, scores, tallies, classes)
    return noise.scales * np.average(by_form, weights=takers) + noise.common


class ItemPosteriors:
    """Posteriors of the persons with these scores, under these draws of the items and of G.

    `classes` gives each row of `scores` its tie class, or −1 if it has no answers. A `refinement`
    above one gives a grid that much finer and wider, and that many times the interpolation nodes.
    If `pooled`, the prior at each draw has the shape of the posterior mean of G. With `noise`, the
    items answer to θ + δ, and G is that of θ.
    """

    def __init__(
        self,
        scores: ScoreArray,
        max_scores: IntArray,
        model: ItemModel,
        draws: ItemDraws,
        *,
        grid: Grid | None = None,
        limits: Limits = UNLIMITED,
        refinement: int = 1,
        pooled: bool = False,
        noise: Noise | None = None,
        reduced: tuple[Tallies, IntArray] | None = None,
    ) -> None:
        tallies, self.classes = reduced or reduce_responses(scores, max_scores, model)
        self.sizes: IntArray = tallies.sizes.astype(np.int64)
        self.shape, self.limits = draws.shape, limits
        self._draws, self._max_scores, self.pooled = draws, max_scores, pooled
        longest = form_totals(tallies, max_scores).max(initial=1)
        nodes = max(32, int(7 * np.sqrt(longest)))
        exact = _EXACT_ON_SHORT_TESTS if longest <= _SHORT_TEST else nodes * 3 // 2
        self.tallies = tallies.interpolated(refinement * nodes, exact)
        self._noise, self._form_noise = noise, np.empty(0)
        if noise is not None:
            self._form_noise = _noise_by_form(noise, scores, tallies, self.classes)
        self._use(grid or self._covering_grid(refinement))

    def _use(self, grid: Grid) -> None:
        self.grid, self._smoother = grid, Smoother.on(grid, self._noise, self._form_noise)

    def on(self, grid: Grid) -> "ItemPosteriors":
        """The same posteriors on another grid. They must not be `pooled`."""
        moved = copy(self)
        moved._use(grid)
        return moved

    @cached_property
    def flat(self) -> Flat:
        """All the draws, as the kernels take them."""
        draws = self._draws.map(lambda array: array.reshape(np.prod(self.shape), -1))
        intercepts = draws.steps * np.repeat(draws.discrimination, self._max_scores, axis=1)
        atoms = np.stack([draws.weights, draws.means, np.log(draws.sds)], axis=2)
        masses = np.empty((0, 0))
        if self.pooled:
            masses = pooled_masses(self._draws, self.limits, self.grid)
        arrays = (draws.discrimination, intercepts, draws.guessing, atoms, masses)
        return Flat(*(np.array(array, order="C") for array in arrays))

    def _covering_grid(self, refinement: int) -> Grid:
        """Fine where the test measures best, and wide enough for every atom that matters."""
        draws = self._draws
        heavy = draws.weights > 1e-4 / max(self.sizes.sum(), 1)
        noise = 0 if self._noise is None else self._noise.variances.reshape(*self.shape, 1)
        extent = -refinement * ndtri(_TAIL) * np.sqrt(draws.sds**2 + noise)[heavy]
        low, high = (draws.means[heavy] - extent).min(), (draws.means[heavy] + extent).max()
        means = (draws.weights * draws.means).sum(axis=2)
        centre = float(np.median(means))
        spread = float(np.median(np.sqrt((draws.weights * draws.sds**2).sum(axis=2))))
        steps, slopes = np.median(draws.steps, axis=(0, 1)), draws.discrimination.mean(axis=(0, 1))
        # An item's information is at most λ²m²/4, and typical items give about λ²m/4.
        information = slopes**2 * self._max_scores / 4
        # The narrow atoms set the spacing, however wide the others are.
        of_atoms = np.median((draws.weights / draws.sds**2).sum(axis=2))
        precision = form_totals(self.tallies, information).max(initial=0) + of_atoms
        if np.any(noise):  # It blurs any finer detail, at a cost in the square of the cells.
            precision = min(precision, _SHARPEST / np.mean(noise))
        core = 1.5 * np.quantile(np.abs(steps - centre), 0.5) + 1.5 * min(spread, 1 / slopes.mean())
        # A G that is nearly a point needs fine cells only where that point may be.
        variance = np.mean(population_moments(draws)[1] ** 2) + means.var() + np.mean(noise)
        core = min(core, 6 * np.sqrt(variance))
        return Grid.stretched(low, high, centre, core, _SPACING / np.sqrt(precision) / refinement)

    def _stream(self, draws: IntArray) -> Iterator[tuple[Block, FloatArray]]:
        tallies, grid = self.tallies, self.grid
        n_rows, n_classes = tallies.row_start[-1], len(self.sizes)
        width = 1 if n_rows == n_classes else STENCIL
        step = max(1, _BLOCK_NUMBERS // (n_rows * len(grid.nodes) + n_classes * (width + 1)))
        evaluation = Evaluation.blank(tallies, grid)
        room = evaluation, Marginal.blank(evaluation.likelihood, self.flat.atoms.shape[1])
        for start in range(0, len(draws), step):
            chosen = np.array(draws[start : start + step], np.int64)
            mass = np.empty((len(chosen), n_rows, len(grid.nodes)))
            first = np.empty((len(chosen), n_classes), np.int64)
            weights = np.empty((len(chosen), n_classes, width))
            log_marginals = np.empty(mass.shape[:2])
            block = mass, first, weights
            _fill(tallies, self.flat, self._smoother, chosen, room, block, log_marginals)
            yield Block.whole(mass, first, weights), log_marginals

    def blocks(self, draws: IntArray) -> Iterator[Block]:
        """Stream the given draws, numbered through the chains in turn."""
        return (block for block, _ in self._stream(draws))

    def log_marginals(self, draws: IntArray) -> FloatArray:
        """log ∫ L dG as (draw, class), without the factor of L that does not involve θ."""
        parts = []
        for block, by_row in self._stream(draws):
            rows = block.first[..., None] + np.arange(block.weights.shape[2])
            picked = by_row[np.arange(len(by_row))[:, None, None], rows]
            parts.append((block.weights * picked).sum(axis=2))
        return np.concatenate(parts)


def pattern_log_likelihood(
    scores: ScoreArray,
    max_scores: IntArray,
    model: ItemModel,
    draws: ItemDraws,
    index: IntArray,
    refinement: int = 1,
) -> FloatArray:
    """The log probability of each person's answers, with θ integrated out, as (draw, person)."""
    posteriors = ItemPosteriors(scores, max_scores, model, draws, refinement=refinement)
    flat = posteriors.flat
    if model.has_guessing:
        rest = np.log1p(-flat.guessing[index]) @ (scores == 0).T
    else:
        rest = -flat.intercepts[index] @ step_indicators(scores, max_scores).T
    marginals = posteriors.log_marginals(index)[:, posteriors.classes]
    return np.where(posteriors.classes >= 0, marginals + rest, 0.0)


@bare_kernel
def write_prior(atoms: FloatArray, grid: Grid, shares: FloatArray, prior: FloatArray) -> None:
    """Write G's masses, from atoms that may be padded at the end. `shares` is scratch."""
    count = len(atoms)
    while atoms[count - 1, WEIGHT] == 0:
        count -= 1
    for k in range(count):
        atom_shares(atoms[k], grid, _NARROWEST, shares[k])
    mix(atoms[:count], shares, prior)


@bare_kernel
def _fill(
    tallies: Tallies,
    flat: Flat,
    smoother: Smoother,
    draws: IntArray,
    room: tuple[Evaluation, Marginal],
    block: tuple[FloatArray, IntArray, FloatArray],
    log_marginals: FloatArray,
) -> None:
    """Write the draws into the block, and each row's log marginal likelihood beside it."""
    evaluation, (shares, prior, _, _) = room
    grid, rows, _, _ = evaluation.likelihood
    (mass, first, weights), nodes = block, grid.nodes
    for d in range(len(draws)):
        at = draws[d]
        if len(flat.masses):
            prior = flat.masses[at]
        else:
            write_prior(flat.atoms[at], grid, shares, prior)
        items = Parameters(flat.slopes[at], flat.intercepts[at], flat.guessing[at])
        evaluate(tallies, items, evaluation)
        smooth(smoother, at, tallies.row_start, rows, mass[d, 0])
        for r in range(len(rows)):
            total = 0.0
            for j in range(len(nodes)):
                total += rows[r, j] * prior[j]
            log_marginals[d, r] = np.log(total) + evaluation.log_scales[r]
            for j in range(len(nodes)):
                mass[d, r, j] = rows[r, j] * prior[j] / total
        _combine(tallies, evaluation.positions, first[d], weights[d])


@bare_kernel
def _combine(tallies: Tallies, positions: FloatArray, first: IntArray, weights: FloatArray) -> None:
    """Each class as a combination of rows."""
    width = weights.shape[1]
    for f in range(len(tallies.lists_lacking)):
        start, end = tallies.class_start[f], tallies.class_start[f + 1]
        row, n_rows = tallies.row_start[f], tallies.row_start[f + 1] - tallies.row_start[f]
        for c in range(start, end):
            if n_rows == end - start:
                own = row + c - start
                first[c] = min(own, tallies.row_start[-1] - width)
                for k in range(width):
                    weights[c, k] = first[c] + k == own
            else:
                node, offset = locate(positions[c], n_rows)
                first[c] = row + np.int64(node)
                for k in range(STENCIL):
                    weights[c, k] = lagrange_weight(offset, k)
