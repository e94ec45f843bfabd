import pytest

from lib.studies.practice.forms import ASSIGNMENTS, Sitting, summary, trial
from lib.studies.runner import Runner


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_the_default_calibrates_rightly_and_the_wrong_setting_does_not(assignment):
    samples = trial([Sitting(assignment, persons=10_000)], 1, runner=Runner(workers=1))
    found = summary(samples).loc[assignment, "rasch"]
    assert found.loc["auto", ["easier", "harder"]].abs().max() < 0.05
    assert 0.87 < found.coverage["auto"] < 0.93
    assert found.bias["different"] > 0.1 if assignment == "routed" else found.bias["routed"] < -0.1
