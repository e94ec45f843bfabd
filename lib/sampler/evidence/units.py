"""A league table: estimates, counts or grades, with any covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.data.case_mix import CaseMix
from lib.models.priors import EFFECT_PRIOR, SIZE_PRIOR
from lib.sampler.draws import Draws, UnitDraws
from lib.sampler.seam import Hints
from lib.sampler.units.block import UnitBlock
from lib.sampler.units.likelihood import NormalLikelihood
from lib.sampler.units.model import AREA, UnitModel
from lib.sampler.units.stand_ins import stand_in_weights


class SlopePrior(NamedTuple):
    """The slopes, before units are compared: `mean` + `factor`·u, with u standard normal."""

    mean: FloatArray = np.zeros(0)
    factor: FloatArray = np.zeros((0, 0))

    @classmethod
    def of(cls, mix: CaseMix) -> "SlopePrior":
        """Zellner's g-prior, updated by the differences within units."""
        precision = mix.information + mix.covariance / EFFECT_PRIOR.slope
        scales = np.sqrt(precision.diagonal())
        root = np.linalg.cholesky(precision / np.outer(scales, scales))
        factor = np.linalg.inv(root).T / scales[:, None]
        return cls(factor @ factor.T @ (mix.information @ mix.slopes + mix.score), factor)


@dataclass(frozen=True)
class UnitEvidence:
    """The units, and the `scale` of θ about their origin at which the priors are set."""

    units: UnitModel
    scale: float = 1.0
    slopes: SlopePrior = field(default_factory=SlopePrior)
    has_scale = False

    @cached_property
    def _classes(self) -> tuple[UnitModel, np.ndarray]:
        """One unit of each tie class, about the origin and at the slopes' mean; and their sizes."""
        first, _, sizes = self.units.classes()
        units = self.units.at(first)
        return units.moved(-units.origin - (units.means * self.slopes.mean).sum(axis=1)), sizes

    @property
    def hints(self) -> Hints:
        """Start at the estimates."""
        units, sizes = self._classes
        noise = np.median(units.errors.repeat(sizes) ** 2) / self.scale**2
        return Hints(units.estimates / self.scale, sizes.astype(float), float(noise))

    @property
    def _first_slope(self) -> int:
        return 2 * self.units.is_dependent + bool(self.units.intakes.any())

    def first_position(self, rng: np.random.Generator) -> FloatArray:
        """Within the prior."""
        return rng.normal(0, 0.5, self._first_slope + len(self.slopes.mean))

    @cached_property
    def _block(self) -> UnitBlock:
        units, sizes = self._classes
        counts = stand_in_weights(units.estimates, units.errors, sizes, units.simple)
        units, counts = units.at(np.flatnonzero(counts)), counts[counts > 0]
        used = units.curves[..., AREA] > 0
        rows, (centres, sds, areas) = np.nonzero(used)[0].copy(), units.curves[used].T
        nodes = centres / self.scale, (sds / self.scale) ** 2, areas.copy()
        given = NormalLikelihood(*nodes, rows, counts, *np.zeros((2, len(rows))))
        loadings = np.einsum("rc,ci->ir", units.means, self.slopes.factor / self.scale, order="C")
        position = np.zeros(self._first_slope + len(loadings))
        intakes = units.intakes if units.intakes.any() else np.zeros(0)
        return UnitBlock(
            given, given, units.z[rows], intakes, loadings, position, np.zeros(len(counts))
        )

    def workspace(self) -> tuple[NormalLikelihood, UnitBlock]:
        """The block moves a copy of the likelihood."""
        block = self._block
        likelihood = NormalLikelihood._make(x.copy() for x in block.given)
        position, by_row = block.position.copy(), block.by_row.copy()
        return likelihood, block._replace(likelihood=likelihood, position=position, by_row=by_row)

    def refined(
        self, visited: Sequence[tuple[FloatArray, FloatArray]], floats: bool
    ) -> "UnitEvidence":
        """A closed form needs no refinement."""
        return self

    def reported(self, positions: FloatArray, population: Draws) -> UnitDraws:
        """In the units of the likelihoods."""
        first, (mean, factor), ones = self._first_slope, self.slopes, np.ones(population.shape)
        has = np.array([self.units.is_dependent] * 2 + [bool(self.units.intakes.any())])
        u = np.zeros((len(positions), 3))
        u[:, has] = positions[:, :first]
        by_size, by_intake = SIZE_PRIOR.slopes(u[:, :2]), SIZE_PRIOR.slopes(u[:, 2:])[:, 0]
        return UnitDraws(
            **vars(population.rescaled(self.scale * ones, self.units.origin * ones)),
            size_slopes=(by_size * [self.scale, 1])[None],
            intake_slope=self.scale * by_intake[None],
            slopes=(mean + np.einsum("di,ci->dc", positions[:, first:], factor))[None],
        )
