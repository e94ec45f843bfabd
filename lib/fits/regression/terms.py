"""What a fit knows of its persons beside their answers: group, covariates, form and weight."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.data.case_mix import Covariates
from lib.data.responses import Responses
from lib.errors import InputError
from lib.linking.forms import FormPopulations, form_populations
from lib.posterior.membership import ColumnLike, Rows, check_grouped, group_column
from lib.readers.scores.covariates import independent_columns
from lib.sampler.regression.design import Design
from lib.sampler.regression.layout import Cells
from lib.survey.design import Sample

_WEIGHT_STEP = 2.0**-24  # Sums of multiples of this are exact, in any order.


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group, or −1 if it has no answers; their labels in order; and their column."""

    of_row: IntArray
    labels: pd.Index
    column: str | None

    @classmethod
    def of(cls, responses: Responses, given: ColumnLike, keyword: str = "groups") -> "Groups":
        """From a column's name, or one value for each row."""
        return cls.among(responses, responses.n_used > 0, given, keyword)

    @classmethod
    def among(cls, rows: Rows, scored: np.ndarray, given: ColumnLike, keyword: str) -> "Groups":
        """The same for the rows of any fit, of which those that are `scored` need a group."""
        values = group_column(rows, given, keyword)
        check_grouped(keyword, rows.ids[scored], values[scored])
        of_row = np.full(len(scored), -1)
        of_row[scored], labels = pd.factorize(values[scored], sort=True)
        if labels.dtype.kind == "f" and np.all((labels % 1 == 0) & (abs(labels) < 2**53)):
            labels = labels.astype(np.int64)  # An absent person's blank made the codes floats.
        if len(labels) < 2:
            raise InputError(
                f'{keyword}: everybody is in one group, "{labels[0]}", so there is nothing to '
                "compare. Name a column that tells groups apart."
            )
        if len(labels) == scored.sum():
            raise InputError(
                f"{keyword}: every person is in a group of their own. Name a column that several "
                "persons share, such as their school."
            )
        return cls(of_row, pd.Index(labels), given if isinstance(given, str) else None)

    @property
    def sizes(self) -> IntArray:
        """The number who answered, in each group."""
        return np.bincount(self.of_row[self.of_row >= 0])


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms of the latent regression, with an entry for each input row."""

    scored: np.ndarray  # whether the row has answers
    groups: Groups | None
    covariates: Covariates
    forms: FormPopulations
    sample: Sample | None

    @classmethod
    def plain(cls, responses: Responses) -> "Terms":
        """One population, sampled at random."""
        rows = responses.n_persons
        one = FormPopulations(np.zeros(rows, np.int64), ("all",), "single", "")
        return cls(responses.n_used > 0, None, Covariates(np.empty((rows, 0)), ()), one, None)

    @classmethod
    def of(
        cls,
        responses: Responses,
        groups: Groups | None,
        covariates: Covariates,
        forms: str,
        sample: Sample | None,
    ) -> "Terms":
        """Decide, as `forms` says, whether the takers of different forms are set apart too."""
        populations = form_populations(responses, forms, groups.of_row if groups else None)
        return cls(responses.n_used > 0, groups, covariates, populations, sample)

    @property
    def has_effects(self) -> bool:
        """Whether anything sets persons' populations apart."""
        return bool(self.groups or self.covariates.names or len(self.forms.names) > 1)

    @cached_property
    def _group(self) -> IntArray:
        return self.groups.of_row.clip(0) if self.groups else np.zeros(len(self.scored), np.int64)

    @cached_property
    def weights(self) -> FloatArray:
        """The weights in the likelihood. A group's add up to its effective size (Kish)."""
        if self.sample is None:
            return self.scored.astype(float)
        given = self.sample.weights / self.sample.weights.max()
        total, squares = (np.bincount(self._group, x) for x in (given, given**2))
        if self.groups and not total.all():
            raise InputError(
                f'weights: everybody in the group "{self.groups.labels[total.argmin()]}" has '
                "weight 0. Leave those rows out."
            )
        return np.rint(given * (total / squares)[self._group] / _WEIGHT_STEP) * _WEIGHT_STEP

    @cached_property
    def _design(self) -> tuple[Design, IntArray]:
        rows, given = self.scored, self.covariates.values[self.scored]
        forms = (self.forms.of_row[rows, None] == np.arange(1, len(self.forms.names))).astype(float)
        weights = self.weights[rows]
        # A covariate, such as the year, may already say who took which form.
        columns = np.column_stack([given, forms])
        kept = independent_columns(columns[weights > 0])
        if not np.isin(np.arange(given.shape[1]), kept).all():
            raise InputError("covariates: they are collinear among those whose weight is above 0.")
        self._check_groups_differ(given)
        shares = weights if self.sample is None else self.sample.weights[rows]
        spreads = forms[:, independent_columns(forms[weights > 0])]
        design, own = Design.of(self._group[rows], columns[:, kept], spreads, weights, shares)
        profile = np.full(len(rows), -1)
        profile[rows] = own
        return design, profile

    def _check_groups_differ(self, given: FloatArray) -> None:
        if self.groups is None or len(self.groups.labels) > given.shape[1] + 1:
            return
        indicators = self._group[self.scored, None] == np.arange(len(self.groups.labels))
        if len(independent_columns(np.column_stack([given, indicators]))) == given.shape[1]:
            raise InputError(
                "covariates: they are collinear with the groups, and leave no difference between "
                "those to estimate. Leave out the ones that only describe the group."
            )

    @property
    def design(self) -> Design:
        """The profiles. Their columns are the covariates, and then those of the forms."""
        return self._design[0]

    @property
    def profile(self) -> IntArray:
        """Each row's profile, or −1."""
        return self._design[1]

    def cells(self, classes: IntArray) -> tuple[Cells, IntArray]:
        """The cells that the profiles make with these tie classes, and each row's, or −1."""
        rows, of_row = self.scored, np.full(len(self.scored), -1)
        cells, of_row[rows] = Cells.of(self.profile[rows], classes[rows], self.weights[rows])
        return cells, of_row
