"""From data to warmed-up chains."""

import numpy as np

from lib.arrays import FloatArray
from lib.models.items import MODELS
from lib.models.priors import Prior
from lib.sampler.chains import Chains, Progress
from lib.sampler.design import Design, reduce_responses
from lib.sampler.likelihood import Evaluation
from lib.sampler.population_prior import tabulate
from lib.sampler.start import start_league, start_responses
from lib.sampler.state import new_state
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


def prior_chains(prior: Prior, n_persons: int, seed: int, chains: int = 4) -> Chains:
    """Chains on two Rasch items with the likelihood switched off, which must return the prior."""
    design, _ = reduce_responses(np.eye(2, dtype=np.int8), np.ones(2, np.int64), MODELS["rasch"])
    started, resolution = start_responses(design, prior, seed, chains)
    silent = design._replace(sizes=0 * design.sizes, n_passed=0 * design.n_passed)
    population = tabulate(prior, n_persons)
    started.target = started.target._replace(design=silent, population=population)
    for chain, state in enumerate(started.states):
        evaluation = Evaluation.blank(silent, resolution.grid)
        started.states[chain] = new_state(
            silent, evaluation, state.position, state.live_atoms, population.most_atoms
        )
    warm_up(started, None)
    return started
