"""The posterior that the chain samples, and the chain's state."""

from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray
from lib.jit import kernel
from lib.models.priors import ItemPrior
from lib.sampler.design import Design
from lib.sampler.item_gradient import likelihood_gradient
from lib.sampler.item_prior import Gauge, add_item_prior, unpack
from lib.sampler.likelihood import Evaluation, evaluate
from lib.sampler.marginal import atom_gradient, marginal
from lib.sampler.population_prior import PopulationPrior, add_base_prior


class Target(NamedTuple):
    """The data and the priors. A league table has an empty design."""

    design: Design
    item_prior: ItemPrior
    population: PopulationPrior


class State(NamedTuple):
    """Where a chain is. Moves make new arrays, and never write into these."""

    position: FloatArray
    gauge: Gauge
    evaluation: Evaluation
    atoms: FloatArray


class Density(NamedTuple):
    """The log posterior at a state, without the prior on the weights, and its gradients."""

    value: float
    by_position: FloatArray
    by_atom: FloatArray


@kernel
def state_at(design: Design, nodes: FloatArray, position: FloatArray, atoms: FloatArray) -> State:
    """Evaluate the items at a position."""
    parameters, gauge = unpack(design, position)
    return State(position, gauge, evaluate(design, parameters, nodes), atoms)


@kernel
def density(target: Target, state: State, of_items: bool, of_atoms: bool) -> Density:
    """Evaluate the log posterior. Terms and gradients of a block that is held still are skipped."""
    position, gauge, evaluation, atoms = state
    fitted = marginal(evaluation.evidence, atoms)
    by_atom = (
        atom_gradient(evaluation.evidence, atoms, fitted) if of_atoms else np.zeros(atoms.shape)
    )
    base, by_gauge = add_base_prior(target.population, gauge, atoms, by_atom)
    if not of_items:
        return Density(fitted.value + base, position, by_atom)
    by_parameter = likelihood_gradient(target.design, evaluation, fitted.mass, fitted.marginals)
    prior, by_position = add_item_prior(
        target.design, target.item_prior, evaluation.parameters, gauge, by_parameter, by_gauge
    )
    return Density(fitted.value + base + prior, by_position, by_atom)
