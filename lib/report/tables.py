"""The page's fixed tables: their headings, their digits, and how many rows are shown."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from lib.decisions.tiers import Tiers
from lib.report import listing
from lib.report.background import Background
from lib.report.results import BOTH_WAYS, Results

_MOST_LISTED = 200
_MOST_FLAGGED = 15

_ITEMS = {
    "item": ("Item", "{}"),
    "bundle": ("Bundle", "{}"),
    "flag": ("Flag", "{}"),
    "difficulty": ("Difficulty", "{:z.2f}"),
    "difficulty_sd": ("SD", "{:.2f}"),
    "discrimination": ("Discrimination", "{:.2f}"),
    "guessing": ("Guessing", "{:.2f}"),
    "item_rest": ("Item-rest correlation", "{:z.2f}"),
    "infit": ("Infit", "{:.2f}"),
    "outfit": ("Outfit", "{:.2f}"),
}
_PAIRS = {
    "first": ("Item", "{}"),
    "second": ("With", "{}"),
    "n": ("Persons", "{:,}"),
    "q3": ("Q3", "{:z.2f}"),
    "expected": ("Expected", "{:z.2f}"),
    "excess": ("Excess", "{:z.2f}"),
    "bundle": ("Bundle", "{}"),
}
_DIAGNOSTICS = {
    "quantity": ("Quantity", "{}"),
    "rhat": ("R-hat", "{:.3f}"),
    "ess_bulk": ("Effective draws", "{:,.0f}"),
}
_FEW = {
    "id": ("Id", "{}"),
    BOTH_WAYS[0]: ("Percentile if blanks were not asked", "{:.0f}"),
    BOTH_WAYS[1]: ("Percentile if blanks are wrong", "{:.0f}"),
}
_SELECTED_GROUPS = {
    "group": ("Group", "{}"),
    "n": ("Size", "{:,}"),
    "selected": ("Selected", "{:,}"),
    "tied": ("Tied", "{:,}"),
    "expected_false_alarms": ("Expected false alarms", "{:,.1f}"),
    "expected_misses": ("Expected misses", "{:,.1f}"),
}
_TIERS = {
    "tier": ("Tier", "{}"),
    "size": ("Size", "{:,}"),
    "first_rank": ("From rank", "{:,}"),
    "last_rank": ("To rank", "{:,}"),
    "boundary_rate": ("Pairs misordered with the tier below", "{:.1%}"),
}
_TIERS_FROM_BEST = {
    "tier": ("Tier", "{}"),
    "size": ("Size", "{:,}"),
    "first_place": ("From place", "{:,}"),
    "last_place": ("To place", "{:,}"),
    "boundary_rate": ("Pairs misordered with the tier above", "{:.1%}"),
}
_GROUP = {"group": ("Group", "{}"), "n": ("Size", "{:,}")}
_EFFECTS = {
    "item": ("Item", "{}"),
    "group": ("Group", "{}"),
    "flag": ("Flag", "{}"),
    "effect": ("Harder by, in logits", "{:z.2f}"),
    "se": ("Standard error", "{:.2f}"),
    "slope_effect": ("Change in log discrimination", "{:z.2f}"),
}
_CONTRASTS = {
    "alternative": ("Method", "{}"),
    "statistic": ("Statistic", "{}"),
    "distance": ("Change", "{:.3f}"),
    "seeds": ("Between seeds", "{:.3f}"),
    "net": ("Net", "{:z.3f}"),
    "threshold": ("Threshold", "{:.3f}"),
    "verdict": ("Verdict", "{}"),
}
_STATISTICS = {
    "^median_move$": "Median move, in SDs",
    "^ks_forgiving$": "Distance between distributions",
    "^sd_ratio$": "Ratio of SDs",
    "^share_moved$": "Share whose percentile moves",
    "^jaccard_top_10$": "Overlap of the top tenth",
    "^share_change_": "Share above ",
}


class PageTable(NamedTuple):
    """Formatted cells, which columns hold numbers, and how many rows were left off."""

    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    more: int


def _table(
    frame: pd.DataFrame, formats: Mapping[str, tuple[str, str]], most: int = _MOST_LISTED
) -> PageTable:
    names = [name for name in formats if name in frame]
    numeric = [formats[name][1] != "{}" for name in names]

    def cell(name: str, value: Any) -> str:
        written = "" if pd.isna(value) else formats[name][1].format(value)
        return written if formats[name][1] == "{}" else written.replace("-", "−")

    cells = [[cell(name, value) for value in frame[name].head(most)] for name in names]
    rows = list(zip(*cells, strict=True))
    return PageTable([formats[name][0] for name in names], numeric, rows, len(frame) - len(rows))


def _tiers(tiers: Tiers) -> PageTable:
    if tiers.lower_is_better is None:
        return _table(tiers.table[::-1], _TIERS)
    return _table(tiers.table, _TIERS_FROM_BEST)


def _with_interval(
    frame: pd.DataFrame, errors: str, in_percent: bool = False, **headings: str
) -> dict[str, tuple[str, str]]:
    """The formats of these columns and of `lower` and `upper`, rounded to suit the `errors`."""
    number = listing.number_format(frame[errors], in_percent)
    return {name: (x, number) for name, x in (headings | {"lower": "From", "upper": "To"}).items()}


def _slopes(slopes: pd.DataFrame) -> PageTable:
    """Each covariate has its own unit, and so its own digits."""
    rows = [slopes.iloc[[at]] for at in range(len(slopes))]
    name = {"covariate": ("Covariate", "{}")}
    ratios = {"odds_ratio": ("Odds ratio", "{:.3g}"), "ratio": ("Ratio", "{:.3g}")}
    each = [
        _table(x, name | _with_interval(x, "sd", slope="Slope", sd="SD") | ratios) for x in rows
    ]
    return each[0]._replace(rows=[table.rows[0] for table in each])


def _background_tables(background: Background) -> dict[str, PageTable]:
    tables = {}
    if background.ranked is not None:
        tables["group_tiers"] = _tiers(background.ranked.tiers)
    elif (groups := background.groups) is not None:
        ranks = {"place_lower": ("Best place", "{:,}"), "place_upper": ("Worst place", "{:,}")}
        if not background.fit.in_places:
            ranks = {"rank_lower": ("Lowest rank", "{:,}"), "rank_upper": ("Highest rank", "{:,}")}
        means = _with_interval(groups, "sd", background.fit.in_percent, mean="Mean")
        tables["groups"] = _table(groups, _GROUP | means | ranks)
    for name, slopes in (("slopes", background.slopes), ("case_mix", background.case_mix)):
        if slopes is not None:
            tables[name] = _slopes(slopes)
    if (survey := background.survey_means) is not None:
        formats = _with_interval(survey, "se", mean="Mean", se="Standard error")
        tables["survey"] = _table(survey, _GROUP | formats)
    if background.drift is not None:
        drifted = background.drift.flagged.drop(columns="group")
        tables["drift"] = _table(drifted, _EFFECTS, _MOST_FLAGGED)
    if background.invariance is not None:
        tables["invariance"] = _table(background.invariance.flagged, _EFFECTS, _MOST_FLAGGED)
    return tables


def page_tables(results: Results) -> dict[str, PageTable]:
    """Each table that these results have, by the name that the template uses."""
    fit, persons = results.fit, results.persons
    checks = fit.diagnostics().dropna(subset="rhat").sort_values(["passes", "ess_bulk"]).head(5)
    tables = {
        "tiers": _tiers(results.tiers),
        "diagnostics": _table(checks, _DIAGNOSTICS),
    }
    unbundled = [] if results.bundles else ["bundle"]
    if results.items is not None:
        items = results.items.drop(columns=[*fit.fixed_item_columns, *unbundled])
        tables["items"] = _table(items, _ITEMS, len(items))
    if results.pairs is not None:
        flagged = results.pairs.query("flag != ''").drop(columns=unbundled)
        tables["pairs"] = _table(flagged, _PAIRS, _MOST_FLAGGED)
    if BOTH_WAYS[0] in persons:
        tables["few"] = _table(persons[persons["status"] == "few_answers"], _FEW)
    if results.selection is not None and results.selection.groups is not None:
        tables["selected_groups"] = _table(results.selection.groups, _SELECTED_GROUPS)
    tables |= _background_tables(results.background)
    if results.sensitivity is not None:
        from lib.comparison.families import FAMILIES

        verdicts = results.sensitivity.verdicts.loc["K1"].reset_index()
        titles = {family: (title, "{}") for family, title in FAMILIES.items()}
        tables["verdicts"] = _table(verdicts, {"alternative": ("Method", "{}")} | titles)
        judged = results.sensitivity.contrasts.query("contrast == 'K1' and verdict != ''")
        words = judged.assign(statistic=judged["statistic"].replace(_STATISTICS, regex=True))
        tables["contrasts"] = _table(words, _CONTRASTS)
    return tables
