import numpy as np
import pytest
from scipy import stats

import lib
from lib.theory.concordance import outcomes
from lib.theory.noise import as_noise

NOISE = "bundle_size", "bundle_sd", "day_sd"


@pytest.mark.parametrize("shape", ["normal", "bimodal", stats.t(5)])
@pytest.mark.parametrize("model", ["rasch", "gpcm"])
def test_the_plan_reaches_the_goal_and_one_item_fewer_does_not(shape, model):
    plan = lib.plan(shape, concordance=0.85, model=model)
    shorter, found = (lib.concordance(shape, plan.items + n, model=model) for n in (-1, 0))
    assert shorter.concordance < 0.85 <= found.concordance
    assert plan.reliability == pytest.approx(found.reliability, nan_ok=True)


def test_a_planned_hit_rate_is_realised():
    plan = lib.plan("skewed", hit_rate=0.6, bottom=0.2)
    truth = lib.simulate(100_000, "skewed", items=plan.items)
    chosen = np.argsort(truth.responses.scores.sum(axis=1), kind="stable")[:20_000]
    found = np.mean(truth.theta[chosen] < np.quantile(truth.theta, 0.2))
    assert plan.hit_rate >= 0.6
    assert found == pytest.approx(plan.hit_rate, abs=4 * np.sqrt(0.24 / 20_000))


def test_two_goals_need_the_longer_of_their_tests():
    goals = {"concordance": 0.85, "hit_rate": 0.75}
    alone = [lib.plan(**{name: goal}) for name, goal in goals.items()]
    both = lib.plan(**goals)
    assert both.items == max(plan.items for plan in alone)
    assert both.gaussian_rho == max(plan.gaussian_rho for plan in alone)


def test_several_forms_keep_their_proportions_and_their_assignment():
    plan = lib.plan(concordance=0.88, design=lib.Design.by_ability([5, 20], [0.3, 0.7], 0.6))
    short, long = plan.design.lengths
    assert short == round(long / 4)
    rebuilt = lib.Design.by_ability([short, long], [0.3, 0.7], 0.6)
    assert lib.concordance(items=rebuilt).concordance == pytest.approx(plan.concordance)
    assert f"Forms of {short} and {long} items" in repr(plan)


def test_a_router_keeps_its_length():
    plan = lib.plan(concordance=0.9, design=lib.Design.by_routing(6, [[-2, 0], [0, 2]], [4]))
    second = plan.items - 6
    forms = [np.linspace(-2, 0, second), np.linspace(0, 2, second)]
    assert lib.concordance(items=lib.Design.by_routing(6, forms, [4])).concordance >= 0.9


@pytest.mark.parametrize("design", [None, lib.Design.at_random([10, 30])])
def test_a_bundled_test_grows_by_whole_bundles(design):
    noise = {"bundle_size": 4, "bundle_sd": 0.7}
    plan = lib.plan(concordance=0.85, design=design, **noise)
    assert not np.any(np.array(plan.design.lengths) % 4)
    shorter = plan.items - 4 if design is None else design.resized(plan.items - 4, 4)
    found = [lib.concordance(items=x, **noise).concordance for x in (shorter, plan.design)]
    assert found[0] < 0.85 <= found[1] == plan.concordance
    assert plan.items > lib.plan(concordance=0.85, design=design).items
    assert plan.ceiling is None and "in bundles of 4" in repr(plan)


def test_day_to_day_noise_sets_a_ceiling():
    most = 0.5 + np.arctan(1 / 0.5) / np.pi
    plan = lib.plan(concordance=most - 0.02, day_sd=0.5)
    assert plan.concordance < plan.ceiling.concordance == pytest.approx(most, abs=1e-4)
    assert f"No length passes concordance {most:.3f}" in repr(plan)
    with pytest.raises(lib.InputError, match=f"out of reach.*concordance {most:.3f}"):
        lib.plan(concordance=most + 0.001, day_sd=0.5)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({}, "State a goal"),
        ({"concordance": 90}, "between 0.5"),
        ({"hit_rate": 0.05}, "chance"),
        ({"hit_rate": 0.8, "top": 10}, "top must be between 0 and 1"),
        ({"hit_rate": 0.8, "top": 0.1, "bottom": 0.1}, "not both"),
        ({"hit_rate": 0.9, "day_sd": 0.4}, "out of reach"),
        ({"hit_rate": 0.9, "bundle_size": 1001, "bundle_sd": 0.4}, "from 1 to 1,000"),
    ],
)
def test_impossible_goals_are_explained(arguments, message):
    with pytest.raises(lib.InputError, match=message):
        lib.plan(**arguments)


@pytest.mark.parametrize(
    "goal, noise",
    [
        ({"concordance": 0.987}, {}),
        ({"hit_rate": 0.965}, {}),
        ({"concordance": 0.975}, {"bundle_size": 5, "bundle_sd": 0.7}),
        ({"concordance": 0.964}, {"day_sd": 0.1}),
    ],
)
def test_an_extrapolated_length_is_borne_out_by_quadrature(goal, noise):
    plan, sds = lib.plan(**goal, **noise), as_noise(*map(noise.get, NOISE))
    assert plan.extrapolated and plan.design.lengths == (plan.items,) and plan.items > 1000
    table = outcomes("normal", plan.design, noise=sds)
    # One per cent of the loss is two per cent of the length.
    assert 1 - plan.concordance == pytest.approx(1 - table.concordance(), rel=0.01)
    assert 1 - plan.hit_rate == pytest.approx(1 - table.select().hit_rate, rel=0.01)
    assert 1 - plan.empirical_reliability == pytest.approx(
        1 - table.empirical_reliability(), rel=0.02
    )


def test_a_tenth_of_the_errors_takes_a_hundred_times_the_items():
    long, longer = (lib.plan(concordance=goal) for goal in (0.9999, 0.99999))
    assert longer.items / long.items == pytest.approx(100, rel=0.03)
    assert f"About {longer.items:,} items" in repr(longer)


def test_a_rule_that_levels_off_is_not_extrapolated():
    easy_and_hard = lib.Design.at_random([[-2, -1], [1, 2]])
    with pytest.raises(lib.InputError, match="out of reach under the rule 'proportion'"):
        lib.plan(concordance=0.9, design=easy_and_hard, rule="proportion")
