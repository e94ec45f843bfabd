"""The seam above the waist: what differs between kinds of fit.

Decisions, checks, figures and reports ask a fit for these things, and never for its class. A kind
subclasses `lib.fits.base.BaseFit`, and defines what is abstract here and in `FitCore`. The rest is
optional. Each default says that the kind has no such thing, or refuses in words.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import FloatArray, IntArray
from lib.auditing.result import Audit
from lib.data.nouns import Noun
from lib.data.responses import Responses
from lib.dependence.given import Bundles
from lib.errors import InputError
from lib.fits.core import FitCore, Settings
from lib.fits.standards import SelectionLike, Standards, TiersLike
from lib.headings import Names
from lib.models.further import FurtherData
from lib.models.items import Items
from lib.models.priors import Mixture, Prior
from lib.posterior.item_fit import FittedItems
from lib.posterior.membership import ColumnLike
from lib.posterior.ranking.stepdown import PairTests
from lib.posterior.waist import Limits, Posteriors
from lib.sampler.draws import Draws

Arrays = dict[str, NDArray[Any]]
AnyDraws = TypeVar("AnyDraws", bound=Draws)


class Packed(NamedTuple):
    """Arrays, each as (the names of its axes, its values), and whatever else JSON can hold."""

    arrays: dict[str, Any]
    description: dict[str, Any]


class Saved(NamedTuple):
    """What a file holds: all that the kind packed, and what every fit has."""

    arrays: Arrays
    description: dict[str, Any]
    prior: str | Prior
    settings: Settings
    ids: NDArray[Any] | None
    extras: pd.DataFrame

    def draws(self, form: type[AnyDraws]) -> AnyDraws:
        """The draws, as `Draws` or a subclass."""
        return form(**{x.name: self.arrays[x.name] for x in fields(form) if x.name in self.arrays})


class ShownInput(NamedTuple):
    """A column of the data on a report's page. Unless whole, it is rounded as estimates are."""

    heading: str
    values: pd.Series
    whole: bool


class OwnResults(NamedTuple):
    """Each unit's unshrunken result, and what a funnel plot needs to draw its limits.

    `noise` is "normal", "binomial" or "poisson", and `size` is accordingly 1/se², the cases or the
    expected number. For rates with case mix, `size` is the expected number over the `average`
    rate, and `cases` is the number in a binomial that describes the unit's own events.
    """

    low: FloatArray  # on the scale of the estimates; the two differ only for a suppressed count
    high: FloatArray
    size: FloatArray
    average: float
    noise: str
    population: Callable[[FloatArray], Mixture]  # of units of these sizes, as (size, atom)
    transform: Callable[[FloatArray], FloatArray]  # from its scale to that of the estimates
    cases: FloatArray | None = None


class BlanksInDoubt(NamedTuple):
    """The rows with few answers, what their blanks were taken as, and the other reading."""

    rows: IntArray
    taken_as: str  # "missing" or "wrong"
    otherwise: Any  # a fit of the same kind, at the same draws


class FittedForms(NamedTuple):
    """Forms with their shares of the persons, the noise on each, and G; on the fit's own scale."""

    forms: list[Items]
    shares: FloatArray
    bundle_variances: FloatArray
    day_variance: float
    population: Draws
    limits: Limits


class Measured(NamedTuple):
    """θ as what more data would measure, plus an independent error on which they say nothing."""

    posteriors: Posteriors
    lasting: FloatArray  # (draw, class), or one row of zeros


class Scorer(Protocol):
    """What scores new persons' answers; see `Fit.score`."""

    responses: Responses
    standards: Standards

    def score(self, new: object, level: float | None = None) -> pd.DataFrame:
        """One row for each new person."""


class Regressed(Protocol):
    """A fit whose model can hold groups, covariates and a sampling design; see `Fit`."""

    terms: Any  # `grouping.terms.Terms`, which lies above this module

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""

    def groups(self, *, level: float) -> pd.DataFrame:
        """One row for each group."""

    def group_league(self) -> Any:
        """A fit whose units are the groups."""

    def slopes(self, level: float) -> pd.DataFrame:
        """One row for each covariate."""

    def survey_means(self, by: ColumnLike | None, *, level: float) -> pd.DataFrame:
        """Weighted means, with the design's errors."""

    def plausible_values(self, n: int) -> pd.DataFrame:
        """One row for each input row."""


class FitKind(FitCore):
    """What a kind of fit supplies to the layers above it. None of it is for users."""

    # Words.

    kind: ClassVar[str]
    """The name in saved files. Each class needs its own, and it never changes."""
    called: ClassVar[str]
    """The kind in an error message, such as "a league table"."""
    noun: str
    """What is ranked, in the singular. The class's own word, until `call_units` gives another."""
    in_places: ClassVar[bool] = False
    """Whether results are published as places from the best, as a league's are."""
    allows_for: str
    """The end of a report's "The figures allow for", and what they do not allow for."""

    @cached_property
    def nouns(self) -> str:
        """The plural of `noun`."""
        return f"{self.noun}s"

    def call_units(self, noun: Noun | None) -> Self:
        """Take the user's word for what is ranked, if there is one, and return this fit."""
        if noun is not None:
            self.noun, self.nouns = noun
        return self

    def presented(self, noun: Noun | None, lower_is_better: bool) -> Self:
        """The fit as a report speaks of it."""
        if noun is not None:
            raise InputError(f"--noun names the units of a league, and this is {self.called}.")
        return self

    @property
    def notes(self) -> tuple[str, ...]:
        """How the data were read, and what was set aside."""
        return ()

    @property
    def parts_warning(self) -> str:
        """That the data measure several things, and which; empty if they do not."""
        return ""

    @property
    def allowance(self) -> str:
        """What the errors allow for beyond independent observations, and its cost; or empty."""
        return ""

    @property
    def data_summary(self) -> str:
        """A sentence or two on what was read."""
        return f"{self.n_persons:,} {self.nouns}."

    # Columns.

    @abstractmethod
    def input_columns(self) -> dict[str, Any]:
        """The columns of `persons` that restate the data."""

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """Those that a page shows, for these rows of `persons`."""
        return []

    def place_columns(self, table: pd.DataFrame, lower_is_better: bool) -> dict[str, pd.Series]:
        """The ranks in `persons` as places from the best, if that is how the kind is published."""
        return {}

    def direction(self, lower_is_better: bool) -> str:
        """Which end of the ranking is which."""
        return "Rank 1 is the lowest."

    def unshrunken(self, rows: IntArray) -> dict[str, FloatArray]:
        """These rows' scores under rules that use no prior: "wle", "proportion" or both."""
        return {}

    def own_results(self) -> OwnResults | None:
        """What a funnel plot shows; None if the units have no results apart from the model."""
        return None

    # The scale.

    @property
    def axis_label(self) -> str:
        """The name of θ, with its units."""
        return "True value"

    @property
    def in_percent(self) -> bool:
        """Whether θ is a share, which is shown as a percentage."""
        return False

    def raw_score_at(self, theta: float) -> tuple[float, int] | None:
        """The expected raw score at `theta`, and the full score; None if there are no scores."""
        return None

    def cut_at_raw_score(self, keyword: str, score: float) -> tuple[FloatArray, int]:
        """At each draw, the θ with this expected raw score; and the full score."""
        raise self._lacks(
            f"raw scores, so {keyword} has no meaning. Use {keyword.removesuffix('_score')}, in "
            "the units of the estimates."
        )

    # The likelihood.

    def observations(self) -> np.ndarray:
        """The data as a matrix, with a row for each input row."""
        raise self._lacks("likelihood for single rows, so it cannot be cross-validated.")

    def log_likelihood(self, rows: np.ndarray, index: IntArray) -> FloatArray:
        """That of some rows of `observations` at these draws, over G, as (draw, row)."""
        raise NotImplementedError("A kind that has observations must give their likelihood.")

    def log_ratio_given_form(self) -> tuple[FloatArray, int]:
        """What knowing each row's form adds to its `log_likelihood`, and by how many parameters."""
        return np.zeros(len(self.ids)), 0

    def pair_tests(self) -> PairTests:
        """The data from which frequentist rank sets test each pair, without a population."""
        raise self._lacks(
            "estimates with known errors, which frequentist sets need. Use --method posterior, or "
            "give estimates and standard errors to lib.fit_estimates."
        )

    # The audit.

    @property
    def unauditable(self) -> str:
        """Why the data cannot be divided in two, as a clause; empty if they can."""
        return f"{self.called} has no halves to compare"

    @property
    def audit_remedy(self) -> str:
        """What a user can do about a failed audit."""
        return ""

    def audited(self, halves: Names, on: object, rng: np.random.Generator) -> Audit:
        """The result of `lib.audit`, whose keywords these are."""
        raise self._lacks("halves to compare, so it cannot be audited.")

    # Parameters other than G.

    def own_parameters(self) -> tuple[list[str], list[FloatArray]]:
        """Their names for the stopping rule, and their draws in blocks of (chain, draw, name)."""
        return [], []

    def own_variables(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The same as variables and coordinates of `posterior`."""
        return {}, {}

    # Items.

    def item_table(self) -> pd.DataFrame | None:
        """One row for each item; None if there are no items."""
        return None

    @property
    def fixed_item_columns(self) -> tuple[str, ...]:
        """The columns of `item_table` that the model makes the same for every item."""
        return ()

    @property
    def bundle_layers(self) -> tuple[Bundles, ...]:
        """The bundles of items, and then any others that cut across them."""
        return ()

    def fitted_items(self) -> FittedItems:
        """The responses and the items' draws, for checking one against the other."""
        raise self._lacks("item responses, which this check needs: pass the result of lib.fit.")

    def fitted_forms(self) -> FittedForms:
        """The test that a plan lengthens or shortens."""
        raise self._lacks(
            "items to add or drop, so it cannot be planned from. Pass the result of lib.fit, or "
            'the shape of a population, such as "normal".'
        )

    def further_data(self) -> FurtherData | None:
        """What a plan multiplies, for a kind that has no items to add."""
        return None

    def measured(self) -> Measured:
        """The part of θ on which more data bear."""
        return Measured(self.posteriors, np.zeros((1, len(self.posteriors.sizes))))

    def scorer(self, name: str) -> Scorer:
        """What scores newcomers against this fit, which an error calls `name`."""
        raise InputError(f"{name} is {self.called}, which has no items to score answers on.")

    # A league's case mix, and its units' sizes.

    def case_mix(self, level: float) -> pd.DataFrame | None:
        """One row for each covariate that the units' values allow for; None if there are none."""
        return None

    @property
    def slope_meaning(self) -> str:
        """What a slope in `case_mix` is, as a sentence."""
        return "A slope is how much higher a result is for each rise of 1 in the covariate."

    @property
    def size_verdict(self) -> str:
        """Whether size predicts the true value, in sentences; empty if that was not asked."""
        return ""

    # Groups.

    def regressed(self, groups: str | None) -> Regressed | None:
        """The fit with these `groups` in its model, or else its own; None if it can have none."""
        return None

    # Blanks.

    def blanks_known(self, blanks: str | None) -> bool:
        """Whether a blank's meaning is settled, given `blanks`, which must agree with the fit."""
        if blanks is not None:
            raise self._lacks("blanks: leave `blanks` out.")
        return True

    def blanks_in_doubt(self) -> BlanksInDoubt | None:
        """Those whose results may turn on what a blank means; None if there are none."""
        return None

    # The saved form.

    draw_axes: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For each field that the kind adds to `Draws`, the names of its axes after (chain, draw)."""

    @abstractmethod
    def pack(self) -> Packed:
        """What a file needs beyond the draws, the prior, the settings, the ids and the extras."""

    @classmethod
    @abstractmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""

    def as_reported(self, level: float, tiers: TiersLike, selection: SelectionLike | None) -> Self:
        """The fit that a report saves, with its decisions if the kind can judge newcomers."""
        return self

    def _lacks(self, what: str) -> InputError:
        return InputError(f"{self.called[0].upper()}{self.called[1:]} has no {what}")
