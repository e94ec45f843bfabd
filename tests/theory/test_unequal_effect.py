"""Every design of the chapter on unequal designs, against an independent simulation."""

import numpy as np
import pytest
from scipy import stats

import lib
from lib.theory.unequal_effect import SCORES, grade_rules, matched_concordance, two_forms

# A batch has 500 places, so the edge of its group wanders across neighbouring tie classes.
SLACK = {"concordance": 1e-5, "hit_rate": 0.002, "first_form": 0.01}
THIRDS = [0.25, 0.5, 0.25]
EVEN = np.linspace(-1.6, 1.6, 25)
ROUTED = {
    "router": np.linspace(-1.6, 1.6, 7),
    "forms": [np.linspace(-1.8, 0.2, 18), np.linspace(-0.2, 1.8, 18)],
    "cuts": [4],
}
BY_ABILITY = {
    "top": {"forms": [10, 40]},
    "bottom": {"forms": [40, 10]},
    "top, weakly": {"forms": [10, 40], "correlation": 0.5},
    "middle": {"forms": [10, 40, 10], "shares": THIRDS},
    "ends": {"forms": [40, 10, 40], "shares": THIRDS},
}
AT_RANDOM = {
    "one form": ([25], "normal"),
    "1:2": ([5, 10], "normal"),
    "1:4": ([10, 40], "normal"),
    "1:4, short": ([4, 16], "normal"),
    "1:4, long": ([20, 78], "normal"),
    "1:8": ([9, 72], "normal"),
    "1:8, short": ([3, 24], "normal"),
    "shifted": ([EVEN - 0.5, EVEN + 0.5], "normal"),
    **{shape: ([10, 40], shape) for shape in ("bimodal", "skewed", "logistic")},
}


def within_error(value, batches, slack=1e-9):
    # With 20 batches, 5 standard errors are exceeded once in 12,000 comparisons.
    return abs(value - np.mean(batches)) <= 5 * stats.sem(batches) + slack


def check(design, simulated, shape="normal", assignment="ignored", bound=True):
    graded = grade_rules({"design": design}, shape, assignment).loc["design"]
    for rule, row in graded.iterrows():
        for name, slack in SLACK.items():
            batches = simulated.rules[rule][name]
            assert within_error(row[name], batches, slack), (rule, name)
            # The rules share their data, so a difference is known far better than a level.
            difference = batches - simulated.rules["pm"][name]
            assert within_error(row[name] - graded[name]["pm"], difference, slack), (rule, name)
    assert within_error(row.deserved, simulated.deserved)
    if shape != "skewed":  # There 1/J has no variance, so a simulated mean has no standard error.
        assert within_error(row.reliability, simulated.reliability)
    if bound:
        assert within_error(row.bound, simulated.bound)
        excess = simulated.bound - simulated.rules["pm"]["concordance"]
        assert within_error(row.bound - graded.concordance["pm"], excess, SLACK["concordance"])


@pytest.mark.parametrize("name", AT_RANDOM)
def test_forms_assigned_at_random(name, simulate_design):
    forms, shape = AT_RANDOM[name]
    check(lib.Design.at_random(forms), simulate_design(forms, shape), shape)


@pytest.mark.parametrize("assignment", ["ignored", "modelled"])
@pytest.mark.parametrize("name", BY_ABILITY)
def test_forms_assigned_by_ability(name, assignment, simulate_design):
    arguments, modelled = {"correlation": 0.8} | BY_ABILITY[name], assignment == "modelled"
    simulated = simulate_design(**arguments, modelled=modelled)
    check(lib.Design.by_ability(**arguments), simulated, assignment=assignment, bound=modelled)


def test_forms_assigned_by_a_routing_test(simulate_design):
    check(lib.Design.by_routing(**ROUTED), simulate_design(**ROUTED))


@pytest.mark.parametrize("short, ratio, shift", [(10, 4, 0), (37, 2, 0), (4, 8, 0), (21, 1, 1.0)])
def test_the_splines_recover_designs_between_their_knots(short, ratio, shift):
    design = two_forms(short, ratio, shift)
    row = matched_concordance(lib.concordance(items=design).reliability, "normal", ratio, shift)
    for rule in [*SCORES, "pairwise"]:
        direct = lib.concordance(items=design, rule=rule).concordance
        assert row[rule].item() == pytest.approx(direct, abs=5e-4)
    singles = [lib.concordance(items=n) for n in range(5, 60)]
    curve = [one.concordance for one in singles]
    same_w_bar = np.interp(row.index, [one.reliability for one in singles], curve)
    assert row.same_w_bar.item() == pytest.approx(same_w_bar.item(), abs=2e-4)
    same_items = np.interp(short * (1 + ratio) / 2, range(5, 60), curve)
    assert row.same_items.item() == pytest.approx(same_items, abs=2e-4)


def test_reliabilities_out_of_reach_are_not_extrapolated():
    with pytest.raises(lib.InputError, match="do not span"):
        matched_concordance([0.2])
