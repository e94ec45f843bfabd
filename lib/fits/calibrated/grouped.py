"""What users ask of a fit to item responses about groups, covariates and the population."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from lib.errors import InputError, check_count, check_option
from lib.fits.calibrated.calibration import Sampled
from lib.fits.calibrated.described import DescribedItems
from lib.fits.grouping.building import league_of_groups
from lib.fits.grouping.league import GroupFit
from lib.fits.regression.terms import Groups, Terms
from lib.fits.stopping import Run
from lib.posterior.groups import check_draws, member_means
from lib.posterior.membership import ColumnLike
from lib.posterior.table import interval_ends
from lib.sampler.run.warmup import WARMUP


class GroupedItems(DescribedItems):
    """A fit that can be made again with other groups in its model."""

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
        the ranks are by value added. With "members" it is the unweighted mean of the very persons
        who were tested, from `draws` joint draws of them all, with this `seed`.

        The model gives all groups one shape. Where the data contradict that, as when some schools
        have more pupils who did not try, or where over 2 % of persons are beyond `limits`, the
        means and their errors come from each group's own persons, as under a sampling design.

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

    def grouped_by(self, by: ColumnLike | None, keyword: str = "by") -> Self:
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

    def _fitted_again(self, groups: Groups) -> Self:
        """With the same bundles, and as many draws if these did not meet the stopping rule."""
        settings, (chains, draws) = self.settings, self.draws.shape
        terms = Terms.of(self.responses, groups, self.terms.covariates, settings.forms, self.sample)
        length = None if self.converged else max(draws, 20)
        run = Run(settings.seed, chains, length, settings.warmup or WARMUP, "raise")

        def as_fit(sampled: Sampled) -> Any:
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
