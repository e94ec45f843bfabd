"""Scoring new persons against a fit, each of them alone and without moving anybody else."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from lib.arrays import MISSING, FloatArray, IntArray, ScoreArray
from lib.cells import texts
from lib.data.responses import Responses
from lib.data.who_was_asked import row_blocks
from lib.errors import InputError, listing
from lib.fits.answers.statuses import counts, statuses
from lib.fits.standards import Criterion, Standards
from lib.headings import heading
from lib.models.items import ItemModel, Items
from lib.posterior import table
from lib.posterior.blocks import by_person
from lib.posterior.events import probability_below
from lib.posterior.moments import Averages, averages
from lib.posterior.ranking.average import TrueAverage
from lib.posterior.ranking.ranks import RankMoments, field_size, integrate_rank_cdf, rank_moments
from lib.posterior.suppliers.items import ItemPosteriors
from lib.posterior.suppliers.noise import Noise
from lib.posterior.waist import Grid, Limits
from lib.readers.reading import as_new_responses
from lib.sampler.draws import ItemDraws
from lib.survey.design import Sample
from lib.survey.percentiles import class_weights, weighted_places

_DECISIONS = ("selected", "not selected", "not scored")
_MARGIN = 0.01  # posterior SDs: more than interpolation can move the twin of a fitted person


class Calibrated(Protocol):
    """What scoring reads from a fit to item responses."""

    responses: Responses
    model: ItemModel
    sample: Sample | None

    @property
    def population(self) -> ItemDraws:
        """The draws of the items, and of the G of θ."""

    @property
    def noise(self) -> Noise | None:
        """What a sitting adds to θ."""

    @property
    def pooled_posteriors(self) -> ItemPosteriors:
        """The fitted persons' posteriors."""

    @property
    def classes(self) -> IntArray:
        """Each fitted row's tie class."""

    @property
    def averages(self) -> Averages:
        """Each tie class's moments."""

    @property
    def true_average(self) -> TrueAverage:
        """The posterior of the fitted persons' mean."""

    @property
    def mean_items(self) -> Items:
        """The items at their posterior means."""

    @property
    def limits(self) -> Limits:
        """The range within which θ is reported."""

    @property
    def n_persons(self) -> int:
        """The number who are ranked."""


def score(fit: Calibrated, new: object, standards: Standards) -> pd.DataFrame:
    """The table that `Fit.score` describes."""
    responses = as_new_responses(new, fit.responses)
    if not responses.n_used.any():
        raise InputError("None of the new persons answered any of the fitted items.")
    columns: table.Columns = {}
    parts = list(_parts(fit, responses.scores))
    for rows, own, rivals in parts:
        found = averages(own, against=rivals)
        ranks = RankMoments(found.rank_mean, rank_moments(own, rivals).sd)
        part = table.exact_columns(own, own.classes, found, ranks, standards.level, rivals)
        if fit.sample and fit.sample.weighted:
            weights = class_weights(fit.sample, fit.classes)
            part |= weighted_places(part, own, own.classes, weights, rivals)
        for name, values in part.items():
            columns.setdefault(name, np.full(len(responses), np.nan))[rows] = values
    added: dict[str, Any] = {}
    notes = list(responses.notes)
    if standards.tier_bounds is not None:
        # A newcomer has one rival more than a fitted twin: that twin, who is ahead half the time.
        place = columns["rank_mean"] - 0.5
        tier = 1 + np.searchsorted(standards.tier_bounds, place)
        added["tier"] = pd.arrays.IntegerArray(tier, np.isnan(place))
    if standards.criterion is not None:
        added |= _judged(fit, responses, parts, standards.criterion, notes)
    leading = {"id": responses.ids, "status": statuses(responses)} | counts(responses)
    persons = table.assemble(leading, columns, fit.n_persons + 1, responses.extras, added)
    persons.attrs["notes"] = tuple(notes)
    return persons


def _posteriors(
    fit: Calibrated, scores: ScoreArray, grid: Grid | None, pooled: bool = False
) -> ItemPosteriors:
    given = scores, fit.responses.max_scores, fit.model, fit.population
    return ItemPosteriors(*given, grid=grid, limits=fit.limits, pooled=pooled, noise=fit.noise)


class _Part(NamedTuple):
    """Rows of the new scores, their posteriors, and the fitted persons' on the same grid."""

    rows: IntArray
    own: ItemPosteriors
    rivals: ItemPosteriors


def _parts(fit: Calibrated, scores: ScoreArray) -> Iterator[_Part]:
    """The newcomers with any answers, in sets that share a grid and a prior.

    The draws of G have allowed for persons like the fitted ones, but not for one beyond them all.
    Most draws of a narrow G would put even a perfect score down to luck. Bayes's rule weights each
    draw by how well it explains the newcomer, which is to take the mean of the Gs as the prior.
    """
    means, margin = fit.averages.mean, _MARGIN * np.sqrt(fit.averages.variance)
    for rows, rivals in _by_grid(fit, scores):
        own = _posteriors(fit, scores[rows], rivals.grid)
        found = averages(own, batches=1).mean[own.classes]
        beyond = (found < (means - margin).min()) | (found > (means + margin).max())
        if not beyond.any():
            yield _Part(rows, own, rivals)
            continue
        for chosen, pooled in ((rows[~beyond], False), (rows[beyond], True)):
            if len(chosen):
                yield _Part(chosen, _posteriors(fit, scores[chosen], rivals.grid, pooled), rivals)


def _by_grid(fit: Calibrated, scores: ScoreArray) -> Iterator[tuple[IntArray, ItemPosteriors]]:
    """Rows of `scores`, and the fitted persons' posteriors on a grid that serves those rows.

    The fit's grid serves those who are measured no better than some fitted person. The others get
    one that would serve a person who answered everything, so no grid depends on who else is new.
    """
    fitted, present = fit.responses, scores.max(axis=1) != MISSING
    sharper = np.zeros(len(scores), dtype=bool)
    if fitted.n_used.max() < fitted.n_items:
        sharper = _information(fit, scores) > _information(fit, fitted.scores).max() * (1 + 1e-9)
    if (rows := present & ~sharper).any():
        yield np.flatnonzero(rows), fit.pooled_posteriors
    if sharper.any():
        complete = np.zeros((1, fitted.n_items), np.int8)
        grid = _posteriors(fit, np.vstack([fitted.scores, complete]), None).grid
        yield np.flatnonzero(sharper), fit.pooled_posteriors.on(grid)


def _information(fit: Calibrated, scores: ScoreArray) -> FloatArray:
    """How precisely each person's items can measure, up to a factor."""
    by_item = fit.mean_items.discrimination**2 * fit.responses.max_scores
    return np.concatenate([(scores[rows] != MISSING) @ by_item for rows in row_blocks(scores)])


def _judged(
    fit: Calibrated, new: Responses, parts: list[_Part], criterion: Criterion, notes: list[str]
) -> dict[str, Any]:
    """The probability of the selection's target; and the decision, if it turns on that alone."""
    groups = None if criterion.groups is None else _groups(new, criterion, notes)
    probability = _probability(fit, new.scores, parts, groups, criterion)
    if criterion.threshold is None:
        return {"probability": probability}
    selected = probability > criterion.threshold
    few = np.flatnonzero(new.status == "few_answers")
    if few.size and not (criterion.blanks_known or new.blanks):
        scores, theirs = new.supposing("wrong").scores[few], None if groups is None else groups[few]
        otherwise = _probability(fit, scores, _parts(fit, scores), theirs, criterion)
        if (differs := few[(otherwise > criterion.threshold) != selected[few]]).size:
            raise InputError(
                f"The decision on {listing(new.ids[differs])}, who answered under half of the "
                "form, depends on what a blank means. Say which, by reading the new answers with "
                "--blanks missing or --blanks wrong."
            )
    codes = np.where(np.isnan(probability), 2, ~selected)
    return {"probability": probability, "decision": pd.Categorical.from_codes(codes, _DECISIONS)}


def _groups(new: Responses, criterion: Criterion, notes: list[str]) -> np.ndarray:
    """Each newcomer's group, or "" for one that was not among the fitted persons'."""
    name = heading(criterion.by, list(new.extras))
    labels = np.full(len(new), "", dtype=object) if name is None else texts(new.extras[name])
    known = pd.Index(labels).isin(pd.unique(np.asarray(criterion.groups))) & (labels != "")
    if (lacking := ~known & (new.n_used > 0)).any():
        notes.append(
            f"No probability for {listing(new.ids[lacking])}: the selection was made within "
            f'groups, so the column "{criterion.by}" must name one of those that were fitted.'
        )
    return np.where(known, labels, "")


def _probability(
    fit: Calibrated,
    scores: ScoreArray,
    parts: Iterable[_Part],
    groups: np.ndarray | None,
    criterion: Criterion,
) -> FloatArray:
    probability = np.full(len(scores), np.nan)
    for rows, own, rivals in parts:
        if criterion.k is None:
            if criterion.cut is None:
                below = fit.true_average.for_newcomers(len(own.sizes)).probability_below(own).mean
            else:
                below = probability_below(own, criterion.cut, like=rivals).mean
            probability[rows] = by_person(below if criterion.is_low else 1 - below, own.classes)
        elif groups is None:
            probability[rows] = _among(own, rivals, criterion)
        else:
            members = pd.Series(fit.classes).groupby(np.asarray(criterion.groups)).indices
            for label, at in pd.Series(rows).groupby(groups[rows]).indices.items():
                if label:
                    mates = _posteriors(fit, fit.responses.scores[members[label]], rivals.grid)
                    ours = _posteriors(fit, scores[rows[at]], rivals.grid, own.pooled)
                    probability[rows[at]] = _among(ours, mates, criterion)
    return probability


def _among(own: ItemPosteriors, rivals: ItemPosteriors, criterion: Criterion) -> FloatArray:
    """Each person's chance of being among the `k` at one end, if added to the `rivals` alone."""
    size = field_size(own, rivals)
    k = min(criterion.k or 0, size)
    rank = k if criterion.is_low else size - k
    low = integrate_rank_cdf(own, np.array([rank]), rivals).mean[:, 0]
    return by_person(low if criterion.is_low else 1 - low, own.classes)
