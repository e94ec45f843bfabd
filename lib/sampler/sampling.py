"""From data to warmed-up chains."""

from lib.arrays import FloatArray
from lib.models.priors import Prior
from lib.sampler.chains import Chains, Progress
from lib.sampler.design import Design
from lib.sampler.start import start_league, start_responses
from lib.sampler.warmup import WARMUP, warm_up


def response_chains(
    design: Design,
    prior: Prior,
    seed: int,
    chains: int = 4,
    warmup: int = WARMUP,
    progress: Progress | None = None,
) -> Chains:
    """Chains for an item-response model, ready for `Chains.sample`."""
    started, resolution = start_responses(design, prior, seed, chains)
    started.progress = progress
    warm_up(started, resolution, warmup)
    return started


def league_chains(
    estimates: FloatArray,
    errors: FloatArray,
    prior: Prior,
    seed: int,
    chains: int = 4,
    warmup: int = WARMUP,
    progress: Progress | None = None,
) -> Chains:
    """Chains for standardised estimates with their standard errors."""
    started = start_league(estimates, errors, prior, seed, chains)
    started.progress = progress
    warm_up(started, None, warmup)
    return started
