"""Rank concordance of an item-response design, by quadrature. Nothing here is simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lib.arrays import FloatArray
from lib.errors import InputError, check_count, check_option
from lib.models.forms import ItemsLike
from lib.models.items import Items
from lib.models.quadrature import Nodes, gauss_panels, midpoint_quantiles, normal_scores
from lib.models.reliability import mean_error_variance, w_bar_exists
from lib.models.scores import raw_score_is_sufficient, weighted_likelihood
from lib.models.shapes import Shape, ShapeLike, as_shape
from lib.theory.assignment import Bands
from lib.theory.design import Design, as_design
from lib.theory.noise import NO_NOISE, NoiseSDs, as_noise
from lib.theory.outcomes import TOP_DECILE, ExtremeGroup, Outcomes

_POINT_RULES: dict[str, Callable[..., Nodes]] = {
    "published": midpoint_quantiles,
    "normal_scores": normal_scores,
}
QUADRATURES = ("converged", *_POINT_RULES)
_MOST_POINTS = 6000  # The table of nodes by scores then takes about half a gigabyte.


@dataclass(frozen=True, repr=False)
class Concordance:
    """`reliability` is w̄, and is NaN for a shape whose tails are too heavy for it to exist."""

    concordance: float
    reliability: float
    empirical_reliability: float

    def __repr__(self) -> str:
        w_bar = "does not exist" if np.isnan(self.reliability) else f"{self.reliability:.4f}"
        empirical = self.empirical_reliability
        other = "does not exist" if np.isnan(empirical) else f"{empirical:.4f}"
        return f"Concordance {self.concordance:.4f}; w̄ {w_bar}; empirical reliability {other}"


def concordance(
    shape: ShapeLike = "normal",
    items: Design | ItemsLike = 25,
    *,
    model: str = "rasch",
    rule: str = "pm",
    assignment: str = "ignored",
    quadrature: str = "converged",
    nodes: int | None = None,
    bundle_size: int | None = None,
    bundle_sd: float | None = None,
    day_sd: float | None = None,
) -> Concordance:
    """The chance that a test orders two random persons correctly, a tie counting as a half.

    shape
        "normal", "bimodal", "skewed" or "logistic", each with variance 1; or a scipy
        distribution, or a list of (weight, distribution) pairs, taken as it stands in logits.
    items, model
        A number of items, equally spaced on [-1.6, 1.6]; a list of difficulties; `Items`; or a
        `Design` of several forms.
    rule
        "proportion" (correct), "wle", "pm", "expected_rank", "tail" (the probability of the top
        decile), or "pairwise" for the bound that none can beat. On one Rasch form all are the
        raw-score order. Every rule sees the form and the raw score only, so where slopes differ
        a rule that reads the whole pattern can do a little better.
    assignment
        Whether posterior rules treat the form that a person was given as evidence about θ:
        "ignored", as a fit does, or "modelled". It matters only for `Design.by_ability`.
    quadrature, nodes
        "converged" (Gauss-Legendre panels), "published" (800 midpoint quantiles; Lee, 2026) or
        "normal_scores" (2,000 nodes). `nodes` changes the count for the last two.
    bundle_size, bundle_sd
        The items come in bundles of this size, such as the questions on one passage, and each
        bundle moves each person's θ by a normal effect with this SD, in logits. Every bundle spans
        the form's range of difficulty. The scores' distribution under this testlet model is exact;
        w̄ adds the variance of a person's mean effect to the error.
    day_sd
        The SD, in logits, of a normal term that moves θ for a whole sitting.

    >>> concordance("normal", 25)
    Concordance 0.8622; w̄ 0.8135; empirical reliability 0.8162
    >>> round(concordance("normal", 25, bundle_size=5, bundle_sd=0.7).concordance, 3)
    0.835
    >>> from scipy import stats
    >>> concordance(stats.t(5), [-1, 0, 0.5, 2])
    Concordance 0.7383; w̄ does not exist; empirical reliability 0.4646
    """
    population, design = as_shape(shape), as_design(items, model)
    points = _point_rule(population, quadrature, nodes)
    noise = as_noise(bundle_size, bundle_sd, day_sd)
    table = outcomes(population, design, assignment=assignment, nodes=points, noise=noise)
    empirical = table.empirical_reliability() if np.isfinite(population.variance) else np.nan
    w_bar = design_w_bar(population, design, points, noise)
    return Concordance(table.concordance(rule), w_bar, empirical)


def outcomes(
    shape: ShapeLike,
    items: Design | ItemsLike,
    *,
    assignment: str = "ignored",
    group: ExtremeGroup = TOP_DECILE,
    nodes: Nodes | None = None,
    noise: NoiseSDs = NO_NOISE,
) -> Outcomes:
    """The joint distribution of θ, form and raw score, from which every rule can be graded.

    >>> table = outcomes("normal", Design.at_random([10, 40]))
    >>> table.select("proportion").form_shares.round(2), table.select("pm").form_shares.round(2)
    (array([0.64, 0.36]), array([0.38, 0.62]))
    """
    check_option("assignment", assignment, ("ignored", "modelled"))
    population, design = as_shape(shape), as_design(items)
    points = sum(form.max_scores.sum() for form in design.forms)
    if points > _MOST_POINTS:
        raise InputError(
            f"The forms have {points:,} score points in all, and the limit is {_MOST_POINTS:,}. "
            "For so long a test, use lib.theory.shape_effect.long_test_error."
        )
    if nodes is None:
        nodes = design_nodes(population, design, group)
    actual, fixed = design.outcome_probabilities(population, nodes.theta, noise)
    joint = nodes.weights[:, None] * np.hstack(actual)
    assumed = joint if assignment == "modelled" else nodes.weights[:, None] * np.hstack(fixed)
    form = np.repeat(np.arange(len(fixed)), [scores.shape[1] for scores in fixed])
    return Outcomes(population, nodes, form, joint, assumed, partial(_unshrunken, design), group)


def design_nodes(shape: Shape, design: Design, group: ExtremeGroup) -> Nodes:
    """Panels that resolve the group's edge, the assignment and every score's likelihood."""
    edge = shape.quantile(group.percentile)
    breaks = [edge, *_assignment_breaks(shape, design), *_information_breaks(design)]
    return gauss_panels(shape, breaks)


def design_w_bar(
    shape: Shape, design: Design, nodes: Nodes | None = None, noise: NoiseSDs = NO_NOISE
) -> float:
    """w̄, with 1/J averaged over persons and the forms that they take; NaN if that is infinite."""
    forms = design.forms
    if not all(w_bar_exists(form, shape) for form in forms):
        return np.nan
    if nodes is None:
        nodes = gauss_panels(shape, _assignment_breaks(shape, design), far_tails=True)
    error = 0.0
    for form, chance in zip(forms, design.form_probabilities(shape, nodes.theta), strict=True):
        error += mean_error_variance(form, nodes.theta, nodes.weights * chance)
        error += float(nodes.weights @ chance) * noise.mean_variance(len(form.max_scores))
    return shape.variance / (shape.variance + error)


def _point_rule(shape: Shape, quadrature: str, nodes: int | None) -> Nodes | None:
    check_option("quadrature", quadrature, QUADRATURES)
    if nodes is None:
        return _POINT_RULES[quadrature](shape) if quadrature in _POINT_RULES else None
    if quadrature not in _POINT_RULES:
        raise InputError("The converged rule chooses its own nodes: leave nodes= out.")
    check_count("nodes", nodes, 10)
    return _POINT_RULES[quadrature](shape, nodes)


def _assignment_breaks(shape: Shape, design: Design) -> FloatArray:
    how = design.assignment
    return how.breaks(shape) if isinstance(how, Bands) else np.empty(0)


def _information_breaks(design: Design) -> FloatArray:
    """Panel edges two standard errors apart, so that the nodes resolve every score's likelihood."""
    forms = design.forms
    steps = np.concatenate([form.steps for form in forms])
    margin = 12 / min(form.discrimination.min() for form in forms)
    theta = np.linspace(steps.min() - margin, steps.max() + margin, 101)
    precision = np.sqrt(np.max([form.information(theta) for form in forms], axis=0))
    # Where there is little information, a likelihood still changes over about one logit.
    distance = np.cumsum(np.maximum(precision, 12 / margin)) * (theta[1] - theta[0])
    return np.interp(np.arange(0, distance[-1], 2.0), distance, theta)


def _unshrunken(design: Design, rule: str) -> FloatArray:
    def by_score(form: Items) -> FloatArray:
        scores = np.arange(form.max_scores.sum() + 1.0)
        if rule == "proportion":
            return scores / scores[-1]
        if not raw_score_is_sufficient(form):
            raise InputError("The rule 'wle' needs equal slopes and no guessing here: use 'pm'.")
        return weighted_likelihood(form, form.discrimination[0] * scores)

    return np.concatenate([by_score(form) for form in design.forms])
