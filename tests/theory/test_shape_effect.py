"""The published values are those of Lee (2026), Proposition 20.1, and of its tables."""

import pytest
from scipy import stats

import lib
from lib.models.shapes import SHAPES
from lib.theory.shape_effect import long_test_error, near_tie_mass, shape_effect


@pytest.fixture(scope="module")
def published():
    return shape_effect(quadrature="published")


def test_the_published_recipe_gives_the_published_summary(published):
    assert published.ratio == pytest.approx(4.538899318, abs=1e-8)
    assert published.common_range == pytest.approx((0.51, 0.96))
    assert published.ends == pytest.approx((0.747529235, 0.926441891), abs=1e-9)
    assert published.effect == pytest.approx(0.178912656, abs=1e-9)
    assert (published.gap, published.gap_at) == pytest.approx((0.039417631, 0.915), abs=1e-9)
    assert published.gaps.iloc[-1] == pytest.approx(0.036742438, abs=1e-9)


def test_the_published_recipe_gives_the_published_curves(published):
    curves = published.curves.set_index(["shape", "items"])
    expected = [0.504872, 0.751880, 0.813630, 0.862686, 0.969345, 0.946932]
    found = curves.loc["normal"].loc[[6, 25, 180]].to_numpy().ravel()
    assert found == pytest.approx(expected, abs=5e-7)
    assert curves.reliability["skewed", 6] == pytest.approx(0.492436, abs=5e-7)
    coarse = shape_effect(quadrature="published", nodes=400).curves.set_index(["shape", "items"])
    change = (curves - coarse).abs().max()
    assert list(change) == pytest.approx([0.001980544, 0.000551677], abs=1e-9)


def test_near_tie_mass():
    found = [near_tie_mass(shape, published=True) for shape in SHAPES]
    assert found == pytest.approx([0.140344, 0.230759, 0.173712, 0.150128], abs=1e-6)
    assert near_tie_mass("normal") == pytest.approx(2 * stats.norm.cdf(0.25 / 2**0.5) - 1)


def test_two_independent_rules_agree_on_the_converged_ratio():
    panels, scores = shape_effect(), shape_effect(quadrature="normal_scores")
    assert panels.ratio == pytest.approx(scores.ratio, abs=0.002)
    assert panels.ratio == pytest.approx(4.521, abs=0.0005)
    for column in ("concordance", "reliability"):
        assert list(panels.curves[column]) == pytest.approx(list(scores.curves[column]), abs=2e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_long_test_formula_is_approached(shape):
    error = 1 - lib.concordance(shape, 1000).concordance
    assert error == pytest.approx(long_test_error(shape, 1000), rel=0.03)


def test_two_shapes_of_one_family_are_kept_apart():
    effect = shape_effect([stats.beta(2, 2, -2, 4), stats.beta(0.5, 0.5, -1.5, 3)], [6, 60])
    assert list(effect.matched) == ["beta 1", "beta 2"]
    assert effect.gap > 0


def test_shapes_cannot_be_matched_on_a_w_bar_that_does_not_exist():
    with pytest.raises(lib.InputError, match="does not exist for the t shape"):
        shape_effect(["normal", stats.t(5)])
