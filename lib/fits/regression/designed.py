"""What a sampling design says of the groups, the slopes and the weighted means."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from lib.arrays import FloatArray
from lib.errors import check_count
from lib.fits.regression.effects import Regression
from lib.fits.regression.modelled import GroupEvidence, normal_population
from lib.fits.regression.terms import Terms
from lib.models.priors import EFFECT_PRIOR
from lib.posterior.blocks import affordable, recycled_draws
from lib.posterior.suppliers.groups import GroupCurves
from lib.posterior.suppliers.items import ItemPosteriors
from lib.sampler.draws import Draws
from lib.survey.design import Sample
from lib.survey.domains import Domains
from lib.survey.hierarchy import draw_groups
from lib.survey.means import mean_table
from lib.survey.moderation import errors_of, share_errors, t_factor
from lib.survey.populations import Populations
from lib.survey.slopes import slope_covariances, with_design_errors
from lib.survey.units import Units, indicators

_MOST_SCORED, _FEW_SCORED = 64, 8
_MOST_BEYOND, _MISFIT_LEVEL = 0.02, 0.1
_GROUP_DRAWS, _FEWEST_DRAWS, _MOST_NUMBERS = 1600, 300, 1_000_000


class _Scored(NamedTuple):
    """The unshrunken scores, on the scale of the items."""

    means: FloatArray  # (draw, group), at a few draws
    misfit: float  # the sum of the groups' squared z of the residuals, averaged over those draws
    residuals: FloatArray  # by person, averaged over those draws, as are the next two
    informations: FloatArray
    inside: FloatArray


def _unmoved(draw: int) -> FloatArray:
    return np.zeros((1, 2))


def _winsorised(means: FloatArray) -> FloatArray:
    """Few persons allow a rare draw of G at which undoing the shrinkage overshoots wildly."""
    low, high = np.quantile(means, [0.25, 0.75], axis=0)
    return means.clip(low - 1.5 * (high - low), high + 1.5 * (high - low))


@dataclass(frozen=True, eq=False)
class Designed:
    """A fit's persons as a sample. Without a design, they were sampled one by one."""

    terms: Terms
    regression: Regression | None
    populations: Populations

    @classmethod
    def of(
        cls,
        terms: Terms,
        regression: Regression | None,
        persons: ItemPosteriors,
        population: Draws,
        noise: FloatArray | None,
    ) -> "Designed":
        """`persons` has the posteriors against the pooled `population`."""
        if regression is not None:
            return cls(terms, regression, regression.populations(persons, noise))
        profile = np.where(terms.scored, 0, -1)
        return cls(terms, None, Populations(persons, population, profile, _unmoved))

    @cached_property
    def groups(self) -> Domains:
        """The fit's groups; or everybody, if it has none."""
        units = Units(self.terms.sample or Sample(self.terms.scored.astype(float)))
        groups = self.terms.groups
        return Domains(units, groups.of_row[units.rows] if groups else 0 * units.rows)

    def plausible_values(self, count: int, rng: np.random.Generator) -> FloatArray:
        """As (count, row)."""
        return self.populations.plausible_values(self.groups.units, self.groups.codes, count, rng)

    def plausible_table(self, ids: np.ndarray, n: int, rng: np.random.Generator) -> pd.DataFrame:
        """The table of `Fit.plausible_values`."""
        check_count("n", n, 1)
        values = self.plausible_values(n, rng)
        return pd.DataFrame({"id": ids} | {f"pv_{k}": x for k, x in enumerate(values, 1)})

    def means(
        self, by_group: bool, count: int, level: float, rng: np.random.Generator
    ) -> pd.DataFrame:
        """The table of `Fit.survey_means`."""
        units, groups = self.groups.units, self.terms.groups if by_group else None
        domains = self.groups if groups else Domains(units, 0 * units.rows)
        table = mean_table(self.plausible_values(count, rng)[:, units.rows], domains, level)
        table.insert(0, "group", groups.labels if groups else ["all"])
        return table

    @cached_property
    def sampling_excess(self) -> float:
        """The variance of the population's mean that its draws leave out.

        They take the persons to be independent, and their covariates to be fixed. The groups'
        shares stay fixed unless clusters were sampled.
        """
        if self.terms.sample is None and not self.terms.covariates.names:
            return 0.0
        groups, units, excesses = self.groups, self.groups.units, []
        everybody = Domains(units, 0 * units.rows)
        draws = affordable(self.populations.posteriors, _FEW_SCORED)
        for scores in self.populations.scores(draws, units.rows):
            residuals = scores.inside * scores.residuals(groups)
            values = scores.mean + residuals
            if not units.clustered:
                values = values - groups.means(values)[groups.codes]
            design = everybody.variances(values) * everybody.shortfall * t_factor(everybody.df) ** 2
            excesses.append(design - everybody.total((everybody.shares * residuals) ** 2))
        return max(float(np.mean(excesses)), 0.0)

    @cached_property
    def _frame(self) -> tuple[FloatArray, FloatArray]:
        """The items' centre and unit at each draw, which carry any linking error."""
        assert self.regression is not None
        draws = self.regression.draws
        unit = np.exp(-np.log(draws.discrimination).mean(axis=2))
        return draws.steps.mean(axis=2).ravel(), unit.ravel()

    @cached_property
    def _scored(self) -> _Scored:
        groups, (centre, unit) = self.groups, self._frame
        draws = affordable(self.populations.posteriors, _MOST_SCORED)
        means, misfit, totals = [], 0.0, np.zeros((3, len(groups.codes)))
        for d, scores in zip(draws, self.populations.scores(draws, groups.units.rows), strict=True):
            residuals = scores.residuals(groups)
            mean = groups.means(scores.mean + scores.inside * residuals)
            means.append((mean - centre[d]) / unit[d])
            informations = scores.reliabilities(groups)[groups.codes] / scores.prior_sd**2
            totals += residuals, informations, scores.inside
            misfit += float(np.sum(groups.means(residuals) ** 2 / self._variances(informations)))
        return _Scored(_winsorised(np.array(means)), misfit / len(draws), *totals / len(draws))

    def _variances(self, informations: FloatArray) -> FloatArray:
        """Those of the groups' means, if persons with this information are sampled one by one."""
        return self.groups.total(self.groups.shares**2 / informations)

    @property
    def overrules_model(self) -> bool:
        """Whether the groups' means must come from `group_evidence`, not from their effects.

        An effect gives its group's mean only if the groups have one shape, within the limits. It
        does not where some have more of a heap, such as pupils who did not try. At a draw from a
        sound model, the misfit is χ² (Johnson, 2007), and its average over draws varies less.
        """
        if self.terms.sample is not None:
            return True
        assert self.regression is not None
        pooled, (low, high) = self.regression.pooled, self.populations.pooled.limits
        beyond = ndtr((low - pooled.means) / pooled.sds) + ndtr((pooled.means - high) / pooled.sds)
        if (pooled.weights * beyond).sum(axis=2).mean() > _MOST_BEYOND:
            return True
        return bool(chdtrc(len(self.groups.sizes), self._scored.misfit) < _MISFIT_LEVEL)

    @cached_property
    def _columns(self) -> FloatArray:
        return self.terms.design.columns[self.terms.profile[self.groups.units.rows]]

    @cached_property
    def slopes(self) -> FloatArray:
        """Draws of the covariates' slopes with any design's errors, as (draw, covariate)."""
        assert self.regression is not None
        draws, count = self.regression.draws, len(self.terms.covariates.names)
        slopes = np.concatenate(draws.slopes)
        if not count or self.terms.sample is None:
            return slopes[:, :count]
        informations = self.terms.weights[self.groups.units.rows] * self._scored.informations
        between = float(np.mean(draws.effect_sd**2)) if self.terms.groups else 0.0
        given = self.groups, self._columns, self._scored.residuals, informations, between
        return with_design_errors(slopes, *slope_covariances(*given))[:, :count]

    def group_evidence(self, centred: bool, rng: np.random.Generator) -> GroupEvidence:
        """A group's value is the weighted mean of its limited θ, at average covariates.

        If `centred`, the scale puts the mean of everybody at zero, without error.
        """
        assert self.regression is not None
        groups, (means, _, residuals, informations, inside) = self.groups, self._scored
        count, covariates = len(groups.sizes), self.slopes.shape[1]
        wanted = int(np.clip(_MOST_NUMBERS // count, _FEWEST_DRAWS, _GROUP_DRAWS))
        index = recycled_draws(self.regression.draws, wanted)
        centre, unit = (x[index, None] for x in self._frame)
        intake = indicators(groups.codes, groups.shares * inside) @ self._columns[:, :covariates]
        estimates = (
            centre + unit * np.resize(means, (wanted, count)) - self.slopes[index] @ intake.T
        )
        # The forms' effects are part of a group's value, so their mix adds to its error.
        of_forms = self.regression.draws.slopes.mean(axis=(0, 1))[covariates:]
        values = inside * (residuals + self._columns[:, covariates:] @ of_forms)
        estimated = groups.covariance(values) if share_errors(groups) else groups.variances(values)
        errors = errors_of(groups, estimated, self._variances(informations / inside**2))
        found = draw_groups(estimates, errors, np.sqrt(EFFECT_PRIOR.effect_sd) * unit.mean(), rng)
        weights = groups.total(groups.units.weights)
        level = np.average(found.means, axis=1, weights=weights) * centred
        curves = GroupCurves.normal(found.means - level[:, None], found.sds)
        population = normal_population(found.centre - level, found.spread)
        return GroupEvidence(np.arange(count), curves, population)
