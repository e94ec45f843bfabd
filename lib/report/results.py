"""Everything that a report shows, worked out once for the page and the spreadsheets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd

from lib.checks.pairs import check_pairs
from lib.checks.persons import RATE, STOPPED, check_persons
from lib.data.nouns import Noun
from lib.decisions.result import Selection
from lib.decisions.selection import unconverged
from lib.decisions.tiers import Tiers
from lib.dependence.given import MOST_ITEMS
from lib.fits.base import BaseFit, own_cautions
from lib.fits.kind import BlanksInDoubt
from lib.report.background import Background
from lib.report.findings import Findings, typical_span
from lib.report.league import LeagueParts

if TYPE_CHECKING:
    from lib.comparison.sensitivity import Sensitivity

BOTH_WAYS = ("percentile_blanks_missing", "percentile_blanks_wrong")
PERSON_FIT = "person_fit"
_MOST_PAIRS = 5000


def _person_fit_caution(flags: pd.Series, persons: int) -> str:
    stopped = int((flags == STOPPED).sum())
    odd, by_chance = int((flags != "").sum()) - stopped, RATE * persons
    said = []
    if odd:
        said.append(
            f"{odd:,} of the {persons:,} persons answered in an unusual pattern; chance alone "
            f"would flag up to about {by_chance:,.{int(by_chance < 10)}f}."
        )
    if stopped:
        said.append(f"{stopped:,} left the end of the test blank, which was scored wrong.")
    return (
        f"{' '.join(said)} The column {PERSON_FIT} says who. A flag changes no score or rank, and "
        "is only a reason to look at the answers."
    )


def bullets(lines: Sequence[str]) -> list[str]:
    """Sentences as a list for a terminal."""
    return [fill(line, 88, initial_indent="- ", subsequent_indent="  ") for line in lines]


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The tables and findings that `lib.write_report` wrote."""

    fit: BaseFit
    title: str
    level: float
    tiers: Tiers
    selection: Selection | None
    background: Background
    sensitivity: "Sensitivity | None"
    lower_is_better: bool
    extra_notes: Sequence[str]
    provenance: Sequence[tuple[str, str]]

    @property
    def noun(self) -> str:
        """What is ranked."""
        return self.fit.noun

    @property
    def groups(self) -> pd.DataFrame | None:
        """The table of the groups that were compared; None if there are none."""
        return self.background.groups

    @property
    def notes(self) -> tuple[str, ...]:
        """How the data were read, and what was set aside."""
        read = (*self.fit.notes, *(x for x in self.extra_notes if x not in self.fit.notes))
        noun = Noun(self.fit.noun, self.fit.nouns)
        return tuple(map(noun.in_notes, read)) if self.fit.in_places else read

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        """What the page, the workbook and the terminal all say beside the findings."""
        found = own_cautions(self.fit)
        found += [x for x in self.tiers.cautions if x != unconverged(self.fit)]
        if self.person_flags is not None and (self.person_flags != "").any():
            found.append(_person_fit_caution(self.person_flags, self.fit.n_persons))
        found += self.background.cautions + (self.league.left_out if self.league else [])
        if self.sensitivity is not None and not self.sensitivity.converged:
            found.append("Some of the fits that compare other methods did not converge.")
        return tuple(found)

    @property
    def warning(self) -> str:
        """What must be said before anything else; empty if the fit converged."""
        failure = self.fit.failure.rstrip(".")
        return f"NOT CONVERGED: {failure}. Do not act on these figures." if failure else ""

    @cached_property
    def persons(self) -> pd.DataFrame:
        """`fit.persons()`, with any tier, decision and flag before the input's columns."""
        table = self.fit.persons(level=self.level)
        own = table.shape[1] - self.fit.extras.shape[1]
        added: dict[str, Any] = {"tier": self.tiers.persons["tier"]}
        added |= self.fit.place_columns(table, self.lower_is_better)
        added |= self.league.columns if self.league else {}
        if self.selection is not None:
            added |= self.selection.persons.drop(columns=["id", "group"], errors="ignore")
        added |= self._both_ways(table)
        if self.person_flags is not None:
            added[PERSON_FIT] = self.person_flags
        extras = table.iloc[:, own:].rename(columns=lambda c: f"{c}_input" if c in added else c)
        return pd.concat([table.iloc[:, :own], pd.DataFrame(added), extras], axis=1)

    @cached_property
    def league(self) -> LeagueParts | None:
        """What only a league's report holds."""
        return (
            LeagueParts(self.fit, self.level, self.lower_is_better) if self.fit.in_places else None
        )

    @property
    def written(self) -> pd.DataFrame:
        """`persons`, with a league's rows in order from the best."""
        return self.league.best_first(self.persons) if self.league else self.persons

    @cached_property
    def _blanks(self) -> BlanksInDoubt | None:
        return self.fit.blanks_in_doubt()

    @property
    def blanks_taken_as(self) -> str | None:
        """What the blanks of those with few answers were taken to mean; None if nobody has few."""
        return None if self._blanks is None else self._blanks.taken_as

    def _both_ways(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """The percentile of those with few answers under each meaning of a blank."""
        if (doubt := self._blanks) is None:
            return {}
        few, wrong = table.index.isin(doubt.rows), doubt.taken_as == "wrong"
        other = doubt.otherwise.percentiles()
        ways = [table["percentile_mean"].where(few), other["p_bar"].where(few)]
        return dict(zip(BOTH_WAYS, ways[::-1] if wrong else ways, strict=True))

    @cached_property
    def items(self) -> pd.DataFrame | None:
        """`fit.items()`; None for a fit without items."""
        return self.fit.item_table()

    @cached_property
    def person_flags(self) -> pd.Series | None:
        """The `flag` of `lib.check_persons`; None for a fit without items."""
        return None if self.items is None else check_persons(self.fit)["flag"]

    @cached_property
    def pairs(self) -> pd.DataFrame | None:
        """`lib.check_pairs(fit)`; None without items, or with so many that it takes gigabytes."""
        return None if self.items is None or len(self.items) > MOST_ITEMS else check_pairs(self.fit)

    @property
    def bundles(self) -> list[tuple[str, str]]:
        """Each bundle's name and items. Those that cut across others come last, and say so."""
        return [
            (name, ", ".join(items) + " (across the bundles above)" * (layer > 0))
            for layer, bundles in enumerate(self.fit.bundle_layers)
            for name, items in bundles.items()
        ]

    @property
    def written_pairs(self) -> pd.DataFrame | None:
        """The 5,000 `pairs` with the largest excess, and any others that are flagged."""
        if (pairs := self.pairs) is None:
            return None
        return pairs[(pairs.index < _MOST_PAIRS) | (pairs["flag"] != "")]

    @cached_property
    def findings(self) -> Findings:
        """The figures that open the report."""
        span = typical_span(self.persons)
        return Findings.of(self.fit, self.tiers, span, self.level, self.lower_is_better)

    @property
    def direction(self) -> str:
        """Which end of the ranking is which."""
        return self.fit.direction(self.lower_is_better)

    def settings(self) -> list[tuple[str, str]]:
        """What is needed to repeat the analysis."""
        settings = self.fit.settings
        libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba"))
        return [
            *self.provenance,
            ("Version", f"rankbook {version('rankbook')}, with {libraries}"),
            ("Model", self.fit.title),
            *(dict(self.fit.facts()) | self.background.facts).items(),
            ("Seed", f"{settings.seed}, with {settings.warmup:,} warm-up iterations"),
        ]

    def __repr__(self) -> str:
        opening = (
            self.warning,
            self.fit.parts_warning,
            self.fit.audit_warning,
            self.findings.verdict,
        )
        lines = [fill(line, 88) for line in opening if line]
        lines += [f"  {found.figure} {found.label}" for found in self.findings.each()]
        audit = self.fit.audit_remedy if self.fit.audit_warning else self.fit.audit_verdict
        lines += [fill(line, 88) for line in (self.fit.allowance, audit) if line]
        lines += [fill(line, 88) for _, line in self.background.summary()]
        lines += [fill(line, 88) for _, line in (self.league.summary() if self.league else ())]
        lines += [fill(self.direction, 88), *bullets(self.cautions)]
        return "\n".join(lines + ([f"\n{self.selection}"] if self.selection else []))
