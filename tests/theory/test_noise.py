import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import lib
from lib.models.forms import as_items
from lib.models.scores import score_probabilities
from lib.models.shapes import as_shape
from lib.theory.concordance import outcomes
from lib.theory.gaussian import gaussian_recovery
from lib.theory.noise import NoiseSDs, ceiling, normal_average
from lib.theory.outcomes import ExtremeGroup

PERSONS = 200_000


def graded(theta, score, group):
    """Concordance over several pairings, and the hit rate; the order of the rows breaks ties."""
    signs = [np.sign((score - np.roll(score, k)) * (theta - np.roll(theta, k))) for k in (1, 2, 3)]
    places = round(group.share * len(theta))
    chosen = np.argsort(-group.sign * score, kind="stable")[:places]
    edge = np.sort(group.sign * theta)[-places]
    return (1 + np.mean(signs)) / 2, np.mean(group.sign * theta[chosen] >= edge)


def binary_scores(sitting, items, size, sd, rng):
    """Raw scores under a testlet model whose bundles are interleaved."""
    bundles = len(items.steps) // size
    theta = sitting[:, None] + np.tile(rng.normal(0, sd, (len(sitting), bundles)), size)
    known = expit(items.discrimination * (theta - items.steps))
    return (rng.random(theta.shape) < items.guessing + (1 - items.guessing) * known).sum(axis=1)


@pytest.mark.parametrize(
    "shape, model, length, noise",
    [
        ("normal", "rasch", 25, NoiseSDs(5, 0.7)),
        ("skewed", "3pl", 20, NoiseSDs(10, 1.2, 0.3)),
        ("bimodal", "2pl", 12, NoiseSDs(sitting_sd=0.5)),
    ],
)
def test_the_quadrature_matches_a_simulated_testlet_model(shape, model, length, noise):
    rng, items, group = np.random.default_rng(1), as_items(length, model), ExtremeGroup(0.2)
    theta = as_shape(shape).draw(PERSONS, rng)
    sitting = rng.normal(theta, noise.sitting_sd)
    score = binary_scores(sitting, items, noise.bundle_size, noise.bundle_sd, rng)
    table, (ordered, found) = (
        outcomes(shape, items, group=group, noise=noise),
        graded(theta, score, group),
    )
    assert table.concordance("proportion") == pytest.approx(ordered, abs=0.003)
    assert table.select("proportion").hit_rate == pytest.approx(found, abs=0.007)


def test_a_routing_test_shares_the_day_with_its_second_stage():
    rng, forms = np.random.default_rng(1), [np.linspace(-2, 0, 6), np.linspace(0, 2, 6)]
    theta = rng.normal(size=PERSONS)
    sitting = rng.normal(theta, 0.6)
    first, easy, hard = (binary_scores(sitting, as_items(x), 3, 0.8, rng) for x in (6, *forms))
    outcome = np.where(first < 4, first + easy, 13 + first + hard)
    design = lib.Design.by_routing(6, forms, [4])
    table = outcomes("normal", design, noise=NoiseSDs(3, 0.8, 0.6))
    assert table.mass == pytest.approx(np.bincount(outcome) / PERSONS, abs=0.003)
    ordered = graded(theta, table.statistic("pm")[outcome], ExtremeGroup())[0]
    assert table.concordance() == pytest.approx(ordered, abs=0.003)


@pytest.mark.parametrize("model", ["rasch", "3pl", "gpcm"])
def test_one_bundle_is_the_same_as_a_day(model):
    bundled = lib.concordance("skewed", 8, model=model, bundle_size=8, bundle_sd=0.8)
    daily = lib.concordance("skewed", 8, model=model, day_sd=0.8)
    assert vars(bundled) == pytest.approx(vars(daily), abs=1e-5, nan_ok=True)


@pytest.mark.parametrize("sd", [0, 1e-9, 1e-4])
def test_a_vanishing_noise_changes_nothing(sd):
    noisy = lib.concordance(stats.t(5), 12, model="pcm", bundle_size=4, bundle_sd=sd, day_sd=sd)
    plain = lib.concordance(stats.t(5), 12, model="pcm")
    assert vars(noisy) == pytest.approx(vars(plain), abs=1e-6, nan_ok=True)


def test_weights_stretch_the_scores():
    items, theta = as_items(4, "gpcm"), np.array([-1.0, 0.5])
    doubled = NoiseSDs().scores(items, theta, np.full(4, 2))
    assert doubled[:, ::2] == pytest.approx(score_probabilities(items, theta))


def test_a_normal_average_of_a_normal_density_adds_the_variances():
    rng = np.random.default_rng(1)
    for sd, width in np.exp(rng.uniform(-4, 1, (20, 2))):
        theta = rng.normal(0, np.hypot(sd, width), 5)
        points, weights = normal_average(theta, sd, width)
        exact = stats.norm.pdf(theta, scale=np.hypot(sd, width))
        assert weights @ stats.norm.pdf(points, scale=width) == pytest.approx(exact, rel=1e-4)


@pytest.mark.parametrize("sd", [0.05, 0.4, 2.0])
@pytest.mark.parametrize("side", ["top", "bottom"])
def test_the_ceiling_of_a_normal_population_has_a_closed_form(sd, side):
    exact = gaussian_recovery(1 / (1 + sd**2))
    found = ceiling(as_shape("normal"), sd, ExtremeGroup(0.1, side))
    assert found == pytest.approx((exact.concordance, exact.hit_phat), abs=1e-4)


def test_a_long_test_comes_up_to_the_ceiling():
    group = ExtremeGroup(0.2, "bottom")
    table = outcomes("skewed", 1000, group=group, noise=NoiseSDs(sitting_sd=0.6))
    gaps = np.subtract(
        ceiling(as_shape("skewed"), 0.6, group), [table.concordance(), table.select().hit_rate]
    )
    assert np.all((gaps > 0) & (gaps < 0.003))


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"bundle_size": 5}, "together"),
        ({"bundle_sd": 0.5}, "together"),
        ({"bundle_size": 4, "bundle_sd": 0.5}, "25 items is not a whole number of bundles of 4"),
        ({"bundle_size": 0, "bundle_sd": 0.5}, "bundle_size must be"),
        ({"day_sd": -0.1}, "day_sd must be an SD in logits"),
        ({"day_sd": np.inf}, "day_sd must be an SD in logits"),
    ],
)
def test_noise_that_is_not_fully_described_is_refused(arguments, message):
    with pytest.raises(lib.InputError, match=message):
        lib.concordance(**arguments)
