"""A fit to item responses."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import FloatArray, IntArray
from lib.auditing.answers import audit_answers
from lib.auditing.result import Audit
from lib.data.responses import Responses
from lib.dependence import wording
from lib.dependence.given import Bundles
from lib.dependence.result import Dependence
from lib.errors import InputError, check_count, check_option, check_type
from lib.fits.answers import anchored, newcomers, packing, raw_scores
from lib.fits.answers.allowance import Reliabilities, allowance
from lib.fits.answers.information import forms_taken, w_bar_over_forms
from lib.fits.answers.item_parameters import ItemParameters
from lib.fits.answers.statuses import counts, statuses
from lib.fits.answers.typical_forms import typical_forms
from lib.fits.base import BaseFit
from lib.fits.core import Reliability, Settings
from lib.fits.grouping.building import league_of_groups
from lib.fits.grouping.calibration import Calibration, Sampled
from lib.fits.grouping.designed import Designed
from lib.fits.grouping.league import GroupFit
from lib.fits.grouping.packing import pack_terms, unpack_terms
from lib.fits.grouping.regression import Regression
from lib.fits.grouping.terms import Groups, Terms
from lib.fits.kind import BlanksInDoubt, FittedForms, Packed, Saved, Scorer, ShownInput
from lib.fits.standards import SelectionLike, Standards, TiersLike
from lib.fits.stopping import Run
from lib.headings import Names
from lib.linking.anchors import Anchors
from lib.linking.gain import Gain, gain
from lib.linking.link import Link
from lib.linking.matching import check_tops
from lib.models.items import ItemModel, Items, item_model
from lib.models.priors import Prior
from lib.posterior.blocks import spaced_draws
from lib.posterior.groups import check_draws, member_means
from lib.posterior.item_fit import FittedItems, item_fit, log_ratio_given_form
from lib.posterior.membership import ColumnLike
from lib.posterior.moments import Averages, averages
from lib.posterior.population import population_moments, standard_scale
from lib.posterior.suppliers.conditioned import ConditionedPosteriors
from lib.posterior.suppliers.items import ItemPosteriors, mean_noise, pattern_log_likelihood
from lib.posterior.suppliers.noise import Noise, without_noise
from lib.posterior.table import interval_ends
from lib.posterior.waist import UNLIMITED, Limits
from lib.readers.reading import as_new_responses
from lib.sampler.draws import ItemDraws
from lib.sampler.items.tallies import Tallies, reduce_responses
from lib.sampler.run.warmup import WARMUP

_SCALES = {
    "reporting": "logits; 0 is the mean item difficulty, not the mean person",
    "standard": "the population has mean 0 and SD 1",
    "anchored": "logits, on the scale of the anchors",
}
_SCORING = (
    "scored against the pooled population, so equal answers get equal results",
    "scored against their own group, covariates and form, so equal answers may not tie",
)
_DRAWS_FOR_RAW_SCORE = 200


def reported_range(draws: ItemDraws, max_scores: IntArray, settings: Settings) -> Limits:
    """The range that the items, at their posterior means, can measure; if the settings ask."""
    if settings.limits is None:
        return UNLIMITED
    return Limits(*draws.mean_items(max_scores).measurable_range())


class Fit(BaseFit):
    """The posterior of an item-response model, as `lib.fit` returns it.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("verbal_aggression"))
    >>> fit.converged, fit.reliability.empirical < 0.8
    (True, True)
    """

    draws: ItemDraws

    kind, called, noun = "responses", "a fit to item responses", "person"
    allows_for = (
        "the luck of the items. They do not allow for what the test leaves out or, unless a retest "
        "reliability was stated, for a bad day."
    )
    draw_axes: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "steps": ("step",),
        "discrimination": ("item",),
        "guessing": ("item",),
    }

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
        self._regrouped: dict[bytes, Fit] = {}

    def changed(self, **parts: Any) -> "Fit":
        """A fit with some of the constructor's arguments, such as `draws`, replaced."""
        names = ("responses", "model", "prior", "draws", "settings", "dependence", "terms")
        own: dict[str, Any] = {name: getattr(self, name) for name in (*names, "regression")}
        other = Fit(**{**own, "reduced": self._reduced, **parts})
        other.link = self.link
        return other

    def rescaled(self, stretch: FloatArray, shift: FloatArray) -> "Fit":
        """The same fit under θ → stretch · θ + shift, with both given as (chain, draw)."""
        regression = self.regression and self.regression.rescaled(stretch, shift)
        return self.changed(draws=self.draws.rescaled(stretch, shift), regression=regression)

    def on_its_scale(self) -> "Fit":
        """A fit as the sampler reported it, moved to the scale that its settings name."""
        if self.settings.scale == "reporting":
            return self
        return self.rescaled(*standard_scale(self.population, self.limits))

    def linked_to(self, anchors: Anchors | None) -> "Fit":
        """A fit that has finished sampling, with its linking error.

        The error is added last, because its independent draws would hide slow chains.
        """
        if anchors is None:
            return self
        check_tops(self.fitted_items(), anchors)
        weights = self.sample.weights if self.sample else None
        link = Link.of(self.fitted_items(), anchors, self.settings.seed, weights)
        linked = self.rescaled(link.stretch, link.shift)
        linked.link = link
        return linked

    @cached_property
    def unconditioned(self) -> "Fit":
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

    def gain(self, earlier: "Fit", level: float = 0.9) -> Gain:
        """The population's mean, less that of the `earlier` fit from which the anchors came.

        Each fit's own interval includes the error of the earlier calibration, so the two cannot
        simply be combined. Here it counts once, as does the anchors' drift.

        >>> import lib
        >>> answers = lib.datasets.load("lsat7")
        >>> earlier = lib.fit(answers.take(range(0, 1000, 2)), prior="gaussian")
        >>> later = lib.fit(answers.take(range(1, 1000, 2)), prior="gaussian", anchors=earlier)
        >>> found = later.gain(earlier)
        >>> found.lower < 0 < found.upper
        True
        """
        check_type("earlier", earlier, Fit, "the fit that gave the anchors")
        if self.link is None:
            raise InputError("A gain needs one scale. Fit the later answers with --anchors.")
        now, then = ((each.fitted_items(), each.limits) for each in (self, earlier))
        return gain(self.link, now, then, level)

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

    def slopes(self, level: float = 0.9) -> pd.DataFrame:
        """One row for each covariate: how much θ rises with one unit of it, with an interval.

        A category is compared with its column's first, in alphabetical order.

        >>> import lib
        >>> fit = lib.fit(lib.datasets.load("pisa_reading"), groups="idschool", covariates="hisei")
        >>> bool(fit.slopes().lower[0] > 0)
        True
        """
        if self.regression is None or not self.terms.covariates.names:
            raise InputError("This fit has no covariates, and so no slopes. Pass --covariates.")
        return self.regression.slope_table(self._designed.slopes, level)

    def plausible_values(self, n: int = 10, seed: int | None = None) -> pd.DataFrame:
        """`id` and `pv_1`, `pv_2`, ...: `n` joint draws of every row's θ, for further analysis.

        They are conditioned on the fit's groups, covariates, forms and clusters, so differences
        in those are not shrunken; differences in anything else are. Analyse each column, and
        combine the results by Rubin's rules. They are not scores for individuals.

        >>> import lib
        >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian")
        >>> list(fit.plausible_values(3))
        ['id', 'pv_1', 'pv_2', 'pv_3']
        """
        return self._designed.plausible_table(self.ids, n, self._generator(seed))

    def survey_means(
        self,
        by: ColumnLike | None = None,
        *,
        level: float = 0.9,
        n: int = 20,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """The weighted mean of `n` plausible values, overall or `by` group, as agencies publish it.

        `se` combines `se_sampling`, from the clusters or replicate weights, with `se_imputation`
        by Rubin's rules. The interval is from t with `df` degrees of freedom, and is a little
        wider where clusters are few. Unlike those of `groups`, the means are neither drawn together
        afterwards nor adjusted for covariates. Other groups than the fit's need a refit, as there.

        >>> import lib
        >>> fit = lib.fit(lib.datasets.load("pisa_reading"), clusters="idschool")
        >>> means = fit.survey_means()
        >>> bool(means.se_sampling[0] > means.se_imputation[0])
        True
        """
        interval_ends(level)
        check_count("n", n, 2)
        rng, fitted = self._generator(seed), self if by is None else self.grouped_by(by)
        return fitted._designed.means(by is not None, n, level, rng)

    def groups(
        self,
        by: ColumnLike | None = None,
        *,
        of: str = "population",
        level: float = 0.9,
        draws: int = 1000,
        seed: int = 1,
    ) -> pd.DataFrame:
        """One row for each group: its mean θ, and that mean's rank, where 1 is the lowest.

        `by` is a column's name or a value for each row; by default, the fit's own `groups`. If the
        fit has other groups or none, the model is fitted again with these, once.

        By default a mean is `of` the "population" that a group's persons stand for, such as the
        pupils whom a school might teach. With covariates it is the mean at average covariates, so
        the ranks are by value added. With "members" it is the mean of the very persons who were
        tested, from `draws` joint draws of them all, with this `seed`.

        >>> import lib
        >>> fit = lib.fit(lib.datasets.load("pirls"), groups="country")
        >>> fit.groups()[["group", "n", "rank_lower", "rank_upper"]]
          group    n  rank_lower  rank_upper
        0   AUT  968           1           2
        1   DEU  809           3           4
        2   FRA  901           1           2
        3   NLD  802           3           4
        """
        check_option("of", of, ("population", "members"))
        interval_ends(level)
        check_draws(draws, seed)
        fitted = self.grouped_by(by)
        found = fitted.terms.groups
        assert found is not None
        if of == "population":
            return fitted._group_league.table(level).assign(group=found.labels)
        own = fitted.changed(settings=replace(fitted.settings, conditioned=True))
        labels = found.labels[found.of_row]
        return member_means(own, labels, level=level, draws=draws, seed=seed)

    def group_league(self, by: ColumnLike | None = None) -> GroupFit:
        """A fit whose units are the groups of `groups`, for `lib.select`, `lib.tiers` or a report.

        >>> import lib
        >>> fit = lib.fit(lib.datasets.load("pirls"), groups="country")
        >>> lib.tiers(fit.group_league()).persons.tier.nunique()
        2
        """
        return self.grouped_by(by)._group_league

    def grouped_by(self, by: ColumnLike | None, keyword: str = "by") -> "Fit":
        """This fit if it has these groups, and otherwise the same model fitted with them."""
        own = self.terms.groups
        if by is None and own is None:
            raise InputError('Say which groups: give the name of a column, such as "school".')
        if by is None:
            return self
        groups = Groups.of(self.responses, by, keyword)
        if own and np.array_equal(own.of_row, groups.of_row) and own.labels.equals(groups.labels):
            return self
        key = groups.of_row.tobytes() + repr((groups.column, groups.labels.tolist())).encode()
        if key not in self._regrouped:
            self._regrouped[key] = self._fitted_again(groups)
        return self._regrouped[key]

    def _fitted_again(self, groups: Groups) -> "Fit":
        """With the same bundles, and as many draws if these did not meet the stopping rule."""
        settings, (chains, draws) = self.settings, self.draws.shape
        terms = Terms.of(self.responses, groups, self.terms.covariates, settings.forms, self.sample)
        length = None if self.converged else max(draws, 20)
        run = Run(settings.seed, chains, length, settings.warmup or WARMUP, "raise")

        def as_fit(sampled: Sampled) -> Fit:
            ran = replace(settings, restarts=sampled.restarts)
            found = {"draws": sampled.draws, "regression": sampled.regression}
            fitted = self.changed(terms=terms, settings=ran, **found)
            fitted.link = None
            return fitted.on_its_scale()

        calibration = self._calibration._replace(terms=terms)
        return calibration.run(run, None, as_fit).linked_to(self.anchors)

    @cached_property
    def _group_league(self) -> GroupFit:
        assert self.regression is not None
        return league_of_groups(self, self.regression, self._calibration.weighted(), self._designed)

    def with_decisions(
        self,
        *,
        level: float | None = None,
        tiers: TiersLike | None = None,
        selection: SelectionLike | None = None,
    ) -> Self:
        """A copy that holds these, in place of any others, for `score` and `save`.

        The fit.nc of a report holds that report's.
        """
        decided = copy(self)
        decided.standards = Standards().updated(self, level, tiers, selection)
        return decided

    def score(
        self,
        new: object,
        level: float | None = None,
        *,
        tiers: TiersLike | None = None,
        selection: SelectionLike | None = None,
    ) -> pd.DataFrame:
        """Score new persons against the fitted items and G, which they do not change.

        `new` is a file, a DataFrame, an array or `Responses`; for reading options, pass
        `lib.read_responses(new, like=fit.responses, ...)`.

        Items are matched by name, and the answers are read as the fitted ones were: by the same id
        column, codes, key, reversals, full marks, booklets and meaning of a blank. Nobody's result
        depends on who else is new. Each newcomer is ranked alone among the fitted persons, from 1,
        the lowest, to one more than their number. The columns are those of `persons`, but for CB
        and GR, which belong to a whole ensemble; `attrs["notes"]` says how the answers were read.

        The twin of a fitted person gets that person's θ. A newcomer beyond all the fitted persons
        is also evidence on G's tails, and gets about what a fit that included them would give.

        `level`, `tiers` and `selection` are by default those of `with_decisions`, or else 0.9 and
        none. The last two add columns:

        - `tier`: that of the fitted persons who are nearest in expected rank.
        - `probability`: of the selection's target. For `top=k` or `bottom=k`, that the newcomer
          would be among the k if added alone: to the group named in the column `by`, if any.
        - `decision`: if the rule is a `cost_ratio` alone. Under any other rule the places are
          given out already, and a newcomer would take somebody's.

        >>> import lib, pandas as pd
        >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian")
        >>> late = pd.DataFrame({"Q1": [0, 1], "Q2": [0, 1], "Q3": [0, 1], "Q4": [0, None]})
        >>> new = fit.score(late, selection=lib.select(fit, below_score=3.5))
        >>> new.n_answered.tolist(), new.decision.tolist()
        ([4, 3], ['selected', 'not selected'])
        """
        return newcomers.score(
            self.unconditioned, new, self.standards.updated(self, level, tiers, selection)
        )

    @property
    def title(self) -> str:
        """One line that says what was fitted."""
        size = f"{self.n_persons:,} persons × {self.responses.n_items:,} items"
        return f"{self.model.title} model: {size}"

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        sizes = self.posteriors.sizes
        design = (
            f"{self.responses.missing_share:.1%} of answers missing; {len(sizes):,} tie classes, "
            f"the largest of {sizes.max():,}"
        )
        scale = _SCALES["anchored" if self.link else self.settings.scale]
        if self.settings.limits:
            scale += "; θ is reported from {:.1f} to {:.1f}, the measurable range".format(
                *self.limits
            )
        return [
            ("Design", design),
            ("Scale", scale),
            *([self.link.fact(self.responses.n_items)] if self.link else []),
            *([("Forms", self.terms.forms.note)] if self.terms.forms.note else []),
            *([("Sample", repr(self.sample))] if self.sample else []),
            *(self.regression.facts(self.limits) if self.regression else []),
            *([("Persons", _SCORING[self.settings.conditioned])] if self.regression else []),
            *wording.facts(self.dependence, self.n_persons),
            *super().facts(),
        ]

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a reader should know before using the results, and how the data were read."""
        found = list(self.link.cautions if self.link else ())
        if self.settings.limits is None:
            (low, high), mean = self.mean_items.measurable_range(), self.averages.mean
            if count := self.posteriors.sizes[(mean < low) | (mean > high)].sum():
                found.append(
                    f"{count:,} have an estimate beyond the range that the test can measure. The "
                    "prior's tails set those, and with them CB, GR and both reliabilities. A fit "
                    "with the default limits has none."
                )
        return (*found, *super().cautions)

    # What `FitKind` asks for.

    @property
    def notes(self) -> tuple[str, ...]:
        """How the answers were read, and what was set aside."""
        return self.responses.notes

    @property
    def parts_warning(self) -> str:
        """That the test measures several things, with their items; empty if it does not."""
        return wording.parts(self.dependence)

    @cached_property
    def allowance(self) -> str:
        """What the bundles and any retest reliability cost."""
        independent = one_sitting = self._one_sitting_reliability
        if self.dependence.effects is not None:
            independent = self._reliability_with(Dependence(self.responses.items))
        found = Reliabilities(independent, one_sitting, self.reliability.empirical)
        return allowance(self.dependence, self.n_persons, found)

    @property
    def data_summary(self) -> str:
        """The size of the table, and what became of its blanks."""
        given = self.responses
        left_out = given.missing_share and given.blanks != "wrong"
        return (
            f"{given.n_persons:,} persons and {given.n_items:,} items, with "
            f"{given.missing_share:.1%} of the answers missing."
            + (" A blank is left out, not marked wrong." if left_out else "")
        )

    def input_columns(self) -> dict[str, Any]:
        """The number answered and the raw score."""
        return counts(self.responses)

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """The raw score, and the number answered if that varies."""
        answered = table["n_answered"]
        shown = [ShownInput("Raw score", table["raw_score"].where(answered > 0), whole=True)]
        if answered.nunique() > 1:
            shown.append(ShownInput("Items scored", answered, whole=True))
        return shown

    def unshrunken(self, rows: IntArray) -> dict[str, FloatArray]:
        """The share of the credit earned; and, without guessing, the weighted likelihood."""
        return raw_scores.unshrunken(self.responses.scores[rows], self.mean_items, self.model)

    @property
    def axis_label(self) -> str:
        """The name of θ, with its units."""
        unit = "logits" if self.settings.scale == "reporting" else "population SDs"
        return f"True trait θ, in {unit}"

    def raw_score_at(self, theta: float) -> tuple[float, int]:
        """The expected raw score at `theta`, and the full score."""
        draws = spaced_draws(self.posteriors, _DRAWS_FOR_RAW_SCORE)
        thetas = np.full(len(draws), theta)
        scores = raw_scores.expected_scores(self.fitted_items(), thetas, draws, self.noise)
        return float(scores.mean()), self.responses.full_score

    def cut_at_raw_score(self, keyword: str, score: float) -> tuple[FloatArray, int]:
        """At each draw, the θ with this expected raw score; and the full score."""
        raw_scores.check_score_cut(keyword, score, self.responses, self.mean_items.guessing.sum())
        thetas = raw_scores.thetas_for_score(
            self.fitted_items(), self.posteriors, score, self.noise
        )
        return thetas, self.responses.full_score

    def observations(self) -> np.ndarray:
        """The item scores."""
        return self.responses.scores

    def log_likelihood(self, rows: np.ndarray, index: IntArray) -> FloatArray:
        """That of some patterns of scores at these draws, over G, as (draw, row)."""
        tops = self.responses.max_scores
        return pattern_log_likelihood(rows, tops, self.model, self.draws, index)

    def log_ratio_given_form(self) -> tuple[FloatArray, int]:
        """Each further population has a mean and a spread."""
        return log_ratio_given_form(self.fitted_items()), 2 * (len(self.terms.forms.names) - 1)

    @property
    def unauditable(self) -> str:
        """Nothing: every test has two items or more."""
        return ""

    @property
    def audit_remedy(self) -> str:
        """Name the bundles."""
        return (
            "If some items share a passage or topic, name them all with --bundles. If you know how "
            "well two such tests agree, state it with --retest."
        )

    def audited(self, halves: Names, on: object, rng: np.random.Generator) -> Audit:
        """One half of the items against the other."""
        persons = self.responses if on is None else as_new_responses(on, self.responses)
        found = audit_answers(self, persons, halves, rng)
        if not self.dependence.day_variance:
            return found
        shares = (1 - self.reliability.empirical) / (1 - self._one_sitting_reliability)
        return replace(found, widened=max(shares, 1.0) ** 0.5)

    def own_parameters(self) -> tuple[list[str], list[FloatArray]]:
        """The item parameters that are free, and the main effects."""
        names, values = self._parameters.free()
        more, effects = self.regression.watched(self.limits) if self.regression else ([], [])
        return names + more, values + effects

    def own_variables(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The item parameters, over `item` and `item_step`; and any slopes and SDs of groups."""
        variables, axes = self._parameters.variables()
        more, further = self.regression.variables(self.limits) if self.regression else ({}, {})
        return variables | more, axes | further

    def item_table(self) -> pd.DataFrame:
        """The table of `items`."""
        return self.items()

    @property
    def fixed_item_columns(self) -> tuple[str, ...]:
        """The discrimination, in a model without slopes."""
        return () if self.model.has_slopes else ("discrimination",)

    @property
    def bundle_layers(self) -> tuple[Bundles, ...]:
        """Those of `dependence`."""
        return self.dependence.layers

    def fitted_items(self) -> FittedItems:
        """The responses and the items' draws."""
        forms = self.terms.forms
        populations = forms.of_row if len(forms.names) > 1 else None
        return FittedItems(self.responses, self.draws, populations, forms.verdict == "routed")

    def fitted_forms(self) -> FittedForms:
        """The forms that were taken, with the items and the noise at their posterior means."""
        taken, shares = typical_forms(*forms_taken(self.responses.scores, self.classes))
        noise = self.noise or Noise(None, np.zeros(1), np.zeros(1))
        variances = noise.scales.mean() * noise.by_form(taken), float(noise.common.mean())
        forms = [self.mean_items.only(form) for form in taken]
        return FittedForms(forms, shares, *variances, self.population, self.limits)

    def scorer(self, name: str) -> Scorer:
        """The fit itself."""
        return self

    def regressed(self, groups: str | None) -> "Fit":
        """The fit itself, or the same model fitted with these `groups`."""
        return self if groups is None else self.grouped_by(groups, "groups")

    def blanks_known(self, blanks: str | None) -> bool:
        """Whether the user has said what a blank means. They cannot now contradict the fit."""
        stated = self.responses.blanks
        if blanks is not None:
            check_option("blanks", blanks, ("missing", "wrong"))
            if blanks != (stated or "missing"):
                raise InputError(
                    f"This fit took blanks as {stated or 'missing'}, and the items depend on that. "
                    f"Fit again, to responses.with_blanks({blanks!r})."
                )
        return bool(stated or blanks)

    def blanks_in_doubt(self) -> BlanksInDoubt | None:
        """Those who answered under half of their form, if anybody did."""
        few = np.flatnonzero(self.responses.status == "few_answers")
        if not few.size:
            return None
        taken_as = self.responses.blanks or "missing"
        responses = self.responses.supposing("missing" if taken_as == "wrong" else "wrong")
        return BlanksInDoubt(few, taken_as, self.changed(responses=responses, reduced=None))

    def pack(self) -> Packed:
        """The model, the responses, their bundles and what newcomers are judged by."""
        whole = Packed({}, {"model": self.model.name})
        for part in (
            packing.pack_responses(self.responses),
            packing.pack_dependence(self.dependence),
            packing.pack_standards(self.standards),
            anchored.pack_link(self.link),
            pack_terms(self.terms, self.regression),
        ):
            whole = Packed(whole.arrays | part.arrays, whole.description | part.description)
        return whole

    @classmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""
        arrays, description = saved.arrays, saved.description
        responses = packing.unpack_responses(arrays, description, saved.ids, saved.extras)
        model = item_model(description["model"])
        draws, dependence = saved.draws(ItemDraws), packing.unpack_dependence(arrays, description)
        terms = unpack_terms(arrays, description, responses, draws)
        fit = cls(responses, model, saved.prior, draws, saved.settings, None, dependence, *terms)
        fit.standards = packing.unpack_standards(arrays, description)
        fit.link = anchored.unpack_link(arrays, description, model)
        return fit

    def as_reported(self, level: float, tiers: TiersLike, selection: SelectionLike | None) -> Self:
        """A copy that judges newcomers as the report judged the fitted persons."""
        return self.with_decisions(level=level, tiers=tiers, selection=selection)
