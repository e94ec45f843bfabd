"""Item responses: a likelihood on a grid, which follows the items."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.models.priors import ITEM_PRIOR
from lib.sampler.draws import Draws, ItemDraws
from lib.sampler.gauge import Gauge
from lib.sampler.gridded import GridLikelihood
from lib.sampler.items.anchoring import Anchoring, ItemPriors, Scale
from lib.sampler.items.coordinates import GUESSING_KNEE, add_item_prior, position_of, unpack
from lib.sampler.items.curves import Parameters
from lib.sampler.items.form_sums import form_totals
from lib.sampler.items.gradient import likelihood_gradient
from lib.sampler.items.likelihood import Evaluation, evaluate
from lib.sampler.items.resolution import Refinement, Resolution, Visited, refine
from lib.sampler.items.tallies import Tallies
from lib.sampler.seam import Hints, Marginal, block_gradient, move_to, no_moves, own_moves

_SHORT_TEST = 12
_FIRST_GUESSING = 0.2
_LENGTH_WITH_GUESSING = 4.0  # curved ridges are longer than the Hessian says


class ItemBlock(NamedTuple):
    """The items at a chain's position, and the room in which their likelihood is evaluated."""

    tallies: Tallies
    prior: ItemPriors
    parameters: Parameters
    by_parameter: Parameters
    evaluation: Evaluation


@move_to.register(ItemBlock)
@bare_kernel
def _move_to(block: ItemBlock, position: FloatArray) -> Gauge:
    gauge = unpack(block.tallies, position, block.parameters)
    evaluate(block.tallies, block.parameters, block.evaluation)
    return gauge


@block_gradient.register(ItemBlock)
@bare_kernel
def _block_gradient(
    block: ItemBlock, fitted: Marginal, gauge: Gauge, by_gauge: Gauge, gradient: FloatArray
) -> float:
    tallies, prior, items, by_parameter, evaluation = block
    likelihood_gradient(tallies, items, evaluation, fitted, by_parameter)
    return add_item_prior(tallies, prior, items, gauge, by_parameter, by_gauge, gradient)


own_moves.register(ItemBlock)(no_moves)


@dataclass(frozen=True)
class ResponseEvidence:
    """Tallied responses, with the resolution at which they are integrated."""

    tallies: Tallies
    resolution: Resolution
    hints: Hints
    rough_position: FloatArray
    anchoring: Anchoring | None = None
    has_scale = True

    @classmethod
    def of(cls, tallies: Tallies, anchoring: Anchoring | None = None) -> "ResponseEvidence":
        """Start from the log odds of passing each step, and of each person's share of the marks."""
        max_scores, sizes = np.diff(tallies.step_start), tallies.sizes
        form_lengths = form_totals(tallies, max_scores)
        lengths = np.repeat(form_lengths, np.diff(tallies.class_start))
        passed = (tallies.n_passed + 0.5) / (tallies.n_answered + 1).repeat(max_scores)
        intercepts = -1.2 * logit(passed)
        abilities = 1.2 * logit((tallies.raw_scores + 0.5) / (lengths + 1))
        abilities -= intercepts.mean() + np.average(abilities, weights=sizes)
        intercepts -= intercepts.mean()
        resolution = Resolution.first_guess(np.append(intercepts, 0), form_lengths.max())

        length = float(np.average(lengths, weights=sizes))
        short = length <= _SHORT_TEST
        hints = Hints(
            abilities, sizes, 5 / length, loose=short, entangled=short and tallies.has_slopes
        )
        if tallies.has_guessing:
            hints = hints._replace(trajectory_length=_LENGTH_WITH_GUESSING)
        slopes = np.full(len(max_scores) * tallies.has_slopes, ITEM_PRIOR.log_slope_mean)
        guessing = np.full(len(max_scores) * tallies.has_guessing, _FIRST_GUESSING / GUESSING_KNEE)
        position = np.concatenate([intercepts, slopes, guessing])
        return cls(tallies, resolution, hints, position, anchoring)

    def first_position(self, rng: np.random.Generator) -> FloatArray:
        """Near the rough position, or as near the anchors as their priors ask."""
        if self.anchoring is not None:
            rough = self.rough_position[: self.tallies.step_start[-1]]
            return position_of(self.tallies, *self.anchoring.start(rough, rng))
        return self.rough_position + rng.normal(0, 0.1, len(self.rough_position))

    def workspace(self) -> tuple[GridLikelihood, ItemBlock]:
        """The likelihood is part of the block's evaluation, so it follows the items."""
        tallies = self.resolution.applied(self.tallies)
        evaluation = Evaluation.blank(tallies, self.resolution.grid)
        items, by_parameter = Parameters.blank(tallies), Parameters.blank(tallies)
        priors = ItemPriors.alike(ITEM_PRIOR, np.diff(tallies.step_start))
        priors = self.anchoring.priors if self.anchoring else priors
        return evaluation.likelihood, ItemBlock(tallies, priors, items, by_parameter, evaluation)

    def refined(self, visited: Visited, floats: bool) -> "ResponseEvidence":
        """The same on a grid that is fine enough wherever the chains have been."""

        def workspace(resolution: Resolution) -> tuple[GridLikelihood, ItemBlock]:
            return replace(self, resolution=resolution).workspace()

        finer = refine(workspace, self.resolution, visited, floats, self.refinements)
        return self if finer == self.resolution else replace(self, resolution=finer)

    @property
    def refinements(self) -> list[Refinement]:
        """Those that this model needs, beyond the grid's."""
        return [Resolution.denser] * (self.tallies.has_slopes and not self.tallies.has_guessing)

    def reported(self, positions: FloatArray, population: Draws) -> ItemDraws:
        """Move each draw to the anchors' scale, or else to that of the mean item."""
        max_scores = np.diff(self.tallies.step_start)
        slopes, intercepts, guessing = (x[None] for x in self._parameters(positions))
        steps = intercepts / np.repeat(slopes, max_scores, axis=2)
        working = ItemDraws(
            **vars(population), steps=steps, discrimination=slopes, guessing=guessing
        )
        scale = self.anchoring.scale if self.anchoring else Scale.of_mean_item(max_scores)
        return scale.applied(working)

    def _parameters(self, positions: FloatArray) -> Parameters:
        """The items at each position, with a row for each."""
        rows = Parameters(
            *(np.zeros((len(positions), len(x))) for x in Parameters.blank(self.tallies))
        )
        _unpack_each(self.tallies, positions, rows)
        return rows


@bare_kernel
def _unpack_each(tallies: Tallies, positions: FloatArray, rows: Parameters) -> None:
    slopes, intercepts, guessing = rows
    for d in range(len(positions)):
        unpack(tallies, positions[d], Parameters(slopes[d], intercepts[d], guessing[d]))
