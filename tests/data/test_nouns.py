"""Plurals, and the noun in a heading."""

import pytest

import lib
from lib.data.nouns import Noun


@pytest.mark.parametrize(
    "forms",
    [
        "country,countries",
        "local authority,local authorities",
        "NHS trust,NHS trusts",
        "person,people",
        "attorney,attorneys",
        "class,classes",
        "parish,parishes",
        "analysis,analyses",
        "midwife,midwives",
        "court of appeal,courts of appeal",
    ],
)
def test_plurals(forms):
    one, many = forms.split(",")
    assert Noun.given(one) == Noun.given(forms) == (one, many)


def test_a_known_plural_is_taken_for_one():
    assert Noun.given("hospitals") == ("hospital", "hospitals")


@pytest.mark.parametrize("text", ["", " ", "a,b,c", "a,", "x" * 41, "bell\a"])
def test_a_noun_that_cannot_be_printed_is_refused(text):
    with pytest.raises(lib.InputError, match="a word or two"):
        Noun.given(text)


@pytest.mark.parametrize(
    ("heading", "noun"),
    [
        ("Hospital name", "hospital"),
        ("school_id", "school"),
        ("idschool", "school"),
        ("model", "model"),
        ("COUNTRIES", "country"),
        ("Name of hospital", "hospital"),
        ("Local Authority Code", "local authority"),
        ("school district", "district"),
        ("id", None),
        ("preschool", None),
        ("school type", None),
        (3, None),
    ],
)
def test_the_noun_in_a_heading(heading, noun):
    found = Noun.in_heading(heading)
    assert (found and found.one) == noun
