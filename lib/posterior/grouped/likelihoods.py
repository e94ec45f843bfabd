"""Each group's likelihood for its own effect, given a draw of everything else."""

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.posterior.blocks import LEAST_PARTS, each_part
from lib.posterior.grouped.pooling import effects_of
from lib.posterior.suppliers.items import Flat, ItemPosteriors, write_prior
from lib.sampler.affine import population_mean
from lib.sampler.draws import RegressionDraws
from lib.sampler.items.curves import Parameters
from lib.sampler.regression.cells import Corners, total_groups, total_profiles
from lib.sampler.regression.design import Design, Effects, places_of, write_places
from lib.sampler.regression.layout import Cells, Lattice, Layout
from lib.sampler.regression.sheets import BY_SHIFT, VALUE, Sheets, evaluate_curves, tabulate

_KNOTS = np.array([-4.5, -2.2, -0.7, 0.7, 2.2, 4.5])  # posterior SDs from the posterior mean
_SPACING = 0.45  # logits
_FEWEST_DRAWS, _MOST_DRAWS = 200, 1600
_WORK = 1.2e7  # nodes of rows and corners of cells; about a twentieth of a second


class GroupLikelihoods:
    """`within` holds the persons' tie classes under the G of e, counted as in the fit."""

    def __init__(
        self, within: ItemPosteriors, design: Design, cells: Cells, draws: RegressionDraws
    ) -> None:
        self._within, self._design, self._effects = within, design, effects_of(draws)
        sampled = self._effects.of_groups
        # The effects were drawn with mean zero, which hides much of a dominant group's error.
        shares = design.group_sizes / design.group_sizes.sum()
        sds = sampled.std(axis=0) / np.sqrt(1 - shares)
        self.knots = sampled.mean(axis=0)[:, None] + sds[:, None] * _KNOTS
        some = zip(*(x[:: len(sampled) // 8 + 1] for x in self._effects), strict=True)
        ends = self.knots[:, [0, -1]].T.copy()
        places = [places_of(design, Effects(a, b, end, d)) for a, b, _, d in some for end in ends]
        extent = np.quantile(np.concatenate(places), [1e-3, 1 - 1e-3], axis=0)
        self._unit = float(1 / draws.discrimination.mean())
        lattice = Lattice.spanning(extent, _SPACING * self._unit)
        self._layout = Layout.of(within.tallies, cells, lattice)

    def affordable_draws(self, effort: float) -> int:
        """How many draws to use. They are dear where there are many persons, and then alike."""
        layout = self._layout
        shared = layout.row_start[layout.n_on_lattice]
        rows = shared + len(_KNOTS) * (len(layout.source) - shared)
        work = rows * len(self._within.grid.nodes) + 3 * len(_KNOTS) * len(layout.sizes)
        return int(np.clip(effort * _WORK / work, _FEWEST_DRAWS, _MOST_DRAWS))

    def at(self, draws: np.ndarray) -> FloatArray:
        """The log likelihoods and their slopes at the `knots`, as (draw, group, knot, 2)."""
        within, design = self._within, self._design
        found = np.empty((len(draws), *self.knots.shape, 2))
        parts = np.array_split(draws, LEAST_PARTS), np.array_split(found, LEAST_PARTS)
        knots, flat = self.knots.T.copy(), within.flat

        def fill(part: int) -> None:
            sheets = Sheets.blank(within.tallies, self._layout, within.grid, self._unit)
            shares = np.empty((flat.atoms.shape[1] + 1, len(within.grid.nodes)))
            totals = np.empty((len(design.group), 5)), np.empty((design.n_groups, 5))
            room = sheets, Corners.blank(), shares, *totals
            _fill(design, flat, self._effects, knots, room, parts[0][part], parts[1][part])

        each_part(within, fill, parts[0], many=True)
        return found


@bare_kernel
def _fill(
    design: Design,
    flat: Flat,
    effects: Effects,
    knots: FloatArray,
    room: tuple[Sheets, Corners, FloatArray, FloatArray, FloatArray],
    draws: np.ndarray,
    out: FloatArray,
) -> None:
    sheets, corners, shares, by_profile, by_group = room
    (slopes, spread_slopes, _, log_spreads), mass = effects, shares[-1]
    for d in range(len(draws)):
        at = draws[d]
        write_prior(flat.atoms[at], sheets.likelihood.grid, shares, mass)
        sheets.pivot[0] = population_mean(flat.atoms[at])
        evaluate_curves(sheets, Parameters(flat.slopes[at], flat.intercepts[at], flat.guessing[at]))
        for k in range(len(knots)):
            moved = Effects(slopes[at], spread_slopes[at], knots[k], log_spreads[at])
            write_places(design, moved, sheets.places)
            tabulate(sheets, mass, sheets.layout.n_on_lattice * (k > 0), np.bool_(True))
            total_profiles(sheets, corners, by_profile)
            total_groups(design.group, by_profile, by_group)
            for g in range(len(by_group)):
                out[d, g, k, 0], out[d, g, k, 1] = by_group[g, VALUE], by_group[g, BY_SHIFT]
