"""Whether items work alike for every group of persons, and anchors as they did before."""

from dataclasses import dataclass
from itertools import compress
from textwrap import fill

import numpy as np
import pandas as pd

from lib.errors import InputError, listing
from lib.fits.base import BaseFit, check_fit
from lib.linking.departures import SMALLEST_EFFECT, Departures, departures
from lib.linking.displacement import Baseline
from lib.posterior.item_fit import FALSE_FLAG_RATE
from lib.posterior.membership import ColumnLike, check_grouped, group_column
from lib.sampler.items.anchoring import Scale
from lib.survey.units import row_clusters

SMALLEST_GROUP = 10
"""A group with fewer persons is left out."""

_SHOWN, _WIDTH = 12, 88


@dataclass(frozen=True, eq=False, repr=False)
class Invariance:
    """The result of `lib.check_invariance`.

    `table` has a row for each item and group that can be compared with what `against` names:

    - `effect`, `se`, `p`: how many logits harder the item is for this group, at equal ability.
    - `slope_effect`, `slope_se`, `slope_p`: the same for log discrimination, if the model has it.
    - `flag`: "harder", "easier", "steeper" or "flatter"; empty unless the effect is at least 0.3
      and its p-value is below 0.05 over the number of comparisons.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("verbal_aggression"), prior="gaussian")
    >>> found = lib.check_invariance(fit, by="gender")
    >>> found.against, list(found.table)
    ('"F"', ['item', 'group', 'effect', 'se', 'p', 'flag'])
    """

    table: pd.DataFrame
    against: str
    notes: tuple[str, ...] = ()

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows of `table` that have a flag, the largest effect first."""
        rows = self.table[self.table["flag"] != ""]
        return rows.sort_values("effect", key=abs, ascending=False, kind="stable")

    @property
    def verdict(self) -> str:
        """What was found, in a sentence or two."""
        table, flagged = self.table, self.flagged["item"].unique()
        groups, count = table["group"].unique(), table["item"].nunique()
        who = "Each group" if len(groups) > 1 else listing(groups)
        who = "The anchors now" if groups.tolist() == [""] else who
        lead = f"{who}, against {self.against}:"
        if len(flagged):
            verb = "differs" if len(flagged) == 1 else "differ"
            return f"{lead} {len(flagged):,} of {count:,} items {verb} at equal ability."
        return (
            f"{lead} none of {count:,} items clearly differs by {SMALLEST_EFFECT} logits or more. "
            f"A typical effect has a standard error of {table['se'].median():.2f}."
        )

    def __repr__(self) -> str:
        lines, rows = [fill(self.verdict, _WIDTH)], self.flagged
        if len(rows):
            hidden = ["p", "slope_p", *["group"] * (self.table["group"].nunique() == 1)]
            shown = rows.head(_SHOWN).drop(columns=hidden, errors="ignore")
            lines.append(shown.to_string(index=False, float_format="{:.2f}".format))
        if len(rows) > _SHOWN:
            lines.append(f"... and {len(rows) - _SHOWN:,} more in `flagged`.")
        return "\n".join([*lines, *(fill(note, _WIDTH) for note in self.notes)])


def check_invariance(fit: BaseFit, by: ColumnLike | None = None) -> Invariance:
    """Find items that work differently by group, or anchors that have drifted.

    `by` is the name of a column of the input, or one value for each row. Each group has its own
    mean and spread, and the fit's weights and clusters count. The second of two groups is compared
    with the first, and each of several with the others. Without `by`, an anchored fit's anchors
    are compared with their earlier values.

    The standard is the other items, less those that are flagged, so one item's fault does not fall
    on the rest. What most items share cannot be told from ability. Chance flags any item of a
    sound test at most 5 % of the time, if any clusters that were sampled are named in the fit.
    Groups of under 10 are left out.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("pirls"), prior="gaussian", bundles=None)
    >>> found = lib.check_invariance(fit, by="country")
    >>> len(found.table), len(found.flagged) > 0
    (140, True)
    """
    check_fit(fit)
    fitted = fit.fitted_items()
    if by is None:
        if fit.link is None:
            raise InputError(
                "This fit has no anchors to check. To compare groups, name their column with --by."
            )
        found = [Departures(*(x[None] for x in kind)) for kind in zip(*fit.link.found, strict=True)]
        return Invariance(_table(found, fit.link.anchors.items, [""]), "their earlier values")

    responses, values = fitted.responses, group_column(fit, by, "by")
    weights = fit.sample.weights if fit.sample else np.ones(len(values))
    clusters = row_clusters(fit.sample)
    used = np.flatnonzero((fit.classes >= 0) & (weights > 0))
    check_grouped("by", fit.ids[used], values.iloc[used])
    codes, labels = pd.factorize(values.iloc[used], sort=True)
    members = np.split(used[codes.argsort(kind="stable")], np.bincount(codes).cumsum()[:-1])
    large = np.bincount(codes) >= SMALLEST_GROUP
    if large.sum() < 2:
        raise InputError(
            f"by: a comparison needs two groups of at least {SMALLEST_GROUP} persons with answers, "
            f"and there {'is one' if large.any() else 'are none'} among {listing(labels)}. Name "
            "another column, or merge small groups."
        )
    in_logits = Scale.of_mean_item(responses.max_scores).applied(fitted.draws)
    unlinked = fit.link.removed(fitted) if fit.link else in_logits
    baseline = Baseline.of(fitted._replace(draws=unlinked))
    kinds = (False,) if fit.fixed_item_columns else (False, True)
    found = []
    for of_slopes in kinds:
        groups = [
            baseline.displacement(
                responses.scores[rows],
                weights[rows],
                of_slopes,
                None if clusters is None else clusters[rows],
            )
            for rows in compress(members, large)
        ]
        found.append(departures(groups, responses.n_items, FALSE_FLAG_RATE / len(kinds)))
    table = _table(found, responses.items, list(labels[large]))
    if table.empty:
        raise InputError(
            "by: no two of these groups answered the same two items, so there is nothing to "
            "compare. Name another column."
        )
    small = f"Left out, with under {SMALLEST_GROUP} persons: {listing(labels[~large])}."
    against = listing(labels[large][:1]) if large.sum() == 2 else "the other groups"
    return Invariance(table, against, () if large.all() else (small,))


def _table(found: list[Departures], items: tuple[str, ...], groups: list[object]) -> pd.DataFrame:
    """From the departures in difficulty, and any in log discrimination."""
    table = pd.MultiIndex.from_product([items, groups], names=["item", "group"]).to_frame(False)
    words = [("", "harder", "easier"), ("slope_", "steeper", "flatter")]
    flags = []
    for (effect, se, p, flagged), (prefix, up, down) in zip(found, words, strict=False):
        for name, values in (("effect", effect), ("se", se), ("p", p)):
            table[prefix + name] = values.T.ravel()
        flags.append(np.where(flagged, np.where(effect > 0, up, down), "").T.ravel())
    table["flag"] = [", ".join(filter(None, each)) for each in zip(*flags, strict=True)]
    return table.dropna(subset="effect").reset_index(drop=True)
