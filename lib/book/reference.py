"""Sphinx: the Reference, generated from the code so that nothing public can be left out.

The directive writes reStructuredText, so a chapter calls it inside an `eval-rst` block.
"""

import inspect
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType, UnionType

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from lib.fits.kind import FitKind

_OF_ITEM_FITS = (
    "changed",
    "rescaled",
    "on_its_scale",
    "linked_to",
    "sitting_sds",
    "source_facts",
    "unconditioned",
    "pooled_posteriors",
    "conditioned_posteriors",
)
_FOR_THE_LIBRARY = sorted(
    name
    for name in {*vars(FitKind), *FitKind.__annotations__, *_OF_ITEM_FITS, "true_average"}
    if not name.startswith("_")
)


def public_objects(module: ModuleType) -> dict[str, object]:
    """The functions and classes that a module exports, or else those that it defines."""
    names = getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
    ]
    found = {name: getattr(module, name) for name in sorted(names, key=str.lower)}
    return {name: value for name, value in found.items() if callable(value)}


def result_types(module: ModuleType) -> list[type]:
    """The classes of `lib` that a module's public functions return."""
    public = public_objects(module).values()
    returned = [getattr(value, "__annotations__", {}).get("return") for value in public]
    each = [x for r in returned for x in (r.__args__ if isinstance(r, UnionType) else [r])]
    ours = {r for r in each if inspect.isclass(r) and r.__module__.startswith("lib.")}
    return sorted(ours, key=lambda cls: cls.__name__)


def _entry(path: str, value: object) -> str:
    if not inspect.isclass(value):
        return f".. autofunction:: {path}\n"
    inherited = "tuple, BaseException"
    entry = f".. autoclass:: {path}\n   :members:\n   :inherited-members: {inherited}\n"
    if issubclass(value, FitKind):
        entry += f"   :exclude-members: {', '.join(_FOR_THE_LIBRARY)}\n"
    return entry


class PublicNames(SphinxDirective):
    """Document one module's `functions`, the `results` that they return, or its other `classes`."""

    required_arguments = 2

    def run(self) -> list[nodes.Node]:
        return self.parse_text_to_nodes("\n".join(self._entries(*self.arguments)))

    def _entries(self, path: str, kind: str) -> Iterator[str]:
        owner, _, attribute = path.partition(".")
        module = getattr(import_module(owner), attribute) if attribute else import_module(owner)
        results = result_types(module)
        for name, value in public_objects(module).items():
            section = "classes" if inspect.isclass(value) else "functions"
            if kind == ("results" if value in results else section):
                yield _entry(
                    f"{owner}::{attribute}.{name}" if attribute else f"{path}.{name}", value
                )


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("public-names", PublicNames)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
