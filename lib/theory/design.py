"""A test design: one form, or several, with the way in which they are assigned."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lib.arrays import FloatArray
from lib.errors import InputError, as_array, check_count
from lib.models.forms import ItemsLike, as_items, joined, resized
from lib.models.items import Items
from lib.models.scores import score_probabilities, sum_of_scores
from lib.models.shapes import Shape
from lib.theory.assignment import Bands, checked_shares
from lib.theory.noise import NO_NOISE, NoiseSDs


@dataclass(frozen=True)
class Routing:
    """Everyone takes `router` first. A score from `cuts[k - 1]` up to `cuts[k]` leads to band k."""

    router: Items
    cuts: tuple[int, ...]

    def scores(self, theta: FloatArray) -> list[FloatArray]:
        """Pr(router score | θ), as (θ, score), split into one array for each band."""
        return np.split(score_probabilities(self.router, theta), self.cuts, axis=1)


@dataclass(frozen=True, repr=False)
class Design:
    """Several forms, and who takes which. Make one with `at_random`, `by_ability` or `by_routing`.

    Each form is a number of items, a list of difficulties, or `Items`.

    >>> Design.at_random([10, 40])
    Design(forms of 10, 40 items, assigned at random)
    >>> Design.by_ability([10, 40, 10], shares=[0.25, 0.5, 0.25], correlation=0.8)
    Design(forms of 10, 40 items, assigned by ability)
    >>> Design.by_routing(6, [[-2, -1.5, -1], [1, 1.5, 2]], cuts=[4])
    Design(forms of 9, 9 items, assigned by a routing test)
    """

    modules: tuple[Items, ...]
    assignment: Bands | Routing

    @classmethod
    def at_random(
        cls, forms: Sequence[ItemsLike], shares: ArrayLike | None = None, model: str = "rasch"
    ) -> "Design":
        """Forms handed out without regard to ability, to equal shares unless these are given."""
        return cls.by_ability(forms, shares, 0.0, model)

    @classmethod
    def by_ability(
        cls,
        forms: Sequence[ItemsLike],
        shares: ArrayLike | None = None,
        correlation: float = 0.8,
        model: str = "rasch",
    ) -> "Design":
        """Forms handed out, least able first, on a judgement that is not among the answers.

        `correlation` is that of the judgement with the normal score of θ. A form that is listed
        twice is one form: the data do not say for which band it was meant.
        """
        modules = _modules(forms, model)
        return cls(modules, Bands(checked_shares(shares, len(modules)), correlation))

    @classmethod
    def by_routing(
        cls,
        router: ItemsLike,
        forms: Sequence[ItemsLike],
        cuts: Sequence[int],
        model: str = "rasch",
    ) -> "Design":
        """A two-stage test. `cuts` are the lowest router scores for the second form, the third, …

        The router's items count towards every person's score.
        """
        first, modules = as_items(router, model), _modules(forms, model)
        top, given = first.max_scores.sum(), np.atleast_1d(as_array("cuts", cuts, "a list"))
        whole = given.ndim == 1 and given.dtype.kind in "iu"
        rising = whole and np.all(np.diff([0, *given, top + 1]) > 0)
        if len(given) != len(modules) - 1 or not rising:
            raise InputError(
                f"cuts must be increasing whole scores from 1 to {top}, one fewer than the "
                f"{len(modules)} forms, not {cuts}."
            )
        return cls(modules, Routing(first, tuple(map(int, given))))

    def __repr__(self) -> str:
        how = "by a routing test"
        if isinstance(self.assignment, Bands):
            how = "by ability" if self.assignment.correlation else "at random"
        return f"Design(forms of {', '.join(map(str, self.lengths))} items, assigned {how})"

    @property
    def forms(self) -> list[Items]:
        """The distinct sets of items that a person can meet, router included."""
        distinct = [self.modules[band] for band in np.unique(self._first_like)]
        if isinstance(self.assignment, Routing):
            return [joined(self.assignment.router, module) for module in distinct]
        return distinct

    @property
    def lengths(self) -> tuple[int, ...]:
        """The number of items in each of `forms`."""
        return tuple(len(form.max_scores) for form in self.forms)

    @property
    def _first_like(self) -> list[int]:
        """For each band, the first band with the same items."""
        keys = [[array.tolist() for array in astuple(module)] for module in self.modules]
        return [keys.index(key) for key in keys]

    def _by_form(self, by_band: Sequence[FloatArray]) -> list[FloatArray]:
        first = np.array(self._first_like)
        groups = (np.flatnonzero(first == band).tolist() for band in np.unique(first))
        return [np.sum([by_band[band] for band in group], axis=0) for group in groups]

    def form_probabilities(self, shape: Shape, theta: FloatArray) -> list[FloatArray]:
        """Pr(form | θ), for each of `forms`."""
        if isinstance(self.assignment, Routing):
            return self._by_form([part.sum(axis=1) for part in self.assignment.scores(theta)])
        return self._by_form(list(self.assignment.probabilities(shape, theta).T))

    def outcome_probabilities(
        self, shape: Shape, theta: FloatArray, noise: NoiseSDs = NO_NOISE
    ) -> tuple[list[FloatArray], list[FloatArray]]:
        """Pr(form, raw score | θ) and Pr(raw score | θ, form fixed), each (θ, score) by form."""
        points, average = noise.sitting(theta, self.forms)
        if isinstance(self.assignment, Bands):
            fixed = [average @ noise.scores(form, points) for form in self.forms]
            chances = zip(self.form_probabilities(shape, theta), fixed, strict=True)
            return [chance[:, None] * scores for chance, scores in chances], fixed
        # The router and the module are answered at one sitting, but share no bundle.
        first = noise.scores(self.assignment.router, points).T
        seconds = [noise.scores(module, points).T for module in self.modules]
        band = np.digitize(np.arange(len(first)), self.assignment.cuts)[:, None]
        routed = [sum_of_scores(second, first * (band == k)) for k, second in enumerate(seconds)]
        fixed = [sum_of_scores(seconds[k], first) for k in np.unique(self._first_like)]
        return [average @ x.T for x in self._by_form(routed)], [average @ x.T for x in fixed]

    def resized(self, longest: int, bundle_size: int = 1) -> "Design":
        """Forms in the same proportions, the longest with `longest` items. A router is kept.

        Each length is rounded to a whole number of bundles.
        """
        check_count("longest", longest, 1)
        lengths = np.array([len(module.max_scores) for module in self.modules])
        bundles = np.maximum(1, np.rint(lengths * longest / (lengths.max() * bundle_size)))
        wanted = bundle_size * bundles.astype(int)
        return replace(self, modules=tuple(map(resized, self.modules, wanted)))


def as_design(items: Design | ItemsLike, model: str = "rasch") -> Design:
    """One form is the design in which everybody takes it."""
    return items if isinstance(items, Design) else Design.at_random([items], model=model)


def _modules(forms: Sequence[ItemsLike], model: str) -> tuple[Items, ...]:
    if not isinstance(forms, list | tuple | np.ndarray) or not len(forms):
        raise InputError(f"forms must be a list of at least one form, such as [10, 40]: {forms!r}.")
    return tuple(as_items(form, model) for form in forms)
