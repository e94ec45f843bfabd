"""What a ranking can and cannot support, in figures from the fit itself and in plain words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.decisions.rules import fill
from lib.decisions.tiers import Tiers
from lib.fits.base import BaseFit
from lib.posterior.events import exceedance
from lib.posterior.ranking.ranks import probability_rank_at_most

_MOST_BINS = 200


class Finding(NamedTuple):
    """A figure, what it measures, and what it means for the reader."""

    figure: str
    label: str
    meaning: str


def pairs_in_order(fit: BaseFit) -> float:
    """The expected share of pairs that the order of expected ranks gets right; a tie counts half.

    Persons within half a percentile point count as tied, which moves the share by under 0.001.
    """
    persons = fit.n_persons
    place = fit.averages.rank_mean
    if len(place) > _MOST_BINS:
        place = np.floor(place * _MOST_BINS / persons)
    bins = np.unique(place, return_inverse=True)[1]
    counts = np.bincount(bins, fit.posteriors.sizes)
    apart = counts @ np.tril(exceedance(fit.posteriors, bins), -1) @ counts
    return float((apart + counts @ (counts - 1) / 4) / (persons * (persons - 1) / 2))


def typical_span(table: pd.DataFrame) -> int:
    """The median number of ranks in the intervals of this table."""
    spans = (table["rank_upper"] - table["rank_lower"] + 1).dropna()
    return int(np.quantile(spans, 0.5, method="higher"))


@dataclass(frozen=True)
class Findings:
    """The figures that open a report.

    Of the `tenth` persons most likely to be at the top, `top_right` are expected to be so; and
    `bottom_right` likewise. `span` is the median number of ranks in an interval.
    """

    persons: int
    noun: str
    nouns: str
    reliability: float
    pairs_in_order: float
    tiers: Tiers
    tenth: int
    top_right: float
    bottom_right: float
    span: int
    level: float
    in_places: bool

    @classmethod
    def of(
        cls, fit: BaseFit, tiers: Tiers, span: int, level: float, lower_is_better: bool
    ) -> "Findings":
        """Work the figures out from the posterior."""
        persons, sizes = fit.n_persons, fit.posteriors.sizes
        tenth = max(1, (persons + 5) // 10)
        lowest, not_highest = probability_rank_at_most(
            fit.posteriors, [tenth, persons - tenth]
        ).mean.T
        top, bottom = (float(fill(p, tenth, sizes) * p @ sizes) for p in (1 - not_highest, lowest))
        if lower_is_better:
            top, bottom = bottom, top
        order = pairs_in_order(fit)
        reliability = fit.reliability.empirical
        figures = reliability, order, tiers, tenth, top, bottom, span, level
        return cls(persons, fit.noun, fit.nouns, *figures, fit.in_places)

    @property
    def _ends(self) -> tuple[str, str]:
        return ("best", "worst") if self.in_places else ("top", "bottom")

    def _alone(self, end: str) -> str:
        return f"the {end}" if self.in_places else f"at the {end}"

    @property
    def verdict(self) -> str:
        """The answer in three sentences."""
        count, nouns = self.tiers.n_tiers, f"{self.persons:,} {self.nouns}"
        top, bottom = self._ends
        rank = "place" if self.in_places else "rank"
        can = f"These data can sort the {nouns} into {count:,} tiers."
        if count == 1:
            can = f"These data cannot divide the {nouns} even into two dependable tiers."
        places = f"They fix a typical {self.noun} to a single place."
        if self.span > 1:
            places = (
                f"They cannot fix exact {rank}s: a typical {self.noun} could hold any of "
                f"{self.span:,} places ({100 * self.level:g}% interval)."
            )
        if self.tenth == 1:
            return (
                f"{can} {places} The {self.noun} that seems to be {self._alone(top)} is so with "
                f"probability {self.top_right:.0%}, and {self._alone(bottom)} "
                f"{self.bottom_right:.0%}."
            )
        return (
            f"{can} {places} A list of the {top} tenth would be about "
            f"{self.top_right / self.tenth:.0%} right, and one of the {bottom} tenth about "
            f"{self.bottom_right / self.tenth:.0%}."
        )

    def each(self) -> list[Finding]:
        """Each figure with its meaning."""
        nouns, tiers, (top, bottom) = self.nouns, self.tiers, self._ends
        apart = f"No division keeps the misordered pairs within {tiers.limits}."
        if tiers.n_tiers > 1:
            apart = (
                f"Of pairs in different tiers, {tiers.misorder_rate:.1%} are expected to be the "
                f"wrong way round, and at most {tiers.table['boundary_rate'].max():.1%} between "
                f"neighbouring tiers. The two {nouns} nearest a boundary may still be a toss-up."
            )

        def belong(right: float, end: str) -> Finding:
            return Finding(
                f"{right:,.{int(self.tenth < 100)}f} of {self.tenth:,}",
                f"really in the {end} tenth" if self.tenth > 1 else f"really {self._alone(end)}",
                f"How many of those that seem to be {self._alone(end)} are expected to be so.",
            )

        return [
            Finding(
                f"{self.reliability:.2f}",
                "empirical reliability",
                f"The share of the true variation between {nouns} that the data recover.",
            ),
            Finding(
                f"{self.pairs_in_order:.0%}",
                "of pairs in the right order",
                f"Pick two {nouns} at random. A coin would order 50% of such pairs rightly.",
            ),
            Finding(
                f"{tiers.n_tiers:,}", "tiers told apart" if tiers.n_tiers > 1 else "tier", apart
            ),
            belong(self.top_right, top),
            belong(self.bottom_right, bottom),
        ]
