"""The groups' posteriors as the model has them, where no sampling design says otherwise."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.data.responses import Responses
from lib.fits.regression.effects import Regression
from lib.models.items import ItemModel
from lib.posterior.blocks import spaced_draws
from lib.posterior.grouped.likelihoods import GroupLikelihoods
from lib.posterior.suppliers.groups import GroupCurves
from lib.posterior.suppliers.items import ItemPosteriors
from lib.posterior.waist import Limits
from lib.sampler.draws import Draws
from lib.sampler.items.tallies import Tallies
from lib.sampler.regression.design import Design
from lib.sampler.regression.layout import Cells

_STEADY, _LINKED_EFFORT = 0.1, 12


class GroupEvidence(NamedTuple):
    """Each group's tie class, the classes' curves, and the groups' population at the same draws."""

    classes: IntArray
    curves: GroupCurves
    population: Draws


def normal_population(means: FloatArray, sds: FloatArray) -> Draws:
    """One chain of normals."""
    means, sds = means.reshape(1, -1, 1), sds.reshape(1, -1, 1)
    return Draws(weights=np.ones_like(means), means=means, sds=sds, log_likelihood=0 * sds[..., 0])


def modelled_groups(
    responses: Responses,
    model: ItemModel,
    reduced: tuple[Tallies, IntArray],
    regression: Regression,
    limits: Limits,
) -> GroupEvidence:
    """A group's value is its mean θ at average covariates, on the forms that it took."""
    draws, design = regression.draws, regression.terms.design
    cells, _ = regression.terms.cells(reduced[1])
    given = responses.scores, responses.max_scores, model, draws.without_effects
    likelihoods = GroupLikelihoods(ItemPosteriors(*given, reduced=reduced), design, cells, draws)
    # Where the scale or a link is in doubt, the draws differ more, and so more are needed.
    linked = len(regression.terms.forms.names) > 1 or regression.origin(limits).std() > _STEADY
    index = spaced_draws(draws, likelihoods.affordable_draws(_LINKED_EFFORT if linked else 1))
    members, classes = _tie_classes(design, cells)
    origin, mean, sd = (
        x.reshape(-1, 1)[index]
        for x in (regression.origin(limits), draws.effect_mean, draws.effect_sd)
    )
    forms = regression.form_effects(index)
    curves = GroupCurves(
        likelihoods.knots[members],
        likelihoods.at(index)[:, members],
        *np.broadcast_arrays(origin + forms[:, members], mean, sd),
    )
    centre = origin + mean + forms.mean(axis=1, keepdims=True)
    population = normal_population(centre, np.hypot(sd, forms.std(axis=1, keepdims=True)))
    return GroupEvidence(classes, curves, population)


def _tie_classes(design: Design, cells: Cells) -> tuple[IntArray, IntArray]:
    """One group of each class, and each group's class, by a fingerprint of its cells."""
    columns = np.column_stack([design.columns, design.spread_columns])
    angles = np.einsum("pk,k->p", columns, np.sqrt(np.arange(columns.shape[1]) + np.pi))
    marks = np.sin(angles[cells.profile] + np.sqrt(cells.tie_class + np.pi))
    keys = np.bincount(design.group[cells.profile], cells.sizes * marks)
    _, members, classes = np.unique(keys, return_index=True, return_inverse=True)
    return members, classes
