"""What a fit to item responses says of itself, and supplies to the layers above it."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.auditing.answers import audit_answers
from lib.auditing.result import Audit
from lib.dependence import wording
from lib.dependence.given import Bundles
from lib.dependence.result import Dependence
from lib.errors import InputError, check_option
from lib.fits import description
from lib.fits.answers import raw_scores
from lib.fits.answers.allowance import Reliabilities, allowance
from lib.fits.answers.information import forms_taken
from lib.fits.answers.statuses import counts
from lib.fits.answers.typical_forms import typical_forms
from lib.fits.calibrated.core import ItemCore
from lib.fits.kind import BlanksInDoubt, FittedForms, ShownInput
from lib.headings import Names
from lib.posterior.blocks import spaced_draws
from lib.posterior.item_fit import log_ratio_given_form
from lib.posterior.suppliers.items import pattern_log_likelihood
from lib.posterior.suppliers.noise import Noise
from lib.readers.reading import as_new_responses

_SCALES = {
    "reporting": "logits; 0 is the mean item difficulty, not the mean person",
    "standard": "the population has mean 0 and SD 1",
    "anchored": "logits, on the scale of the anchors",
}
_SCORING = (
    "scored against the pooled population, so equal answers get equal results",
    "scored against their own group, covariates and form, so equal answers may not tie",
)
_DRAWS_FOR_RAW_SCORE = 200


class DescribedItems(ItemCore):
    """The words, columns and checks of a fit to item responses."""

    @property
    def title(self) -> str:
        """One line that says what was fitted."""
        size = f"{self.n_persons:,} persons × {self.responses.n_items:,} items"
        return f"{self.model.title} model: {size}"

    def facts(self) -> list[tuple[str, str]]:
        """The labelled lines of the printed summary."""
        return [*self._model_facts(), *super().facts()]

    def source_facts(self) -> list[tuple[str, str]]:
        """The same without the persons' results, for a league of their groups."""
        return [*self._model_facts(), *description.run_facts(self, self._parameter_table)]

    def _model_facts(self) -> list[tuple[str, str]]:
        sizes = self.posteriors.sizes
        design = (
            f"{self.responses.missing_share:.1%} of answers missing; {len(sizes):,} tie classes, "
            f"the largest of {sizes.max():,}"
        )
        scale = _SCALES["anchored" if self.link else self.settings.scale]
        if self.settings.limits:
            scale += "; θ is reported from {:.1f} to {:.1f}, the measurable range".format(
                *self.limits
            )
        return [
            ("Design", design),
            ("Scale", scale),
            *([self.link.fact(self.responses.n_items)] if self.link else []),
            *([("Forms", self.terms.forms.note)] if self.terms.forms.note else []),
            *([("Sample", repr(self.sample))] if self.sample else []),
            *(self.regression.facts(self.limits) if self.regression else []),
            *([("Persons", _SCORING[self.settings.conditioned])] if self.regression else []),
            *wording.facts(self.dependence, self.n_persons),
        ]

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a reader should know before using the results, and how the data were read."""
        found = list(self.link.cautions if self.link else ())
        if self.settings.limits is None:
            (low, high), mean = self.mean_items.measurable_range(), self.averages.mean
            if count := self.posteriors.sizes[(mean < low) | (mean > high)].sum():
                found.append(
                    f"{count:,} have an estimate beyond the range that the test can measure. The "
                    "prior's tails set those, and with them CB, GR and both reliabilities. A fit "
                    "with the default limits has none."
                )
        return (*found, *super().cautions)

    # What `FitKind` asks for.

    @property
    def notes(self) -> tuple[str, ...]:
        """How the answers were read, and what was set aside."""
        return self.responses.notes

    @property
    def parts_warning(self) -> str:
        """That the test measures several things, with their items; empty if it does not."""
        return wording.parts(self.dependence)

    @cached_property
    def allowance(self) -> str:
        """What the bundles and any retest reliability cost."""
        independent = one_sitting = self._one_sitting_reliability
        if self.dependence.effects is not None:
            independent = self._reliability_with(Dependence(self.responses.items))
        found = Reliabilities(independent, one_sitting, self.reliability.empirical)
        return allowance(self.dependence, self.n_persons, found)

    @property
    def data_summary(self) -> str:
        """The size of the table, and what became of its blanks."""
        given = self.responses
        left_out = given.missing_share and given.blanks != "wrong"
        return (
            f"{given.n_persons:,} persons and {given.n_items:,} items, with "
            f"{given.missing_share:.1%} of the answers missing."
            + (" A blank is left out, not marked wrong." if left_out else "")
        )

    def input_columns(self) -> dict[str, Any]:
        """The number answered and the raw score."""
        return counts(self.responses)

    def shown_inputs(self, table: pd.DataFrame) -> list[ShownInput]:
        """The raw score, and the number answered if that varies."""
        answered = table["n_answered"]
        shown = [ShownInput("Raw score", table["raw_score"].where(answered > 0), whole=True)]
        if answered.nunique() > 1:
            shown.append(ShownInput("Items scored", answered, whole=True))
        return shown

    def unshrunken(self, rows: IntArray) -> dict[str, FloatArray]:
        """The share of the credit earned; and, without guessing, the weighted likelihood."""
        return raw_scores.unshrunken(self.responses.scores[rows], self.mean_items, self.model)

    @property
    def axis_label(self) -> str:
        """The name of θ, with its units."""
        unit = "logits" if self.settings.scale == "reporting" else "population SDs"
        return f"True trait θ, in {unit}"

    def raw_score_at(self, theta: float) -> tuple[float, int]:
        """The expected raw score at `theta`, and the full score."""
        draws = spaced_draws(self.posteriors, _DRAWS_FOR_RAW_SCORE)
        thetas = np.full(len(draws), theta)
        scores = raw_scores.expected_scores(self.fitted_items(), thetas, draws, self.noise)
        return float(scores.mean()), self.responses.full_score

    def cut_at_raw_score(self, keyword: str, score: float) -> tuple[FloatArray, int]:
        """At each draw, the θ with this expected raw score; and the full score."""
        raw_scores.check_score_cut(keyword, score, self.responses, self.mean_items.guessing.sum())
        thetas = raw_scores.thetas_for_score(
            self.fitted_items(), self.posteriors, score, self.noise
        )
        return thetas, self.responses.full_score

    def observations(self) -> np.ndarray:
        """The item scores."""
        return self.responses.scores

    def log_likelihood(self, rows: np.ndarray, index: IntArray) -> FloatArray:
        """That of some patterns of scores at these draws, over G, as (draw, row)."""
        tops = self.responses.max_scores
        return pattern_log_likelihood(rows, tops, self.model, self.draws, index)

    def log_ratio_given_form(self) -> tuple[FloatArray, int]:
        """Each further population has a mean and a spread."""
        return log_ratio_given_form(self.fitted_items()), 2 * (len(self.terms.forms.names) - 1)

    @property
    def unauditable(self) -> str:
        """Nothing: every test has two items or more."""
        return ""

    @property
    def audit_remedy(self) -> str:
        """Name the bundles."""
        return (
            "If some items share a passage or topic, name them all with --bundles. If you know how "
            "well two such tests agree, state it with --retest."
        )

    def audited(self, halves: Names, on: object, rng: np.random.Generator) -> Audit:
        """One half of the items against the other."""
        persons = self.responses if on is None else as_new_responses(on, self.responses)
        found = audit_answers(self, persons, halves, rng)
        if not self.dependence.day_variance:
            return found
        shares = (1 - self.reliability.empirical) / (1 - self._one_sitting_reliability)
        return replace(found, widened=max(shares, 1.0) ** 0.5)

    def own_parameters(self) -> tuple[list[str], list[FloatArray]]:
        """The item parameters that are free, and the main effects."""
        names, values = self._parameters.free()
        more, effects = self.regression.watched(self.limits) if self.regression else ([], [])
        return names + more, values + effects

    def own_variables(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The item parameters, over `item` and `item_step`; and any slopes and SDs of groups."""
        variables, axes = self._parameters.variables()
        more, further = self.regression.variables(self.limits) if self.regression else ({}, {})
        return variables | more, axes | further

    def item_table(self) -> pd.DataFrame:
        """The table of `items`."""
        return self.items()

    @property
    def fixed_item_columns(self) -> tuple[str, ...]:
        """The discrimination, in a model without slopes."""
        return () if self.model.has_slopes else ("discrimination",)

    @property
    def bundle_layers(self) -> tuple[Bundles, ...]:
        """Those of `dependence`."""
        return self.dependence.layers

    def fitted_forms(self) -> FittedForms:
        """The forms that were taken, with the items and the noise at their posterior means."""
        taken, shares = typical_forms(*forms_taken(self.responses.scores, self.classes))
        noise = self.noise or Noise(None, np.zeros(1), np.zeros(1))
        variances = noise.scales.mean() * noise.by_form(taken), float(noise.common.mean())
        forms = [self.mean_items.only(form) for form in taken]
        return FittedForms(forms, shares, *variances, self.population, self.limits)

    def blanks_known(self, blanks: str | None) -> bool:
        """Whether the user has said what a blank means. They cannot now contradict the fit."""
        stated = self.responses.blanks
        if blanks is not None:
            check_option("blanks", blanks, ("missing", "wrong"))
            if blanks != (stated or "missing"):
                raise InputError(
                    f"This fit took blanks as {stated or 'missing'}, and the items depend on that. "
                    f"Fit again, to responses.with_blanks({blanks!r})."
                )
        return bool(stated or blanks)

    def blanks_in_doubt(self) -> BlanksInDoubt | None:
        """Those who answered under half of their form, if anybody did."""
        few = np.flatnonzero(self.responses.status == "few_answers")
        if not few.size:
            return None
        taken_as = self.responses.blanks or "missing"
        responses = self.responses.supposing("missing" if taken_as == "wrong" else "wrong")
        return BlanksInDoubt(few, taken_as, self.changed(responses=responses, reduced=None))
