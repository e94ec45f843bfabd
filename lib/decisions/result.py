"""A selection, with the errors that it is expected to make."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.decisions.cuts import Cut
from lib.fits import display
from lib.fits.standards import Criterion

DECISIONS = ("selected", "tied", "not selected", "not scored")


def decisions(share: FloatArray) -> pd.Categorical:
    """The word for each row's share of a place, which is NaN for a person with no answers."""
    codes = np.select([share == 1, share > 0, share == 0], [0, 1, 2], 3)
    return pd.Categorical.from_codes(codes, DECISIONS)


@dataclass(frozen=True)
class ByEstimates:
    """What going by posterior means alone would do: whom it takes, how many, and its errors."""

    description: str
    places: int
    false_alarms: float
    misses: float


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The result of `lib.select`.

    `persons` has one row for each input row, with the `probability` of the target and the
    `decision`: "selected", "tied", "not selected", or "not scored" for a person with no answers.
    `share` is 1 for a selected row, and for a tied row its share of the places left. Expected
    errors count all the `places`, whoever among the tied gets them. `groups` repeats the counts
    and errors for each group, if there are any. `Fit.score` judges newcomers by `criterion`.
    """

    target: str
    rule: str
    cut: Cut | None
    threshold: float | None
    persons: pd.DataFrame
    share: FloatArray
    expected_false_alarms: float
    expected_misses: float
    habit: ByEstimates
    groups: pd.DataFrame | None
    cautions: tuple[str, ...]
    criterion: Criterion

    @property
    def n_selected(self) -> int:
        """The number selected outright."""
        return int(np.count_nonzero(self.share == 1))

    @property
    def n_tied(self) -> int:
        """The number tied for the last places."""
        return int(np.count_nonzero(self.share > 0)) - self.n_selected

    @property
    def places(self) -> int:
        """The length of the list, once the tied have filled what is left of it."""
        return round(np.nansum(self.share))

    @property
    def false_discovery_rate(self) -> float:
        """The expected share of the list that does not belong on it; 0 for an empty list."""
        return self.expected_false_alarms / max(self.places, 1)

    @property
    def headline(self) -> str:
        """Such as "46 selected; 14 places for 27 tied"."""
        left = self.places - self.n_selected
        tied = f"; {left:,} place{'' if left == 1 else 's'} for {self.n_tied:,} tied"
        return f"{self.n_selected:,} selected{tied if left else ''}"

    def from_best(self, lower_is_better: bool) -> "Selection":
        """The same selection, whose target says whether it is the best or the worst."""
        wanted = self.criterion
        best = wanted.is_low == lower_is_better
        if wanted.k is None:
            better = "lower" if lower_is_better else "higher"
            return replace(self, target=f"{wanted.text} ({better} is better)")
        within = "" if wanted.by is None else " of their group"
        target = (
            f"truly among the {'best' if best else 'worst'} {wanted.k:,}{within}, with the "
            f"{'lowest' if wanted.is_low else 'highest'} values"
        )
        return replace(self, target=target)

    def trade_off(self) -> pd.DataFrame:
        """The fewest expected errors for each length of list, taking everybody together.

        There is a row for each distinct `probability`, the lowest on the list. Between rows the
        errors are linear in the `places`.
        """
        found = self.persons["probability"].dropna().value_counts().sort_index(ascending=False)
        probability, counts = found.index.to_numpy(), found.to_numpy()
        places, hits = np.r_[0, counts.cumsum()], np.r_[0, (counts * probability).cumsum()]
        errors = {"false_alarms": places - hits, "misses": hits[-1] - hits}
        return pd.DataFrame({"places": places, "probability": np.r_[np.nan, probability]} | errors)

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        habit, rate = self.habit, f"{self.false_discovery_rate:.0%} of the list"
        return [
            ("Target", self.target),
            *([("Cut", str(self.cut))] if self.cut else []),
            ("Rule", self.rule),
            (
                "Expected",
                f"{self.expected_false_alarms:,.1f} false alarms ({rate}) and "
                f"{self.expected_misses:,.1f} misses",
            ),
            (
                "Compare",
                f"{habit.description}: {habit.false_alarms:,.1f} false alarms and "
                f"{habit.misses:,.1f} misses",
            ),
        ]

    def __repr__(self) -> str:
        return display.as_text("", self.headline, self.facts(), self.cautions)

    def _repr_html_(self) -> str:
        return display.as_html("", self.headline, self.facts(), self.cautions)
