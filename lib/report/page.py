"""The report as one HTML file that asks nothing of the network."""

import base64
import hashlib
import io
import json
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.auditing.result import Audit
from lib.figures import style
from lib.figures.auditing import AUDIT_HEIGHT, audit
from lib.figures.pairs import MAP_HEIGHT, pair_map
from lib.figures.people import height_for
from lib.figures.population import population_density
from lib.figures.ranks import caterpillar
from lib.report import listing
from lib.report.results import BOTH_WAYS, Results

_HERE = Path(__file__).parent
_PAGE_ROWS = 50
_MOST_LISTED = 200
_MOST_PAIRS = 15
_PHONE_WIDTH = 3.9  # inches, so that labels keep their size on a narrow screen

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


@style.styled
def _picture(draw: Callable[[Axes], object], height: float) -> dict[str, str]:
    """A figure as data URLs, at the width of a page and of a phone."""
    figure = Figure((style.WIDTH, height))
    draw(figure.subplots())
    wide = _data_url(figure)
    figure.set_size_inches(_PHONE_WIDTH, height)
    return {"wide": wide, "narrow": _data_url(figure)}


def _data_url(figure: Figure) -> str:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The table has every name.
        figure.savefig(buffer, format="png", dpi=200)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _audit_picture(found: Audit | None) -> dict[str, str] | None:
    if found is None or found.table.isna().all(axis=None):
        return None
    return _picture(lambda ax: audit(found, ax), AUDIT_HEIGHT)


@style.styled
def _pairs_picture(results: Results) -> dict[str, str] | None:
    """The map is square, so a phone has room for fewer names, and gets a drawing of its own."""
    pairs = results.pairs
    if pairs is None or pairs.empty:
        return None
    found = {}
    for name, width in (("wide", style.WIDTH), ("narrow", _PHONE_WIDTH)):
        ax = Figure((width, MAP_HEIGHT * width / style.WIDTH)).subplots()
        found[name] = _data_url(pair_map(results.fit, pairs, ax))
    return found


def _tables(results: Results) -> dict[str, PageTable]:
    fit, persons = results.fit, results.persons
    checks = fit.diagnostics().dropna(subset="rhat").sort_values(["passes", "ess_bulk"]).head(5)
    tables = {
        "tiers": _table(results.tiers.table[::-1], _TIERS),
        "diagnostics": _table(checks, _DIAGNOSTICS),
    }
    unbundled = [] if results.bundles else ["bundle"]
    if results.items is not None:
        items = results.items.drop(columns=[*fit.fixed_item_columns, *unbundled])
        tables["items"] = _table(items, _ITEMS, len(items))
    if results.pairs is not None:
        flagged = results.pairs.query("flag != ''").drop(columns=unbundled)
        tables["pairs"] = _table(flagged, _PAIRS, _MOST_PAIRS)
    if BOTH_WAYS[0] in persons:
        tables["few"] = _table(persons[persons["status"] == "few_answers"], _FEW)
    if results.selection is not None and results.selection.groups is not None:
        tables["selected_groups"] = _table(results.selection.groups, _SELECTED_GROUPS)
    if results.groups is not None:
        number = f"{{:z,.{listing.decimals(results.groups['sd'])}f}}"
        formats = {"group": ("Group", "{}"), "n": ("Size", "{:,}"), "mean": ("Mean", number)}
        formats |= {"lower": ("From", number), "upper": ("To", number)}
        formats |= {"rank_lower": ("Lowest rank", "{:,}"), "rank_upper": ("Highest rank", "{:,}")}
        tables["groups"] = _table(results.groups, formats)
    if results.sensitivity is not None:
        from lib.comparison.families import FAMILIES

        verdicts = results.sensitivity.verdicts.loc["K1"].reset_index()
        titles = {family: (title, "{}") for family, title in FAMILIES.items()}
        tables["verdicts"] = _table(verdicts, {"alternative": ("Method", "{}")} | titles)
        judged = results.sensitivity.contrasts.query("contrast == 'K1' and verdict != ''")
        words = judged.assign(statistic=judged["statistic"].replace(_STATISTICS, regex=True))
        tables["contrasts"] = _table(words, _CONTRASTS)
    return tables


def render(results: Results) -> str:
    """The page. Every text from the user is escaped, and the only script allowed is its own."""
    fit, level, columns = results.fit, results.level, listing.columns(results)
    rows = len(columns[0].codes)
    first = [tuple(c.texts[c.codes[row]] for c in columns) for row in range(min(rows, _PAGE_ROWS))]
    data = json.dumps([vars(column) for column in columns], separators=(",", ":"))
    script = (_HERE / "page.js").read_text("utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        results=results,
        fit=fit,
        tables=_tables(results),
        listed=PageTable(
            [column.heading for column in columns],
            [column.numeric for column in columns],
            first,
            len(results.persons) - rows,
        ),
        page_rows=_PAGE_ROWS,
        caterpillar=_picture(
            lambda ax: caterpillar(fit, ax, tiers=results.tiers, level=level),
            height_for(fit.n_persons),
        ),
        audit=_audit_picture(fit.default_audit),
        pair_map=_pairs_picture(results),
        population=_picture(lambda ax: population_density(fit, ax, level=level), 2.8),
        data=Markup(data.replace("<", "\\u003c")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
