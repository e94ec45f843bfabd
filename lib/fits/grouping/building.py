"""From a fit with groups to the league of those groups."""

from typing import Protocol

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.data.nouns import Noun
from lib.data.responses import Responses
from lib.fits.core import Settings
from lib.fits.grouping.league import GroupFit, Source
from lib.fits.regression.designed import Designed
from lib.fits.regression.effects import Regression
from lib.fits.regression.modelled import GroupEvidence, modelled_groups
from lib.fits.regression.terms import Terms
from lib.linking.drift import population_offsets
from lib.linking.link import Link
from lib.models.items import ItemModel
from lib.models.priors import Prior
from lib.posterior.item_fit import FittedItems
from lib.posterior.waist import Limits
from lib.sampler.items.tallies import Tallies

_SOURCE_FACTS = ("Groups", "Covariates", "Sample", "Forms", "Scale", "Anchors", "Prior", "Sampling")
_OWN_PERSONS = (
    "from each group's own persons, since the groups may differ in shape, or reach beyond the test"
)


class GroupedFit(Protocol):
    """What the league reads from a fit to item responses."""

    responses: Responses
    model: ItemModel
    prior: str | Prior
    settings: Settings
    link: Link | None

    @property
    def limits(self) -> Limits:
        """The range within which θ is reported."""

    @property
    def failure(self) -> str:
        """Which part of the stopping rule failed, if any did."""

    @property
    def axis_label(self) -> str:
        """The name of θ, with its units after a comma."""

    @property
    def parts_warning(self) -> str:
        """That the test measures several things, if it does."""

    def source_facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""

    def diagnostics(self) -> pd.DataFrame:
        """The stopping rule's table, whose last row is about a person."""

    def fitted_items(self) -> FittedItems:
        """The responses and the items' draws."""


def league_of_groups(
    fit: GroupedFit, regression: Regression, weighted: tuple[Tallies, IntArray], designed: Designed
) -> GroupFit:
    """`weighted` has the tallies as the likelihood counts them."""
    terms = regression.terms
    assert terms.groups is not None
    if designed.overrules_model:
        rng = np.random.default_rng([fit.settings.seed, 1])  # Not the linking error's stream.
        found = designed.group_evidence(fit.settings.scale == "standard", rng)
    else:
        found = modelled_groups(fit.responses, fit.model, weighted, regression, fit.limits)
    facts = [line for line in fit.source_facts() if line[0] in _SOURCE_FACTS]
    if terms.sample is None and designed.overrules_model:
        facts.insert(-2, ("Means", _OWN_PERSONS))
    if terms.covariates.names:
        slopes = zip(terms.covariates.names, designed.slopes.T, strict=True)
        text = "; ".join(f"{x} (slope {b.mean():.3g} ± {b.std(ddof=1):.2g})" for x, b in slopes)
        facts = [(label, text if label == "Covariates" else line) for label, line in facts]
    errors = None
    if len(terms.forms.names) > 1:
        errors = _linking_errors(fit, terms, found)
        found = found._replace(curves=found.curves._replace(offsets=found.curves.offsets + errors))
        text = f"up to {errors.std(axis=0).max():.2f} in a mean, from the shared items' drift"
        facts.insert(-2, ("Linking error", text))
    what = "value added" if terms.covariates.names else "mean"
    named = f' by "{terms.groups.column}"' if terms.groups.column else ""
    ids, sizes = list(map(str, terms.groups.labels)), terms.groups.sizes
    source = Source(
        title=f"League of {len(sizes):,} groups{named}: {what}, {fit.model.title} model",
        axis_label=f"Mean θ{' at average covariates' * bool(terms.covariates.names)},"
        + fit.axis_label.partition(",")[2],
        facts=facts,
        notes=fit.responses.notes,
        failure=fit.failure,
        checks=Source.columns(fit.diagnostics().iloc[:-1]),
        cautions=[*filter(None, [fit.parts_warning]), *(fit.link.cautions if fit.link else ())],
    )
    league = GroupFit(
        ids, sizes, *found[:2], fit.prior, found.population, fit.settings, source, errors
    )
    return league.call_units(Noun.in_heading(terms.groups.column))


def _linking_errors(fit: GroupedFit, terms: Terms, found: GroupEvidence) -> FloatArray:
    """As (draw, class). Groups that took the forms in the same proportions share theirs."""
    assert terms.groups is not None
    rows, forms, weights = terms.scored, terms.forms.of_row, terms.weights
    shares = np.zeros((len(found.classes), len(terms.forms.names)))
    np.add.at(shares, (terms.groups.of_row[rows], forms[rows]), weights[rows])
    shares = (shares / shares.sum(axis=1, keepdims=True))[np.unique(found.classes, True)[1]]
    rng, count = np.random.default_rng(fit.settings.seed), len(found.curves.offsets)
    offsets = population_offsets(fit.fitted_items(), forms, count, rng, weights)
    return np.einsum("df,cf->dc", offsets, shares)
