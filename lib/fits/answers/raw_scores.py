"""Raw scores: from θ to the expected score and back, and the scores that use no prior."""

import numpy as np
from scipy.optimize.elementwise import find_root

from lib.arrays import MISSING, FloatArray, IntArray, ScoreArray
from lib.data.responses import Responses
from lib.errors import InputError
from lib.models.items import ItemModel, Items
from lib.models.scores import weighted_likelihood
from lib.posterior.blocks import every_draw
from lib.posterior.item_fit import FittedItems
from lib.posterior.suppliers.noise import Noise
from lib.posterior.waist import Posteriors

_ITEMS_AT_ONCE = 100_000
_NOISE_NODES = 4


def expected_scores(
    fitted: FittedItems, theta: FloatArray, draws: IntArray, noise: Noise | None = None
) -> FloatArray:
    """The expected raw score on all the items at `theta[d]`, under the items of `draws[d]`."""
    if noise is not None:
        nodes, weights = np.polynomial.hermite_e.hermegauss(_NOISE_NODES)
        sds = np.sqrt(noise.variances[draws])
        by_node = [expected_scores(fitted, theta + node * sds, draws) for node in nodes]
        return np.average(by_node, axis=0, weights=weights)
    at, tops = np.divmod(draws, fitted.draws.shape[1]), fitted.responses.max_scores
    # Only θ − step matters, so the draws' items can form one long test, taken at θ = 0.
    together = Items(
        (fitted.draws.steps[at] - theta[:, None]).ravel(),
        fitted.draws.discrimination[at].ravel(),
        fitted.draws.guessing[at].ravel(),
        np.tile(tops, len(draws)),
    )
    by_item = together.probabilities(np.zeros(1))[0] @ np.arange(tops.max() + 1)
    return fitted.responses.base_score + by_item.reshape(len(draws), -1).sum(axis=1)


def thetas_for_score(
    fitted: FittedItems, posteriors: Posteriors, score: float, noise: Noise | None = None
) -> FloatArray:
    """At each draw, the θ whose expected raw score is `score`; an end of the grid if none is."""
    low, high = posteriors.grid.edges[[0, -1]]
    draws = every_draw(posteriors)
    step, found = max(_ITEMS_AT_ONCE // fitted.responses.n_items, 1), []
    for part in np.split(draws, range(step, len(draws), step)):
        root = find_root(
            lambda theta, at: expected_scores(fitted, theta, at.astype(int), noise) - score,
            (low, high),
            args=(part,),
            tolerances={"xatol": 1e-6, "fatol": 1e-6},
        )
        found.append(np.where(root.success, root.x, np.where(root.f_bracket[0] > 0, low, high)))
    return np.concatenate(found)


def check_score_cut(keyword: str, score: float, responses: Responses, guessed: float = 0) -> None:
    """Raise an `InputError` unless an expected raw score could equal `score`."""
    base = responses.base_score
    least, most = base + guessed, base + responses.max_scores.sum()
    if not least < score < most:
        reason = ", which is what guessing earns," if guessed else ""
        raise InputError(
            f"{keyword} is {score:g}, but every expected raw score lies strictly "
            f"between {least:.4g}{reason} and {most}. Choose a cut in that range."
        )


def unshrunken(scores: ScoreArray, items: Items, model: ItemModel) -> dict[str, FloatArray]:
    """Each row's share of the credit; and, without guessing, its weighted likelihood estimate."""
    answered, points = scores != MISSING, scores.clip(0)
    rules = {"proportion": points.sum(axis=1) / np.einsum("ci,i->c", answered, items.max_scores)}
    if not model.has_guessing:
        totals = np.einsum("ci,i->c", points, items.discrimination)
        rules["wle"] = weighted_likelihood(items, totals, answered)
    return rules
