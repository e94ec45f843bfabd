"""The sampler's grid, refined until its error cannot distort the posterior.

An error in the log likelihood matters only if it varies from draw to draw. So each
refinement (closer nodes, a wider range, more interpolation nodes, and a focus on a very narrow G)
is tried on some warm-up draws, and adopted if what it changes varies by more than `TOLERANCE`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from lib.arrays import FloatArray
from lib.sampler.affine import move_affinely, population_mean
from lib.sampler.grid import Grid
from lib.sampler.gridded import NARROWEST
from lib.sampler.items.tallies import Tallies
from lib.sampler.population_prior import LOG_SD, MEAN, WEIGHT
from lib.sampler.seam import Likelihood, Marginal, marginal, move_to

TOLERANCE = 0.02
_MARGIN = 6.5
_LANES = 16  # whole vectors leave the kernels no scalar remainder
_MOST_CELLS = 4096
_CLOSEST_SHIFTS = 0.2
_LOG_SHRINKAGE = -1.6
_PLAUSIBLE = 5.0  # a fall in the log likelihood


@dataclass(frozen=True)
class Resolution:
    """A stretched grid on the working scale, and the number of interpolation nodes on a form."""

    first: float  # the ends, before they are stretched
    last: float
    cells: int
    core: float
    score_nodes: int = 16
    centre: float = 0.0
    finest: float = 0.1  # the least SD for which the whole grid is refined
    shift_spacing: float = 0.7  # of the lattice, where persons' populations are shifted

    @classmethod
    def first_guess(cls, intercepts: FloatArray, longest_form: float) -> "Resolution":
        """Cover the items with a margin, at a spacing of about one posterior SD."""
        core = 4 + np.ptp(intercepts) / 4
        ends = np.array([intercepts.min() - _MARGIN, intercepts.max() + _MARGIN])
        first, last = np.arcsinh(ends / core)
        spacing = min(0.6, 2.6 / np.sqrt(longest_form))
        return cls(
            first, last, _whole_vectors((last - first) * core / spacing), core, finest=spacing / 4
        )

    @cached_property
    def grid(self) -> Grid:
        """The grid."""
        return Grid.between(self.first, self.last, self.cells, self.centre, self.core)

    def applied(self, tallies: Tallies) -> Tallies:
        """The tallies with this resolution's rows."""
        return tallies.interpolated(self.score_nodes, exact_up_to=self.score_nodes * 3 // 2)

    def closer(self) -> "Resolution":
        """Nodes closer together."""
        return replace(self, cells=_whole_vectors(1.3 * self.cells))

    def wider(self) -> "Resolution":
        """More cells at both ends. The others stay, or their error would pass for the range's."""
        width = (self.last - self.first) / self.cells
        added = _whole_vectors(0.8 / width)
        extra = added * width / 2
        return replace(
            self, first=self.first - extra, last=self.last + extra, cells=self.cells + added
        )

    def focused(self, centre: float) -> "Resolution":
        """Cells a third as wide about `centre`, and much as they were far from it."""
        core, width = self.core / 3, (self.last - self.first) / self.cells
        first, last = np.arcsinh((self.grid.edges[[0, -1]] - centre) / core)
        cells = _whole_vectors((last - first) / width)
        return replace(self, first=first, last=last, cells=cells, core=core, centre=centre)

    def denser(self) -> "Resolution":
        """More interpolation nodes."""
        return replace(self, score_nodes=self.score_nodes * 3 // 2)

    def closer_shifts(self) -> "Resolution":
        """A finer lattice of shifts."""
        return replace(self, shift_spacing=max(0.7 * self.shift_spacing, _CLOSEST_SHIFTS))


Visited = Sequence[tuple[FloatArray, FloatArray]]
"""Positions, each with its atoms."""
Workspace = Callable[[Resolution], tuple[Likelihood, tuple]]
Refinement = Callable[[Resolution], Resolution]


def _whole_vectors(cells: float) -> int:
    return _LANES * int(np.ceil(cells / _LANES))


def refine(
    workspace: Workspace,
    resolution: Resolution,
    visited: Visited,
    floats: bool,
    further: Sequence[Refinement],
) -> Resolution:
    """The first resolution that no refinement improves at these positions and atoms.

    The grid's own refinements are always tried, and the `further` ones after them.
    """
    draws = _with_plausible_shrinkage(workspace, resolution, visited) if floats else visited
    heaviest = np.array([atoms[atoms[:, WEIGHT].argmax()] for _, atoms in draws])
    centre, least_sd = float(np.median(heaviest[:, MEAN])), np.exp(heaviest[:, LOG_SD].min())

    def focused(at: Resolution) -> Resolution:
        # Focusing moves every node, so on a large sample it would never cease to change something.
        return at.focused(centre) if least_sd < NARROWEST * np.diff(at.grid.edges).min() else at

    if focused(resolution) != resolution:
        resolution = _settled(workspace, resolution, draws, [focused])
    # Spikes far narrower than a person's error are shapes that the data cannot tell from others.
    least = np.array([0, -np.inf, np.log(resolution.finest)])
    blunt = [(position, np.maximum(atoms, least)) for position, atoms in draws]
    return _settled(workspace, resolution, blunt, [Resolution.wider, Resolution.closer, *further])


def _log_likelihoods(workspace: Workspace, resolution: Resolution, draws: Visited) -> FloatArray:
    likelihood, block = workspace(resolution)
    fitted, values = Marginal.blank(likelihood, max(len(atoms) for _, atoms in draws)), []
    for position, atoms in draws:
        move_to(block, position)
        values.append(marginal(likelihood, atoms, fitted))
    return np.array(values)


def _with_plausible_shrinkage(
    workspace: Workspace, resolution: Resolution, draws: Visited
) -> Visited:
    """The draws, and some with G much narrower if the data allow that: chains go there seldom."""
    originals, shrunk = draws[::4], [(position, atoms.copy()) for position, atoms in draws[::4]]
    for _, atoms in shrunk:
        move_affinely(atoms, population_mean(atoms), 0.0, _LOG_SHRINKAGE)
    before, after = _log_likelihoods(workspace, resolution, [*originals, *shrunk]).reshape(2, -1)
    return [*draws, *compress(shrunk, after > before - _PLAUSIBLE)]


def _settled(
    workspace: Workspace, resolution: Resolution, draws: Visited, refinements: Sequence[Refinement]
) -> Resolution:
    current, settled, turn = _log_likelihoods(workspace, resolution, draws), 0, 0
    while settled < len(refinements) and resolution.cells < _MOST_CELLS:
        finer = refinements[turn % len(refinements)](resolution)
        values = _log_likelihoods(workspace, finer, draws)
        if np.std(values - current) > TOLERANCE:
            resolution, current, settled = finer, values, 0
        else:
            settled, turn = settled + 1, turn + 1
    return resolution
