"""The sampler's grid, refined until its error cannot distort the posterior.

An error in the log likelihood matters only if it varies from draw to draw. So each of three
refinements (closer nodes, a wider range, more interpolation nodes) is tried on some warm-up
draws, and adopted if what it changes varies by more than `TOLERANCE`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lib.arrays import FloatArray
from lib.sampler.curves import Parameters
from lib.sampler.design import Design
from lib.sampler.grid import Grid
from lib.sampler.likelihood import Evaluation, evaluate
from lib.sampler.marginal import Marginal, marginal

TOLERANCE = 0.02
_MARGIN = 6.5
_LANES = 16  # whole vectors leave the kernels no scalar remainder
_MOST_NODES = 4096


@dataclass(frozen=True)
class Resolution:
    """A stretched grid on the working scale, and the number of interpolation nodes on a form."""

    first: float  # the ends, before they are stretched
    last: float
    cells: int
    core: float
    score_nodes: int = 16

    @classmethod
    def first_guess(cls, intercepts: FloatArray, longest_form: float) -> "Resolution":
        """Cover the items with a margin, at a spacing of about one posterior SD."""
        core = 4 + np.ptp(intercepts) / 4
        ends = np.array([intercepts.min() - _MARGIN, intercepts.max() + _MARGIN])
        first, last = np.arcsinh(ends / core)
        spacing = min(0.6, 2.6 / np.sqrt(longest_form))
        return cls(first, last, _whole_vectors((last - first) * core / spacing), core)

    @cached_property
    def grid(self) -> Grid:
        """The grid."""
        return Grid.between(self.first, self.last, self.cells, 0.0, self.core)

    def applied(self, design: Design) -> Design:
        """The design with this resolution's rows."""
        return design.interpolated(self.score_nodes, exact_up_to=self.score_nodes * 3 // 2)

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

    def denser(self) -> "Resolution":
        """More interpolation nodes."""
        return replace(self, score_nodes=self.score_nodes * 3 // 2)


def _whole_vectors(cells: float) -> int:
    return _LANES * int(np.ceil(cells / _LANES))


def log_likelihoods(
    design: Design, resolution: Resolution, draws: Sequence[tuple[Parameters, FloatArray]]
) -> FloatArray:
    """The log likelihood of each pair of item parameters and atoms."""
    design = resolution.applied(design)
    evaluation = Evaluation.blank(design, resolution.grid)
    fitted, values = Marginal.blank(evaluation.evidence, max(len(a) for _, a in draws)), []
    for items, atoms in draws:
        evaluate(design, items, evaluation)
        values.append(marginal(evaluation.evidence, atoms, fitted))
    return np.array(values)


def refine(
    design: Design, resolution: Resolution, draws: Sequence[tuple[Parameters, FloatArray]]
) -> Resolution:
    """The first resolution that no refinement improves at these draws."""
    refinements = [Resolution.wider, Resolution.closer]
    if design.has_slopes and not design.has_guessing:
        refinements.append(Resolution.denser)
    current, settled, turn = log_likelihoods(design, resolution, draws), 0, 0
    while settled < len(refinements) and resolution.cells < _MOST_NODES:
        finer = refinements[turn % len(refinements)](resolution)
        values = log_likelihoods(design, finer, draws)
        if np.std(values - current) > TOLERANCE:
            resolution, current, settled = finer, values, 0
        else:
            settled, turn = settled + 1, turn + 1
    return resolution
