"""The draws of a latent regression, under the names and in the forms that a fit uses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.fits.regression.terms import Terms
from lib.posterior.grouped.pooling import effects_of, place_moments, pooled
from lib.posterior.population import population_moments
from lib.posterior.suppliers.items import ItemPosteriors
from lib.posterior.suppliers.noise import without_noise
from lib.posterior.table import interval_ends
from lib.posterior.waist import Limits
from lib.sampler.draws import ItemDraws, RegressionDraws
from lib.sampler.regression.design import LOG_SPREAD, Effects, places_of
from lib.survey.populations import Populations

# A small group's results hardly depend on the draws of its own effect, which they integrate out.
_WATCHED_GROUPS, _WATCHED_FROM = 8, 50
_LEAST_LEFT = 0.1  # of a population's variance, once the noise is taken out


def slope_table(names: tuple[str, ...], slopes: FloatArray, level: float) -> pd.DataFrame:
    """Each slope's mean, SD and central interval, from draws as (draw, covariate)."""
    lower, upper = np.quantile(slopes, interval_ends(level), axis=0).reshape(2, -1)
    columns = {"slope": slopes.mean(axis=0), "sd": slopes.std(axis=0, ddof=1)}
    return pd.DataFrame({"covariate": names} | columns | {"lower": lower, "upper": upper})


@dataclass(frozen=True, eq=False)
class Regression:
    """θ = the group's effect + covariates × slopes + the form's effect + a residual from G."""

    terms: Terms
    draws: RegressionDraws

    @cached_property
    def _moments(self) -> FloatArray:
        return place_moments(self.terms.design, self.draws)

    @cached_property
    def pooled(self) -> ItemDraws:
        """The items, and the population of everybody together."""
        return pooled(self.draws, self._moments)

    def rescaled(self, stretch: FloatArray, shift: FloatArray) -> "Regression":
        """The same under θ → stretch · θ + shift."""
        return replace(self, draws=self.draws.rescaled(stretch, shift))

    @property
    def slopes(self) -> FloatArray:
        """The covariates', as (chain, draw, covariate)."""
        return self.draws.slopes[..., : len(self.terms.covariates.names)]

    def origin(self, limits: Limits) -> FloatArray:
        """The mean θ, within the limits, where the shift is zero; as (chain, draw)."""
        return population_moments(self.draws, limits)[0]

    def form_effects(self, index: IntArray) -> FloatArray:
        """What the forms that it took add to each group's mean, as (draw, group) at these draws."""
        design, first = self.terms.design, len(self.terms.covariates.names)
        slopes = np.concatenate(self.draws.slopes)[index, first:]
        return np.einsum("dk,gk->dg", slopes, design.group_means(design.columns[:, first:]))

    def within_sd(self, limits: Limits) -> FloatArray:
        """The root mean square SD of the residuals, noise included, as (chain, draw)."""
        return population_moments(self.draws, limits)[1] * np.sqrt(
            self._moments[..., 3].sum(axis=2)
        )

    def watched(self, limits: Limits) -> tuple[list[str], list[FloatArray]]:
        """What the stopping rule watches: the slopes, the SD between groups, the largest groups."""
        terms, draws = self.terms, self.draws
        names, values = [f"slope[{x}]" for x in terms.covariates.names], [self.slopes]
        if terms.groups:
            largest = np.argsort(-terms.groups.sizes, kind="stable")[:_WATCHED_GROUPS]
            largest = largest[terms.groups.sizes[largest] >= _WATCHED_FROM]
            first = len(terms.covariates.names)
            forms = terms.design.group_means(terms.design.columns[:, first:])[largest]
            means = draws.effects[..., largest] + draws.slopes[..., first:] @ forms.T
            names += ["SD between groups", *(f"group[{x}]" for x in terms.groups.labels[largest])]
            values += [draws.effect_sd, means + self.origin(limits)[..., None]]
        return names, values

    def variables(self, limits: Limits) -> tuple[dict[str, Any], dict[str, Any]]:
        """The variables and coordinates that `Fit.posterior` gains."""
        at, names = ("chain", "draw"), list(self.terms.covariates.names)
        variables: dict[str, Any] = {"within_sd": (at, self.within_sd(limits))}
        if self.terms.groups:
            variables["between_sd"] = (at, self.draws.effect_sd[..., 0])
        if not names:
            return variables, {}
        return variables | {"slope": ((*at, "covariate"), self.slopes)}, {"covariate": names}

    def slope_table(self, slopes: FloatArray, level: float) -> pd.DataFrame:
        """The table of `Fit.slopes`, from draws as (draw, covariate)."""
        return slope_table(self.terms.covariates.names, slopes, level)

    def facts(self, limits: Limits) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        groups, lines = self.terms.groups, []
        if groups:
            named, sizes = f' of "{groups.column}"' if groups.column else "", groups.sizes
            between, within = np.median(self.draws.effect_sd), np.median(self.within_sd(limits))
            span = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
            text = f"{len(sizes):,} groups{named}, of {span} persons"
            lines.append(("Groups", f"{text}; SD {between:.2f} between and {within:.2f} within"))
        if self.terms.covariates.names:
            lines.append(("Covariates", ", ".join(self.terms.covariates.names)))
        return lines

    def populations(self, persons: ItemPosteriors, noise: FloatArray | None) -> Populations:
        """The persons' populations, given their groups, covariates and forms.

        `persons` has them under the pooled population. `noise` is the variance, at each draw, that
        a sitting adds to θ, and so to e.
        """
        within, design, effects = (
            self.draws.without_effects,
            self.terms.design,
            effects_of(self.draws),
        )
        whole = population_moments(within)[1].ravel() ** 2
        within = within if noise is None else without_noise(within, noise)
        left = population_moments(within)[1].ravel() ** 2

        def places(draw: int) -> FloatArray:
            found = places_of(design, Effects(*(x[draw] for x in effects)))
            if noise is not None:
                ratios = 1 + np.expm1(2 * found[:, LOG_SPREAD]) * whole[draw] / left[draw]
                found[:, LOG_SPREAD] = np.log(ratios.clip(_LEAST_LEFT)) / 2
            return found

        return Populations(persons, within, self.terms.profile, places)
