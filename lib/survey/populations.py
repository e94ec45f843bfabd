"""Each person's own population at each draw: their scores within it, and plausible values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from lib.arrays import FloatArray, IntArray
from lib.posterior.blocks import numbered, recycled_draws
from lib.posterior.masses import limited_powers
from lib.posterior.population import mixtures, population_moments
from lib.posterior.sampled import sample_abilities
from lib.posterior.suppliers.conditioned import ConditionedPosteriors
from lib.posterior.suppliers.items import ItemPosteriors
from lib.sampler.draws import Draws
from lib.sampler.regression.design import LOG_SPREAD, SHIFT
from lib.sampler.regression.layout import Cells
from lib.survey.domains import Domains
from lib.survey.scores import Scores, draw_cluster_effects
from lib.survey.units import Units, parents, renumbered

_LEAST_INSIDE = 0.1


@dataclass(frozen=True, eq=False)
class Populations:
    """Persons whose population is `within`, moved to the place of their `profile` (−1 for none).

    `places` gives each profile's shift and log spread, from the number of a draw.
    """

    pooled: ItemPosteriors
    within: Draws
    profile: IntArray
    places: Callable[[int], FloatArray]

    def _posteriors(
        self, profile: IntArray, places: Callable[[int], FloatArray]
    ) -> ConditionedPosteriors:
        rows, classes = profile >= 0, np.full(len(profile), -1)
        cells, classes[rows] = Cells.of(
            profile[rows], self.pooled.classes[rows], np.ones(rows.sum())
        )
        return ConditionedPosteriors(self.pooled, self.within, cells, classes, places)

    @cached_property
    def posteriors(self) -> ConditionedPosteriors:
        """Everybody's, each against their own population."""
        return self._posteriors(self.profile, self.places)

    def scores(self, draws: IntArray, rows: IntArray) -> Iterator[Scores]:
        """At each draw, those of these rows, in the units of a shift.

        The moments are those of the limited θ, which G's far tails cannot swamp. A shift moves
        only the part of a population that is within the limits, so they are divided by that part.
        """
        posteriors, limits, atoms = self.posteriors, self.pooled.limits, mixtures(self.within)
        powers = limited_powers(posteriors.grid, limits)[None]
        own, profile = posteriors.classes[rows], self.profile[rows]
        for block, numbers in numbered(posteriors, draws):
            for moments, d in zip(
                block.windows.integrate(block.mass, powers), numbers, strict=True
            ):
                weights, means, sds = (x[d, atoms.weights[d] > 0] for x in atoms)
                places, centre = self.places(int(d))[None, :, :, None], weights @ means
                shifts, spreads = places[:, :, SHIFT], np.exp(places[:, :, LOG_SPREAD])
                means, sds = centre + shifts + spreads * (means - centre), spreads * sds
                moved = Draws(weights=weights, means=means, sds=sds, log_likelihood=np.empty(0))
                mean, sd = (x[0, profile] for x in population_moments(moved, limits))
                inside = ndtr((limits.high - means) / sds) - ndtr((limits.low - means) / sds)
                inside = (inside[0] @ weights).clip(_LEAST_INSIDE)[profile]
                first, second = moments[own].T
                gap, variance = (first - mean) / inside, (second - first**2).clip(0) / inside**2
                yield Scores(mean, inside, sd.clip(1e-6) / inside, gap, variance)

    def plausible_values(
        self, units: Units, groups: IntArray, count: int, rng: np.random.Generator
    ) -> FloatArray:
        """Joint draws of every row's limited θ, as (count, row), given the clusters as well.

        Values drawn without the clusters' effects would vary too little between clusters, by about
        the square of the reliability. `groups` has a code for each of `units.rows`.
        """
        draws, rows = recycled_draws(self.pooled, count), units.rows
        weights = np.zeros(len(self.profile))
        weights[rows] = units.weights
        if not units.clustered:
            return _sampled(self.posteriors, draws, weights, rng)
        cells, scored = Domains(units, Domains(units, groups).cells), self.profile >= 0
        cell, finer = np.zeros(len(scored), np.int64), np.full(len(scored), -1)
        cell[rows] = cells.codes + 1
        finer[scored] = renumbered(self.profile[scored], cell[scored])
        profile = parents(finer[scored], self.profile[scored])
        table: dict[int, FloatArray] = {}
        posteriors, values = self._posteriors(finer, table.__getitem__), []
        for d, scores in zip(draws, self.scores(draws, rows), strict=True):
            effects, narrowing = draw_cluster_effects(scores, cells, rng)
            table[d] = places = self.places(int(d))[profile]
            places[finer[rows], SHIFT] += effects * scores.prior_sd
            places[finer[rows], LOG_SPREAD] += np.log(narrowing)
            values.append(_sampled(posteriors, np.array([d]), weights, rng))
            table.clear()
        return np.concatenate(values)


def _sampled(
    posteriors: ConditionedPosteriors,
    draws: IntArray,
    weights: FloatArray,
    rng: np.random.Generator,
) -> FloatArray:
    """The random numbers are dealt out by class and weight, so the rows' order moves no mean."""
    order, theta = np.lexsort([weights, posteriors.classes]), np.empty((len(draws), len(weights)))
    theta[:, order] = sample_abilities(posteriors, posteriors.classes[order], draws, rng)
    return theta.clip(*posteriors.limits)
