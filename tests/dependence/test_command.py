"""Bundles and a retest reliability from the command line."""

import pandas as pd
import pytest

import lib
from lib.cli import main


@pytest.fixture
def report(tmp_path):
    truth = lib.simulate(300, items=12, bundles=[0] * 4 + [1] * 4 + [2] * 4, bundle_sd=1.5)
    names = [f"{text}{at}" for text in "ABC" for at in range(4)]
    pd.DataFrame(truth.responses.scores, columns=names).to_csv(tmp_path / "a.csv", index=False)
    return lambda *flags: main(["report", f"{tmp_path}/a.csv", "--out", f"{tmp_path}/out", *flags])


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ([], ["A*", "B*", "C*"]),
        (["--bundles", "None"], []),
        (["--bundles", "whales = A*", "--bundles", "B0,B1"], ["whales", "B0,B1"]),
    ],
)
def test_flags_reach_the_saved_fit(report, tmp_path, flags, names):
    assert report(*flags, "--retest", "0.3") == 0
    fit = lib.load(tmp_path / "out" / "fit.nc")
    assert list(fit.bundles) == names
    assert fit.reliability.empirical == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(
    ("second", "message"), [("none", "cannot go with another"), ("a=B*", "given twice")]
)
def test_clashing_flags_are_refused(report, capsys, second, message):
    assert report("--bundles", "a=A*", "--bundles", second) == 2
    assert message in capsys.readouterr().err
