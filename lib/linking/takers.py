"""Who took which form, and how far apart the takers are on the items that forms share.

Nothing is fitted. Under a Rasch or partial credit model an item's mean rises with θ at the rate of
its variance given θ, which turns differences of means into rough logits.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import chi2

from lib.arrays import MISSING, BoolArray, FloatArray, IntArray, ScoreArray
from lib.data.responses import Responses
from lib.data.who_was_asked import row_blocks

USUAL_CORRELATION = 0.2
"""Between two items, where there are too few to show it."""


@dataclass(frozen=True, eq=False)
class Takers:
    """The forms that anybody took, as (form, calibrated item), and each row's form.

    `scores` has, for each form, the sorted rows of those who surely took it, on its own items.
    """

    asked: BoolArray
    names: tuple[str, ...]
    of_row: IntArray
    scores: tuple[ScoreArray, ...]

    @property
    def sizes(self) -> IntArray:
        """The number who surely took each form."""
        return np.array([len(own) for own in self.scores])

    @property
    def linked(self) -> bool:
        """Whether a chain of shared items joins every two forms."""
        asked = self.asked.astype(np.float32)
        return bool(connected_components(asked @ asked.T > 0, directed=False)[0] == 1)

    def on(self, form: int, items: BoolArray) -> ScoreArray:
        """The scores of a form's takers on some of its items."""
        return self.scores[form][:, items[self.asked[form]]]


def find_takers(responses: Responses) -> Takers | None:
    """Put each row on the form named, or on the shortest that misses fewest of its answers.

    Booklets with the same items are one form. None if there is only one.
    """
    forms = responses.forms
    if len(forms.asked) == 1:
        return None
    asked, of_booklet = np.unique(~forms.asked, axis=0, return_inverse=True)
    asked, of_booklet = ~asked, of_booklet.ravel()
    given, named = responses.as_given(), forms.named(responses.extras)
    lacks, lengths = (~asked).T.astype(np.float32), asked.sum(axis=1)
    of_row, sure = np.empty(len(given), dtype=np.int64), responses.n_used > 0
    for rows in row_blocks(given):
        outside = (given[rows] != MISSING).astype(np.float32) @ lacks
        cost = outside * (given.shape[1] + 1.0) + lengths
        stated = of_booklet[named[rows].clip(0)]
        trusted = (named[rows] >= 0) & (outside[np.arange(len(cost)), stated] <= 1)
        of_row[rows] = np.where(trusted, stated, cost.argmin(axis=1))
        sure[rows] &= trusted | ((cost == cost.min(axis=1, keepdims=True)).sum(axis=1) == 1)
    sizes = np.bincount(of_row[sure], minlength=len(asked))
    taken = np.flatnonzero(sizes)
    if len(taken) < 2:
        return None
    # Rows that fit several forms answered shared items at most, and go with the commonest of them.
    for rows in row_blocks(given):
        if (open_ := np.flatnonzero(~sure[rows]) + rows.start).size:
            outside = (given[open_] != MISSING).astype(np.float32) @ lacks[:, taken]
            of_row[open_] = taken[(outside * (len(given) + 1.0) - sizes[taken]).argmin(axis=1)]
    asked, of_row = asked[taken, : responses.n_items], np.searchsorted(taken, of_row)
    members = np.flatnonzero(sure)[np.argsort(of_row[sure], kind="stable")]
    scores = tuple(
        _sorted(responses.scores[rows][:, items])
        for rows, items in zip(np.split(members, sizes[taken].cumsum()[:-1]), asked, strict=True)
    )
    names = tuple(
        " + ".join(sorted(np.array(forms.names)[of_booklet == form])) if forms.names else str(at)
        for at, form in enumerate(taken, 1)
    )
    return Takers(asked, names, of_row, scores)


def _sorted(scores: ScoreArray) -> ScoreArray:
    return scores[np.lexsort(scores.T)] if scores.size else scores


@dataclass(frozen=True, eq=False)
class Gaps:
    """Each form's mean in rough logits, about the mean of everybody.

    `chance` is the p-value of equal means. `bias` is the root mean square by which one population
    for all would misplace the persons: it takes the unreliable part of a gap for an easier form.
    """

    means: FloatArray
    chance: float
    bias: float


def form_gaps(takers: Takers) -> Gaps:
    """Fit form + item to the mean scores on shared items, with errors clustered by person."""
    shared = takers.asked.sum(axis=0) > 1
    asked, sizes = takers.asked[:, shared], takers.sizes
    own = [takers.on(form, shared) for form in range(len(asked))]
    counts, sums, squares = np.zeros((3, *asked.shape))
    for form, scores in enumerate(own):
        counts[form, asked[form]] = (scores != MISSING).sum(axis=0)
        sums[form, asked[form]] = scores.clip(0).sum(axis=0)
        squares[form, asked[form]] = np.square(scores.clip(0), dtype=float).sum(axis=0)
    answers = counts.sum(axis=0).clip(1)
    centres, shares = sums.sum(axis=0) / answers, counts / answers
    variances = squares.sum(axis=0) / answers - centres**2
    if not variances.any():
        return Gaps(np.zeros(len(asked)), 1.0, 0.0)

    noise, products, pairs = np.zeros((len(asked),) * 2), 0.0, 0.0
    for form, scores in enumerate(own):
        answered, sds = scores != MISSING, np.sqrt(variances[asked[form]])
        residuals = (scores - centres[asked[form]]) * answered
        crossed = residuals.T @ residuals
        contrasts = (np.arange(len(asked)) == form)[:, None] - shares[:, asked[form]]
        noise += contrasts @ crossed @ contrasts.T
        products += crossed.sum() - crossed.trace()
        pairs += np.square(answered @ sds).sum() - (answered @ sds**2).sum()
    correlation = np.clip(products / pairs, 0, 0.8) if pairs > 1e-9 else USUAL_CORRELATION

    excess = (sums - counts * centres).sum(axis=1)
    weights = counts * variances * (1 - correlation)
    solver = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights @ shares.T, 1e-9, True)
    solver -= sizes @ solver / sizes.sum()
    means = solver @ excess
    freedom = np.linalg.matrix_rank(noise, 1e-9 * noise.max(), hermitian=True)
    chance = chi2.sf(excess @ np.linalg.pinv(noise, 1e-9, True) @ excess, max(freedom, 1))
    variance = np.average(means**2 - np.diag(solver @ noise @ solver.T), weights=sizes)
    length = counts.sum() / sizes.sum()
    unreliability = (1 - correlation) / (1 + max(length - 1, 0) * correlation)
    return Gaps(means, float(chance), float(unreliability * np.sqrt(max(variance, 0))))
