"""What the chapters import exists, and what users call needs none of the book's experiments."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
from myst_nb.core.read import read_myst_markdown_notebook

import lib

CHAPTERS = sorted((Path(__file__).parents[2] / "chapters").glob("*.md"))
NOTEBOOKS = [path for path in CHAPTERS if "{code-cell}" in path.read_text("utf-8")]

USERS_SIDE = """
import pkgutil, sys
from importlib import import_module
import lib

for module in pkgutil.walk_packages(lib.__path__, "lib."):
    if not module.name.startswith(("lib.studies", "lib.figures.studies", "lib.book")):
        import_module(module.name)
studies = [name for name in sys.modules if name.startswith("lib.studies.")]
# The walk itself imports every package.
print([name for name in studies if not hasattr(sys.modules[name], "__path__")])
"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_chapters_imports_resolve_and_use_public_names_where_there_are_any(path):
    cells = read_myst_markdown_notebook(path.read_text("utf-8")).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    public = [getattr(module, name) for module in (lib, lib.figures) for name in module.__all__]
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("lib"):
            found = {}
            exec(ast.unparse(node), {}, found)
            if node.module != "lib":
                assert not [name for name in found if any(found[name] is x for x in public)]
    for name in re.findall(r"(?<![\w.])figures\.(\w+)", code):
        assert hasattr(lib.figures, name)


def test_the_users_side_imports_no_study():
    found = subprocess.run([sys.executable, "-c", USERS_SIDE], capture_output=True, text=True)
    assert found.stdout == "[]\n", found.stderr
