"""Item responses from persons whose population depends on their group, covariates and form."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import lib.sampler.regression.sweep  # noqa: F401 (it registers the block's own moves)
from lib.arrays import FloatArray
from lib.sampler.draws import Draws, RegressionDraws
from lib.sampler.evidence.responses import ResponseEvidence
from lib.sampler.gridded import GridLikelihood
from lib.sampler.items.resolution import Resolution, Visited, refine
from lib.sampler.regression.block import (
    CENTRE,
    EFFECT_SD,
    LOG_SPREAD_SD,
    PIVOT,
    RegressionBlock,
    split_tail,
    tail_length,
)
from lib.sampler.regression.design import LOG_SPREAD, SHIFT, Design, places_of
from lib.sampler.regression.layout import Cells, Lattice, Layout
from lib.sampler.regression.sheets import Sheets
from lib.sampler.seam import Hints

_FIRST_LOG_SPREAD_SD = 0.1
_BLURRING = 0.15  # of the variance of the crude abilities
_MARGIN = np.array([0.3, 0.08])  # of the lattice, beyond the places that were visited


def whitening(columns: FloatArray, shares: FloatArray) -> FloatArray:
    """The combinations of the columns that are uncorrelated, with variance one."""
    values, vectors = np.linalg.eigh(np.einsum("p,pj,pk->jk", shares, columns, columns))
    return vectors / np.sqrt(values)


def _slope_basis(design: Design) -> FloatArray:
    """A whitening in which the groups' means are uncorrelated too, so slopes move apart."""
    scales = np.sqrt(np.einsum("p,pk->k", design.shares, design.columns**2))
    basis = whitening(design.columns / scales, design.shares) / scales[:, None]
    means = design.group_means(design.columns) @ basis
    return basis @ np.linalg.eigh(np.einsum("gj,gk->jk", means, means))[1]


@dataclass(frozen=True)
class RegressionEvidence:
    """The evidence of the same responses under one G, with the design that sets persons apart."""

    plain: ResponseEvidence
    design: Design  # whitened
    bases: tuple[FloatArray, FloatArray]  # from its slopes and spread slopes to the given ones
    cells: Cells
    rough_tail: FloatArray
    extent: FloatArray  # the lowest and highest place of the lattice
    hints: Hints
    has_scale = True

    @classmethod
    def of(cls, plain: ResponseEvidence, design: Design, cells: Cells) -> "RegressionEvidence":
        """Start from a regression of the crude abilities."""
        bases = _slope_basis(design), whitening(design.spread_columns, design.shares)
        columns, spread_columns = (
            np.einsum("pj,jk->pk", x, basis)
            for x, basis in zip((design.columns, design.spread_columns), bases, strict=True)
        )
        design = design._replace(columns=columns.copy(), spread_columns=spread_columns.copy())
        tail, values = np.zeros(tail_length(design)), plain.hints.values[cells.tie_class]
        effects, scalars = split_tail(design, tail)
        scalars[PIVOT] = np.average(values, weights=cells.sizes)
        totals = np.bincount(cells.profile, cells.sizes * (values - scalars[PIVOT]))
        means = totals / design.sizes.clip(1e-300)
        effects.slopes[:] = np.einsum("p,pk->k", design.shares * means, design.columns)
        left = means - np.einsum("pk,k->p", design.columns, effects.slopes)
        effects.of_groups[:] = np.bincount(design.group, design.sizes * left)
        effects.of_groups[:] /= design.group_sizes + 3  # shrunken, as by three average persons
        scalars[EFFECT_SD] = effects.of_groups.std() + 0.05
        scalars[LOG_SPREAD_SD] = _FIRST_LOG_SPREAD_SD
        places = places_of(design, effects)
        # Shifts that differ much blur G's shape, which then hardly bears on what is reported.
        sharp = places[:, SHIFT].var() < _BLURRING * np.cov(values, aweights=cells.sizes, ddof=0)
        hints = plain.hints._replace(
            loose=plain.hints.loose and sharp,
            entangled=plain.hints.entangled and sharp,
            values=values - places[cells.profile, SHIFT],
            sizes=cells.sizes,
            held=len(tail) - len(effects.slopes) - len(effects.spread_slopes),
        )
        return cls(plain, design, bases, cells, tail, _extent(design, places, 3), hints)

    def first_position(self, rng: np.random.Generator) -> FloatArray:
        """The effects are dispersed by about their errors."""
        tail, errors = self.rough_tail.copy(), 1 / np.sqrt(self.design.group_sizes + 10)
        effects, _ = split_tail(self.design, tail)
        effects.of_groups[:] += rng.normal(0, errors) * (self.design.n_groups > 1)
        effects.log_spreads[:] = rng.normal(0, _FIRST_LOG_SPREAD_SD / 2, len(effects.log_spreads))
        effects.slopes[:] += rng.normal(0, errors.min(), len(effects.slopes))
        return np.append(self.plain.first_position(rng), tail)

    @cached_property
    def _layout(self) -> Layout:
        resolution = self.plain.resolution
        lattice = Lattice.spanning(self.extent, resolution.shift_spacing)
        return Layout.of(resolution.applied(self.plain.tallies), self.cells, lattice)

    def workspace(self) -> tuple[GridLikelihood, RegressionBlock]:
        """The likelihood's rows are the sheets', as functions of e."""
        tallies, prior, *_ = self.plain.workspace()[1]
        sheets = Sheets.blank(tallies, self._layout, self.plain.resolution.grid)
        block = RegressionBlock.blank(prior, self.design, sheets, self.hints.error_variance)
        return sheets.likelihood, block

    def refined(self, visited: Visited, floats: bool) -> "RegressionEvidence":
        """The same with a lattice that spans the places, and is fine enough, as the grid is."""
        effects = (split_tail(self.design, position)[0] for position, _ in visited)
        places = np.concatenate([places_of(self.design, each) for each in effects])
        extent = _extent(self.design, places, 1)

        def at(resolution: Resolution) -> "RegressionEvidence":
            return replace(self, plain=replace(self.plain, resolution=resolution), extent=extent)

        further = [*self.plain.refinements, Resolution.closer_shifts]
        return at(
            refine(lambda x: at(x).workspace(), self.plain.resolution, visited, floats, further)
        )

    def reported(self, positions: FloatArray, population: Draws) -> RegressionDraws:
        """The effects share the items' change of scale."""
        moved = self.plain.reported(positions[:, : -len(self.rough_tail)].copy(), population)
        unit = moved.sds[..., :1] / population.sds[..., :1]
        effects, scalars = split_tail(self.design, positions[None])
        return RegressionDraws(
            **vars(moved),
            slopes=unit * np.einsum("cdk,jk->cdj", effects.slopes, self.bases[0]),
            spread_slopes=np.einsum("cdk,jk->cdj", effects.spread_slopes, self.bases[1]),
            effects=unit * effects.of_groups,
            log_spreads=effects.log_spreads,
            effect_mean=unit * scalars[..., [CENTRE]],
            effect_sd=unit * scalars[..., [EFFECT_SD]] * (self.design.n_groups > 1),
        )


def _extent(design: Design, places: FloatArray, margins: float) -> FloatArray:
    """The lowest and highest place, with room to spare. Very few may lie beyond."""
    extent = np.quantile(places, [1e-4, 1 - 1e-4], axis=0) + np.outer([-margins, margins], _MARGIN)
    extent[:, LOG_SPREAD] *= design.spread_columns.size > 0 or design.spread_of.max() >= 0
    return extent
