"""The theory of rank recovery and of unequal designs, put to real responses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.arrays import MISSING, FloatArray, ScoreArray
from lib.data.responses import Responses
from lib.decisions.rules import fill
from lib.errors import InputError
from lib.fits.base import BaseFit
from lib.fits.fitting import fit
from lib.theory.discordance import observed_concordance
from lib.theory.gaussian import gaussian_recovery
from lib.theory.rule_dependence import RuleDependence, rule_dependence


def decile_hit_rates(fitted: BaseFit) -> pd.Series:
    """The share of each true extreme decile that a fit expects its best list of that size to hold.

    The empirical reliability comes with them, and the Gaussian model's rate at that reliability.
    """
    total, reliability = fitted.n_persons, fitted.reliability.empirical
    places, scored = max(1, round(total / 10)), fitted.classes >= 0
    belongs = {
        "top": 1 - fitted.rank_probabilities(total - places)[scored],
        "bottom": fitted.rank_probabilities(places)[scored],
    }
    found = {side: np.sort(chance)[-places:].mean() for side, chance in belongs.items()}
    gaussian = gaussian_recovery(reliability).hit_phat
    return pd.Series({"reliability": reliability, "gaussian": gaussian} | found)


def selected_by_rule(dependence: RuleDependence, traits: dict[str, ArrayLike]) -> pd.DataFrame:
    """One row for each rule, on the persons whom it would put in the extreme group.

    `hit_rate` is their mean posterior probability of belonging there. Each entry of `traits`
    has a value for every input row, and gives a column with its mean over those persons.
    """
    scores = dependence.scores.drop(columns="id").dropna()
    belongs = dependence.scores["tail"]
    if dependence.side == "bottom":
        scores, belongs = -scores, 1 - belongs
    columns = pd.DataFrame({"hit_rate": belongs} | traits).loc[scores.index]
    shares = scores.apply(lambda rule: fill(rule.to_numpy(), dependence.places) / dependence.places)
    return shares.T @ columns.astype(float)


def held_out_trial(
    responses: Responses,
    lengths: Sequence[int] = (10, 40),
    *,
    by_difficulty: bool = False,
    splits: int = 6,
    seed: int = 1,
) -> pd.DataFrame:
    """Cut a complete test into two forms, fit those, and grade each rule on items held out.

    Each split holds out half of the items at random, draws forms of the given `lengths` from the
    rest, and gives each person one of the two at random. With `by_difficulty` the first form leans
    to easy items and the second to hard ones. Persons with a missing answer are left out.

    Returns a row for each split and rule: `concordance` with the held-out score, `hit_rate` of its
    top decile, and `first_form`, the share of the selected who took the first form.
    """
    scores = responses.scores[(responses.scores != MISSING).all(axis=1)]
    half = scores.shape[1] // 2
    if len(lengths) != 2 or not all(2 <= length <= half for length in lengths):
        raise InputError(f"lengths must be two numbers of items from 2 to {half}, not {lengths}.")
    if responses.max_scores.max() > 1 or len(scores) < 100:
        raise InputError("The trial needs right-or-wrong items and 100 persons who answered all.")
    trials = []
    for rng in np.random.default_rng(seed).spawn(splits):
        shuffled = scores[:, rng.permutation(scores.shape[1])]
        kept, criterion = shuffled[:, :half], shuffled[:, half:].sum(axis=1)
        if by_difficulty:
            kept = kept[:, np.argsort(-kept.mean(axis=0), kind="stable")]
        on_first = rng.permutation(len(kept)) % 2 == 0
        trials.append(_grade(_two_forms(kept, lengths, on_first), criterion, on_first))
    return pd.concat(trials, keys=range(splits), names=["split", "rule"])


def _two_forms(scores: ScoreArray, lengths: Sequence[int], on_first: np.ndarray) -> ScoreArray:
    """The first form takes its items from the left, and the second from the right."""
    place = np.arange(scores.shape[1])
    first, second = place < lengths[0], place[::-1] < lengths[1]
    return np.where(np.where(on_first[:, None], first, second), scores, MISSING)[:, first | second]


def _grade(scores: ScoreArray, criterion: FloatArray, on_first: np.ndarray) -> pd.DataFrame:
    # The theory on trial is that of independent items, on forms dealt at random.
    fitted = fit(Responses.unchecked(scores), prior="gaussian", forms="equivalent", bundles=None)
    dependence = rule_dependence(fitted)
    deserving = fill(criterion.astype(float), dependence.places)
    table = selected_by_rule(dependence, {"hit_rate": deserving, "first_form": on_first})
    table["concordance"] = [
        observed_concordance(dependence.scores[rule].to_numpy(), criterion) for rule in table.index
    ]
    return table
