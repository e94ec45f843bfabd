"""Fitting a league table: estimates with standard errors, counts of events, or counts by grade."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.data.case_mix import CaseMix
from lib.data.counts import Counts, Grades
from lib.data.leagues import League, checked_units, mix_of, mix_of_units
from lib.data.nouns import Noun
from lib.errors import check_option, check_share
from lib.fits.core import Settings
from lib.fits.stopping import Run, progress_bar, sample_until_precise
from lib.fits.units.base import UnitFit
from lib.fits.units.counts import CountFit
from lib.fits.units.estimates import LeagueFit
from lib.fits.units.grades import GradeFit
from lib.headings import Names
from lib.likelihoods.counted import prepare_events, prepare_grades
from lib.likelihoods.precision import PRECISIONS, by_intake, dependent, errors_follow_estimates
from lib.likelihoods.table import Prepared, Table
from lib.models.priors import Prior, resolve_prior
from lib.readers.league_arguments import league_of_counts, league_of_grades, unit_covariates
from lib.sampler.draws import UnitDraws
from lib.sampler.evidence.units import SlopePrior, UnitEvidence
from lib.sampler.run.warmup import WARMUP
from lib.sampler.sampling import warmed_chains

Fitted = TypeVar("Fitted", bound=UnitFit)
CovariatesLike: TypeAlias = (
    Sequence[str] | str | pd.DataFrame | pd.Series | Mapping[str, ArrayLike] | None
)

_DERIVED_ERRORS = (
    "The standard errors follow the estimates as if they had been worked out from "
    "them, so they were not used to predict the true values. For rates, give the counts."
)


@dataclass(frozen=True)
class _Options:
    """What the three functions share, checked before any work."""

    prior: str | Prior
    precision: str
    retest: float | None
    run: Run
    progress: bool | None
    noun: Noun | None = None

    def __post_init__(self) -> None:
        check_option("precision", self.precision, PRECISIONS)
        if self.retest is not None:
            check_share("retest", self.retest, 0.7)
            object.__setattr__(self, "retest", float(self.retest))

    def sample(self, prepared: Prepared, kind: Callable[..., Fitted], *totals: Any) -> Fitted:
        """Run the chains on this table, until the fit of this kind has converged."""
        (table, mix, scale, _), run = prepared, self.run
        resolved = resolve_prior(self.prior, len(table.constants))
        slopes = SlopePrior.of(mix)
        if self.precision == "dependent":
            table = replace(table, units=by_intake(dependent(table.units), slopes.mean, scale))
        evidence = UnitEvidence(table.units, scale, slopes)

        def as_fit(draws: UnitDraws) -> Fitted:
            ran = Settings(seed=int(run.seed), warmup=int(run.warmup), restarts=warmed.restarts)
            return kind(table, *totals, self.prior, draws, ran).call_units(self.noun)

        with progress_bar(self.progress) as show:
            warmed = warmed_chains(evidence, resolved, run.seed, run.chains, run.warmup, show)
            return sample_until_precise(warmed, as_fit, run)

    def counted(self, league: League, given_as: object) -> CountFit | GradeFit:
        """The fit of a league that holds counts or grades. One that was read has its own notes."""
        notes = () if isinstance(given_as, League) else league.notes
        named = {"ids": league.ids, "extras": league.extras, "notes": notes}
        options = replace(self, noun=league.noun)
        if isinstance(league.counts, Grades):
            prepared, grades = prepare_grades(league.counts, self.retest)
            halves = league.halves and league.halves.moved(league.se, *prepared.table.given)
            return options.sample(prepared.with_table(halves=halves, **named), GradeFit, grades)
        assert isinstance(league.counts, Counts)
        prepared, events = prepare_events(league.counts, self.retest)
        given = np.array([league.estimate, league.se])
        return options.sample(
            prepared.with_table(given=given, halves=league.halves, **named), CountFit, events
        )


def fit_estimates(
    estimate: League | pd.DataFrame | ArrayLike,
    se: ArrayLike | None = None,
    prior: str | Prior = "adaptive",
    *,
    ids: ArrayLike | None = None,
    extras: pd.DataFrame | None = None,
    covariates: CovariatesLike = None,
    precision: str = "dependent",
    retest: float | None = None,
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
    warmup: int | None = None,
    on_unconverged: str = "raise",
    progress: bool | None = None,
) -> LeagueFit | CountFit | GradeFit:
    """Fit a league table: units whose estimates are normal around their true values.

    The priors are set on the standardised estimates, so the units of measurement change nothing,
    and the true values may all be equal.

    In place of `estimate` and `se`, pass a whole table from `lib.read_league` or
    `lib.datasets.league`. One that was made from observations can then be audited. One that holds
    counts or grades is fitted as by `fit_counts` or `fit_grades`.

    Small units often differ from large ones. So by default the population's location and spread
    may depend on `precision`; see `precision_slopes`. It is taken to be "independent" with fewer
    than ten units, or if the errors seem to be worked out from the estimates, as a rate's are.

    `covariates` are measures or categories with a value for each unit, or names of columns of
    `extras`. Units are then compared at equal covariates, and the error in the `slopes` is counted.

    Standard errors cannot show how units vary from year to year. `retest` states the correlation
    between two years' estimates. The variance that it leaves unexplained is added to every unit's
    error, and the results are then about the part of each value that lasts.

    `ids` names the units; a Series indexed by names gives its own. `extras` are further columns for
    `persons()`. Series and `extras` are matched to `estimate` by index, lists and arrays by
    position. The other options are those of `fit`.

    >>> import lib
    >>> schools = lib.datasets.league("london_schools")
    >>> league = lib.fit_estimates(schools.estimate, schools.se, ids=schools.id)
    >>> len(league.persons())
    65
    >>> round(lib.fit_estimates(schools, retest=0.7).reliability.empirical, 1)
    0.7
    """
    run = Run(seed, chains, draws, WARMUP if warmup is None else warmup, on_unconverged)
    options = _Options(prior, precision, retest, run, progress)
    named = Noun.of_columns(ids, estimate.index if isinstance(estimate, pd.Series) else None)
    options = replace(options, noun=estimate.noun if isinstance(estimate, League) else named)
    columns = checked_units(estimate, se, ids, extras)
    if isinstance(estimate, League) and estimate.counts is not None:
        read = league_of_counts if isinstance(estimate.counts, Counts) else league_of_grades
        return options.counted(
            read(estimate, ids=ids, covariates=covariates, extras=extras), estimate
        )
    values, errors = columns.estimate, columns.se
    own = mix_of_units(unit_covariates(covariates, columns), values, errors)
    mix = CaseMix.joined([*filter(None, [mix_of(estimate)]), own])
    prepared = Table.of_estimates(values, errors, options.retest, mix)
    prepared = prepared.with_table(ids=columns.ids, extras=columns.extras, halves=columns.halves)
    pooled = columns.halves is not None  # Errors from observations owe nothing to the estimates.
    if precision == "dependent" and not pooled and errors_follow_estimates(values, errors):
        options = replace(options, precision="independent")
        prepared = prepared.with_table(notes=(_DERIVED_ERRORS,))
    return options.sample(prepared, LeagueFit)


def fit_counts(
    events: League | pd.DataFrame | ArrayLike,
    cases: ArrayLike | None = None,
    *,
    expected: ArrayLike | None = None,
    prior: str | Prior = "adaptive",
    ids: ArrayLike | None = None,
    unit: ArrayLike | None = None,
    extras: pd.DataFrame | None = None,
    covariates: CovariatesLike = None,
    precision: str = "dependent",
    retest: float | None = None,
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
    warmup: int | None = None,
    on_unconverged: str = "raise",
    progress: bool | None = None,
) -> CountFit:
    """Fit a league of counts: `events` out of `cases`, or against an `expected` number.

    The first are binomial and give rates; the second are Poisson and give ratios. No events, or
    nothing but events, are ordinary data. A suppressed count is written "<5" or "1-4".

    If a unit has several rows, such as its patients, `unit` says whose each row is. Rows of 0 or 1
    then need no `cases`. `covariates` have a value for each row, and allow for case mix: each
    unit's rate is the one it would have if it took everybody's cases.

    Unless `precision` is "independent", the population may depend on the units' numbers of cases,
    or their expected numbers. It may then also depend on their case mix, so that the slopes are
    right even if the best units take the hardest cases. The other options are those of
    `fit_estimates`.

    >>> import lib
    >>> rows = lib.datasets.observations("hospitals")
    >>> fit = lib.fit_counts(rows.died, unit=rows.hospital, covariates=rows[["age80", "type"]])
    >>> fit.n_persons, round(float(fit.persons().pm.mean()), 1)
    (54, 0.3)
    """
    run = Run(seed, chains, draws, WARMUP if warmup is None else warmup, on_unconverged)
    options = _Options(prior, precision, retest, run, progress)
    fitted = options.counted(
        league_of_counts(events, cases, expected, ids, unit, covariates, extras), events
    )
    assert isinstance(fitted, CountFit)
    return fitted


def fit_grades(
    counts: League | pd.DataFrame | ArrayLike,
    *,
    grades: Names = None,
    prior: str | Prior = "adaptive",
    ids: ArrayLike | None = None,
    unit: ArrayLike | None = None,
    extras: pd.DataFrame | None = None,
    covariates: CovariatesLike = None,
    precision: str = "dependent",
    retest: float | None = None,
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
    warmup: int | None = None,
    on_unconverged: str = "raise",
    progress: bool | None = None,
) -> GradeFit:
    """Fit a league of grades, from `counts` with a row for each unit and a column for each grade.

    Each unit's pupils are taken to be normal, with a mean and an SD of its own, on a scale that
    common cuts divide into the grades. The means are ranked.

    `grades` lists them from the lowest, as in "C,B,A". It can be left out for an array whose
    lowest grade comes first, or headings that clearly rise. A list that seems to start from the
    highest is refused, unless it is written as "A<B<C".

    With `unit`, `counts` may instead be one column, with each pupil's grade. `covariates` then give
    value added. The other options are those of `fit_counts`.

    >>> import lib
    >>> rows = lib.datasets.observations("chemistry")
    >>> fit = lib.fit_grades(rows.grade, unit=rows.authority)
    >>> fit.n_persons, len(fit.cuts)
    (131, 5)
    """
    run = Run(seed, chains, draws, WARMUP if warmup is None else warmup, on_unconverged)
    options = _Options(prior, precision, retest, run, progress)
    fitted = options.counted(
        league_of_grades(counts, ids, unit, covariates, extras, grades), counts
    )
    assert isinstance(fitted, GradeFit)
    return fitted
