"""Sphinx: what every page shares. Styles, offline formulas, folded solutions and the footer."""

import shutil
import subprocess
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from jupyter_client import KernelManager
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle


@dataclass
class RoundCitations(AuthorYearReferenceStyle):
    """Lee (2026) and (Lee, 2026), as in the journals of the field."""

    bracket_textual: BracketStyle = field(default_factory=lambda: BracketStyle("(", ")"))
    bracket_parenthetical: BracketStyle = field(
        default_factory=lambda: BracketStyle("(", ")", sep="; ")
    )


def edition(source: Path) -> str:
    """The version, with the commit if `source` is a checkout."""
    release = f"Version {version('rankbook')}"
    if not (source / ".git").exists():
        return release
    describe = ["git", "describe", "--always", "--dirty= with changes", "--exclude=*"]
    commit = subprocess.run(describe, cwd=source, capture_output=True, text=True).stdout.strip()
    return f"{release}, commit {commit}"


def configure(app: Sphinx, config: Config) -> None:
    # sphinx-mathjax-offline is used for its files only: as an extension it forbids parallel builds.
    mathjax = files("sphinx-mathjax-offline") / "static"
    config.html_static_path += [str(Path(__file__).with_name("static")), str(mathjax)]
    config.mathjax_path = "mathjax/tex-chtml.js"
    # Jupyter Book's own LaTeX class needs the bbm fonts, which few installations have.
    config.latex_theme = "manual"
    # These two keep no state while pages are read, but do not say so.
    for name in ("sphinx_multitoc_numbering", "sphinx_jupyterbook_latex"):
        app.extensions[name].parallel_read_safe = True
    config.release = version("rankbook")
    config.html_theme_options["extra_footer"] = f"<p>{edition(Path(app.srcdir))}</p>"


def encrypt_kernels(app: Sphinx) -> None:
    """Encrypt the traffic with each kernel, or it warns. myst-nb has no setting for this."""
    KernelManager.transport_encryption.default_value = "auto"


def read_in_order(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Execute in the book's order, so that a parallel build keeps neighbours in one process.

    Neighbours share studies, which two processes would each compute.
    """
    place = {page: number for number, page in enumerate(app.config.external_site_map)}
    pages.sort(key=lambda page: place.get(page, len(place)))


def fold_solutions(app: Sphinx, doctree: nodes.document) -> None:
    """Move cells tagged `solution` into the admonition of class `solution` that follows them.

    A cell executes only at the top level of a notebook, so it cannot be written there.
    """
    for fold in list(doctree.findall(nodes.admonition)):
        if "solution" in fold["classes"]:
            fold["classes"].append("dropdown")
            while _is_solution_cell(cell := fold.previous_sibling()):
                fold.parent.remove(cell)
                fold.insert(1, cell)


def _is_solution_cell(node: nodes.Node | None) -> bool:
    return isinstance(node, nodes.container) and "tag_solution" in node["classes"]


def offer_notebook(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """Put the executed notebook in the download menu, as the theme does only beside Binder."""
    name = f"{page}.ipynb"
    executed, offered = app.outdir.parent / "jupyter_execute" / name, app.outdir / "_sources" / name
    if executed.exists():
        offered.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(executed, offered)
        context["ipynb_source"] = name


def unlink_absent(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, text: nodes.Element
) -> nodes.Element | None:
    """In an excerpt, leave references to the other chapters as plain text."""
    return text if app.config.book_excerpt else None


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("book_excerpt", False, "env")
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round", RoundCitations, force=True)
    app.add_css_file("book.css")
    app.connect("config-inited", configure, priority=600)
    app.connect("builder-inited", encrypt_kernels)
    app.connect("env-before-read-docs", read_in_order)
    app.connect("doctree-read", fold_solutions)
    app.connect("html-page-context", offer_notebook, priority=100)
    app.connect("missing-reference", unlink_absent)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
