"""The report as one HTML file that asks nothing of the network."""

import base64
import hashlib
import io
import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lib.auditing.result import Audit
from lib.checks.invariance import Invariance
from lib.decisions.tiers import Tiers
from lib.figures import style
from lib.figures.auditing import AUDIT_HEIGHT, audit
from lib.figures.leagues.funnel import FUNNEL_HEIGHT, draw_funnel
from lib.figures.linking import invariance, invariance_height
from lib.figures.pairs import MAP_HEIGHT, pair_map
from lib.figures.people import height_for
from lib.figures.population import population_density
from lib.figures.ranks import MOST_PAIRED, all_pairs, caterpillar, pairs_height
from lib.fits.base import BaseFit
from lib.report import listing
from lib.report.groups import LEAST_COMPARED, MOST_COMPARED
from lib.report.results import Results
from lib.report.tables import PageTable, page_tables

_HERE = Path(__file__).parent
_PAGE_ROWS = 50
_PHONE_WIDTH = 3.9  # inches, so that labels keep their size on a narrow screen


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
    figure.savefig(buffer, format="png", dpi=200)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _audit_picture(found: Audit | None) -> dict[str, str] | None:
    if found is None or found.table.isna().all(axis=None):
        return None
    return _picture(lambda ax: audit(found, ax), AUDIT_HEIGHT)


def _ranks_picture(fit: BaseFit, tiers: Tiers, level: float) -> dict[str, str]:
    height = height_for(fit.n_persons)
    return _picture(lambda ax: caterpillar(fit, ax, tiers=tiers, level=level), height)


def _effects_picture(found: Invariance | None) -> dict[str, str] | None:
    if found is None:
        return None
    return _picture(lambda ax: invariance(found, ax), invariance_height(found))


@style.styled
def _drawn_twice(draw: Callable[[Axes], Figure], wide: float, narrow: float) -> dict[str, str]:
    """As `_picture`, at these two heights, for a figure whose names depend on the room."""
    sizes = {"wide": (style.WIDTH, wide), "narrow": (_PHONE_WIDTH, narrow)}
    return {name: _data_url(draw(Figure(size).subplots())) for name, size in sizes.items()}


def _pairs_picture(results: Results) -> dict[str, str] | None:
    pairs = results.pairs
    if pairs is None or pairs.empty:
        return None
    heights = MAP_HEIGHT, MAP_HEIGHT * _PHONE_WIDTH / style.WIDTH
    return _drawn_twice(lambda ax: pair_map(results.fit, pairs, ax), *heights)


def _funnel_picture(results: Results) -> dict[str, str] | None:
    if (found := results.league.funnel if results.league else None) is None:
        return None
    fit, lower = results.fit, results.lower_is_better
    return _drawn_twice(lambda ax: draw_funnel(fit, found, ax, lower), FUNNEL_HEIGHT, FUNNEL_HEIGHT)


def _all_pairs_picture(results: Results) -> dict[str, str] | None:
    if results.league is None:
        return None
    fit, lower = results.fit, results.lower_is_better
    height = pairs_height(fit.n_persons)
    return _drawn_twice(lambda ax: all_pairs(fit, ax, lower_is_better=lower), height, _PHONE_WIDTH)


class Sortable(NamedTuple):
    """A long table: its first rows for a page without scripts, and all of it as JSON."""

    first: PageTable
    data: Markup

    @classmethod
    def of(cls, columns: list[listing.ListedColumn], total: int) -> "Sortable":
        """`total` counts the rows that are left off the page too."""
        rows = len(columns[0].codes)
        first = [
            tuple(c.texts[c.codes[at]] for c in columns) for at in range(min(rows, _PAGE_ROWS))
        ]
        headings, numeric = [c.heading for c in columns], [c.numeric for c in columns]
        data = json.dumps([vars(column) for column in columns], separators=(",", ":"))
        table = PageTable(headings, numeric, first, total - rows)
        return cls(table, Markup(data.replace("<", "\\u003c")))


def render(results: Results) -> str:
    """The page. Every text from the user is escaped, and the only script allowed is its own."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The table has every name.
        return _rendered(results)


def _rendered(results: Results) -> str:
    fit, level, background = results.fit, results.level, results.background
    listings = {"persons": Sortable.of(listing.columns(results), len(results.persons))}
    if ranked := background.ranked:
        listings["groups"] = Sortable.of(listing.group_columns(results), len(ranked.table))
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
        background=background,
        tables=page_tables(results),
        listings=listings,
        page_rows=_PAGE_ROWS,
        most_compared=MOST_COMPARED,
        least_compared=LEAST_COMPARED,
        caterpillar=_ranks_picture(fit, results.tiers, level),
        group_ranks=ranked and _ranks_picture(ranked.league, ranked.tiers, level),
        drift=_effects_picture(background.drift),
        invariance=_effects_picture(background.invariance),
        funnel=_funnel_picture(results),
        all_pairs=_all_pairs_picture(results),
        most_paired=MOST_PAIRED,
        audit=_audit_picture(fit.default_audit),
        pair_map=_pairs_picture(results),
        population=_picture(lambda ax: population_density(fit, ax, level=level), 2.8),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
