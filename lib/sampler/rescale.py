"""Moves on a league table's overall centre and spread.

The true values are centre + spread · θ, with θ from the same priors as a test's. On the scale of
the standardised estimates the centre is N(0, 3) and the spread half-normal, so that it can be zero.
These two play the part of the gauge. Where the units differ clearly the gauge moves best with the
atoms held still, and where they hardly differ it must carry the atoms along; both are tried.
"""

import numpy as np

from lib.jit import bare_kernel
from lib.sampler.affine import move_affinely
from lib.sampler.item_prior import Gauge
from lib.sampler.marginal import marginal
from lib.sampler.population_prior import PopulationPrior, add_base_prior
from lib.sampler.state import State, copy_atoms, gauge_of

CENTRE_VARIANCE = 3.0
SPREAD_VARIANCE = 1.0


@bare_kernel
def _log_gauge_prior(gauge: Gauge) -> float:
    """The density of (log spread, centre)."""
    penalty = gauge.scale**2 / SPREAD_VARIANCE + gauge.shift**2 / CENTRE_VARIANCE
    return np.log(gauge.scale) - penalty / 2


@bare_kernel
def move_gauge(prior: PopulationPrior, state: State, rng: np.random.Generator) -> None:
    """Walk the gauge under the atoms. The likelihood does not notice, so this is nearly free."""
    gauge, atoms = gauge_of(state), state.atoms[: state.n_atoms[0]]
    unused, step = state.work.by_atom, 1 / np.sqrt(len(atoms))
    current = _log_gauge_prior(gauge) + add_base_prior(prior, gauge, atoms, unused)[0]
    for move in range(8):
        jump = step * rng.standard_normal()
        if move % 2:
            proposal = Gauge(gauge.scale * np.exp(0.7 * jump), gauge.shift)
        else:
            proposal = Gauge(gauge.scale, gauge.shift + 3 * gauge.scale * jump)
        proposed = _log_gauge_prior(proposal) + add_base_prior(prior, proposal, atoms, unused)[0]
        if np.log(rng.random()) < proposed - current:
            gauge, current = proposal, proposed
    state.gauge[0], state.gauge[1] = gauge


@bare_kernel
def move_everything(prior: PopulationPrior, state: State, rng: np.random.Generator) -> None:
    """Shift the gauge and the atoms together, then stretch them about the estimates' centre.

    The atoms' θ do not change, so only the gauge's prior and the likelihood are compared. A
    stretch also multiplies the centre, which gives it a Jacobian.
    """
    gauge, atoms = gauge_of(state), state.atoms[: state.n_atoms[0]]
    evidence, moved = state.evaluation.evidence, state.work.spare_atoms[: len(atoms)]
    current = _log_gauge_prior(gauge) + marginal(evidence, atoms, state.fitted)
    for move in range(4):
        jump = 2 * rng.standard_normal()
        shift = 0.0 if move % 2 else jump / np.sqrt(prior.n_persons)
        log_stretch = jump * prior.n_persons ** (-rng.random() / 2) if move % 2 else 0.0
        stretch = np.exp(log_stretch)
        copy_atoms(atoms, moved)
        move_affinely(moved, 0.0, shift, log_stretch)
        proposal = Gauge(stretch * gauge.scale, stretch * gauge.shift + shift)
        proposed = _log_gauge_prior(proposal) + marginal(evidence, moved, state.fitted)
        if np.log(rng.random()) < proposed - current + log_stretch:
            copy_atoms(moved, atoms)
            gauge, current = proposal, proposed
    state.gauge[0], state.gauge[1] = gauge
