"""What a person's answers share beyond θ: an effect for each bundle, and one for the sitting."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.sparse import csr_array

from lib.arrays import FloatArray, IntArray
from lib.errors import InputError, check_count, check_number, wrong
from lib.models.items import Items
from lib.models.quadrature import gauss_panels
from lib.models.scores import score_probabilities, sum_of_scores
from lib.models.shapes import Shape
from lib.theory.outcomes import ExtremeGroup

_REACH = 6.5  # SDs
_FLAT = 20  # logits
_LARGEST_SD = 10


class NormalAverage(NamedTuple):
    """E f(θ + δ) for a normal δ, at each θ, is `weights @ f(points)`."""

    points: FloatArray
    weights: csr_array


def normal_average(
    theta: FloatArray, sd: float, resolution: float, span: tuple[float, float] = (-np.inf, np.inf)
) -> NormalAverage:
    """The trapezoid rule, for an f with no feature narrower than a normal of SD `resolution`.

    The points lie on one lattice, so that neighbouring θ share them. A δ that is too small
    for that is taken as ±`sd`. Beyond its `span`, f is taken to be constant.

    >>> points, weights = normal_average(np.array([0.0, 2.0]), sd=0.5, resolution=1)
    >>> (weights @ points**2).round(6)
    array([0.25, 4.25])
    """
    if sd < resolution / 10:
        near = theta[:, None] + np.unique([-sd, sd])
        height = np.ones_like(near)
    else:
        step = 0.9 * min(sd, resolution)
        reach = np.ceil(_REACH * sd / step)
        near = step * (np.rint(theta / step)[:, None] + np.arange(-reach, reach + 1))
        height = np.exp(-(((near - theta[:, None]) / sd) ** 2) / 2)
    height /= height.sum(axis=1, keepdims=True)
    points, columns = np.unique(near.clip(*span).ravel(), return_inverse=True)
    rows = np.arange(len(theta)).repeat(near.shape[1])
    return NormalAverage(points, csr_array((height.ravel(), (rows, columns))))


@dataclass(frozen=True)
class NoiseSDs:
    """An item is answered at θ + δ + γ, with δ for the sitting and γ for the item's bundle.

    Both are normal, and are drawn afresh for each person. A form's items are dealt to its bundles
    in turn, from the easiest, so that every bundle spans the range of difficulty.
    """

    bundle_size: int = 1
    bundle_sd: float = 0.0
    sitting_sd: float = 0.0

    def mean_variance(self, length: int) -> float:
        """The variance of δ + γ, averaged over the items of a form."""
        return self.sitting_sd**2 + self.bundle_sd**2 * self.bundle_size / length

    def sitting(self, theta: FloatArray, forms: list[Items]) -> NormalAverage:
        """The average over δ, for the probabilities of these forms' scores."""
        if not self.sitting_sd:
            return normal_average(theta, 0, np.inf)
        finest = min(_resolution(form, self.bundle_sd, self.bundle_size) for form in forms)
        return normal_average(theta, self.sitting_sd, finest, _span(forms, self.bundle_sd))

    def scores(self, form: Items, theta: FloatArray, weights: IntArray | None = None) -> FloatArray:
        """Pr(score | θ + δ = `theta`), as (θ, score). `weights` multiply the items' scores."""
        length = len(form.max_scores)
        if length % self.bundle_size:
            raise InputError(
                f"A form of {length} items is not a whole number of bundles of {self.bundle_size}: "
                "change its length, or bundle_size=."
            )
        if not self.bundle_sd and weights is None:
            return score_probabilities(form, theta)
        one_bundle = _resolution(form) * np.sqrt(length / self.bundle_size)
        finest = min(one_bundle, 1 / form.discrimination.max())
        effect = normal_average(theta, self.bundle_sd, finest, _span([form]))
        chances = form.probabilities(effect.points)
        weights = np.ones(length, dtype=np.int64) if weights is None else weights

        def item(index: int) -> FloatArray:
            most, weight = form.max_scores[index], weights[index]
            spaced = np.zeros((most * weight + 1, len(effect.points)))
            np.add.at(spaced, weight * np.arange(most + 1), chances[:, index, : most + 1].T)
            return spaced

        def bundle(members: IntArray) -> FloatArray:
            return (effect.weights @ reduce(sum_of_scores, map(item, members)).T).T

        difficulty = np.add.reduceat(form.steps, form.max_scores.cumsum() - form.max_scores)
        dealt = np.argsort(difficulty / form.max_scores, kind="stable")
        return reduce(sum_of_scores, map(bundle, dealt.reshape(self.bundle_size, -1).T)).T


NO_NOISE = NoiseSDs()


def _resolution(form: Items, bundle_sd: float = 0.0, bundle_size: int = 1) -> float:
    """The form's least standard error, or the width of its steepest item if that is less."""
    most = form.information(np.quantile(form.steps, np.linspace(0, 1, 21))).max()
    error = 1 / most + bundle_sd**2 * bundle_size / len(form.max_scores)
    return np.sqrt(min(error, form.discrimination.max() ** -2 + bundle_sd**2))


def _span(forms: list[Items], bundle_sd: float = 0.0) -> tuple[float, float]:
    """The θ beyond which no answer's probability changes, so that far tails cost nothing."""
    steps = np.concatenate([form.steps for form in forms])
    margin = _FLAT / min(form.discrimination.min() for form in forms) + _REACH * bundle_sd
    return steps.min() - margin, steps.max() + margin


def as_noise(bundle_size: int | None, bundle_sd: float | None, day_sd: float | None) -> NoiseSDs:
    """Check what a user passes under these names."""
    for name, sd in (("bundle_sd", bundle_sd), ("day_sd", day_sd)):
        if sd is not None:
            wanted = f"an SD in logits, from 0 to under {_LARGEST_SD}"
            check_number(name, sd, high=_LARGEST_SD, wanted=wanted)
            if sd < 0:
                raise wrong(name, wanted, sd)
    if bundle_size is not None:
        check_count("bundle_size", bundle_size, 1)
    if (bundle_size is None) != (bundle_sd is None):
        raise InputError("Give bundle_size=, such as 5, and bundle_sd=, such as 0.7, together.")
    return NoiseSDs(bundle_size or 1, bundle_sd or 0.0, day_sd or 0.0)


class Achieved(NamedTuple):
    """How well a ranking does, or should do."""

    concordance: float
    hit_rate: float

    def __str__(self) -> str:
        return f"concordance {self.concordance:.3f} and hit rate {self.hit_rate:.3f}"

    def meets(self, goal: "Achieved") -> bool:
        """Whether both figures reach the goal's."""
        return self.concordance >= goal.concordance and self.hit_rate >= goal.hit_rate


def ceiling(shape: Shape, sd: float, group: ExtremeGroup) -> Achieved:
    """The result of ranking on θ + δ itself, where δ is normal with this `sd`.

    >>> from lib.models.shapes import as_shape
    >>> round(ceiling(as_shape("normal"), 1.0, ExtremeGroup()).concordance, 4)
    0.75
    """
    z = np.linspace(-_REACH, _REACH, 800)
    chance = stats.norm.pdf(z) / stats.norm.pdf(z).sum()
    # A pair is misordered if the difference of its δ is the larger, and of the opposite sign.
    nodes, gaps = gauss_panels(shape), np.sqrt(2) * sd * z[z > 0]
    closer = shape.cdf(nodes.theta[:, None] + gaps) - shape.cdf(nodes.theta[:, None] - gaps)
    misordered = nodes.weights @ closer @ chance[z > 0]

    def beyond(cut: float) -> FloatArray:
        """At each δ, the share of persons who are past `cut`, on the group's side."""
        under = shape.cdf(cut - sd * z)
        return 1 - under if group.side == "top" else under

    edge, span = float(shape.quantile(group.percentile)), (_REACH + 1) * sd + 1e-6
    cut = brentq(lambda x: chance @ beyond(x) - group.share, edge - span, edge + span)
    hits = chance @ np.minimum(beyond(cut), group.share)
    return Achieved(float(1 - misordered), float(hits / group.share))
