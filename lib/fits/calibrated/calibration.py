"""Sampling the items and the populations, under whatever terms a fit has."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lib.arrays import IntArray
from lib.data.responses import Responses
from lib.fits.regression.effects import Regression
from lib.fits.regression.terms import Terms
from lib.fits.stopping import Fitted, Run, progress_bar, sample_until_precise
from lib.linking.anchors import Anchors
from lib.models.items import ItemModel
from lib.models.priors import Prior, resolve_prior
from lib.sampler.draws import ItemDraws, RegressionDraws
from lib.sampler.evidence.regression import RegressionEvidence
from lib.sampler.evidence.responses import ResponseEvidence
from lib.sampler.items.tallies import Tallies, reduce_responses
from lib.sampler.sampling import warmed_chains
from lib.sampler.seam import Evidence


class Sampled(NamedTuple):
    """The draws so far, with the pooled G; and how many chains have been restarted."""

    draws: ItemDraws
    regression: Regression | None
    restarts: int


class Calibration(NamedTuple):
    """What is to be sampled. `reduced` is the result of `reduce_responses`, without weights."""

    responses: Responses
    model: ItemModel
    prior: str | Prior
    terms: Terms
    reduced: tuple[Tallies, IntArray]
    anchors: Anchors | None

    def weighted(self) -> tuple[Tallies, IntArray]:
        """The result of `reduce_responses`, with the persons counted as the likelihood has them."""
        if not (self.terms.sample and self.terms.sample.weighted):
            return self.reduced
        given = self.responses.scores, self.responses.max_scores, self.model
        return reduce_responses(*given, self.terms.weights)

    def evidence(self) -> Evidence[Any]:
        """The weighted tallies, under one G or under the regression."""
        terms, (tallies, classes) = self.terms, self.weighted()
        anchoring = self.anchors.anchoring(self.responses) if self.anchors else None
        plain = ResponseEvidence.of(tallies, anchoring)
        if not terms.has_effects:
            return plain
        return RegressionEvidence.of(plain, terms.design, terms.cells(classes)[0])

    def run(self, run: Run, progress: bool | None, as_fit: Callable[[Sampled], Fitted]) -> Fitted:
        """Sample until the fit that `as_fit` makes is precise enough."""
        evidence = self.evidence()
        prior = resolve_prior(self.prior, max(int(evidence.hints.sizes.sum()), 1))

        def fitted(draws: ItemDraws) -> Fitted:
            if not isinstance(draws, RegressionDraws):
                return as_fit(Sampled(draws, None, warmed.restarts))
            regression = Regression(self.terms, draws)
            return as_fit(Sampled(regression.pooled, regression, warmed.restarts))

        with progress_bar(progress) as show:
            warmed = warmed_chains(evidence, prior, run.seed, run.chains, run.warmup, show)
            return sample_until_precise(warmed, fitted, run)
