"""Columns that are said to describe the persons are never items or ids."""

import numpy as np
import pytest

import lib
from lib import InputError

ITEMS = tuple(f"Q{at}" for at in range(1, 13))
CARRIED = "w,region,school,female,rep*"


def long(table):
    rows = table.assign(id=np.arange(len(table)))
    return rows.melt([x for x in rows if x not in ITEMS], var_name="item", value_name="resp")


@pytest.mark.parametrize("items", [None, "*"])
@pytest.mark.parametrize("shape", [lambda table: table, long], ids=["wide", "long"])
def test_they_are_carried_as_they_are(survey, shape, items):
    table = survey()
    read = lib.read_responses(shape(table), carry=CARRIED, items=items)
    assert read.items == ITEMS and read.has_ids == (shape is long)
    assert np.array_equal(read.scores, table[list(ITEMS)])
    assert np.array_equal(read.extras, table.drop(columns=list(ITEMS)))


def test_neither_a_name_like_an_items_nor_one_like_an_ids_misleads(survey):
    table = survey()[[*ITEMS, "school"]].rename(columns={"school": "subject"})
    read = lib.read_responses(table, carry=["Q3", "subject"])
    assert list(read.extras) == ["Q3", "subject"] and not read.has_ids
    assert lib.read_responses(table, like=read).n_persons == 360


def test_the_id_is_looked_for_among_the_other_columns(survey):
    table = survey()
    table.insert(1, "name", [f"pupil {at}" for at in range(360)])
    assert list(lib.read_responses(table, carry=CARRIED).ids) == list(table.name)


def test_a_value_that_varies_within_a_person_is_refused(survey):
    rows = long(survey())
    rows.loc[400, "school"] = 99
    with pytest.raises(InputError, match=r'groups: column "school" differs .* id "40"'):
        lib.fit(rows, groups="school")


def test_the_fit_tells_the_reader_of_its_keywords(survey):
    named = {"groups": "region", "covariates": ["female"], "weights": "w", "clusters": "school"}
    fit = lib.fit(survey(), prior="gaussian", replicates="rep*", chains=2, draws=20, **named)
    assert fit.responses.items == ITEMS and not fit.has_ids


@pytest.mark.parametrize(("ages", "refused"), [((7, 8, 9), False), ((0, 1, 9), True)])
def test_a_code_for_no_answer_is_not_a_covariates_value(survey, monkeypatch, ages, refused):
    monkeypatch.setattr("lib.fits.calibrated.calibration.Calibration.run", None)
    read = lib.read_responses(survey()[list(ITEMS)].assign(x=ages * 120), carry="x", missing=9)
    with pytest.raises(InputError if refused else TypeError, match=r"no value|not callable"):
        lib.fit(read, covariates="x")
