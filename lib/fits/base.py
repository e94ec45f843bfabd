"""What users ask of a fit of any kind: estimates, ranks, the population and a printed summary."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lib.arrays import FloatArray
from lib.auditing.result import Audit
from lib.data.nouns import Noun
from lib.errors import InputError, as_numbers, check_count, check_option, check_type
from lib.fits import description, display
from lib.fits.ranks import RankedFit
from lib.posterior import population, table
from lib.posterior.blocks import by_person, recycled_draws
from lib.posterior.events import exceedance
from lib.posterior.groups import member_means
from lib.posterior.lottery import DEFAULT_KEY, check_key, lottery
from lib.posterior.ranking.ranks import probability_rank_at_most
from lib.posterior.sampled import (
    draws_that_fit,
    sample_abilities,
    sample_differences,
    sampled_estimates,
)
from lib.posterior.summaries import Estimates, constrained_bayes_joint, estimates_from, places_below
from lib.survey.percentiles import (
    class_weights,
    expected_places,
    relative_weights,
    sampled_places,
    weighted_places,
)

ESTIMATORS = ("exact", "draws")
AUDIT_SEED = 1


def _check_estimator(estimator: str, lottery_key: str, seed: int | None) -> None:
    check_option("estimator", estimator, ESTIMATORS)
    check_key(lottery_key)
    if seed is not None:
        check_count("seed", seed, 0)


@dataclass(frozen=True)
class Difference:
    """One person's or group's true value less another's, as `difference` returns it.

    `probability` is that of a difference above zero.

    >>> print(Difference(0.06, 0.07, -0.05, 0.17, 0.81, 0.9))
    Difference 0.06 ± 0.07, 90% interval -0.05 to 0.17; above zero with probability 0.81
    """

    estimate: float
    sd: float
    lower: float
    upper: float
    probability: float
    level: float

    def __str__(self) -> str:
        digits = max(2, -int(np.floor(np.log10(self.sd or 1))))
        estimate, sd, lower, upper = (
            f"{x:z.{digits}f}" for x in (self.estimate, self.sd, self.lower, self.upper)
        )
        return (
            f"Difference {estimate} ± {sd}, {100 * self.level:g}% interval {lower} to {upper}; "
            f"above zero with probability {self.probability:.2f}"
        )


class BaseFit(RankedFit):
    """Posterior draws with the data they came from. Summaries are computed when first asked for."""

    def _sample(self, seed: int | None) -> FloatArray:
        draws = draws_that_fit(self.posteriors)
        return sample_abilities(self.posteriors, self.classes, draws, self._generator(seed))

    def estimates(
        self, estimator: str = "exact", lottery_key: str = DEFAULT_KEY, seed: int | None = None
    ) -> Estimates:
        """PM, CB, GR and expected ranks as arrays, without the cost of rank intervals."""
        _check_estimator(estimator, lottery_key, seed)
        tickets = lottery(self.ids, lottery_key)
        if estimator == "draws":
            return sampled_estimates(self._sample(seed), tickets, self.limits)
        return estimates_from(self.averages, self.posteriors, self.classes, tickets)

    def persons(
        self,
        level: float = 0.9,
        estimator: str = "exact",
        lottery_key: str = DEFAULT_KEY,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """One row for each input row, in input order. Rank 1 is the lowest.

        - `pm`, `psd`, `median`: the posterior mean, SD and median of θ.
        - `cb`, `cb_joint`: constrained Bayes, without and with the covariance between persons.
        - `gr`: triple-goal, equal for equal answers. `gr_spread` deals a tie class's values out by
          a lottery on the ids and `lottery_key`, or on row numbers if there are no ids.
        - `rank_*`, `percentile_*`: the posterior mean, SD and central interval of probability at
          least `level`. Percentiles run from 0 to 100. Under sampling weights they refer to the
          weighted population, while ranks stay among those who were tested.

        Every summary of θ describes it within `limits`; ranks use the unlimited θ.

        The `"exact"` estimator integrates each θ out. With `"draws"` it is sampled instead, from
        `seed` or else the fit's seed, and persons with equal answers differ by Monte Carlo noise.

        >>> import lib
        >>> persons = lib.fit(lib.datasets.load("lsat7"), prior="gaussian").persons()
        >>> persons.groupby("raw_score").percentile_mean.nunique().tolist()
        [1, 1, 1, 1, 1, 1]
        """
        _check_estimator(estimator, lottery_key, seed)
        table.interval_ends(level)
        sample = self.sample
        if estimator == "draws":
            tickets, theta = lottery(self.ids, lottery_key), self._sample(seed)
            columns = table.sampled_columns(theta, tickets, level, self.limits)
            if sample and sample.weighted:
                columns |= sampled_places(theta, relative_weights(sample, self.classes), level)
        else:
            found, posteriors, classes = self.averages, self.posteriors, self.classes
            joint = constrained_bayes_joint(found.mean, found.spread, posteriors.sizes, self.limits)
            columns = table.exact_columns(posteriors, classes, found, self._rank_moments, level)
            columns |= vars(self.estimates(lottery_key=lottery_key))
            columns["cb_joint"] = by_person(joint, classes)
            if sample and sample.weighted:
                weights = class_weights(sample, classes)
                columns |= weighted_places(columns, posteriors, classes, weights)
        leading = {"id": self.ids, "status": self.status} | self.input_columns()
        return table.assemble(leading, columns, self.n_persons, self.extras)

    def percentiles(self) -> pd.DataFrame:
        """The two percentile estimates of Lockwood, Louis & McCaffrey (2002), from 0 to 100.

        `p_bar` is the expected rank over P, and is shrunken towards the middle. `p_hat` is the
        rank of the expected rank over P; tied persons share the mean of their places. Under
        sampling weights, each person counts in proportion to their weight.
        """
        expected = self.averages.rank_mean
        below, tied = places_below(expected, self.posteriors.sizes)
        ranks = {"p_bar": expected, "p_hat": below + (tied + 1) / 2}
        if self.sample and self.sample.weighted:
            weights = class_weights(self.sample, self.classes)
            ranks = expected_places(expected, self.posteriors, weights)
        shares = {k: by_person(100 * x / self.n_persons, self.classes) for k, x in ranks.items()}
        return pd.DataFrame({"id": self.ids} | shares)

    def rank_probabilities(self, k: int) -> FloatArray:
        """For each input row, the probability of being among the lowest `k`."""
        check_count("k", k, 0, self.n_persons)
        return by_person(probability_rank_at_most(self.posteriors, k).mean, self.classes)

    def exceeds(self, first: object, second: object) -> float:
        """The probability that the person with id `first` is truly above the one with `second`."""
        rows = [self._row(name) for name in (first, second)]
        a, b = self.classes[rows]
        if a == b:
            return 0.0 if rows[0] == rows[1] else 0.5
        pair = np.full(len(self.posteriors.sizes), -1)
        pair[[a, b]] = 0, 1
        return float(exceedance(self.posteriors, pair)[0, 1])

    def difference(self, first: object, second: object, level: float = 0.9) -> Difference:
        """The true value of the id `first` less that of `second`, with a central interval.

        What the two errors share, such as a linking error, cancels. So this can be surer than
        their own SDs suggest. For two groups, ask the fit's `group_league`.

        >>> import lib
        >>> countries = lib.fit(lib.datasets.load("pirls"), groups="country").group_league()
        >>> lead = countries.difference("NLD", "DEU")
        >>> lead.lower < 0 < lead.estimate
        True
        """
        ends, rows = table.interval_ends(level), [self._row(name) for name in (first, second)]
        if rows[0] == rows[1]:
            return Difference(0.0, 0.0, 0.0, 0.0, 0.0, float(level))
        (a, b), means = self.classes[rows], self.averages.mean
        drawn = sample_differences(self.posteriors, a, b, self._generator(None))
        figures = means[a] - means[b], drawn.std(), *np.quantile(drawn, ends)
        estimate, sd, lower, upper = map(float, figures)
        return Difference(estimate, sd, lower, upper, self.exceeds(first, second), float(level))

    def _row(self, name: object) -> int:
        rows = np.flatnonzero(self.ids == str(name))
        if not len(rows):
            own = self.regressed(None)
            hint = " To compare groups, ask group_league()." if own and own.terms.groups else ""
            raise InputError(f"Nobody has the id {name!r}: see the column `id` of persons().{hint}")
        if self.classes[rows[0]] < 0:
            raise InputError(f"{name!r} gave no answers, and so cannot be compared.")
        return int(rows[0])

    def draw_abilities(self, n: int = 10, seed: int | None = None) -> FloatArray:
        """`n` plausible values for each input row, as (n, row). Each is a joint draw of all θ."""
        check_count("n", n, 1)
        draws = recycled_draws(self.posteriors, n)
        theta = sample_abilities(self.posteriors, self.classes, draws, self._generator(seed))
        return theta.clip(*self.limits)

    def distribution(self, level: float = 0.9, theta: ArrayLike | None = None) -> pd.DataFrame:
        """G's density and CDF with pointwise bands, at `theta` or over its central 99.8 %."""
        table.interval_ends(level)
        points = None if theta is None else as_numbers("theta", theta).ravel()
        given = self.population, self.population_limits, level, points
        return population.distribution_table(*given, self.transform)

    def population_cdf(self, theta: ArrayLike) -> FloatArray:
        """The posterior mean of the share of the population below `theta`."""
        points = as_numbers("theta", theta)
        inner = self.transform.inverse(points.ravel())
        _, cdf = population.density_and_cdf(self.population, inner, self.population_limits)
        return cdf.mean(axis=0).reshape(points.shape)[()]

    def groups(self, *by: Any, **options: Any) -> Any:
        """Group means with their uncertainty and ranks; see `lib.posterior.groups.member_means`."""
        return member_means(self, *by, **options)

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Write the fit to a netCDF file that `lib.load` reads. `force` overwrites one."""
        from lib.fits.storage import save  # xarray is slow to import

        save(self, path, force)

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a reader should know before using the results, and how the data were read."""
        return (*description.cautions(self), *self.notes)

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        return description.facts(
            self, self.transform(self._quartiles.mean(axis=(0, 1))), self._parameter_table
        )

    @cached_property
    def default_audit(self) -> Audit | None:
        """The result of `lib.audit` with no options; None if the fit cannot be audited."""
        if self.unauditable:
            return None
        return self.audited(None, None, np.random.default_rng(AUDIT_SEED))

    @property
    def audit_verdict(self) -> str:
        """The verdict of that audit, or why there can be none."""
        if self.default_audit is None:
            return f"The stated errors cannot be audited: {self.unauditable}."
        return self.default_audit.verdict

    @property
    def audit_warning(self) -> str:
        """The verdict as a warning if the audit failed, and otherwise empty."""
        failed = self.default_audit is not None and not self.default_audit.passed
        return f"AUDIT FAILED. {self.audit_verdict}" if failed else ""

    def _summary(self) -> tuple[str, str, list[tuple[str, str]], list[str], tuple[str, ...]]:
        unconverged = f"NOT CONVERGED: {self.failure}. Do not act on these figures."
        alerts = self.failure and unconverged, self.parts_warning, self.audit_warning
        warning = " ".join(filter(None, alerts))
        audit = "failed; see above" if self.audit_warning else self.audit_verdict
        return (
            warning,
            self.title,
            [*self.facts(), ("Audit", audit)],
            own_cautions(self),
            self.notes,
        )

    def __repr__(self) -> str:
        return display.as_text(*self._summary())

    def _repr_html_(self) -> str:
        return display.as_html(*self._summary())


class RankedUnits(BaseFit):
    """A fit whose results are published as places, from the best."""

    in_places = True

    def presented(self, noun: Noun | None, lower_is_better: bool) -> Self:
        """A copy with the user's noun, whose audit means the best by "top"."""
        shown = copy(self).call_units(noun)
        if noun is not None:
            vars(shown).pop("default_audit", None)
        if lower_is_better and shown.default_audit is not None:
            shown.default_audit = shown.default_audit.turned()
        return shown

    @property
    def status(self) -> NDArray[np.object_]:
        """Every unit is "ok", because one that is not is refused before fitting."""
        return np.full(len(self.ids), "ok", dtype=object)

    def place_columns(self, table: pd.DataFrame, lower_is_better: bool) -> dict[str, pd.Series]:
        """The expected place and its interval, where 1 is the best."""
        return places(table, len(table), lower_is_better)

    def direction(self, lower_is_better: bool) -> str:
        """Which end of the ranking has place 1."""
        better, end = ("Lower", "lowest") if lower_is_better else ("Higher", "highest")
        return f"{better} is better: place 1 and tier 1 are the best, with the {end} values."


def places(ranks: pd.DataFrame, ranked: int, lower_is_better: bool) -> dict[str, pd.Series]:
    """Those of `rank_mean`, `rank_lower` and `rank_upper` in a table, as places from the best."""
    turned = {"mean": "mean", "lower": "upper", "upper": "lower"}
    return {
        f"place_{x}": ranks[f"rank_{x}"] if lower_is_better else ranked + 1 - ranks[f"rank_{other}"]
        for x, other in turned.items()
        if f"rank_{x}" in ranks
    }


def own_cautions(fit: BaseFit) -> list[str]:
    """The fit's cautions, without the notes on how its data were read."""
    return [caution for caution in fit.cautions if caution not in fit.notes]


def check_fit(fit: object) -> None:
    """Raise an `InputError` unless `fit` has a posterior to decide from."""
    check_type("fit", fit, BaseFit, "the result of lib.fit or lib.fit_estimates")
