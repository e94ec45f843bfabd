"""A fit whose units are groups of persons."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.errors import InputError
from lib.fits.base import RankedUnits
from lib.fits.core import Settings
from lib.fits.kind import Measured, Packed, Saved, Scorer, ShownInput
from lib.fits.precision import Verdict
from lib.models.further import FurtherData
from lib.models.priors import Prior
from lib.posterior.blocks import affordable
from lib.posterior.moments import Averages, averages
from lib.posterior.ranking.ranks import rank_quantiles
from lib.posterior.summaries import class_quantiles
from lib.posterior.suppliers.groups import GroupCurves, GroupPosteriors
from lib.posterior.table import interval_ends
from lib.sampler.draws import Draws

TEST_FIT = "Give the fit of a test, which its report saves if you leave out --rank."
_MOST_DRAWS = 1600
_LEAST_PRECISION = 1e-6  # as a share of the posterior's
_ALLOWS_FOR = {
    "persons": (
        "the luck of the answers and of which persons were tested. They are about this test’s "
        "items, and leave out how items vary between groups: other items could give another order. "
        "Nor do they allow for differences in intake that no covariate describes."
    ),
    "units": (
        "the units’ standard errors, and the luck of which units each group has. They do not "
        "allow for any bias in the units’ estimates."
    ),
}
_AXES = {
    "knots": ("class", "knot"),
    "curves": ("sample", "class", "knot", "height_or_slope"),
    "offsets": ("sample", "class"),
    "prior_means": ("sample", "class"),
    "prior_sds": ("sample", "class"),
}


@dataclass(frozen=True)
class Source:
    """What a league of groups has to say of the fit that it came from."""

    title: str
    axis_label: str
    facts: Sequence[tuple[str, str]]
    notes: Sequence[str]
    failure: str  # of that fit's stopping rule
    checks: Mapping[str, Sequence[Any]]  # that rule's table of parameters, by column
    cautions: Sequence[str]  # those that bear on the groups too
    members: str = "persons"

    @staticmethod
    def columns(checks: pd.DataFrame) -> dict[str, list[Any]]:
        """A table as `checks` holds it."""
        return {str(name): values.tolist() for name, values in checks.items()}


class GroupFit(RankedUnits):
    """The posterior of groups' means, as `Fit.group_league` returns it.

    `persons()` has a row for each group, whose `id` is its label and `n` its number of persons.
    Selections, tiers and reports work as for any league.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("pisa_reading"), groups="idschool")
    >>> schools = fit.group_league("idschool")
    >>> schools.n_persons, int(schools.persons().n.sum())
    (56, 623)
    """

    kind, called, noun = "groups", "a league of groups", "group"

    def __init__(
        self,
        ids: Sequence[str],
        sizes: IntArray,
        classes: IntArray,
        curves: GroupCurves,
        prior: str | Prior,
        draws: Draws,
        settings: Settings,
        source: Source,
        linking: FloatArray | None = None,
    ) -> None:
        """`draws` has the population of the groups, at each of the draws in `curves`.

        `linking` is the part of the curves' offsets that is a linking error.
        """
        self._linking = linking
        self.ids, self.has_ids = np.array(ids, dtype=str), True
        self.sizes, self._classes, self._curves, self.source = sizes, classes, curves, source
        self.prior, self.draws, self.settings = prior, draws, settings
        self.allows_for = _ALLOWS_FOR[source.members]
        self.extras = pd.DataFrame(index=pd.RangeIndex(len(sizes)))

    @cached_property
    def posteriors(self) -> GroupPosteriors:
        """Every tie class's posterior, draw by draw."""
        return GroupPosteriors(self._curves, self._classes, self.draws.shape)

    @property
    def classes(self) -> IntArray:
        """The tie class of each group. Groups whose persons match in every way share one."""
        return self._classes

    @cached_property
    def averages(self) -> Averages:
        """Each tie class's posterior mean, variance and expected rank, over all draws."""
        return averages(self.posteriors)

    def table(self, level: float = 0.9) -> pd.DataFrame:
        """The table of `Fit.groups`."""
        ends, found, ranks = interval_ends(level), self.averages, self._rank_moments
        draws = affordable(self.posteriors, _MOST_DRAWS)
        lower, upper = class_quantiles(self.posteriors, found, draws, ends)
        rank_lower, rank_upper = rank_quantiles(self.posteriors, ends, ranks).astype(int)
        columns = {
            "mean": found.mean,
            "sd": np.sqrt(found.variance),
            "lower": lower,
            "upper": upper,
            "rank_mean": ranks.mean,
            "rank_sd": ranks.sd,
            "rank_lower": rank_lower,
            "rank_upper": rank_upper,
        }
        by_group = {name: values[self.classes] for name, values in columns.items()}
        return pd.DataFrame({"group": self.ids, "n": self.sizes} | by_group)

    def groups(self, *by: Any, **options: Any) -> Any:
        """Refused: ask the fit that these groups came from for the wider ones."""
        raise InputError(
            "These units are groups already. To compare wider ones, such as districts, call "
            "`groups` on the fit that they came from."
        )

    def scorer(self, name: str) -> Scorer:
        """Refused, with the way to a fit that can score."""
        raise InputError(
            f"{name} is {self.called}, which has no items to score answers on. {TEST_FIT}"
        )

    @property
    def _verdict(self) -> Verdict:  # type: ignore[override]
        """The rule was applied to the source, of whose draws only some are used here."""
        return Verdict(self.source.failure, 1.0)

    @cached_property
    def _parameter_table(self) -> pd.DataFrame:
        return pd.DataFrame(dict(self.source.checks))

    @property
    def title(self) -> str:
        """One line that says what was fitted."""
        return self.source.title.replace(" groups", f" {self.nouns}", 1)

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        own = [line for line in super().facts() if line[0] in ("Reliability", "Population")]
        return [*own, *((label, text) for label, text in self.source.facts)]

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a reader should know before using the results, and how the data were read."""
        return (*self.source.cautions, *super().cautions)

    # What `FitKind` asks for.

    @property
    def notes(self) -> tuple[str, ...]:
        """Those of the source."""
        return tuple(self.source.notes)

    @property
    def axis_label(self) -> str:
        """The name of the groups' values, with their units."""
        return self.source.axis_label

    @property
    def data_summary(self) -> str:
        """The numbers of groups and of persons."""
        members = f"{self.sizes.sum():,} {self.source.members}"
        return f"{self.n_persons:,} {self.nouns}, with {members} in all."

    def input_columns(self) -> dict[str, Any]:
        """The number of persons."""
        return {"n": self.sizes}

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """The number of persons."""
        return [ShownInput(self.source.members.title(), table["n"], whole=True)]

    def further_data(self) -> FurtherData:
        """More members like the present ones, on the same forms."""
        curves, zeros = self._curves, np.zeros(len(self.sizes))
        priors = curves.prior_sds if curves.curves.any() else self.draws.sds.reshape(-1, 1)
        precision = np.median(curves.rough_normals()[1] ** -2 - priors**-2, axis=0)
        weight = np.maximum(precision, _LEAST_PRECISION / self.averages.variance)[self.classes]
        words = self.source.members, "the linking error", "give the groups the same form"
        return FurtherData("normal", weight, zeros, zeros, self.sizes.astype(float), *words)

    def measured(self) -> Measured:
        """More members do not lessen a linking error."""
        if self._linking is None:
            return super().measured()
        curves = self._curves._replace(offsets=self._curves.offsets - self._linking)
        return Measured(GroupPosteriors(curves, self._classes, self.draws.shape), self._linking)

    def pack(self) -> Packed:
        """The groups' curves, which is all that the results need."""
        arrays: dict[str, Any] = {x: (_AXES[x], y) for x, y in self._curves._asdict().items()}
        arrays |= {"sizes": ("person", self.sizes), "classes": ("person", self.classes)}
        if self._linking is not None:
            arrays["linking"] = _AXES["offsets"], self._linking
        return Packed(arrays, {"source": asdict(self.source)})

    @classmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""
        arrays, source = saved.arrays, Source(**saved.description["source"])
        groups = list(map(str, np.asarray(saved.ids))), arrays["sizes"], arrays["classes"]
        curves = GroupCurves(*(arrays[name] for name in GroupCurves._fields))
        return cls(
            *groups,
            curves,
            saved.prior,
            saved.draws(Draws),
            saved.settings,
            source,
            arrays.get("linking"),
        )
