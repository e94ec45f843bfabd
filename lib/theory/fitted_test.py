"""A fitted test at another length: the same persons, and more or fewer items like the present ones.

A fit takes the items as independent at θ + δ. The bundles' part of Var δ is the mean covariance
of the bundle effects over distinct pairs of items, and the rest of their variance has flattened
the fitted curves. Dropping items at random changes neither. Adding new bundles thins the pairs that
share one, and what thereby leaves δ flattens the curves further.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import stats
from scipy.special import ndtr

from lib.arrays import FloatArray, IntArray
from lib.errors import InputError
from lib.fits.kind import FittedForms
from lib.models.items import Items
from lib.models.quadrature import Nodes, midpoint_quantiles
from lib.models.reliability import mean_error_variance
from lib.models.scores import raw_score_is_sufficient
from lib.models.shapes import Shape, as_shape
from lib.posterior import population
from lib.theory.concordance import design_nodes
from lib.theory.design import Design
from lib.theory.noise import NoiseSDs
from lib.theory.outcomes import ExtremeGroup, Outcomes

_NORMAL_SCORES = np.linspace(-4.5, 4.5, 361)
_POINTS_PER_ITEM = 4  # Rounding the weights to this scale loses about 0.5 % of the information.
_LOGISTIC_SCALE = 1.7  # The logistic curve is nearly that of a normal with this SD.
_MOST_OUTCOMES = 10_000  # Beyond this, neighbouring scores are merged.


@dataclass(frozen=True)
class FittedTest:
    """What `plan` asks of a test, answered from a fit's forms."""

    fitted: FittedForms
    bundle_size = 1

    @cached_property
    def shape(self) -> Shape:
        """The posterior mean of G."""
        draws = population.aligned(self.fitted.population, self.fitted.limits)[0]
        levels = ndtr(_NORMAL_SCORES)
        edges = population.pooled_quantiles(draws, levels)
        return as_shape(stats.rv_histogram((np.diff(levels), edges), density=False)())

    @property
    def day_sd(self) -> float:
        """The SD of the noise that no length removes."""
        return self.fitted.day_variance**0.5

    @cached_property
    def _present(self) -> Design:
        return Design.at_random(self.fitted.forms, self.fitted.shares)

    @property
    def present_length(self) -> int:
        """The number of items on the longest form."""
        return max(self._present.lengths)

    def design(self, length: int) -> Design:
        """The forms, with the longest at this length."""
        return self._present.resized(length)

    def _noise(self, form: int, length: int) -> NoiseSDs:
        present, variance = (
            len(self.fitted.forms[form].max_scores),
            self.fitted.bundle_variances[form],
        )
        kept = variance * (present - 1) / (length - 1) if length > present else variance
        return NoiseSDs(1, np.sqrt(variance - kept), np.sqrt(kept + self.fitted.day_variance))

    def _noises(self, design: Design) -> list[NoiseSDs]:
        return [self._noise(at, len(form.max_scores)) for at, form in enumerate(design.modules)]

    def longest_form(self, length: int) -> tuple[Items, NoiseSDs]:
        """That form as it is, and the noise on one like it of this length."""
        at = int(np.argmax([len(form.max_scores) for form in self.fitted.forms]))
        return self.fitted.forms[at], self._noise(at, length)

    @cached_property
    def typical_persons(self) -> Nodes:
        """A few values of θ that stand for the population."""
        return midpoint_quantiles(self.shape, 50)

    def outcomes(self, length: int, group: ExtremeGroup) -> Outcomes:
        """The joint distribution of θ, form and weighted score."""
        design, tables = self.design(length), []
        nodes = design_nodes(self.shape, design, group)
        noises = self._noises(design)
        for form, share, noise in zip(design.modules, self.fitted.shares, noises, strict=True):
            points, average = noise.sitting(nodes.theta, [form])
            most = _MOST_OUTCOMES / len(design.modules)
            table = weighted_scores(form, noise, points, nodes, most)
            tables.append(share * nodes.weights[:, None] * (average @ table))
        joint = np.hstack(tables)
        forms = np.repeat(np.arange(len(tables)), [table.shape[1] for table in tables])
        return Outcomes(self.shape, nodes, forms, joint, joint, _no_unshrunken, group)

    def reliabilities(self, length: int, table: Outcomes) -> tuple[float, float]:
        """w̄ and the empirical reliability, of θ within the fit's limits, as a fit gives them."""
        limits, design, nodes = self.fitted.limits, self.design(length), table.nodes
        theta = nodes.theta.clip(*limits)
        mass = nodes.weights * (np.abs(self.shape.cdf(nodes.theta) - 0.5) < 0.999 / 2)
        mass /= mass.sum()
        errors = []
        for form, noise in zip(design.modules, self._noises(design), strict=True):
            points, average = noise.sitting(nodes.theta, [form])
            luck = mean_error_variance(form, points.clip(*limits), mass @ average)
            errors.append(luck + noise.mean_variance(len(form.max_scores)))
        variance = mass @ (theta - mass @ theta) ** 2
        limited = replace(table, nodes=nodes._replace(theta=theta))
        w_bar = variance / (variance + self.fitted.shares @ errors)
        return float(w_bar), limited.empirical_reliability()


def weighted_scores(
    form: Items, noise: NoiseSDs, points: FloatArray, persons: Nodes, most: float
) -> FloatArray:
    """Pr(outcome | θ + δ) as (point, outcome), for at `most` so many. Weights suit `persons`."""
    parts, table = _parts(form), np.ones((len(points), 1))
    each = int(most ** (1 / len(parts)))
    for part in parts:
        scores = noise.scores(part, points, _weights(part, persons, noise.bundle_sd))
        runs = np.arange(0, scores.shape[1], -(-scores.shape[1] // each))
        merged = np.add.reduceat(scores, runs, axis=1)
        table = (table[:, :, None] * merged[:, None]).reshape(len(points), -1)
    return table


def flattened_slopes(form: Items, sd: float) -> FloatArray:
    """The items' slopes when each is answered at θ plus its own normal effect with this SD."""
    return 1 / np.hypot(1 / form.discrimination, sd / _LOGISTIC_SCALE)


def _parts(form: Items) -> list[Items]:
    """The sets of items whose weighted scores hold what the answers say about θ.

    With guessing no one score does, since hard items say little about weak persons. The scores on
    the easier and the harder half come close.
    """
    if not form.guessing.any() or len(form.steps) < 2:
        return [form]
    halves = np.array_split(np.argsort(form.steps), 2)
    return [Items.binary(form.steps[x], form.discrimination[x], form.guessing[x]) for x in halves]


def _weights(form: Items, nodes: Nodes, flattening_sd: float) -> IntArray | None:
    """Whole weights for the items' scores, in proportion to the best; None if these are equal.

    Without guessing the best are the slopes, once flattened. With it, each is reduced by the share
    of right answers that guessing supplies, over the persons for whom the item is informative.
    """
    if raw_score_is_sufficient(form):
        return None
    best = flattened_slopes(form, flattening_sd)
    if form.guessing.any():
        right = form.probabilities(nodes.theta)[..., 1]
        slope = (right - form.guessing) * (1 - right) / (1 - form.guessing)
        best *= (nodes.weights @ slope) / (nodes.weights @ (right * (1 - right)))
    return np.rint(_POINTS_PER_ITEM * best / np.sqrt(np.mean(best**2))).astype(np.int64)


def _no_unshrunken(rule: str) -> FloatArray:
    raise InputError(
        f"A fit ranks by its posterior, not by the rule {rule!r}: use 'pm', 'expected_rank' or "
        "'tail'."
    )
