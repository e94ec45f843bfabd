"""Sphinx: judge the claims once every chapter has run, and show their values on any page.

The role {claim}`id`, or {claim}`id:.2f`, gives a claim's computed value. The directive {claims}
tabulates the claims whose ids it lists, or else all those of the chapter given as its argument.
"""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.nodes import make_refnode

from lib import claims
from lib.book import ledger

logger = logging.getLogger(__name__)

_COLUMNS = {"Claim": 52, "Published": 14, "Computed": 17, "Expected": 17}


class claim_value(nodes.Inline, nodes.Element):
    """Stands for a computed value until the chapters have run."""


class claim_table(nodes.General, nodes.Element):
    """Stands for a table of claims until the chapters have run."""


class ClaimRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        name, _, spec = self.text.partition(":")
        node = claim_value(claim=name, spec=spec)
        self.set_source_info(node)
        return [node], []


class ClaimsDirective(SphinxDirective):
    optional_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        names = " ".join(self.content).split() or [
            name for name, claim in claims.register().items() if claim.chapter in self.arguments
        ]
        node = claim_table(claims=names)
        self.set_source_info(node)
        return [node]


def judge(app: Sphinx, env: BuildEnvironment) -> None:
    """Warn, which fails the build, about each claim that differs or that was not computed."""
    out = Path(app.outdir).parent
    entries = ledger.gather(claims.register().values(), out / "jupyter_execute" / "chapters")
    env.claim_entries = entries  # type: ignore[attr-defined]
    due = [
        entry
        for entry in entries.values()
        if f"chapters/{entry.claim.chapter}" in env.found_docs or not app.config.book_excerpt
    ]
    ledger.write_csv(due, out / "claims.csv")
    faulty = [entry for entry in due if entry.fault]
    report = app.config.claims_mode == "report"
    for entry in faulty:
        message = f"Claim {entry.claim.id!r} {entry.fault}. {entry.claim.sentence}"
        (logger.info if report else logger.warning)(message)
    env.claim_banner = (  # type: ignore[attr-defined]
        f"This copy was built without enforcing its claims: {len(faulty)} of {len(due)} differ "
        "or were not computed. Its prose may not match its numbers."
        if report
        else None
    )


def add_banner(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Open each page of a book built with `claims="report"` with a warning that says so."""
    if banner := app.env.claim_banner:  # type: ignore[attr-defined]
        for section in doctree.findall(nodes.section):
            if not isinstance(section.parent, nodes.section):
                section.insert(1, nodes.warning("", nodes.paragraph(text=banner)))


class FillClaims(SphinxPostTransform):
    """Replace the placeholders with values and tables."""

    default_priority = 5

    def run(self, **kwargs: Any) -> None:
        for value in list(self.document.findall(claim_value)):
            shown = [self._value(e, value["spec"]) for e in self._entries([value["claim"]], value)]
            value.replace_self(shown)
        for table in list(self.document.findall(claim_table)):
            entries = self._entries(table["claims"], table)
            table.replace_self([self._table(entries)] if entries else [])

    def _entries(self, names: list[str], node: nodes.Element) -> list[ledger.Entry]:
        known = self.env.claim_entries  # type: ignore[attr-defined]
        for name in names:
            if name not in known:
                logger.warning(f"No claim {name!r} in {claims.REGISTER.name}.", location=node)
        return [known[name] for name in names if name in known]

    def _value(self, entry: ledger.Entry, spec: str) -> nodes.Node:
        if not entry.results:
            return nodes.Text("[not computed]")
        value = entry.results[0].value
        text = format(value, spec).replace("-", "−") if spec else entry.claim.show(value)
        return self._link(entry, text)

    def _link(self, entry: ledger.Entry, text: str) -> nodes.Node:
        page, content = f"chapters/{entry.claim.chapter}", nodes.inline(text=text)
        if not entry.results or self.app.builder.format != "html":
            return content
        anchor = f"claim-{entry.claim.id}"
        return make_refnode(self.app.builder, self.env.docname, page, anchor, content)

    def _table(self, entries: list[ledger.Entry]) -> nodes.table:
        group = nodes.tgroup(cols=len(_COLUMNS))
        group.extend(nodes.colspec(colwidth=width) for width in _COLUMNS.values())
        group += nodes.thead("", _row([nodes.Text(title) for title in _COLUMNS]))
        group += nodes.tbody("", *map(self._claim_row, entries))
        return nodes.table("", group, classes=["claims", "colwidths-given", "longtable"])

    def _claim_row(self, entry: ledger.Entry) -> nodes.row:
        claim = entry.claim
        statement = nodes.inline(text=f"{claim.sentence} ")
        statement += nodes.emphasis(text=claim.reason, classes=["reason"])
        computed = nodes.inline("", "", self._link(entry, entry.computed))
        if entry.fault and entry.results:
            computed += nodes.strong(text=" differs")
        silent = "stated" if claim.origin == "published" else "–"
        published = silent if claim.published is None else claim.in_units(claim.published)
        return _row([statement, nodes.Text(published), computed, nodes.Text(entry.rule)])


def _row(cells: list[nodes.Node]) -> nodes.row:
    return nodes.row("", *(nodes.entry("", nodes.paragraph("", "", cell)) for cell in cells))


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("claims_mode", "fail", "env")
    app.add_role("claim", ClaimRole())
    app.add_directive("claims", ClaimsDirective)
    app.add_post_transform(FillClaims)
    app.connect("env-updated", judge)
    app.connect("doctree-resolved", add_banner)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
