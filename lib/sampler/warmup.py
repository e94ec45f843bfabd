"""Warm-up: find the posterior, then settle the grid, the masses and the step sizes."""

from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from lib.arrays import FloatArray
from lib.sampler.chain import ITEMS, Record
from lib.sampler.chains import Chains
from lib.sampler.curves import Parameters
from lib.sampler.metric import curvature, whitening
from lib.sampler.population_prior import LOG_SD
from lib.sampler.resolution import Resolution, refine
from lib.sampler.state import moved_to, refresh_items

WARMUP = 150
_STAGES = (0.06, 0.14, 0.25, 0.25, 0.3)  # shares of the warm-up
_GRID_STAGES = (0, 1, 3)  # after which the grid is checked
_GRID_DRAWS = 12
_SMALLEST_FIRST_STEP = 0.15
_GRADIENTS_PER_STAGE = 300


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def warm_up(chains: Chains, resolution: Resolution | None, iterations: int = WARMUP) -> None:
    """Tune the chains in place. A league table has no grid, and passes no resolution."""
    hessians: list[FloatArray] = []
    for stage, share in enumerate(_STAGES):
        # Curvature from the first two stages describes the way to the posterior, not the posterior.
        hessians = [*hessians[: len(hessians) * (stage > 2)], _mean_curvature(chains)]
        _retune(chains, np.mean(hessians, axis=0))
        last = stage == len(_STAGES) - 1
        records = chains.run(max(3, round(share * iterations)), 1, 0.4 if last else 1.0, stage == 0)
        if stage >= 2 and not last:
            _restart_stragglers(chains, records)
        if resolution and stage in _GRID_STAGES:
            resolution = _regrid(chains, resolution, records)
    # The chains share their masses, so their step sizes estimate the same thing.
    step_sizes = np.exp(np.log([tuning.step_sizes for tuning in chains.tunings]).mean(axis=0))
    chains.tunings = [tuning._replace(step_sizes=step_sizes.copy()) for tuning in chains.tunings]


def _mean_curvature(chains: Chains) -> FloatArray:
    size = len(chains.states[0].position)
    if not size:
        return np.empty((0, 0))
    count = min(len(chains.states), 1 + _GRADIENTS_PER_STAGE // size)
    affine = bool(chains.tunings[0].n_steps[ITEMS])
    hessians = chains.each(lambda k: curvature(chains.target, chains.states[k], affine), count)
    return np.mean(hessians, axis=0)


def _retune(chains: Chains, hessian: FloatArray) -> None:
    # A threaded LAPACK rounds differently on different numbers of cores.
    with _blas().limit(limits=1):
        matrix = whitening(hessian)
    scale = float(np.mean([state.gauge[0] for state in chains.states]))
    variance = chains.tunings[0].atom_variance
    if not chains.target.population.is_mixture:
        sds = [np.exp(state.atoms[0, LOG_SD]) / state.gauge[0] for state in chains.states]
        variance = float(np.mean(sds) ** 2)
    # Step sizes fall much faster than they rise, and what forced them down may now be mended.
    chains.tunings = [
        tuning._replace(
            whitening=matrix,
            scale=scale,
            atom_variance=variance,
            step_sizes=tuning.step_sizes.clip(_SMALLEST_FIRST_STEP),
        )
        for tuning in chains.tunings
    ]


def _restart_stragglers(chains: Chains, records: list[Record]) -> None:
    """Move a chain that is stuck far below the best one to where that one is."""
    recent = np.array([record.log_likelihood[len(record.slopes) // 2 :] for record in records])
    levels, best = recent.mean(axis=1), int(recent.mean(axis=1).argmax())
    for chain in np.flatnonzero(levels < levels[best] - 4 - 3 * np.median(recent.std(axis=1))):
        state, leader = chains.states[chain], chains.states[best]
        for name in ("position", "atoms", "n_atoms", "gauge"):
            getattr(state, name)[:] = getattr(leader, name)
        if len(state.position):
            refresh_items(chains.target.design, state)
        chains.tunings[chain].step_sizes[:] = chains.tunings[best].step_sizes


def _regrid(chains: Chains, resolution: Resolution, records: list[Record]) -> Resolution:
    draws = []
    for record in records:
        length, count = len(record.slopes), -(-_GRID_DRAWS // len(records))
        for k in np.linspace(length // 2, length - 1, count).astype(int):
            items = Parameters(record.slopes[k], record.intercepts[k], record.guessing[k])
            draws.append((items, record.atoms[record.atom_start[k] : record.atom_start[k + 1]]))
    finer = refine(chains.target.design, resolution, draws)
    if finer != resolution:
        design = finer.applied(chains.target.design)
        chains.target = chains.target._replace(design=design)
        chains.states = [moved_to(design, finer.grid, state) for state in chains.states]
    return finer
