"""Plans to separate two: against closed forms, and against collecting the data in simulation."""

from math import inf

import numpy as np
import pytest
from futures import FUTURES, PARTICLES, QUICK, assert_borne_out, neighbours, plausible_pairs
from scipy.special import ndtr, ndtri

import lib
from lib.fits.kind import Measured
from lib.models.forms import resized
from lib.posterior.suppliers.normals import NormalPosteriors
from lib.theory.further.measurements import Measurement
from lib.theory.further.pair import Pair


def normal_chances(means, sds, errors, lasting, certainty):
    """For independent normal posteriors, the later mean of the difference is normal too."""
    later = np.sum(1 / (sds**-2 + errors**-2))
    spread, needed = np.sqrt(np.sum(sds**2) - later), ndtri(certainty) * np.sqrt(later + lasting**2)
    return ndtr((np.array([1, -1]) * (means[0] - means[1]) - needed) / spread)


@pytest.mark.parametrize("seed", range(12))
def test_normal_posteriors_give_the_closed_form(seed):
    rng = np.random.default_rng(seed)
    sds = np.exp(rng.uniform(-2, 2, 2))
    means, certainty = rng.normal(0, sds / 2), rng.uniform(0.9, 0.99)
    errors, noise = sds * 10 ** rng.uniform(-3, 0.3, 2), sds.max() * rng.choice([0, 0.01, 0.5])
    further = [Measurement(lambda x, e=e: np.full_like(x, e**-2), noise) for e in errors]
    lasting = sds.max() * rng.choice([0, 0.2])
    drawn = np.outer(ndtri((np.arange(2000) + 0.5) / 2000), [lasting, 0])
    measured = Measured(NormalPosteriors(means, sds**2), drawn)
    found = Pair.of(measured, [0, 1], np.asarray).chances(further, certainty)
    expected = normal_chances(means, sds, np.hypot(errors, noise), lasting, certainty)
    assert found == pytest.approx(expected, abs=0.005)
    assert 1 - sum(found) == pytest.approx(1 - expected.sum(), rel=0.05)


@pytest.mark.parametrize(
    "model, chance", [("rasch", 0.25), ("rasch", 0.7), ("2pl", 0.5), ("3pl", 0.5)]
)
def test_further_items_separate_as_often_as_is_stated(model, chance):
    data = lib.simulate(300, model=model, items=15).responses
    fit = lib.fit(data, model, bundles=None, limits=None, **QUICK)
    ids, rng = neighbours(fit, 0.5), np.random.default_rng(1)
    plan = lib.plan(fit, separate=ids, certainty=0.9, chance=chance)
    assert chance <= plan.chance < chance + 0.1 and f"{plan.more:.0f} more items each" in repr(plan)
    form = resized(fit.mean_items, int(plan.more))
    true, particles = plausible_pairs(fit, ids, FUTURES, 1), plausible_pairs(fit, ids, PARTICLES, 2)
    right, supposed = (
        form.probabilities(x.ravel())[..., 1].reshape(len(x), -1) for x in (true, particles)
    )
    answers = (rng.random(right.shape) < right) * 1.0
    logs = answers @ np.log(supposed).T + (1 - answers) @ np.log1p(-supposed).T
    assert_borne_out(plan, particles, logs)


@pytest.fixture(scope="module")
def days():
    return lib.fit(lib.simulate(300, items=20).responses, retest=0.6, **QUICK)


def test_the_day_can_put_separation_out_of_reach(days):
    ids = neighbours(days, 0.2)
    plan = lib.plan(days, separate=ids)
    assert plan.more == inf and "No amount of further items" in repr(plan) and "day" in repr(plan)
    sd, rng = days.dependence.day_variance**0.5, np.random.default_rng(1)
    seen = rng.normal(plausible_pairs(days, ids, FUTURES, 1), sd)
    particles = plausible_pairs(days, ids, PARTICLES, 2)
    assert_borne_out(plan, particles, -(((seen[:, None] - particles) / sd) ** 2).sum(axis=2) / 2)
    assert lib.plan(days, separate=ids, chance=0.8 * plan.chance).more < inf


def test_the_order_of_the_two_names_changes_nothing(days):
    ids = neighbours(days, 0.6)
    one, other = (lib.plan(days, separate=x, chance=0.1) for x in (ids, ids[::-1]))
    assert repr(one) == repr(other) and one.probability == pytest.approx(1 - other.probability)


def test_persons_with_the_same_score_may_go_either_way(days):
    first, second = days.ids[days.classes == np.bincount(days.classes).argmax()][:2]
    plan = lib.plan(days, separate=(first, second), certainty=0.8, chance=0.2)
    assert plan.probability == 0.5 and plan.reversed == pytest.approx(plan.chance / 2, abs=0.005)


def test_those_far_apart_need_nothing(days):
    plan = lib.plan(days, separate=neighbours(days, 5), certainty=0.9)
    assert (plan.more, plan.chance) == (0, 1) and "already separated" in repr(plan)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"separate": "12"}, "two ids"),
        ({"separate": ("1", "2", "3")}, "two ids"),
        ({"separate": (1, "1")}, '"1" twice'),
        ({"separate": ("1", "nobody")}, "has the id 'nobody'"),
        ({"separate": (1, 2), "certainty": 95}, "certainty must be between 0.5 and 1"),
        ({"separate": (1, 2), "chance": 1}, "chance must be between 0 and 1"),
        ({"separate": (1, 2), "concordance": 0.9}, "a goal of its own"),
        ({"concordance": 0.7, "chance": 0.9}, "go with separate="),
    ],
)
def test_a_wrong_request_is_explained(days, options, message):
    with pytest.raises(lib.InputError, match=message):
        lib.plan(days, **options)


def test_a_shape_has_nobody_to_separate():
    with pytest.raises(lib.InputError, match="pass the fit"):
        lib.plan("normal", separate=("A", "B"))
