"""What the estimators read from a fit of any kind: its rows, its draws and their posteriors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lib.arrays import IntArray
from lib.errors import check_option, check_switch, wrong
from lib.likelihoods.transform import IDENTITY, Transform
from lib.linking.forms import FORMS
from lib.linking.link import Link
from lib.models.priors import Prior
from lib.models.reliability import empirical_reliability
from lib.posterior.moments import Averages, Moments
from lib.posterior.waist import Limits, Posteriors
from lib.sampler.draws import Draws
from lib.survey.design import Sample

SCALES = ("reporting", "standard")


@dataclass(frozen=True)
class Settings:
    """How a fit was run, beyond what its draws show."""

    seed: int = 1
    warmup: int = 0
    scale: str = "reporting"
    limits: str | None = None
    restarts: int = 0  # chains that were moved out of a negligible mode
    forms: str = "auto"
    conditioned: bool = False

    def __post_init__(self) -> None:
        check_option("scale", self.scale, SCALES)
        check_option("forms", self.forms, FORMS)
        check_switch("conditioned", self.conditioned)
        if not isinstance(self.limits, str | None) or self.limits not in ("measurable", None):
            raise wrong("limits", "'measurable' or None", self.limits)


@dataclass(frozen=True)
class Reliability:
    """Var(PM) / (Var(PM) + mean posterior variance); and w̄, over the central 99.9 % of G.

    A league table has no items, and so no w̄.
    """

    empirical: float
    w_bar: float | None = None


class FitCore(ABC):
    """Posterior draws, with the rows that they are about."""

    prior: str | Prior
    draws: Draws
    settings: Settings
    ids: NDArray[Any]
    has_ids: bool
    extras: pd.DataFrame
    sample: Sample | None = None
    link: Link | None = None
    transform: Transform = IDENTITY  # from the scale of G to that of the results

    @property
    @abstractmethod
    def posteriors(self) -> Posteriors:
        """Every tie class's posterior, draw by draw."""

    @property
    @abstractmethod
    def classes(self) -> IntArray:
        """The tie class of each input row; -1 for a person with no answers."""

    @property
    @abstractmethod
    def status(self) -> NDArray[np.object_]:
        """For each input row "ok", or a word on why its results need care."""

    @property
    @abstractmethod
    def averages(self) -> Averages:
        """Each tie class's posterior mean, variance and expected rank."""

    @property
    @abstractmethod
    def title(self) -> str:
        """One line that says what was fitted."""

    @property
    def _moments(self) -> Moments:
        return self.averages

    @property
    def population(self) -> Draws:
        """The draws with the G of θ itself, where `draws` has that of something noisier."""
        return self.draws

    @property
    def limits(self) -> Limits:
        """The range within which θ is reported, as `low` and `high`; infinite if there is none."""
        return self.posteriors.limits

    @property
    def population_limits(self) -> Limits:
        """The same on the scale of G."""
        return Limits(*map(float, self.transform.inverse(self.limits)))

    @property
    def n_persons(self) -> int:
        """The number who are ranked, and so the highest rank."""
        return int(np.count_nonzero(self.classes >= 0))

    @cached_property
    def reliability(self) -> Reliability:
        """How much of the variation between persons the data recover."""
        return Reliability(self._empirical_reliability())

    def _empirical_reliability(self) -> float:
        found = self._moments
        return empirical_reliability(found.mean, found.variance, self.posteriors.sizes)
