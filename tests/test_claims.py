import math
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib import claims
from lib.claims import Claim

CHAPTERS = Path(__file__).parents[1] / "chapters"


def claim(**rule):
    fields = {"id": "c", "chapter": "ranks", "sentence": "S.", "origin": "book", "reason": "R."}
    return Claim(**fields | rule)


@pytest.mark.parametrize(
    ("rule", "value", "se", "holds"),
    [
        ({"expected": 1, "tolerance": 0.25}, 1.25, 0, True),
        ({"expected": 1, "tolerance": 0.25}, 0.74, 0, False),
        ({"expected": 1, "tolerance": 0.25}, 1.26, 9, False),
        ({"expected": 1, "tolerance": 0.25, "standard_errors": 4}, 1.64, 0.1, True),
        ({"expected": 1, "tolerance": 0.25, "standard_errors": 4}, 1.66, 0.1, False),
        ({"expected": 0}, 0, 0, True),
        ({"expected": True}, 1, 0, True),
        ({"expected": True}, 0, 0, False),
        ({"above": 0}, 0, 0, False),
        ({"above": 0, "standard_errors": 3}, 0.31, 0.1, True),
        ({"above": 0, "standard_errors": 3}, 0.29, 0.1, False),
        ({"below": 0, "standard_errors": 3}, -0.29, 0.1, False),
        ({"above": 0, "below": 1}, 0.5, 0, True),
        ({"above": 0, "below": 1}, 1.5, 0, False),
        ({"above": 0}, math.inf, 0, False),
        ({"below": 0}, math.nan, 0, False),
        ({"expected": 1, "standard_errors": 4}, 5, math.inf, False),
    ],
)
def test_rules(rule, value, se, holds):
    assert claim(**rule).holds(value, se) is holds


@given(st.floats(-5, 5), st.floats(0, 2))
def test_noise_never_helps_an_inequality(value, se):
    bounded = claim(above=-1, below=2, standard_errors=3)
    assert bounded.holds(value, se) <= bounded.holds(value)


@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"expected": 1, "above": 0},
        {"above": 0, "tolerance": 1},
        {"expected": 1, "origin": "published"},
        {"expected": 1, "origin": "folklore"},
        {"expected": 1, "reason": ""},
    ],
)
def test_an_incoherent_claim_is_refused_by_name(rule):
    with pytest.raises(ValueError, match="Claim 'c'"):
        claim(**rule)


def test_a_difference_is_displayed_and_not_raised(monkeypatch, capsys):
    monkeypatch.setattr(claims, "register", lambda: {"c": claim(expected=1, published=0.93)})
    claims.check("c", 2)
    assert "differs: S. Computed 2; expected 1; published 0.93." in capsys.readouterr().out


def test_a_percentage_is_a_percentage_throughout():
    share = claim(expected=0.342, tolerance=0.001, standard_errors=2, format=".1%")
    assert share.rule(se=0.002) == "34.2% ± 0.5%"
    assert claims.Result("c", 0.34, 0.002).show(share) == "34.0% (SE 0.2%)"
    assert claim(above=-0.02, format=".0%").rule() == "above −2%"


def test_misuse_of_check_is_explained(monkeypatch):
    register = {"ratio": claim(expected=1, standard_errors=4)}
    monkeypatch.setattr(claims, "register", lambda: register)
    with pytest.raises(LookupError, match="Did you mean 'ratio'"):
        claims.check("ration", 1)
    with pytest.raises(ValueError, match="pass se="):
        claims.check("ratio", 1)


def test_every_claim_belongs_to_a_chapter():
    assert {c.chapter for c in claims.register().values()} <= {p.stem for p in CHAPTERS.iterdir()}


def test_the_claims_page_lists_every_chapter_and_every_published_statement():
    page = (CHAPTERS / "claims.md").read_text(encoding="utf-8")
    by_chapter = Counter(re.findall(r"```\{claims\} ([\w-]+)", page))
    by_id = " ".join(re.findall(r"```\{claims\}\n(.*?)```", page, flags=re.DOTALL)).split()
    register = claims.register()
    assert {c.chapter for c in register.values()} <= set(by_chapter)
    assert {c.id for c in register.values() if c.origin == "published"} <= set(by_id)
