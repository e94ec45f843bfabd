"""Groups and covariates as people type them."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib.fits.regression.covariates import covariates_of
from lib.fits.regression.terms import Groups
from lib.survey.design import sample_of

ANSWERS = pd.DataFrame(np.tri(12, 11, -1, dtype=int)).add_prefix("Q")
RESPONSES = lib.read_responses(ANSWERS)


def test_a_code_is_one_group_however_it_is_stored():
    groups = Groups.of(RESPONSES, pd.Series([7, "7", "7 ", 7.0, 8, " 8"] * 2))
    assert list(groups.labels) == ["7", "8"] and list(groups.sizes) == [8, 4]


def test_namibia_is_a_group_and_a_stratum():
    codes = ["NA", "ZA", "BW"] * 4
    assert list(Groups.of(RESPONSES, codes).labels) == ["BW", "NA", "ZA"]
    assert set(sample_of(RESPONSES, None, None, None, codes, None).strata) == {0, 1, 2}


@pytest.mark.parametrize("keyword", ["groups", "clusters", "covariates"])
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["Oak Hill", "OAK  HILL", "Elm"], "two spellings"),
        (["Oak", "Elm", "NA"], "is given for|has no value"),
        (["Oak", "Elm", " "], "is given for|has no value"),
        (["Oak", "Elm", "#N/A"], "is given for|has no value"),
    ],
)
def test_a_slip_makes_no_new_group(keyword, labels, message):
    with pytest.raises(lib.InputError, match=message):
        lib.fit(RESPONSES, **{keyword: pd.Series(labels * 4)})


def test_a_code_that_lost_its_zero_is_refused():
    with pytest.raises(lib.InputError, match='"0107" and "107"'):
        Groups.of(RESPONSES, ["0107", "107", "0114"] * 4)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*np.linspace(-2, 2, 10), 9997, 9999], "is 9997 for .* from -2 to 2"),
        ([1, 2, 9] * 4, "is 9 for"),
        ([f"0.{k}-" for k in range(11)] + ["0.5"], 'person 1: found "0.0-"'),
        ([f"{k} years" for k in range(12)], "12 categories among 12"),
    ],
)
def test_what_is_no_measure_gets_no_slope(values, message):
    with pytest.raises(lib.InputError, match=message):
        covariates_of(RESPONSES, {"x": values})


def test_a_nine_near_the_other_values_is_real():
    values = [7, 8, 9, 12] * 3
    assert list(covariates_of(RESPONSES, {"age": values}).values[:, 0]) == values


def test_named_columns_share_a_decimal_comma(tmp_path):
    numbers = pd.DataFrame({"w": 18.605 + np.arange(12), "ses": [0.36, -0.0, 0.0] * 4})
    path = tmp_path / "pupils.csv"
    numbers.join(ANSWERS).to_csv(path, sep=";", decimal=",", float_format="%.3f", index=False)
    pd.testing.assert_frame_equal(lib.read_responses(path, carry="w,ses").extras, numbers)


def test_advice_for_the_reader_says_where_it_applies():
    with pytest.raises(lib.InputError, match=r"drop=.* in lib\.read_responses first"):
        lib.fit(ANSWERS.assign(urban=[0, 1] * 6))
