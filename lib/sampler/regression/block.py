"""The block of a latent regression: the items, the slopes, and the groups' effects.

A position lists the items' coordinates, the slopes and the spread slopes, which trajectories move.
Then come the four `scalars` below, the groups' effects and their log spreads, which `sweep` moves.

The effects are held with mean zero, and G where the persons are. The prior on G is for the
population at `CENTRE`, the mean of the effects' own population, so that number joins the gauge.
The priors of the effects and slopes are on the working scale, where the mean slope is one.
"""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel
from lib.models.priors import EFFECT_PRIOR
from lib.sampler.gauge import Gauge
from lib.sampler.items.anchoring import ItemPriors
from lib.sampler.items.coordinates import add_item_prior, unpack
from lib.sampler.items.curves import Parameters
from lib.sampler.items.gradient import add_traits, gradient_but_for_traits
from lib.sampler.items.likelihood import Evaluation
from lib.sampler.regression.cells import Corners, count_persons, total_profiles
from lib.sampler.regression.design import Design, Effects, write_places
from lib.sampler.regression.sheets import (
    BY_SHIFT,
    BY_SPREAD,
    Sheets,
    evaluate_curves,
    fill,
    tabulate,
    write_persons,
)
from lib.sampler.seam import Marginal, block_gradient, move_to

PIVOT, CENTRE, EFFECT_SD, LOG_SPREAD_SD = range(4)

_SLOPE_VARIANCE, _SPREAD_SLOPE_VARIANCE = EFFECT_PRIOR.slope, EFFECT_PRIOR.log_spread


def tail_length(design: Design) -> int:
    """The number of a position's coordinates after the items'."""
    return _tail_ends(design)[-1]


def _tail_ends(design: Design) -> list[int]:
    widths = design.columns.shape[1], design.spread_columns.shape[1]
    return np.cumsum([*widths, 4, design.n_groups, design.spread_of.max() + 1]).tolist()


def split_tail(design: Design, positions: FloatArray) -> tuple[Effects, FloatArray]:
    """Views of the effects and the scalars, along the last axis of positions or of their tails."""
    tails = positions[..., -tail_length(design) :]
    slopes, spread_slopes, scalars, *of_groups = np.split(tails, _tail_ends(design)[:-1], axis=-1)
    return Effects(slopes, spread_slopes, *of_groups), scalars


class GroupFacts(NamedTuple):
    """What the sweep needs to know of the design, which has been whitened."""

    sizes: FloatArray
    centres: FloatArray  # (group, slope): the means of the columns
    within: FloatArray  # by slope: the sum of squares about those means
    error_variance: float  # a typical person's


class RegressionBlock(NamedTuple):
    """The parameters at a chain's position, and the room in which their likelihood is evaluated."""

    prior: ItemPriors
    parameters: Parameters
    by_parameter: Parameters
    design: Design
    groups: GroupFacts
    tail: FloatArray  # `effects` and `scalars` are views of it
    effects: Effects
    scalars: FloatArray
    sheets: Sheets
    corners: Corners
    persons: Evaluation  # its rows are those of `write_persons`, each with an integral of one
    ones: Marginal
    by_profile: FloatArray
    by_group: FloatArray  # (current or proposed, group, total)
    spare: FloatArray  # (group or slope, 4)

    @classmethod
    def blank(
        cls, prior: ItemPriors, design: Design, sheets: Sheets, error_variance: float
    ) -> "RegressionBlock":
        """Room for a whitened design."""
        tail, curves = np.full(tail_length(design), np.nan), sheets.curves.likelihood
        centres = design.group_means(design.columns)
        within = np.einsum("p,pk->k", design.sizes, (design.columns - centres[design.group]) ** 2)
        by_row, by_node = map(np.ones, curves.shape)
        persons = curves._replace(rows=np.empty(curves.shape), counts=by_row)
        return cls(
            prior,
            Parameters.blank(sheets.tallies),
            Parameters.blank(sheets.tallies),
            design,
            GroupFacts(design.group_sizes, centres, within, error_variance),
            tail,
            *split_tail(design, tail),
            sheets,
            Corners.blank(),
            sheets.curves._replace(likelihood=persons),
            Marginal(np.empty((0, 0)), by_node, by_row, np.empty(0)),
            by_profile=np.empty((len(design.group), 5)),
            by_group=np.empty((2, design.n_groups, 5)),
            spare=np.empty((max(centres.shape), 4)),
        )


@move_to.register(RegressionBlock)
@bare_kernel
def _move_to(block: RegressionBlock, position: FloatArray) -> Gauge:
    sheets, tail = block.sheets, block.tail
    gauge = unpack(sheets.tallies, position, block.parameters)
    constant = evaluate_curves(sheets, block.parameters)
    # Without slopes of either kind, a whole trajectory leaves the counts as they are.
    moved, start = sheets.tallies.has_slopes, len(position) - len(tail)
    for i in range(len(tail)):
        moved |= tail[i] != position[start + i]
        tail[i] = position[start + i]
    if moved:
        sheets.pivot[0] = block.scalars[PIVOT]
        write_places(block.design, block.effects, sheets.places)
        count_persons(sheets, block.corners)
    fill(sheets, np.int64(0))
    for r in range(len(sheets.log_scales)):
        constant += sheets.likelihood.counts[r] * sheets.log_scales[r]
    sheets.likelihood.constant[0] = constant
    return Gauge(gauge.scale, gauge.shift - block.scalars[CENTRE])


@block_gradient.register(RegressionBlock)
@bare_kernel
def _block_gradient(
    block: RegressionBlock, fitted: Marginal, gauge: Gauge, by_gauge: Gauge, gradient: FloatArray
) -> float:
    sheets, items, by_item = block.sheets, block.parameters, block.by_parameter
    tallies, (slopes, spread_slopes, _, _) = sheets.tallies, block.effects
    write_persons(sheets, fitted.mass, fitted.marginals, block.persons.likelihood.rows)
    gradient_but_for_traits(tallies, items, block.persons, block.ones, by_item)
    needs_traits = tallies.has_slopes and not tallies.has_guessing
    if needs_traits or len(slopes):
        tabulate(sheets, fitted.mass, np.int64(0), np.bool_(False))
        total_profiles(sheets, block.corners, block.by_profile)
    if needs_traits:
        add_traits(tallies, sheets.curves, by_item.slopes)
    own = Gauge(gauge.scale, gauge.shift + block.scalars[CENTRE])
    value = add_item_prior(tallies, block.prior, items, own, by_item, by_gauge, gradient)

    start = len(items.intercepts) + len(items.slopes) * (tallies.has_slopes + tallies.has_guessing)
    design, totals, rest = block.design, block.by_profile, gradient[start:]
    value += _slope_gradient(slopes, _SLOPE_VARIANCE, design.columns, totals[:, BY_SHIFT], rest)
    return value + _slope_gradient(
        spread_slopes,
        _SPREAD_SLOPE_VARIANCE,
        design.spread_columns,
        totals[:, BY_SPREAD],
        rest[len(slopes) :],
    )


@bare_kernel
def _slope_gradient(
    slopes: FloatArray, variance: float, columns: FloatArray, by_place: FloatArray, out: FloatArray
) -> float:
    """Return the slopes' log prior, and write the log posterior's gradient in them."""
    value = 0.0
    for k in range(len(slopes)):
        value -= slopes[k] ** 2 / (2 * variance)
        out[k] = -slopes[k] / variance
    for p in range(len(by_place) if len(slopes) else 0):
        for k in range(len(slopes)):
            out[k] += columns[p, k] * by_place[p]
    return value
