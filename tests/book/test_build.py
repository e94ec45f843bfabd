"""A miniature book, built with the real configuration and a real kernel."""

import csv
import json
import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup

from lib.book.build import SOURCE, build
from lib.errors import InputError

FRONT = """# Front

The ratio is {claim}`ratio:.1f`.

```{claims} sums
```
"""

CHAPTER = """---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {name: python3, display_name: Python 3, language: python}
---

# Sums

```{code-cell} ipython3
import os, pathlib
from lib import claims
claims.REGISTER = pathlib.Path(REGISTER_PATH)
claims.check("ratio", 9 / 2)
claims.check("size", int(os.environ["RANKBOOK_REPLICATIONS"]))
```

```{code-cell} ipython3
:tags: [solution]
print(6 * 7)
```

```{admonition} Solution
:class: solution
So $x = y$.
```
"""


def entry(name, expected):
    fields = 'chapter = "sums"\nsentence = "S."\norigin = "book"\nreason = "Exact."'
    return f"[{name}]\n{fields}\npublished = 4.54\nexpected = {expected}\n"


BUILD = """
import json, sys
from pathlib import Path
from lib import claims
from lib.book.build import build
out, source, claims.REGISTER = map(Path, sys.argv[1:4])
sys.exit(build(out, source=source, replications=3, **json.loads(sys.argv[4])))
"""


@pytest.fixture
def run(tmp_path):
    source, register = tmp_path / "source", tmp_path / "claims.toml"
    (source / "chapters").mkdir(parents=True)
    for name in ("_config.yml", "references.bib"):
        shutil.copy(SOURCE / name, source)
    (source / "_toc.yml").write_text("root: chapters/index\nentries: [{glob: chapters/*}]")
    for number in range(4):  # Sphinx reads in parallel only from six pages on.
        (source / f"chapters/page{number}.md").write_text("# Page\n")
    (source / "chapters/index.md").write_text(FRONT)
    (source / "chapters/sums.md").write_text(CHAPTER.replace("REGISTER_PATH", repr(str(register))))

    def run(expected, **options):
        register.write_text("".join(entry(*pair) for pair in expected.items()))
        # Sphinx's table of contents inspects every live object, and trips on other tests' litter.
        arguments = [tmp_path / "out", source, register, json.dumps(options)]
        return subprocess.run([sys.executable, "-c", BUILD, *arguments]).returncode

    return run


def page(tmp_path, name):
    html = (tmp_path / f"out/html/chapters/{name}.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser")


def test_values_reach_other_pages_and_nothing_needs_the_network(run, tmp_path):
    assert run({"ratio": 4.5, "size": 3}, jobs=2) == 0
    front, chapter = page(tmp_path, "index"), page(tmp_path, "sums")
    link = front.select_one("article p a")
    assert (link.text, link["href"]) == ("4.5", "sums.html#claim-ratio")
    assert "holds" in chapter.select_one("#claim-ratio").text
    row = [cell.text for cell in front.select("table.claims tbody tr")[0].select("td")]
    assert row[1:] == ["4.54", "4.5", "4.5"]
    assert "42" in chapter.select_one(".solution.dropdown .cell_output").text
    assert "Version" in front.select_one(".extra_footer").text
    assert not front.select("article .warning")
    assert chapter.select("a[href$='sums.ipynb']")
    scripts = [script["src"].partition("?")[0] for script in chapter.select("script[src]")]
    assert any("mathjax" in script for script in scripts)
    assert all((tmp_path / "out/html/chapters" / script).exists() for script in scripts)


def test_a_wrong_or_uncomputed_claim_fails_the_build_by_name(run, capfd):
    assert run({"ratio": 4.4, "size": 3, "forgotten": 1}) == 1
    warnings = capfd.readouterr().err
    assert "Claim 'ratio' differs: computed 4.5, expected 4.4" in warnings
    assert "Claim 'forgotten' is computed nowhere" in warnings
    assert "'size'" not in warnings


def test_report_mode_builds_under_a_banner(run, tmp_path):
    assert run({"ratio": 4.4, "size": 3}, claims="report") == 0
    for name in ("index", "sums"):
        assert "1 of 2 differ" in page(tmp_path, name).select_one("article .warning").text
    with (tmp_path / "out/claims.csv").open() as file:
        assert [row["holds"] for row in csv.DictReader(file)] == ["False", "True"]


def test_a_folder_of_the_users_is_not_emptied(tmp_path):
    (tmp_path / "studies").mkdir()
    with pytest.raises(InputError, match="choose another folder"):
        build(tmp_path)
    assert (tmp_path / "studies").exists()


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"chapters": ["prior"]}, "Did you mean 'priors'"),
        ({"claims": "ignore"}, "'fail', 'report'"),
        ({"replications": 2}, "at least 3"),
    ],
)
def test_bad_options_are_explained(tmp_path, options, advice):
    with pytest.raises(InputError, match=advice):
        build(tmp_path, **options)


def test_a_failing_cell_fails_even_a_report_and_shows_its_error(run, tmp_path, capfd):
    chapter = tmp_path / "source/chapters/sums.md"
    chapter.write_text(chapter.read_text().replace("6 * 7", "6 / 0"))
    assert run({"ratio": 4.5, "size": 3}, claims="report") == 1
    assert "ZeroDivisionError" in capfd.readouterr().err
