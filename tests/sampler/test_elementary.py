import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib.sampler.elementary import exp, log


@given(st.floats(-300, 300))
def test_exp(x):
    assert exp(x) == pytest.approx(math.exp(x), rel=1e-12, abs=0)


@given(st.floats(1e-300, 1e300))
def test_log(x):
    assert log(x) == pytest.approx(math.log(x), abs=1e-12)


def test_exp_saturates():
    assert (exp(-math.inf), exp(1e9)) == (exp(-300.0), exp(300.0))
