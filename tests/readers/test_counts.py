"""Files of counts: events, grades, and observations that are one or the other."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import lib
from lib import InputError
from lib.data.counts import Counts, Grades


@pytest.fixture
def league(read):
    return partial(read, reader=lib.read_league)


def held(found):
    return [np.asarray(x).tolist() for x in found.counts[1:4]]


@pytest.mark.parametrize(
    "text",
    [
        "Hospital,Deaths,Operations\nA,0,40\nB,12,1200\n",
        "Provider;No. of patients;Deaths;Death rate\nA;40;0;0,0\nB;1 200;12;1,0\n",
        'id,events,n\nA,0.0,40\nB,12.0,"1,200"\nTotal,12,"1,240"\n',
        "In 2024\n\nTrust\tDeaths\tAdmissions\nAll trusts\t15\t1300\nA\t0\t40\nB\t12\t1200\n",
        "county,cases,population\nA,0,40\nB,12,1200\n",
    ],
)
def test_plain_headings_need_no_flag(league, text):
    found = league(text)
    assert list(found.ids) == ["A", "B"] and held(found) == [[0, 12], [0, 12], [40, 1200]]
    assert found.counts.of_cases and list(found.estimate) == [0, 0.01]
    assert found.se**2 == pytest.approx(12 / 1240 * (1228 / 1240) / np.array([40, 1200]))


def test_observed_against_expected(league):
    found = league("area;Observed;Expected\nA;0;0,5\nB;1.200;1.000,0\n")
    assert held(found) == [[0, 1200], [0, 1200], [0.5, 1000]] and not found.counts.of_cases


def test_two_headings_that_would_both_do_are_not_guessed_between(league):
    text = "unit,deaths,infections,operations,expected\nA,1,2,30,1.5\nB,3,4,50,2.5\n"
    with pytest.raises(InputError, match='events=: "deaths", "infections"'):
        league(text)
    with pytest.raises(InputError, match='"operations", "expected": cases= gives rates'):
        league(text, events="deaths")
    found = league(text, events="deaths", expected="expected")
    assert held(found)[2] == [1.5, 2.5] and list(found.extras) == ["infections", "operations"]


def test_published_errors_are_still_read_beside_counts(league):
    text = "unit,rate,se,deaths,cases\nA,0.1,0.05,4,40\nB,0.2,0.05,10,50\n"
    assert league(text).counts is None and held(league(text, events="deaths"))[0] == [4, 10]
    with pytest.raises(InputError, match="no events, fit the counts"):
        league(text + "C,0,0,0,30\n")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("C,31,30", r'row 4 \(unit "C"\): found 31 events in 30 cases'),
        ("C,-1,30", "negative"),
        ("C,1.5,30", "whole number"),
        ("C,0,0", "0 cases"),
        ("C,*,30", '"<5" or "1-4".*missing="\\*"'),
        ("C,,30", 'a blank.*"<5"'),
        ("C,1,<10", "cannot be a range"),
        ("C,1,1.000", 'decimal=","'),
        ("C,4-1,30", "lower end"),
        ("C,1-400,900", "at most 100"),
        ("A,1,30", "several rows, name its column with unit="),
    ],
)
def test_bad_counts_are_named(league, row, message):
    with pytest.raises(InputError, match=message):
        league(f"hospital,deaths,cases\nA,0,40\nB,7,60\n{row}\n")


def test_a_unit_without_counts_is_named_and_left_out(league):
    found = league("hospital,deaths,cases\nA,0,40\nB,,\nC,x,9\nD,7,60\n", missing="x")
    assert list(found.ids) == ["A", "D"] and 'in the results: "B", "C"' in repr(found)


@pytest.mark.parametrize("label", ["England", ""])
def test_a_total_is_known_by_its_sum(league, label):
    rows = "A,0,40\nB,<5,60\n{},{},400\nC,9,100\nD,20,200\n"
    assert list(league("unit,deaths,cases\n" + rows.format(label, 31)).ids) == list("ABCD")
    assert "E" in league("unit,deaths,cases\n" + rows.format("E", 35)).ids


def test_subtotals_are_set_aside_and_names_like_them_are_not(league):
    text = "unit,deaths,cases\nA,1,40\nB,2,60\nNorth total,3,100\nTotal Care,5,70\nAll Saints,1,9\n"
    assert list(league(text).ids) == ["A", "B", "Total Care", "All Saints"]


def test_a_unit_may_have_a_row_for_each_stratum(league):
    text = (
        "site,area,age,deaths,cases\nA,N,old,3,10\nA,N,young,1,30\nA,N,All ages,4,40\n"
        "B,S,old,0,0\nB,S,young,2,20\nC,S,old,5,20\n"
    )
    found = league(text, unit="site", adjust_for="age")
    assert list(found.counts.unit) == [0, 0, 1, 2] and list(found.estimate) == [0.1, 0.1, 0.25]
    assert found.counts.covariates.values.ravel().tolist() == [0, 1, 1, 0]
    assert found.extras.to_dict("list") == {"area": ["N", "S", "S"]}


GRADES = "School,A*,A,B,U,Total\nAsh,1,4,<5,0,8\nElm,0,<5,<5,6,14\nOak,2,9,7,1,19\n"


@pytest.mark.parametrize("grades", ["U,B,A,A*", ["U", "B", "A", "A*", "Total"]])
def test_a_total_column_is_no_grade_and_narrows_the_ranges(league, grades):
    found = league(GRADES, grades=grades)
    assert found.counts.labels == ("U", "B", "A", "A*") and found.extras.shape == (3, 0)
    assert held(found)[0] == held(found)[1] == [[0, 3, 4, 1], [6, 4, 4, 0], [1, 7, 9, 2]]


def test_a_grade_that_was_left_out_shows_in_the_total(league):
    with pytest.raises(InputError, match=r'"Total", row 4 \(unit "Oak"\).* add up to 17'):
        league(GRADES.replace("<5,<5,6,14", "1,1,6,8").replace("A*", "star"), grades="U,B,A")


def test_a_total_under_another_heading_and_percentages():
    counts = np.random.default_rng(1).multinomial(700, [0.2, 0.5, 0.3], 20)
    table = pd.DataFrame(counts, columns=["low", "mid", "high"])
    found = lib.read_league(table.assign(cohort=700), grades="*")
    assert found.counts.labels == ("low", "mid", "high")
    with pytest.raises(InputError, match="percentages"):
        lib.read_league((table / 7).round(), grades="*")


def test_a_grade_for_each_pupil(league):
    text = "school,grade\nAsh,A\nAsh,c\nElm,B \nElm,C\nElm,X\nElm,\n"
    read = partial(league, text, unit="school", value="grade")
    with pytest.raises(InputError, match='list them from the lowest, as in grades="C,B,A"'):
        read()
    with pytest.raises(InputError, match='row 6.*"X".*missing="X"'):
        read(grades="C,B,A")
    found = read(grades="D,C,B,A", missing="X")
    assert found.counts.labels == ("C", "B", "A") and 'grade "D", which nobody' in repr(found)
    assert found.counts.low.argmax(axis=1).tolist() == [2, 0, 1, 0]


def test_the_chemistry_grades_by_pupil_and_as_a_table():
    pupils = lib.datasets.observations("chemistry")
    unit, grade = pupils.columns[:2]
    rows = lib.read_league(pupils, unit=unit, value=grade, grades="auto")
    table = pd.crosstab(pupils[unit], pupils[grade], margins=True).loc[[*rows.ids, "All"]]
    found = lib.read_league(table, grades="0,2,4,6,8,10")
    assert isinstance(rows.counts, Grades) and rows.counts.labels == found.counts.labels
    assert np.array_equal(
        pd.DataFrame(rows.counts.low).groupby(rows.counts.unit).sum(), held(found)[0]
    )
    assert found.estimate == pytest.approx(rows.estimate) and found.se == pytest.approx(rows.se)


@pytest.mark.parametrize("spelt", [(0, 1), ("no", "Yes"), (False, True), ("0,0", "1,0")])
def test_rows_of_yes_and_no_become_counts_and_keep_their_means(spelt):
    rng = np.random.default_rng(1)
    died, unit = rng.integers(2, size=90), np.arange(90) % 6
    rows = pd.DataFrame({"unit": unit, "died": [spelt[x] for x in died]})
    found = lib.read_league(rows, unit="unit", value="died")
    doubled = lib.read_league(rows.assign(died=2 * died), unit="unit", value="died")
    assert isinstance(found.counts, Counts) and held(found)[0] == died.tolist()
    assert doubled.counts is None and list(found.extras.n) == [15] * 6
    assert 2 * found.se == pytest.approx(doubled.se)
    assert 2 * found.halves.means == pytest.approx(doubled.halves.means)
    assert held(lib.read_league(rows, unit="unit", events="died")) == held(found)


def test_units_of_all_or_no_events_need_no_variance(league):
    found = league("unit,died\nA,0\nA,0\nB,1\nB,1\n", unit="unit", value="died")
    assert list(found.estimate) == [0, 1] and (found.se > 0).all()


def test_names_are_found_after_the_counts_and_must_be_spelt_alike(league):
    assert list(league("deaths,cases,area\n1,9,Ash\n2,9,Elm\n").ids) == ["Ash", "Elm"]
    text = "deaths,cases,area\n1,9,Ash\n2,9,Elm\n3,9,{}\n"
    assert "nearly alike" in repr(league(text.format("Elm."), unit="area"))
    with pytest.raises(InputError, match="two spellings"):
        league(text.format("ELM"), unit="area")


def test_counties_are_the_units_although_their_regions_come_first():
    found = lib.read_league(lib.datasets.observations("melanoma"))
    assert list(found.ids) == list(lib.datasets.league("melanoma").ids)


@pytest.mark.parametrize("code", ["9", "-99", "unknown"])
def test_a_code_among_events_is_not_averaged(league, code):
    text = f"unit,died\nA,0\nA,1\nB,{code}\nB,1\n"
    with pytest.raises(InputError, match=f'row 4.*missing="{code}"'):
        league(text, unit="unit", value="died")
    assert held(league(text, unit="unit", value="died", missing=code))[0] == [0, 1, 1]


def test_flags_of_two_kinds_are_refused(league):
    for options in ({"cases": "a", "expected": "b"}, {"events": "a", "se": "b"}):
        with pytest.raises(InputError, match="not both|pass one"):
            league("unit,a,b\nA,1,2\nB,1,2\n", **options)
