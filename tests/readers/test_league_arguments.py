"""Counts and grades passed in Python."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib import InputError
from lib.data.leagues import checked_units
from lib.readers.league_arguments import league_of_counts, league_of_grades, unit_covariates

IDS = ["a", "b", "c"]
PATIENTS = pd.DataFrame(
    {
        "site": list("aabbcc"),
        "events": [0, 1, 1, 1, 0, 0],
        "age": [61, 72, 53, 85, 62, 79],
        "area": list("xxyyxx"),
    }
)


@pytest.mark.parametrize(
    ("cell", "beside_zero", "otherwise"),
    [
        ("<5", (1, 4), (0, 4)),
        ("<=5", (1, 5), (0, 5)),
        ("≤ 5", (1, 5), (0, 5)),
        ("1-4", (1, 4), (1, 4)),
        ("1–4", (1, 4), (1, 4)),
        ("<10", (1, 7), (0, 7)),
        ("<1", (0, 0), (0, 0)),
    ],
)
def test_suppressed_counts_are_ranges_within_the_cases(cell, beside_zero, otherwise):
    for first, wanted in ((0, beside_zero), (6, otherwise)):
        found = league_of_counts([first, cell, 9], [9, 7, 9])
        assert (found.counts.low[1], found.counts.high[1]) == wanted
        assert np.isfinite(found.estimate).all() and (found.se > 0).all() and found.ids is None


@pytest.mark.parametrize(
    ("events", "more", "message"),
    [
        ([1, 6, 1], {"cases": [5, 5, 5]}, '"b".*6 events in 5 cases'),
        ([1, -1, 1], {"cases": [5, 5, 5]}, '"b".*negative'),
        ([1, 0.5, 1], {"cases": [5, 5, 5]}, '"b".*whole number'),
        ([1, 0, 1], {"cases": [5, 0, 5]}, '"b".*0 cases'),
        ([1, None, 1], {"cases": [5, 5, 5]}, '"b".*"1-4"'),
        ([1, np.inf, 1], {"cases": [5, 5, 5]}, '"b".*expected a count'),
        ([1, 0, 1], {"expected": [5, 0, 5]}, '"b".*above 0'),
        ([1, 0, 1], {"expected": [5, -1, 5]}, '"b".*above 0'),
        ([1, 0, 1], {"cases": [5, 5]}, "each of the 3 rows"),
        ([1, 0, 1], {}, "one of cases"),
        ([1, 0, 1], {"cases": [5, 5, 5], "expected": [5, 5, 5]}, "one of cases"),
        ([1, 0, 1], {"unit": IDS}, "pass one"),
        ([1], {"cases": [5]}, "two units"),
        (3, {"cases": 5}, "a count for each row"),
    ],
)
def test_bad_counts_are_refused(events, more, message):
    with pytest.raises(InputError, match=message):
        league_of_counts(events, ids=IDS, **more)


def test_series_are_matched_by_index():
    events, cases = pd.Series([1, 2, 3], IDS), pd.Series([10, 40, 90], IDS)
    found = league_of_counts(events, cases[::-1], covariates={"x": cases[::-1]})
    assert list(found.ids) == IDS and list(found.counts.exposure) == [10, 40, 90]
    assert list(found.counts.covariates.values[:, 0]) == [10, 40, 90]
    with pytest.raises(InputError, match="different indexes"):
        league_of_counts(events, cases.reset_index(drop=True))


def test_patients_as_columns_or_as_a_table():
    rows = PATIENTS.sample(frac=1, random_state=1)
    one = league_of_counts(rows, unit="site", covariates="age")
    other = league_of_counts(rows.events == 1, unit=PATIENTS.site[rows.index], covariates=rows.age)
    for found in (one, other):
        assert dict(zip(found.ids, found.estimate, strict=True)) == {"a": 0.5, "b": 1, "c": 0}
        assert list(found.counts.covariates.values[:, 0]) == list(rows.age)
    assert list(one.extras) == ["site", "area"] and len(other.extras) == 3
    with pytest.raises(InputError, match="one case has 0 or 1"):
        league_of_counts(2 * rows.events, unit=rows.site)


def test_extras_of_units_are_matched_by_name_and_can_be_covariates():
    extras = pd.DataFrame({"beds": [30, 10, 25]}, ["c", "a", "b"])
    found = league_of_counts(PATIENTS.events, unit=PATIENTS.site, extras=extras, covariates="beds")
    later = league_of_counts(league_of_counts(PATIENTS, unit="site"), covariates=extras)
    for league in (found, later):
        assert list(league.counts.covariates.values[:, 0]) == [10, 10, 25, 25, 30, 30]
    assert list(found.extras.beds) == [10, 25, 30]


def test_a_league_of_another_kind_is_sent_to_its_function():
    with pytest.raises(InputError, match="lib.fit_counts"):
        league_of_grades(league_of_counts([1, 2], [5, 5]))


def test_a_grade_for_each_pupil_must_have_an_order():
    grades, unit = list("BABCCA"), PATIENTS.site
    with pytest.raises(InputError, match='grades="C,B,A"'):
        league_of_grades(grades, unit=unit)
    found = league_of_grades(pd.Categorical(grades, list("DCBA"), ordered=True), unit=unit)
    assert found.counts.labels == ("C", "B", "A") and list(found.estimate) == [2.5, 1.5, 2]
    assert league_of_grades([10, 2, 2, 9, 9, 10], unit=unit).counts.labels == ("2", "9", "10")


def test_margins_are_not_taken_for_a_grade_or_a_unit():
    table = pd.crosstab(PATIENTS.site, PATIENTS.events, margins=True)
    with pytest.raises(InputError, match='"All" is the total'):
        league_of_grades(table)
    assert league_of_grades(table[:-1]).counts.low.tolist() == [[1, 1], [0, 2], [2, 0]]


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[1, 0], [2, 0]], "two grades"),
        ([[1, 2], [0, 0]], "row 2: the count is 0 in every grade"),
        ([[1, 2]], "two units"),
        ([1, 2], "give unit too"),
        ([[1, 2], [1]], "a table of counts"),
    ],
)
def test_bad_grades_are_refused(counts, message):
    with pytest.raises(InputError, match=message):
        league_of_grades(counts)


def test_covariates_of_estimates_by_name_or_value():
    extras = pd.DataFrame({"kind": ["x", "y", "x"]})
    columns = checked_units([1, 2, 3], [1, 1, 1], IDS, extras)
    assert unit_covariates("kind", columns).names == ("kind: y",)
    with pytest.raises(InputError, match='no value for "b". Leave those units out'):
        unit_covariates({"size": [1, None, 3]}, columns)
    with pytest.raises(InputError, match="lib.fit_counts"):
        lib.fit_estimates([0, 0.1], [0, 0.05])
