"""A fit to item responses."""

from collections.abc import Mapping
from copy import copy
from typing import ClassVar, Self

import pandas as pd

from lib.errors import InputError, check_type
from lib.fits.answers import anchored, newcomers, packing
from lib.fits.calibrated.grouped import GroupedItems
from lib.fits.calibrated.packing import pack_terms, unpack_terms
from lib.fits.kind import Packed, Saved, Scorer
from lib.fits.standards import SelectionLike, Standards, TiersLike
from lib.linking.gain import Gain, gain
from lib.models.items import item_model
from lib.sampler.draws import ItemDraws


class Fit(GroupedItems):
    """The posterior of an item-response model, as `lib.fit` returns it.

    >>> import lib
    >>> fit = lib.fit(lib.datasets.load("verbal_aggression"))
    >>> fit.converged, fit.reliability.empirical < 0.8
    (True, True)
    """

    kind, called, noun = "responses", "a fit to item responses", "person"
    allows_for = (
        "the luck of the items. They do not allow for what the test leaves out or, unless a retest "
        "reliability was stated, for a bad day."
    )
    draw_axes: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "steps": ("step",),
        "discrimination": ("item",),
        "guessing": ("item",),
    }

    def gain(self, earlier: "Fit", level: float = 0.9) -> Gain:
        """The population's mean, less that of the `earlier` fit from which the anchors came.

        Each fit's own interval includes the error of the earlier calibration, so the two cannot
        simply be combined. Here it counts once, as does the anchors' drift. The two samples are
        taken to be independent, each with its own design. If schools were sampled, give them as
        `clusters`: as `groups` alone, they are taken to be all the schools that there are.

        >>> import lib
        >>> answers = lib.datasets.load("lsat7")
        >>> earlier = lib.fit(answers.take(range(0, 1000, 2)), prior="gaussian")
        >>> later = lib.fit(answers.take(range(1, 1000, 2)), prior="gaussian", anchors=earlier)
        >>> found = later.gain(earlier)
        >>> found.lower < 0 < found.upper
        True
        """
        check_type("earlier", earlier, Fit, "the fit that gave the anchors")
        if self.link is None:
            raise InputError("A gain needs one scale. Fit the later answers with --anchors.")
        now, then = ((each.fitted_items(), each.limits) for each in (self, earlier))
        excess = self._designed.sampling_excess + earlier._designed.sampling_excess
        return gain(self.link, now, then, excess, level)

    def with_decisions(
        self,
        *,
        level: float | None = None,
        tiers: TiersLike | None = None,
        selection: SelectionLike | None = None,
    ) -> Self:
        """A copy that holds these, in place of any others, for `score` and `save`.

        The fit.nc of a report holds that report's.
        """
        decided = copy(self)
        decided.standards = Standards().updated(self, level, tiers, selection)
        return decided

    def score(
        self,
        new: object,
        level: float | None = None,
        *,
        tiers: TiersLike | None = None,
        selection: SelectionLike | None = None,
    ) -> pd.DataFrame:
        """Score new persons against the fitted items and G, which they do not change.

        `new` is a file, a DataFrame, an array or `Responses`; for reading options, pass
        `lib.read_responses(new, like=fit.responses, ...)`.

        Items are matched by name, and the answers are read as the fitted ones were: by the same id
        column, codes, key, reversals, full marks, booklets and meaning of a blank. Nobody's result
        depends on who else is new. Each newcomer is ranked alone among the fitted persons, from 1,
        the lowest, to one more than their number. The columns are those of `persons`, but for CB
        and GR, which belong to a whole ensemble; `attrs["notes"]` says how the answers were read.

        The twin of a fitted person gets that person's θ. A newcomer beyond all the fitted persons
        is also evidence on G's tails, and gets about what a fit that included them would give.

        `level`, `tiers` and `selection` are by default those of `with_decisions`, or else 0.9 and
        none. The last two add columns:

        - `tier`: that of the fitted persons who are nearest in expected rank.
        - `probability`: of the selection's target. For `top=k` or `bottom=k`, that the newcomer
          would be among the k if added alone: to the group named in the column `by`, if any.
        - `decision`: if the rule is a `cost_ratio` alone. Under any other rule the places are
          given out already, and a newcomer would take somebody's.

        >>> import lib, pandas as pd
        >>> fit = lib.fit(lib.datasets.load("lsat7"), prior="gaussian")
        >>> late = pd.DataFrame({"Q1": [0, 1], "Q2": [0, 1], "Q3": [0, 1], "Q4": [0, None]})
        >>> new = fit.score(late, selection=lib.select(fit, below_score=3.5))
        >>> new.n_answered.tolist(), new.decision.tolist()
        ([4, 3], ['selected', 'not selected'])
        """
        return newcomers.score(
            self.unconditioned, new, self.standards.updated(self, level, tiers, selection)
        )

    # What `FitKind` asks for, beyond what `DescribedItems` gives.

    def scorer(self, name: str) -> Scorer:
        """The fit itself."""
        return self

    def regressed(self, groups: str | None) -> "Fit":
        """The fit itself, or the same model fitted with these `groups`."""
        return self if groups is None else self.grouped_by(groups, "groups")

    def pack(self) -> Packed:
        """The model, the responses, their bundles and what newcomers are judged by."""
        whole = Packed({}, {"model": self.model.name})
        for part in (
            packing.pack_responses(self.responses),
            packing.pack_dependence(self.dependence),
            packing.pack_standards(self.standards),
            anchored.pack_link(self.link),
            pack_terms(self.terms, self.regression),
        ):
            whole = Packed(whole.arrays | part.arrays, whole.description | part.description)
        return whole

    @classmethod
    def unpack(cls, saved: Saved) -> Self:
        """The fit that was saved."""
        arrays, description = saved.arrays, saved.description
        responses = packing.unpack_responses(arrays, description, saved.ids, saved.extras)
        model = item_model(description["model"])
        draws, dependence = saved.draws(ItemDraws), packing.unpack_dependence(arrays, description)
        terms = unpack_terms(arrays, description, responses, draws)
        fit = cls(responses, model, saved.prior, draws, saved.settings, None, dependence, *terms)
        fit.standards = packing.unpack_standards(arrays, description)
        fit.link = anchored.unpack_link(arrays, description, model)
        return fit

    def as_reported(self, level: float, tiers: TiersLike, selection: SelectionLike | None) -> Self:
        """A copy that judges newcomers as the report judged the fitted persons."""
        return self.with_decisions(level=level, tiers=tiers, selection=selection)
