"""Grades are never ranked the wrong way round for want of being told."""

import re

import numpy as np
import pandas as pd
import pytest

import lib
from lib import InputError
from lib.readers.league_arguments import league_of_grades

RISING = [
    "C,B,A",
    "U,E,D,C,B,A,A*",
    "F,B-,B,B+,A-",
    "low,mid,high",
    "Fail,Pass,Merit,Distinction",
    "0,2,10",
    "U,1,2,9",
    "Level 1,Level 2,Level 10",
    "n_C,n_B,n_A",
    "<50,50-69,70+",
]


def table_of(labels):
    """The best has most of its pupils in the last of the labels, and the worst in the first."""
    rising = np.arange(1, len(labels) + 1) ** 2
    return pd.DataFrame([rising, rising[::-1]], pd.Index(["best", "worst"], name="school"), labels)


def advice(call):
    with pytest.raises(InputError) as stop:
        call()
    return re.findall(r'grades="([^"]+)"', str(stop.value))


@pytest.mark.parametrize("grades", RISING)
def test_falling_headings_stop_and_the_advice_ranks_rightly(grades):
    table = table_of(grades.split(","))
    assert league_of_grades(table).estimate.argmax() == 0
    turned = table.iloc[:, ::-1]
    for read, doubtful in (
        (league_of_grades, None),
        (lib.read_league, "*"),
        (lib.read_league, list(turned)),
    ):
        likely, literal = advice(lambda: read(turned, grades=doubtful))  # noqa: B023
        assert likely == grades and read(turned, grades=likely).estimate.argmax() == 0
        if "<" not in grades:
            assert read(turned, grades=literal).estimate.argmax() == 1


def test_a_crosstab_of_words_is_alphabetical():
    table = table_of(["low", "mid", "high"]).sort_index(axis=1)
    assert advice(lambda: league_of_grades(table))[0] == "low,mid,high"


def test_unknown_words_must_be_listed():
    table = table_of(["bronze", "silver", "gold"])
    (listed,) = advice(lambda: league_of_grades(table))
    assert league_of_grades(table, grades=listed).counts.labels == tuple(table)
    assert league_of_grades(table.to_numpy(), grades=listed).counts.labels == tuple(table)


def test_the_grades_of_pupils_are_checked_alike():
    rows = pd.DataFrame({"school": list("xxxyyy"), "grade": list("AABBCC")})
    assert advice(lambda: lib.read_league(rows, unit="school", value="grade", grades="A,B,C"))
    alphabetical = pd.Categorical(rows.grade, ordered=True)
    likely, literal = advice(lambda: league_of_grades(alphabetical, unit=rows.school))
    for grades, best in ((likely, 0), (literal, 1)):
        found = league_of_grades(alphabetical, unit=rows.school, grades=grades)
        assert found.estimate.argmax() == best


@pytest.mark.parametrize("read", [league_of_grades, lib.read_league])
def test_a_grade_that_the_list_forgets_is_not_dropped(read):
    table = table_of(["C", "B", "A", "A*"]).assign(staff=[7, 9])
    with pytest.raises(InputError, match=r'"A\*" seems to be a grade too'):
        read(table, grades="C,B,A")
    assert len(read(table, grades="C,B,A,A*").counts.labels) == 4


def test_columns_that_are_not_listed_are_carried():
    table = table_of(["C", "B", "A"]).reset_index().assign(Total=14)
    found = league_of_grades(table, grades=["C", "B", "A"])
    assert found.extras.to_dict("list") == {"school": ["best", "worst"]}
