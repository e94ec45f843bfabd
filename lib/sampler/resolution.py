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

    low: float
    high: float
    core: float
    spacing: float
    score_nodes: int = 16

    @classmethod
    def first_guess(cls, intercepts: FloatArray, longest_form: float) -> "Resolution":
        """Cover the items with a margin, at a spacing of about one posterior SD."""
        low, high = intercepts.min(), intercepts.max()
        spacing = min(0.6, 2.6 / np.sqrt(longest_form))
        return cls(low - _MARGIN, high + _MARGIN, 4 + (high - low) / 4, spacing)

    @cached_property
    def grid(self) -> Grid:
        """The grid."""
        return Grid.stretched(self.low, self.high, 0.0, self.core, self.spacing, _LANES)

    def applied(self, design: Design) -> Design:
        """The design with this resolution's rows."""
        return design.interpolated(self.score_nodes, exact_up_to=self.score_nodes * 3 // 2)

    def closer(self) -> "Resolution":
        """Nodes closer together."""
        return replace(self, spacing=0.75 * np.diff(self.grid.edges).min())

    def wider(self) -> "Resolution":
        """A longer range."""
        return replace(self, low=1.6 * self.low, high=1.6 * self.high)

    def denser(self) -> "Resolution":
        """More interpolation nodes."""
        return replace(self, score_nodes=self.score_nodes * 3 // 2)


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
    while settled < len(refinements) and len(resolution.grid.nodes) < _MOST_NODES:
        finer = refinements[turn % len(refinements)](resolution)
        values = log_likelihoods(design, finer, draws)
        if np.std(values - current) > TOLERANCE:
            resolution, current, settled = finer, values, 0
        else:
            settled, turn = settled + 1, turn + 1
    return resolution
