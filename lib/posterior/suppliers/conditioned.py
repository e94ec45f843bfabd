"""The waist of persons who are each scored against their own population, not the pooled one."""

from collections.abc import Callable, Iterator

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.jit import kernel
from lib.posterior.population import mixtures
from lib.posterior.suppliers.items import ItemPosteriors, write_prior
from lib.posterior.waist import Block, Grid
from lib.posterior.windows import Windows
from lib.sampler.draws import Draws
from lib.sampler.elementary import exp
from lib.sampler.regression.design import LOG_SPREAD, SHIFT
from lib.sampler.regression.layout import Cells

_BLOCK_NUMBERS = 400_000
_STEPS_TO_A_CELL, _MOST_STEPS = 6, 16_384  # in the table of G's density


class ConditionedPosteriors:
    """The posteriors of the `cells`, which are the tie classes here.

    `pooled` has those of their classes. `within` has the G of e, and `places` gives each profile's
    shift and log spread, as (profile, 2), from the number of a draw. `classes` is each row's cell.
    """

    def __init__(
        self,
        pooled: ItemPosteriors,
        within: Draws,
        cells: Cells,
        classes: IntArray,
        places: Callable[[int], FloatArray],
    ) -> None:
        self._pooled, self._within, self._cells, self._places = (
            pooled,
            mixtures(within),
            cells,
            places,
        )
        self.grid, self.limits, self.shape = pooled.grid, pooled.limits, pooled.shape
        self.classes, self.sizes = classes, np.bincount(classes[classes >= 0])

    def blocks(self, draws: IntArray) -> Iterator[Block]:
        """Stream the given draws, numbered through the chains in turn."""
        shape = len(self.sizes), len(self.grid.nodes)
        length, numbers = max(_BLOCK_NUMBERS // (shape[0] * shape[1]), 1), iter(draws)
        for block in self._pooled.blocks(draws):
            for start in range(0, len(block.mass), length):
                rows, _, first, weights = block.at(slice(start, start + length))
                mass = np.empty((len(rows), *shape))
                for d, out in enumerate(mass):
                    at = int(next(numbers))
                    given = rows[d].reshape(-1, shape[1]), first[d], weights[d]
                    atoms = np.column_stack([x[at] for x in self._within])
                    priors = self._pooled.flat.atoms[at], atoms[atoms[:, 0] > 0]
                    _fill(self.grid, given, *priors, self._cells, self._places(at), out)
                yield Block.of_classes(mass.reshape(len(mass), -1), Windows.whole(*shape))


@kernel
def _fill(
    grid: Grid,
    given: tuple[FloatArray, IntArray, FloatArray],
    pooled_atoms: FloatArray,
    atoms: FloatArray,
    cells: Cells,
    places: FloatArray,
    mass: FloatArray,
) -> None:
    """Divide each class's posterior by the pooled prior, and multiply by the profile's own."""
    (edges, nodes), (rows, first, weights) = grid, given
    per_prior, ratio = np.empty(len(nodes)), np.empty(len(nodes))
    write_prior(pooled_atoms, grid, np.empty((len(pooled_atoms), len(nodes))), per_prior)
    narrowest, mean = np.inf, 0.0
    for j in range(len(nodes)):
        per_prior[j] = (edges[j + 1] - edges[j]) / per_prior[j]
        narrowest = min(narrowest, edges[j + 1] - edges[j])
    for k in range(len(atoms)):
        mean += atoms[k, 0] * atoms[k, 1]
    span = nodes[-1] - nodes[0]
    density = np.zeros(min(int(_STEPS_TO_A_CELL * span / narrowest), _MOST_STEPS))
    step = span / (len(density) - 2)
    for k in range(len(atoms)):
        sd = max(atoms[k, 2], narrowest, 2 * step)
        for i in range(len(density)):
            density[i] += (
                atoms[k, 0] / sd * exp(-(((nodes[0] + i * step - atoms[k, 1]) / sd) ** 2) / 2)
            )
    for c in range(len(mass)):
        p, own = cells.profile[c], cells.tie_class[c]
        if c == 0 or p != cells.profile[c - 1]:
            centre, shrink = mean + places[p, SHIFT], exp(-places[p, LOG_SPREAD])
            for j in range(len(nodes)):
                at = (mean + shrink * (nodes[j] - centre) - nodes[0]) / step
                at = min(max(at, 0.0), len(density) - 2.0)
                low = np.uint64(at)
                ratio[j] = density[low] + (at - low) * (density[low + np.uint64(1)] - density[low])
                ratio[j] *= per_prior[j]
        for j in range(len(nodes)):
            mass[c, j] = 0.0
        for k in range(weights.shape[1]):
            row, weight = np.uint64(first[own] + k), weights[own, k]
            for j in range(len(nodes)):
                mass[c, j] += weight * rows[row, j]
        total = 0.0
        for j in range(len(nodes)):
            mass[c, j] = max(mass[c, j], 0.0) * ratio[j]
            total += mass[c, j]
        for j in range(len(nodes)):
            mass[c, j] /= total
