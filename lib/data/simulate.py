"""Responses simulated from a known population and known items."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from lib.arrays import BoolArray, FloatArray, ScoreArray
from lib.data.responses import Responses
from lib.errors import InputError, as_array, check_count, check_number, check_share, wrong
from lib.models.forms import ItemsLike, as_items, shortest_length
from lib.models.items import Items, item_model
from lib.models.reliability import population_w_bar
from lib.models.shapes import Shape, ShapeLike, as_shape

_CELLS_AT_ONCE = 1 << 16
_LONGEST = 2000


@dataclass(frozen=True)
class Simulation:
    """Responses, and the true `theta`, `items` and `shape` on the reporting scale."""

    responses: Responses
    theta: FloatArray
    items: Items
    shape: Shape

    @property
    def reliability(self) -> float:
        """w̄ of these items in this population, or NaN where it does not exist."""
        return population_w_bar(self.items, self.shape)

    def __repr__(self) -> str:
        persons, items = self.responses.scores.shape
        return f"Simulation({persons:,} persons, {items} items, {self.shape.name} shape)"


def simulate(
    n_persons: int,
    shape: ShapeLike = "normal",
    model: str = "rasch",
    *,
    items: ItemsLike | None = None,
    reliability: float | None = None,
    bundles: ArrayLike | None = None,
    bundle_sd: float = 0.0,
    seed: int | np.random.SeedSequence | np.random.Generator = 1,
) -> Simulation:
    """Draw `n_persons` from `shape`, and their answers under `model`.

    Give either `items` (a number, a list of difficulties, or `Items`; see
    `lib.models.forms.as_items`) or `reliability`, which picks the length whose w̄ is nearest.
    Only persons and answers are random: the items are the same for every seed.

    `bundles` gives each item a label. Each person gets a normal effect with SD `bundle_sd`, on the
    reporting scale, for each label, and answers its items as if θ were that much higher.

    >>> truth = simulate(500, "bimodal", "2pl", reliability=0.8)
    >>> truth
    Simulation(500 persons, 21 items, bimodal shape)
    >>> round(truth.reliability, 2)
    0.8
    """
    check_count("n_persons", n_persons, 2)
    if not isinstance(seed, np.random.SeedSequence | np.random.Generator):
        check_count("seed", seed, 0)
    population = as_shape(shape)
    if (items is None) == (reliability is None):
        raise InputError("Give either items=, such as 25, or reliability=, such as 0.8; not both.")
    if reliability is not None:
        check_share("reliability", reliability, 0.8)
        items = length_for_reliability(reliability, population, item_model(model).name)
    form = as_items(items, model)
    if len(form.max_scores) < 2:
        raise InputError("A test needs at least 2 items: raise items=.")
    form, population = _on_reporting_scale(form, population)
    rng = np.random.default_rng(seed)
    theta = population.draw(n_persons, rng)
    scores = np.empty((n_persons, len(form.max_scores)), dtype=np.int8)
    for members in _bundles(bundles, bundle_sd, len(form.max_scores)):
        effects = rng.normal(0, bundle_sd, n_persons) if bundle_sd else 0
        scores[:, members] = draw_scores(form.only(members), theta + effects, rng)
    return Simulation(Responses.unchecked(scores, form.max_scores), theta, form, population)


def _bundles(labels: ArrayLike | None, sd: float, n_items: int) -> list[BoolArray]:
    """Each bundle's items. Without effects there is one bundle, of them all."""
    check_number("bundle_sd", sd, -np.finfo(float).tiny, wanted="a number of at least 0")
    if labels is None:
        if sd:
            raise InputError("bundle_sd needs bundles=, a label for each item.")
        return [np.ones(n_items, dtype=bool)]
    wanted = f"a number or a word for each of the {n_items:,} items"
    given = as_array("bundles", labels, wanted, "iuU")
    if given.shape != (n_items,):
        raise wrong("bundles", wanted, labels)
    return [given == label for label in np.unique(given)] if sd else [np.ones(n_items, dtype=bool)]


def draw_scores(items: Items, theta: FloatArray, rng: np.random.Generator) -> ScoreArray:
    """One score for each θ and item. Works in blocks, so it needs little more than the result."""
    scores = np.empty((len(theta), len(items.max_scores)), dtype=np.int8)
    rows = max(1, _CELLS_AT_ONCE // scores.shape[1])
    for start in range(0, len(theta), rows):
        block = theta[start : start + rows]
        uniform = rng.random((len(block), scores.shape[1]))
        if items.max_scores.max() == 1:  # Ten times as quick as the general case.
            known = expit(items.discrimination * (block[:, None] - items.steps))
            scores[start : start + rows] = uniform < items.guessing + (1 - items.guessing) * known
        else:
            at_least = items.probabilities(block)[..., :0:-1].cumsum(axis=2)
            scores[start : start + rows] = (uniform[..., None] < at_least).sum(axis=2)
    return scores


@lru_cache(maxsize=256)
def length_for_reliability(reliability: float, shape: Shape, model: str) -> int:
    """The number of items, at least 2, whose w̄ is nearest to `reliability`."""

    def excess(length: int) -> float:
        return population_w_bar(as_items(length, model), shape) - reliability

    length = shortest_length(lambda n: excess(n) >= 0, _LONGEST, shortest=2)
    if length is not None:
        return length - 1 if length > 2 and -excess(length - 1) < excess(length) else length
    if np.isnan(excess(_LONGEST)):
        raise InputError(
            f"The reliability w̄ does not exist for the {shape.name} shape, whose tails are too "
            "heavy for E[1/J] to be finite. Give items= instead."
        )
    raise InputError(f"{_LONGEST:,} items do not reach reliability {reliability}: ask for less.")


def _on_reporting_scale(items: Items, shape: Shape) -> tuple[Items, Shape]:
    """Move to mean difficulty 0 and geometric-mean slope 1, which changes no probability."""
    centre = float(np.average(items.steps, weights=1 / items.max_scores.repeat(items.max_scores)))
    unit = float(np.exp(np.log(items.discrimination).mean()))
    return (
        replace(
            items, steps=unit * (items.steps - centre), discrimination=items.discrimination / unit
        ),
        replace(shape, shift=unit * (shape.shift - centre), stretch=unit * shape.stretch),
    )
