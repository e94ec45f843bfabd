"""What a fit to item responses holds: its draws, their scale, and everybody's posterior."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import FloatArray, IntArray
from lib.data.responses import Responses
from lib.dependence.given import Bundles
from lib.dependence.result import Dependence
from lib.fits.answers.information import w_bar_over_forms
from lib.fits.answers.item_parameters import ItemParameters
from lib.fits.answers.statuses import statuses
from lib.fits.base import BaseFit
from lib.fits.calibrated.calibration import Calibration
from lib.fits.core import Reliability, Settings
from lib.fits.regression.designed import Designed
from lib.fits.regression.effects import Regression
from lib.fits.regression.terms import Terms
from lib.fits.standards import Standards
from lib.linking.anchors import Anchors
from lib.linking.link import Link
from lib.linking.matching import check_tops
from lib.models.items import ItemModel, Items
from lib.models.priors import Prior
from lib.posterior.item_fit import FittedItems, item_fit
from lib.posterior.moments import Averages, averages
from lib.posterior.population import population_moments, standard_scale
from lib.posterior.suppliers.conditioned import ConditionedPosteriors
from lib.posterior.suppliers.items import ItemPosteriors, mean_noise
from lib.posterior.suppliers.noise import Noise, without_noise
from lib.posterior.waist import UNLIMITED, Limits
from lib.sampler.draws import ItemDraws
from lib.sampler.items.tallies import Tallies, reduce_responses
from lib.survey.units import row_clusters


def reported_range(draws: ItemDraws, max_scores: IntArray, settings: Settings) -> Limits:
    """The range that the items, at their posterior means, can measure; if the settings ask."""
    if settings.limits is None:
        return UNLIMITED
    return Limits(*draws.mean_items(max_scores).measurable_range())


class ItemCore(BaseFit):
    """Responses, with the draws of their items and populations."""

    draws: ItemDraws

    def __init__(
        self,
        responses: Responses,
        model: ItemModel,
        prior: str | Prior,
        draws: ItemDraws,
        settings: Settings,
        reduced: tuple[Tallies, IntArray] | None = None,
        dependence: Dependence | None = None,
        terms: Terms | None = None,
        regression: Regression | None = None,
    ) -> None:
        """`reduced` is the result of `reduce_responses`, for a caller who has it already."""
        self._reduced, self.dependence = reduced, dependence or Dependence(responses.items)
        self.responses, self.model, self.prior, self.settings = responses, model, prior, settings
        self.draws, self.standards = draws, Standards()
        self.ids, self.has_ids, self.extras = responses.ids, responses.has_ids, responses.extras
        self.terms, self.regression = terms or Terms.plain(responses), regression
        self.sample = self.terms.sample
        self._regrouped: dict[bytes, Self] = {}

    def changed(self, **parts: Any) -> Self:
        """A fit with some of the constructor's arguments, such as `draws`, replaced."""
        names = ("responses", "model", "prior", "draws", "settings", "dependence", "terms")
        own: dict[str, Any] = {name: getattr(self, name) for name in (*names, "regression")}
        other = type(self)(**{**own, "reduced": self._reduced, **parts})
        other.link = self.link
        return other

    def rescaled(self, stretch: FloatArray, shift: FloatArray) -> Self:
        """The same fit under θ → stretch · θ + shift, with both given as (chain, draw)."""
        regression = self.regression and self.regression.rescaled(stretch, shift)
        return self.changed(draws=self.draws.rescaled(stretch, shift), regression=regression)

    def on_its_scale(self) -> Self:
        """A fit as the sampler reported it, moved to the scale that its settings name."""
        if self.settings.scale == "reporting":
            return self
        return self.rescaled(*standard_scale(self.population, self.limits))

    def linked_to(self, anchors: Anchors | None) -> Self:
        """A fit that has finished sampling, with its linking error.

        The error is added last, because its independent draws would hide slow chains.
        """
        if anchors is None:
            return self
        check_tops(self.fitted_items(), anchors)
        weights = self.sample.weights if self.sample else None
        clusters = row_clusters(self.sample)
        link = Link.of(self.fitted_items(), anchors, self.settings.seed, weights, clusters)
        linked = self.rescaled(link.stretch, link.shift)
        linked.link = link
        return linked

    @cached_property
    def unconditioned(self) -> Self:
        """The same fit, with everybody scored against the pooled population."""
        if not self.settings.conditioned:
            return self
        return self.changed(settings=replace(self.settings, conditioned=False))

    @cached_property
    def pooled_posteriors(self) -> ItemPosteriors:
        """Every tie class's posterior against the pooled population, draw by draw."""
        given = self.responses.scores, self.responses.max_scores, self.model, self.population
        return ItemPosteriors(*given, limits=self.limits, noise=self.noise, reduced=self._reduced)

    @cached_property
    def conditioned_posteriors(self) -> ItemPosteriors | ConditionedPosteriors:
        """Everybody's posterior given their group, covariates and form, draw by draw."""
        if self.regression is None:
            return self.pooled_posteriors
        return self._designed.populations.posteriors

    @cached_property
    def _designed(self) -> Designed:
        given = self.pooled_posteriors, self.population, self._mean_noise
        return Designed.of(self.terms, self.regression, *given)

    @property
    def posteriors(self) -> ItemPosteriors | ConditionedPosteriors:
        """Every tie class's posterior, draw by draw."""
        return self.conditioned_posteriors if self.settings.conditioned else self.pooled_posteriors

    @cached_property
    def limits(self) -> Limits:
        """The range within which θ is reported, as `low` and `high`; infinite if there is none."""
        return reported_range(self.draws, self.responses.max_scores, self.settings)

    @property
    def bundles(self) -> Bundles:
        """The items of each bundle that was found or given, by its name; see `dependence`."""
        return self.dependence.bundles

    @property
    def anchors(self) -> Anchors | None:
        """The items that hold this fit to an earlier scale, if any do. `lib.fit` takes them."""
        return self.link.anchors if self.link else None

    @cached_property
    def sitting_sds(self) -> FloatArray:
        """The SD of what a sitting measures, the trait and its noise, as (chain, draw)."""
        return population_moments(self.draws, self.limits)[1]

    @cached_property
    def noise(self) -> Noise | None:
        """What the bundles and the day add to θ at each draw; None if they add nothing."""
        return self.dependence.noise(self.draws, self.sitting_sds)

    @cached_property
    def _calibration(self) -> Calibration:
        responses, scores = self.responses, self.responses.scores
        reduced = self._reduced or reduce_responses(scores, responses.max_scores, self.model)
        return Calibration(responses, self.model, self.prior, self.terms, reduced, self.anchors)

    @cached_property
    def _mean_noise(self) -> FloatArray | None:
        if self.noise is None:
            return None
        return mean_noise(self.noise, self.responses.scores, *self._calibration.reduced)

    @cached_property
    def population(self) -> ItemDraws:
        """The draws with the G of θ. That in `draws` includes the `noise`."""
        noise = self._mean_noise
        return self.draws if noise is None else without_noise(self.draws, noise)

    @property
    def classes(self) -> IntArray:
        """The tie class of each input row; -1 for a person with no answers."""
        return self.posteriors.classes

    @cached_property
    def status(self) -> NDArray[np.object_]:
        """For each input row "ok", "extreme_score", "few_answers" or "no_answers"."""
        return statuses(self.responses)

    @cached_property
    def averages(self) -> Averages:
        """Each tie class's posterior mean, variance and expected rank, over all draws."""
        return averages(self.posteriors)

    @cached_property
    def mean_items(self) -> Items:
        """The items at their posterior means."""
        return self.draws.mean_items(self.responses.max_scores)

    @cached_property
    def reliability(self) -> Reliability:
        """The empirical reliability; and w̄, over the central 99.9 % of G and the forms taken."""
        if self.link:  # An error that moves everybody alike tells nobody apart less well.
            unlinked = self.rescaled(1 / self.link.stretch, -self.link.shift / self.link.stretch)
            unlinked.link = None
            return unlinked.reliability
        scores = self.responses.scores
        w_bar = w_bar_over_forms(self.mean_items, self.draws, self.limits, scores, self.classes)
        if self.noise is not None:  # The noise moves from the trait's variance to the error's.
            w_bar *= float(np.mean(self._population_moments[1] ** 2) / np.mean(self.sitting_sds**2))
        return Reliability(self._empirical_reliability(), w_bar)

    @cached_property
    def _one_sitting_reliability(self) -> float:
        if not self.dependence.day_variance:
            return self.reliability.empirical
        return self._reliability_with(replace(self.dependence, day_variance=0.0))

    def _reliability_with(self, dependence: Dependence) -> float:
        other = self.changed(dependence=dependence)
        return other.reliability.empirical if self.link else other._empirical_reliability()

    @property
    def _parameters(self) -> ItemParameters:
        return ItemParameters(self.responses, self.model, self.draws)

    def items(self) -> pd.DataFrame:
        """One row for each item: its parameters with their posterior SDs, and how well it fits.

        Partial-credit items also have `step_1`, `step_2`, ... `item_rest` is the correlation with
        the rest of the test; for the other statistics see `lib.posterior.item_fit.item_fit`.
        `bundle` is the one of `bundles` that holds the item, and is empty if none does. An anchored
        fit adds `anchor`, and an anchor's `drift` in difficulty with its `drift_sd`.

        >>> import lib
        >>> items = lib.fit(lib.datasets.load("lsat7"), prior="gaussian").items()
        >>> items.loc[items.difficulty.idxmax(), "item"]
        'Q4'
        """
        table = self._parameters.table(item_fit(self))
        if self.link:
            table = table.join(self.link.columns(self.responses.items))
        holder = {item: name for name, items in self.bundles.items() for item in items}
        return table.assign(bundle=[holder.get(item, "") for item in self.responses.items])

    def fitted_items(self) -> FittedItems:
        """The responses and the items' draws."""
        forms = self.terms.forms
        populations = forms.of_row if len(forms.names) > 1 else None
        return FittedItems(self.responses, self.draws, populations, forms.verdict == "routed")
