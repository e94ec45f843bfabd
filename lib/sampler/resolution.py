"""The sampler's grid, refined until its error cannot distort the posterior.

An error in the log likelihood matters only if it varies from draw to draw. So each of three
refinements (closer nodes, a wider range, more interpolation nodes) is tried on some warm-up
draws, and adopted if what it changes varies by more than `TOLERANCE`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lib.arrays import FloatArray
from lib.sampler.curves import Parameters
from lib.sampler.design import Design
from lib.sampler.likelihood import evaluate
from lib.sampler.marginal import marginal

TOLERANCE = 0.02
_MARGIN = 5.5
_LANES = 8  # whole vectors leave the kernels no scalar remainder
_MOST_NODES = 4096


@dataclass(frozen=True)
class Resolution:
    """A uniform grid on the working scale, and the number of interpolation nodes on a form."""

    low: float
    high: float
    spacing: float
    score_nodes: int = 16

    @classmethod
    def first_guess(cls, intercepts: FloatArray, longest_form: float) -> "Resolution":
        """Cover the items with a margin, at a spacing of about one posterior SD."""
        spacing = min(0.6, 2.4 / np.sqrt(longest_form))
        return cls(intercepts.min() - _MARGIN, intercepts.max() + _MARGIN, spacing)

    @property
    def nodes(self) -> FloatArray:
        """The grid."""
        count = _LANES * int(np.ceil((self.high - self.low) / self.spacing / _LANES))
        return np.linspace(self.low, self.high, count)

    def applied(self, design: Design) -> Design:
        """The design with this resolution's rows."""
        return design.interpolated(self.score_nodes, exact_up_to=self.score_nodes * 3 // 2)

    def closer(self) -> "Resolution":
        """Nodes closer together."""
        return replace(self, spacing=0.7 * (self.high - self.low) / len(self.nodes))

    def wider(self) -> "Resolution":
        """A longer range."""
        extra = (self.high - self.low) / 5
        return replace(self, low=self.low - extra, high=self.high + extra)

    def denser(self) -> "Resolution":
        """More interpolation nodes."""
        return replace(self, score_nodes=self.score_nodes * 3 // 2)


def log_likelihoods(
    design: Design, resolution: Resolution, draws: Sequence[tuple[Parameters, FloatArray]]
) -> FloatArray:
    """The log likelihood of each pair of item parameters and atoms."""
    design, nodes = resolution.applied(design), resolution.nodes
    return np.array(
        [marginal(evaluate(design, items, nodes).evidence, atoms).value for items, atoms in draws]
    )


def refine(
    design: Design, resolution: Resolution, draws: Sequence[tuple[Parameters, FloatArray]]
) -> Resolution:
    """The first resolution that no refinement improves at these draws."""
    refinements = [Resolution.closer, Resolution.wider]
    if design.has_slopes and not design.has_guessing:
        refinements.append(Resolution.denser)
    current, settled, turn = log_likelihoods(design, resolution, draws), 0, 0
    while settled < len(refinements) and len(resolution.nodes) < _MOST_NODES:
        finer = refinements[turn % len(refinements)](resolution)
        values = log_likelihoods(design, finer, draws)
        if np.std(values - current) > TOLERANCE:
            resolution, current, settled = finer, values, 0
        else:
            settled, turn = settled + 1, turn + 1
    return resolution
