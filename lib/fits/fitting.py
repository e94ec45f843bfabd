"""Fitting a model to item responses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.data.responses import Responses
from lib.dependence.given import BundlesLike, check_bundles, named_bundles
from lib.dependence.result import Dependence
from lib.dependence.search import dependence_of
from lib.errors import InputError, check_share
from lib.fits.answers.retest import day_variance
from lib.fits.calibrated.calibration import Calibration, Sampled
from lib.fits.core import Settings
from lib.fits.item import Fit
from lib.fits.keywords.anchors import AnchorsLike, resolve_anchors
from lib.fits.keywords.columns import named_columns
from lib.fits.regression.covariates import covariates_of
from lib.fits.regression.terms import Groups, Terms
from lib.fits.stopping import Run
from lib.models.items import item_model
from lib.models.priors import Prior
from lib.posterior.blocks import affordable
from lib.posterior.item_fit import FittedItems
from lib.posterior.membership import ColumnLike
from lib.readers.reading import as_responses
from lib.sampler.items.tallies import reduce_responses
from lib.sampler.run.warmup import WARMUP
from lib.survey.design import ColumnsLike, sample_of

_RETEST_DRAWS = 400


def fit(
    responses: Responses | pd.DataFrame | ArrayLike,
    model: str = "rasch",
    prior: str | Prior = "adaptive",
    *,
    groups: ColumnLike | None = None,
    covariates: Sequence[str] | str | pd.DataFrame | None = None,
    conditioned: bool = False,
    weights: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    replicates: ColumnsLike | None = None,
    replicate_factor: float | None = None,
    forms: str = "auto",
    anchors: AnchorsLike = None,
    bundles: BundlesLike = "auto",
    retest: float | None = None,
    seed: int = 1,
    chains: int = 4,
    draws: int | None = None,
    warmup: int | None = None,
    scale: str = "reporting",
    limits: str | None = "measurable",
    on_unconverged: str = "raise",
    progress: bool | None = None,
) -> Fit:
    """Fit an item model and a population to responses.

    `responses` holds item scores, a row for each person, with NaN where no answer was given.
    `model` is "rasch", "2pl", "3pl", "pcm" or "gpcm". With `scale="standard"` the population has
    mean 0 and SD 1; by default the items have mean difficulty 0 and geometric-mean
    discrimination 1.

    The "adaptive" `prior` learns the population's shape, and allows any spread down to none.
    "gaussian", "focused" and "broad" are those of Lee (2026), which assume that persons differ;
    a `DirichletProcess` sets the concentration of the last two directly.

    `groups` names a column, such as the school, or gives a value for each row. Each group then has
    its own mean; see `Fit.groups`. `covariates` names columns of measures or categories. They get
    `Fit.slopes`, and the groups are then compared at equal covariates: by value added. Neither
    bears on a person's own results, so equal answers get equal scores, unless `conditioned` is
    True. The takers of different `forms` get their own means if the shared items show them to
    differ, unless their answers routed them there. To decide that yourself, pass "different",
    "equivalent" or "routed".

    With sampling `weights`, the population, its percentiles and the groups' means are the weighted
    ones. The errors of means and slopes follow the design: the `clusters` that were sampled, within
    any `strata`; or the columns of `replicates`, whose `replicate_factor` is found if not given.

    `anchors` puts the fit on an earlier scale, through the items that have the same names there.
    It is an earlier fit, an item bank with the columns of `Fit.items`, or the path of either. A
    bank's value without an SD is fixed. Every θ then includes the linking error, from the earlier
    calibration and from the anchors' drift; no rank does. See `Fit.gain` and `check_invariance`.

    Items on one passage or topic share more than the trait, and so tell less than independent
    items would. By default such `bundles` are looked for, and every stated error allows for those
    that are found; see `Fit.bundles`. Few persons cannot reveal them, so name them if you can, as
    in `{"text 1": "Q1,Q2,Q3", "text 2": "R*"}`. With None the items are taken to be independent.

    One sitting cannot show how persons vary from day to day. `retest` states the correlation
    between scores on two days and two forms, and adds the noise that makes it the reliability.

    A zero or perfect score says only that a person is beyond the test. So θ is reported within
    the measurable range, outside which the expected score is within 0.1 of its floor or ceiling;
    see `Fit.limits`. Ranks are not affected. With `limits=None` the prior's tails set such a θ.

    Sampling goes on until R-hat is at most 1.01 and bulk ESS at least 400 for every item
    parameter and for the mean, SD and quartiles of G, and each posterior mean's Monte Carlo error
    is under 3 % of its SD. If 64,000 iterations of each chain are not enough, a
    `ConvergenceError` is raised, unless `on_unconverged="keep"`. Giving `draws` fixes the length
    of each chain instead. The same `seed` gives the same fit on any number of cores. Long runs
    show `progress` on a terminal; True shows it anywhere.

    >>> import lib
    >>> result = lib.fit(lib.datasets.load("verbal_aggression"), model="2pl")
    >>> result.converged, len(result.persons())
    (True, 316)
    """
    chosen = item_model(model)
    run = Run(seed, chains, draws, WARMUP if warmup is None else warmup, on_unconverged)
    settings = Settings(
        seed=int(seed),
        warmup=int(run.warmup),
        scale=scale,
        limits=limits,
        forms=forms,
        conditioned=conditioned,
    )
    check_bundles(bundles)
    if retest is not None:
        check_share("retest", retest, 0.8)
    named = named_columns(
        {"groups": groups, "weights": weights, "clusters": clusters, "strata": strata}
        | {"covariates": covariates, "replicates": replicates}
    )
    known, checked = resolve_anchors(anchors, as_responses(responses, model, named), chosen, scale)
    given = named_bundles(bundles, checked) if isinstance(bundles, Mapping) else None
    sample = sample_of(checked, weights, clusters, replicates, strata, replicate_factor)
    grouped = None if groups is None else Groups.of(checked, groups)
    terms = Terms.of(checked, grouped, covariates_of(checked, covariates), forms, sample)
    if conditioned and not terms.has_effects:
        raise InputError("--conditioned needs something to go on: give --groups or --covariates.")
    reduced = reduce_responses(checked.scores, checked.max_scores, chosen)

    # The bundles need only the mean curves, which more draws do not change. A restart may.
    by_restarts: dict[int, Dependence] = {}

    def as_fit(sampled: Sampled) -> Fit:
        items, regression, restarts = sampled
        if bundles is not None and restarts not in by_restarts:
            by_restarts[restarts] = dependence_of(FittedItems(checked, items), given, seed)
        ran, dependence = replace(settings, restarts=restarts), by_restarts.get(restarts)
        fitted = Fit(checked, chosen, prior, items, ran, reduced, dependence, terms, regression)
        return (fitted if retest is None else _with_retest(fitted, float(retest))).on_its_scale()

    calibration = Calibration(checked, chosen, prior, terms, reduced, known)
    return calibration.run(run, progress, as_fit).linked_to(known)


def _with_retest(fitted: Fit, retest: float) -> Fit:
    """The same fit, on the reporting scale, with the day-to-day noise that `retest` implies."""
    step = np.prod(fitted.draws.shape) // len(affordable(fitted.posteriors, _RETEST_DRAWS))
    few = fitted.draws.map(lambda values: values[:, ::step])

    @cache
    def reliability_with(variance: float) -> float:
        trial = replace(fitted.dependence, day_variance=variance)
        return fitted.unconditioned.changed(draws=few, dependence=trial).reliability.empirical

    variance = day_variance(reliability_with, retest, float(np.mean(fitted.sitting_sds**2)))
    stated = replace(fitted.dependence, retest=retest, day_variance=variance)
    return fitted.changed(dependence=stated)
