"""The result of an audit, and its verdict in words."""

from dataclasses import dataclass, replace
from textwrap import fill

import numpy as np
import pandas as pd

from lib.auditing.agreement import LEVEL, fisher, group_size

MATERIAL_RATIO = 1.1
"""Errors this much larger than stated leave a 90 % interval covering 86.5 %."""
MATERIAL_OVERLAP = 0.1
"""The shortfall that matters in the overlap of the top groups, or of the bottom groups."""
EXCLUDED_RATIO = 1.25
"""The errors are said to hold only if the data rule out errors this much larger."""


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The agreement between two halves of the data, beside what a fit predicts.

    `table` has the rows `correlation`, `top` and `bottom`. The last two are the share of one
    half's top or bottom `group` that is also the other's. Its columns are `observed`, `predicted`,
    and the `lower` and `upper` ends of the prediction's 99 % interval. `halves` holds the two
    halves' items or, for a league, words for their rows. `n` persons or units were compared.
    `widened` is the factor by which a stated `retest` enlarged the errors of one sitting.
    """

    table: pd.DataFrame
    halves: tuple[tuple[str, ...], tuple[str, ...]]
    n: int
    compares: str = "the two halves of the test"
    widened: float = 1.0

    def turned(self) -> "Audit":
        """The same audit where the top is the lowest values."""
        table = self.table.rename(index={"top": "bottom", "bottom": "top"})
        return replace(self, table=table.loc[self.table.index])

    @property
    def group(self) -> int:
        """The size of the top and bottom groups: a tenth, or a quarter of fewer than 100."""
        return group_size(self.n)

    def _ratio(self, column: str) -> float:
        observed, predicted = fisher(self.table.loc["correlation"][["observed", column]].to_numpy())
        return float(np.exp(predicted - observed))

    @property
    def error_ratio(self) -> float:
        """The errors of measurement that the halves show, as a multiple of those predicted.

        Halves that correlate r leave the share (1 − r) / (1 + r) of the whole's variance to error.
        This is the root of the ratio of that share, observed to predicted.
        """
        return self._ratio("predicted")

    @property
    def error_ratio_interval(self) -> tuple[float, float]:
        """The 99 % interval of `error_ratio`."""
        return self._ratio("lower"), self._ratio("upper")

    def _exceeds(self, allowed: float) -> bool:
        return self._ratio("lower") > allowed and self.error_ratio > MATERIAL_RATIO * allowed

    @property
    def _too_large(self) -> bool:
        return self._exceeds(self.widened)

    @property
    def _covered(self) -> bool:
        """Whether the halves fall short, but by no more than the retest has allowed for."""
        return self._exceeds(1) and not self._too_large

    def _ends_below(self, margin: float) -> list[str]:
        ends = self.table.loc[["top", "bottom"]]
        least = np.minimum(ends["lower"], ends["predicted"] - margin)
        return [] if self._covered else list(ends.index[ends["observed"] < least])

    def _overlap(self, end: str) -> str:
        observed, predicted = self.table.loc[end][["observed", "predicted"]]
        return f"{observed:.0%} of the {end} {self.group:,} where {predicted:.0%} was predicted"

    @property
    def outcome(self) -> str:
        """One of "holds", "too hopeful", "too cautious" and "undecided".

        A difference counts if it is outside the interval and also matters: an `error_ratio` beyond
        1.1 either way, or an overlap 10 points short. Without one, the errors hold if the interval
        rules out a ratio of 1.25, and otherwise the data are too few to tell. Errors that are
        larger than predicted are first divided by `widened`.
        """
        if self._too_large or self._ends_below(MATERIAL_OVERLAP):
            return "too hopeful"
        upper = self._ratio("upper")
        # A retest fixes the whole error, however little of it the halves show.
        if self.widened == 1 and upper < 1 and self.error_ratio < 1 / MATERIAL_RATIO:
            return "too cautious"
        return "holds" if upper < EXCLUDED_RATIO * self.widened else "undecided"

    @property
    def passed(self) -> bool:
        """Whether the errors were not found too hopeful. With few data, see `outcome` as well."""
        return self.outcome != "too hopeful"

    @property
    def verdict(self) -> str:
        """The outcome in one sentence."""
        undecided = "There are too few data to tell whether the stated errors hold"
        if np.isnan(ratio := self.error_ratio / self.widened):
            return f"{undecided}: {self.compares} cannot be compared."
        observed, predicted = self.table.loc["correlation"][["observed", "predicted"]]
        seen = f"{self.compares} correlate {observed:z.2f} where {predicted:z.2f} was predicted"
        if self._too_large:
            size = f"{ratio - 1:.0%} larger than" if ratio < 2 else f"{ratio:.1f} times as large as"
            return (
                f"The stated errors are too hopeful: {seen}, so the real errors are about {size} "
                "stated."
            )
        for end in self._ends_below(MATERIAL_OVERLAP):
            return (
                f"The stated errors are too hopeful at the {end}: {self.compares} agree on "
                f"{self._overlap(end)}."
            )
        if self.outcome == "too cautious":
            return (
                f"The stated errors look too cautious: {seen}, so the real errors may be about "
                f"{min(1 - ratio, 0.99):.0%} smaller than stated."
            )
        if self.outcome == "holds":
            return f"The stated errors hold as far as these data can show: {seen}{self._gap}."
        most = self._ratio("upper") / self.widened
        return (
            f"{undecided}: {seen}, but the real errors could be {most:.1f} times as large as "
            "stated."
        )

    @property
    def _gap(self) -> str:
        """Why errors hold although an observed figure is outside its interval."""
        if self._covered:
            return ", a gap that the stated retest allows for"
        for end in self._ends_below(0):
            return f", though they agree on only {self._overlap(end)}"
        if self._ratio("upper") < 1:
            return ", which errs on the safe side"
        return ", a gap too small to matter" if self._ratio("lower") > 1 else ""

    def __repr__(self) -> str:
        table = self.table.rename_axis(None).to_string(float_format="{:z.2f}".format)
        key = f"{self.n:,} compared; top and bottom {self.group:,}; {LEVEL:.0%} intervals"
        return f"{fill(self.verdict, 88)}\n{table}\n{key}"
