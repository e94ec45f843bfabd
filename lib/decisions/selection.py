"""Choosing whom to support, admit or look at again, with the errors stated."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.cells import text, texts
from lib.decisions.allocation import Allocation, allocate
from lib.decisions.cuts import Cut, locate
from lib.decisions.result import ByEstimates, Selection, decisions
from lib.decisions.rules import expected_errors, fill
from lib.decisions.specification import Rule, SelectionTarget, check_room
from lib.decisions.ties import TiePolicy
from lib.errors import InputError, check_switch, listing
from lib.fits.base import BaseFit, check_fit
from lib.fits.standards import Criterion, fingerprint
from lib.posterior.blocks import by_person
from lib.posterior.membership import ColumnLike, Strata, column

_NEGLIGIBLE_SHARE = 1e-3


def select(
    fit: BaseFit,
    *,
    below: float | str | None = None,
    above: float | str | None = None,
    below_score: float | None = None,
    above_score: float | None = None,
    bottom: int | None = None,
    top: int | None = None,
    cost_ratio: float | None = None,
    capacity: int | None = None,
    fdr: float | None = None,
    shortfall: bool = False,
    by: ColumnLike | None = None,
    ties: str = "report",
    tie_break: ColumnLike | None = None,
    lottery_key: str | int | None = None,
    blanks: str | None = None,
    lower_is_better: bool = False,
) -> Selection:
    """Select persons by the Bayes action for a stated loss, and say how often it will be wrong.

    Give one target, the event that makes a person one who should be selected:

    - `below`, `above`: θ is beyond this cut. Zero is the mean item difficulty, not the mean person.
      The cut `"average"` is the mean of everybody's true θ, under any sampling weights and across
      any groups in `by`. The doubt about that mean is counted. A cut on rates is 0.02 or "2%".
    - `below_score`, `above_score`: the expected raw score on all the items is beyond this cut.
      It is the sheet's own total, as `raw_score` is.
    - `bottom`, `top`: the person is truly among this many lowest or highest. With
      `lower_is_better` the top is the lowest values, as in a league table of death rates.

    A rule sets the length of the list. Without one, a cut has `cost_ratio=1` and `bottom=k` or
    `top=k` has `capacity=k`.

    - `cost_ratio`: a miss costs this many false alarms, so select above 1 / (1 + `cost_ratio`).
    - `fdr`: the longest list whose expected share of false alarms is at most this.
    - `capacity`: this many places; with either of the above, at most this many.
    - `shortfall=True`: fill the `capacity` by the expected distance beyond the cut.

    With `by`, ranks and rules apply within each group. It is the name of a column of the input, or
    one value for each row, as is `tie_break`. A Series is matched to the rows by its index.

    Persons tied for the last places are reported as "tied", never split silently. `tie_break`
    gives the places to its lowest values, or with "-name" to its highest. For ties that remain,
    `ties="include"` takes all, and `ties="lottery"` draws by the ids and `lottery_key` alone.

    If the decision on someone who answered under half of the form depends on what a blank means,
    an `InputError` asks for it: pass `blanks="missing"`, or read the data with `blanks="wrong"`.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("verbal_aggression"), prior="gaussian")
    >>> lib.select(fit, top=30).headline
    '28 selected; 2 places for 10 tied'
    >>> lib.select(fit, top=30, tie_break="-anger", ties="lottery").headline
    '30 selected'
    """
    check_fit(fit)
    cuts = {"below": below, "above": above, "below_score": below_score, "above_score": above_score}
    target = SelectionTarget.one_of(cuts | {"bottom": bottom, "top": top})
    target.check_scale(fit.transform.name)
    rule = Rule.checked(target, cost_ratio, capacity, fdr, shortfall)
    check_switch("lower_is_better", lower_is_better)
    policy = TiePolicy.checked(fit, ties, tie_break, lottery_key)
    blanks_known = fit.blanks_known(blanks)
    labels = None if by is None else column(fit, by, "by")
    strata = _strata(fit, labels)
    check_room(target, rule, int(strata.total().max()), grouped=labels is not None)
    if lower_is_better and target.is_rank:
        target = SelectionTarget("top" if target.is_low else "bottom", target.value)
    cut, thetas = (None, np.nan) if target.is_rank else locate(fit, target)

    found = allocate(fit, strata, target, rule, thetas)
    share, settled = policy.settle(fit, strata, found.share)

    def share_under(other: BaseFit) -> FloatArray:
        theirs = _strata(other, labels)
        line = other.true_average if target.is_average else thetas
        return policy.settle(other, theirs, allocate(other, theirs, target, rule, line).share)[0]

    if not blanks_known:
        _check_blanks(fit, share, share_under)

    scored, probability = strata.of_row >= 0, by_person(found.probability, strata.of_row)
    persons = pd.DataFrame(
        {"id": fit.ids, "probability": probability, "decision": decisions(share)}
    )
    if labels is not None:
        persons["group"] = labels
    if rule.shortfall:
        persons["shortfall"] = by_person(found.priority, strata.of_row)
    errors = expected_errors(probability[scored], share[scored])
    within = labels if target.is_rank else None
    one_list = labels is None and not rule.shortfall and (share > 0).any()
    at_a_value = not (target.is_rank or target.is_average)
    said = f"{target}{'' if within is None else ' of their group'}"
    if cut is not None and at_a_value and fit.in_places:  # A league's values are not a θ.
        said = f"truly {target.keyword} {cut.written(cut.theta, 6)}"
    criterion = Criterion(
        text=said,
        is_low=target.is_low,
        k=int(target.value) if target.is_rank else None,
        cut=np.atleast_1d(np.array(thetas, float)) if at_a_value else None,
        threshold=rule.threshold if rule.capacity is None else None,
        blanks_known=blanks_known,
        by=None if within is None else text(within.name) or "group",
        groups=None if within is None else np.where(scored, texts(within), ""),
        fingerprint=fingerprint(fit),
        last_place=float(probability[share > 0].min()) if one_list else None,
    )
    selection = Selection(
        target=criterion.text,
        rule=f"{'' if labels is None else 'in each group, '}{rule}",
        cut=cut,
        threshold=rule.threshold,
        persons=persons,
        share=share,
        expected_false_alarms=errors.false_alarms,
        expected_misses=errors.misses,
        habit=_by_estimates(fit, strata, target, rule, cut, found.probability),
        groups=None if labels is None else _by_group(strata, probability, share),
        cautions=tuple(filter(None, [*_cautions(fit, strata, target, rule, cut, found), settled])),
        criterion=criterion,
    )
    return selection.from_best(True) if lower_is_better else selection


def unconverged(fit: BaseFit) -> str:
    """The caution that a decision inherits from its fit; empty if the fit converged."""
    return "" if fit.converged else f"The fit has NOT CONVERGED: {fit.failure}."


def _strata(fit: BaseFit, labels: pd.Series | None) -> Strata:
    return Strata.ungrouped(fit) if labels is None else Strata.grouped(fit, labels)


def _check_blanks(
    fit: BaseFit, share: FloatArray, share_under: Callable[[BaseFit], FloatArray]
) -> None:
    """Stop if scoring blanks as wrong, at the same draws, changes a few-answers decision."""
    if (doubt := fit.blanks_in_doubt()) is None:
        return
    few, _, other = doubt
    missing, wrong = decisions(share[few]), decisions(share_under(other)[few])
    differs = np.flatnonzero(missing != wrong)
    if differs.size:
        first = differs[0]
        raise InputError(
            f"The decision on {listing(fit.ids[few[differs]])}, who answered under half of the "
            f"form, depends on what a blank means: {listing(fit.ids[few[[first]]])} is "
            f"{missing[first]} if it means 'not asked', and {wrong[first]} if it means 'could not "
            "do it'. Say which, by reading the answers with --blanks missing or --blanks wrong."
        )


def _by_estimates(
    fit: BaseFit,
    strata: Strata,
    target: SelectionTarget,
    rule: Rule,
    cut: Cut | None,
    probability: FloatArray,
) -> ByEstimates:
    sign = -1 if target.is_low else 1
    extremity = sign * fit.averages.mean[strata.classes]
    if cut is not None and rule.capacity is None:
        share, whom = np.where(extremity > sign * cut.theta, 1.0, 0.0), "estimates beyond the cut"
    else:
        each = rule.capacity or int(target.value)
        share = np.concatenate([fill(extremity[at], each, strata.sizes[at]) for at in strata.parts])
        whom = f"{'lowest' if target.is_low else 'highest'} estimates"
        whom += " in their groups" if len(strata.labels) > 1 else ""
    places = round((share * strata.sizes).sum())
    errors = expected_errors(probability, share, strata.sizes)
    if places == 1:
        whom = whom.replace("estimates", "estimate")
    return ByEstimates(f"taking the {places:,} {whom}", places, *errors)


def _by_group(strata: Strata, probability: FloatArray, share: FloatArray) -> pd.DataFrame:
    scored = strata.of_row >= 0
    group, probability, share = (
        strata.groups[strata.of_row[scored]],
        probability[scored],
        share[scored],
    )
    counts = {"selected": share == 1, "tied": (share > 0) & (share < 1), "places": share}
    return pd.DataFrame(
        {"group": strata.labels, "n": strata.total()}
        | {name: np.bincount(group, x).round().astype(int) for name, x in counts.items()}
        | {
            "expected_false_alarms": np.bincount(group, share * (1 - probability)),
            "expected_misses": np.bincount(group, (1 - share) * probability),
        }
    )


def _cautions(
    fit: BaseFit,
    strata: Strata,
    target: SelectionTarget,
    rule: Rule,
    cut: Cut | None,
    found: Allocation,
) -> Iterator[str]:
    yield unconverged(fit)
    if cut is not None and not target.is_average:
        yield _far_cut(fit, target, cut)
    only_capacity = rule.cost_ratio is None and rule.fdr is None
    asked = max(target.value * target.is_rank, (rule.capacity or 0) * only_capacity)
    if len(strata.labels) > 1 and (small := strata.total() <= asked).any():
        yield (
            f"Everybody qualifies in a group of at most {asked:,.0f}, whatever their answers: "
            f"{listing(strata.labels[small])}."
        )
    if found.close.any():
        rows = np.append(found.close, False)[strata.of_row]
        yield (
            f"Monte Carlo error could change the decision on {listing(fit.ids[rows])}, "
            "within two standard errors of the cutoff. Another seed may decide otherwise, and "
            "either decision is about as good."
        )


def _far_cut(fit: BaseFit, target: SelectionTarget, cut: Cut) -> str:
    """A caution if the cut lies where nobody is, or where the test cannot measure."""
    sure = cut.score is None or target.keyword.endswith("_score")
    hint = "" if sure else " It is on the scale of θ, not of raw scores."
    if not _NEGLIGIBLE_SHARE < cut.share < 1 - _NEGLIGIBLE_SHARE:
        whom = "nobody" if cut.share < 0.5 else "everybody"
        return f"Almost {whom} is beyond this cut: check its scale.{hint}"
    low, high = fit.limits
    if low <= cut.theta <= high:
        return ""
    return (
        f"The test measures θ only from {low:.1f} to {high:.1f}, so the prior decides which side "
        f"of this cut the most extreme scores are on.{hint}"
    )
