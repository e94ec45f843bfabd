"""What only a league's report holds: all places at once, the funnel, and an order from the best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lib.checks.funnel import Funnel
from lib.fits.base import BaseFit, places

MOST_JOINT = 10_000
"""Beyond this many units, joint sets and r-values take longer than the rest of a report."""
MOST_IN_FUNNEL = 50_000

_LEADING = ("id", "tier", "place_mean", "place_lower", "place_upper", "joint_lower", "joint_upper")
_FROM_LOWEST = [
    f"{x}_{y}" for x in ("rank", "percentile") for y in ("mean", "sd", "lower", "upper")
]


@dataclass(frozen=True, eq=False)
class LeagueParts:
    """Each part is None, or empty, if the league is too large for it or has no such thing."""

    fit: BaseFit
    level: float
    lower_is_better: bool

    @cached_property
    def funnel(self) -> Funnel | None:
        """The limits about the units' own results."""
        own = self.fit.own_results() if self.fit.n_persons <= MOST_IN_FUNNEL else None
        return None if own is None else Funnel(own)

    @cached_property
    def columns(self) -> dict[str, Any]:
        """What the spreadsheets gain, in the order of the input."""
        fit, lower = self.fit, self.lower_is_better
        found: dict[str, Any] = {}
        if fit.n_persons <= MOST_JOINT:
            sets = places(fit.rank_sets(self.level), fit.n_persons, lower)
            found |= {"joint_lower": sets["place_lower"], "joint_upper": sets["place_upper"]}
            found["r_value"] = fit.r_values("bottom" if lower else "top")["r_value"]
        if self.funnel is not None:
            found |= self.funnel.sides(lower)
        return found

    @property
    def joint_span(self) -> int | None:
        """The median number of places in the sets that all hold together."""
        if "joint_lower" not in self.columns:
            return None
        spans = self.columns["joint_upper"] - self.columns["joint_lower"] + 1
        return int(np.quantile(spans, 0.5, method="higher"))

    @property
    def funnel_verdict(self) -> str:
        """How many lie outside the limits of chance, and how many would by chance."""
        if self.funnel is None:
            return ""
        sides, count = self.columns["funnel"], self.fit.n_persons
        better, worse = (int(sides.str.startswith(x).sum()) for x in ("better", "worse"))
        far = int(sides.str.endswith("99.8%").sum())
        chance = f"chance alone would put up to about {0.05 * count:,.{int(count < 20)}f}"
        opening = f"of the {count:,} {self.fit.nouns}"
        if not better + worse:
            return f"None {opening} lies outside the funnel’s 95% limits, where {chance}."
        return (
            f"{better + worse:,} {opening} {'lies' if better + worse == 1 else 'lie'} outside the "
            f"funnel’s 95% limits, {better:,} better and {worse:,} worse than average, where "
            f"{chance}. The 99.8% limits leave {f'{far:,}' if far else 'none'} outside."
        )

    def summary(self) -> list[tuple[str, str]]:
        """Labelled sentences, for the terminal and the workbook."""
        lines = {"Funnel": self.funnel_verdict, "Size": self.fit.size_verdict}
        return [(label, line) for label, line in lines.items() if line]

    @property
    def left_out(self) -> list[str]:
        """What the league is too large for, and how to get it anyway."""
        limits = {
            "the joint place sets and the r-values": (MOST_JOINT, "rank_sets() and r_values()"),
            "the funnel plot": (MOST_IN_FUNNEL, "lib.figures.funnel"),
        }
        return [
            f"A report on more than {most:,} {self.fit.nouns} leaves out {what}. In Python, load "
            f"fit.nc and use {way}."
            for what, (most, way) in limits.items()
            if self.fit.n_persons > most
        ]

    def best_first(self, persons: pd.DataFrame) -> pd.DataFrame:
        """The report's rows by expected place, and equal ones by id."""
        ids = self.fit.ids.astype(str) if self.fit.has_ids else np.arange(len(persons))
        return persons.iloc[np.lexsort([ids, persons["place_mean"]])]

    def sheet(self, persons: pd.DataFrame) -> pd.DataFrame:
        """The workbook's table, which opens with the places and has nothing that counts upwards."""
        table = self.best_first(persons).drop(columns=_FROM_LOWEST)
        own = [name for name in _LEADING if name in self.columns or not name.startswith("joint")]
        return table[[*own, *(name for name in table if name not in own)]]

    @property
    def key(self) -> list[tuple[str, str]]:
        """What the columns mean."""
        noun, nouns, level = self.fit.noun, self.fit.nouns, f"{100 * self.level:g}%"
        lines = {
            "tier": f"The {noun}’s tier. Tier 1 is the best.",
            "place_mean": "Its expected place. Place 1 is the best.",
            "place_lower, place_upper": f"The best and worst place of its {level} interval.",
        }
        if "r_value" in self.columns:
            lines["joint_lower, joint_upper"] = (
                f"Wider intervals, which hold the places of all the {nouns} at once with {level} "
                "probability."
            )
            lines["r_value"] = (
                f"The shortest list of the best {nouns} that it would be on, as a share of all: "
                "0.1 is the best tenth."
            )
        if self.funnel is not None:
            lines["funnel"] = "The outermost limit of chance that its own result is beyond, if any."
            lines["funnel_wide"] = f"The same, allowing for the true spread between {nouns}."
        lines["pm, psd"] = "The estimate of its true value, and that estimate’s SD."
        lines["median, cb, cb_joint, gr, gr_spread"] = (
            "Other estimates: the posterior median, constrained Bayes and triple-goal."
        )
        lines["rank_*, percentile_*"] = (
            "Only in persons.csv, for programs. They rise with the value, whichever end is better."
        )
        return list(lines.items())
