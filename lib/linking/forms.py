"""Whether the takers of different forms are one population, or need means of their own.

If abler persons took one form, one population for all makes its items look too easy. But if they
were sent there by answers that are in the data, the choice of form is ignorable (Rubin, 1976): one
population is right, and means of their own would count those answers twice.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.sparse import coo_array
from scipy.stats import chi2

from lib.arrays import BoolArray, FloatArray, IntArray
from lib.data.responses import Responses
from lib.errors import InputError, check_option, listing
from lib.linking.contrasts import contrasts, spreads_differ
from lib.linking.routing import routing_evidence
from lib.linking.takers import Gaps, Takers, find_takers, form_gaps

FORMS = ("auto", "equivalent", "different", "routed")
MOST_POPULATIONS = 24
_FEWEST_TAKERS = 8
_SLIGHT_BIAS, _GRAVE_BIAS = 0.02, 0.1  # in logits
_CLEAR = 2.0  # A log Bayes factor. Routing is the rarer design, so it must be shown.
_FEWEST_TO_ASK = 300


@dataclass(frozen=True, eq=False)
class FormPopulations:
    """Each row's population, counted from 0, with the populations' `names`.

    The `verdict` is "single", "equivalent", "different" or "routed", and the `note` says why. Only
    "different" has more than one population.
    """

    of_row: IntArray
    names: tuple[str, ...]
    verdict: str
    note: str


def form_populations(
    responses: Responses, forms: str = "auto", groups: IntArray | None = None
) -> FormPopulations:
    """Decide whose means to estimate apart. `groups` has a code for each row.

    >>> import lib
    >>> form_populations(lib.datasets.load("timss07_math")).verdict
    'equivalent'
    """
    check_option("forms", forms, FORMS)

    def one(verdict: str, note: str) -> FormPopulations:
        return FormPopulations(np.zeros(len(responses), dtype=np.int64), ("all",), verdict, note)

    takers = find_takers(responses)
    if takers is None:
        if forms == "different":
            raise InputError(
                "--forms different needs several forms, and the blanks show only one. Name the "
                "column that says who had which with --booklet, or compare persons with --groups."
            )
        return one("single", "")
    who = f"The takers of the {len(takers.names):,} forms"
    if forms == "routed":
        return one(forms, f"{who} were routed by their answers, as stated: one population.")
    if forms == "equivalent":
        return one(forms, f"{who} are taken to be equally able, as stated.")
    if not takers.linked:
        if forms == "different":
            raise InputError(
                "--forms different needs items that link every form to the others, and some forms "
                "share none. Fit each alone, or pass --forms equivalent."
            )
        return one("equivalent", f"{who} are taken to be equally able: some share no item.")
    gaps, pairs = form_gaps(takers), contrasts(takers)
    grouped = groups is not None and _associated(takers.of_row, groups, responses.n_used > 0)
    if forms == "different":
        reason = "are taken to differ, as stated"
    elif _matter(gaps) or spreads_differ(pairs):
        evidence = routing_evidence(takers, pairs)
        if evidence > _CLEAR:
            return one(
                "routed",
                f"{who} seem to have been routed by their answers to the shared items, so they are "
                "calibrated as one population.",
            )
        if evidence > 0 and not grouped and _worth_asking(takers, gaps):
            raise InputError(
                f"{who} differ on the items that they share, and the answers do not show why. If "
                "answers to those items decided who got which form, pass --forms routed. If "
                "anything else did, such as a year, a school or a teacher, pass --forms different."
            )
        reason = "differ on the items that they share"
    elif grouped:
        reason = "come from different groups"
    else:
        return one("equivalent", f"{who} do about equally well on the items that they share.")
    bands = _bands(gaps.means, takers.sizes)
    if bands.max() == 0:
        return one("equivalent", f"{who} are too few to be told apart, and are one population.")
    names = tuple(
        _name([*compress(takers.names, bands == band)]) for band in range(bands.max() + 1)
    )
    own = "each form's takers" if len(names) == len(bands) else f"{len(names)} sets of like forms"
    note = f"{who} {reason}, so the items are calibrated with a mean and spread for {own}."
    return FormPopulations(bands[takers.of_row], names, "different", note)


def _matter(gaps: Gaps) -> bool:
    """The more that is at stake, the less evidence it takes. A slight gap never matters."""
    return gaps.bias > _SLIGHT_BIAS and gaps.chance < (0.03 if gaps.bias > _GRAVE_BIAS else 0.005)


def _worth_asking(takers: Takers, gaps: Gaps) -> bool:
    """A few classes are seldom routed by lot, and chance errs there by as much as a wrong guess."""
    return gaps.bias > _GRAVE_BIAS and takers.sizes.sum() >= _FEWEST_TO_ASK


def _associated(form: IntArray, groups: IntArray, present: BoolArray) -> bool:
    """Whether groups tell a tenth of what there is to know of the forms, and more than chance."""
    groups = np.unique(np.asarray(groups)[present], return_inverse=True)[1]
    table = coo_array((np.ones(len(groups)), (groups, form[present]))).tocsr().tocoo()
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    persons, sides = len(groups), (len(rows) - 1, int(np.count_nonzero(columns)) - 1)
    pearson = persons * ((table.data**2 / rows[table.row] / columns[table.col]).sum() - 1)
    freedom = sides[0] * sides[1]
    return bool(
        freedom
        and chi2.sf(pearson, freedom) < 0.001
        and pearson - freedom > 0.1 * persons * min(sides)
    )


def _bands(means: FloatArray, sizes: IntArray) -> IntArray:
    """Join neighbours in mean by Ward's criterion, until bands are few and none is tiny."""
    order = np.argsort(means, kind="stable")
    starts = np.arange(len(order))
    while len(starts) > 1:
        counts = np.add.reduceat(sizes[order], starts)
        centres = np.add.reduceat((sizes * means)[order], starts) / counts
        costs = np.diff(centres) ** 2 / (1 / counts[1:] + 1 / counts[:-1])
        tiny = np.minimum(counts[1:], counts[:-1]) < _FEWEST_TAKERS
        if not tiny.any() and len(starts) <= MOST_POPULATIONS:
            break
        starts = np.delete(starts, 1 + np.where(tiny | ~tiny.any(), costs, np.inf).argmin())
    band = np.searchsorted(starts, np.argsort(order), side="right") - 1
    firsts = np.unique(band, return_index=True)[1]
    return np.argsort(np.argsort(firsts))[band]


def _name(forms: list[str]) -> str:
    return f"form{'s' * (len(forms) > 1)} {listing(forms, len(forms), quote='')}"
