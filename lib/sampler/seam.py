"""What a kind of evidence gives the sampler, which knows nothing else about it.

The compiled moves see two named tuples. A *likelihood* says what the data make of G. A *block*
holds the parameters that the evidence has of its own, such as a test's items, and keeps the
likelihood up to date with their *position*. Each registers its kernels with the generic functions
below. The choice between kinds is made when a kernel is compiled, so it costs nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from lib.arrays import FloatArray
from lib.jit import bare_kernel, generic
from lib.sampler.draws import Draws
from lib.sampler.gauge import Gauge

Reported = TypeVar("Reported", bound=Draws, covariant=True)


class Likelihood(Protocol):
    """The log likelihood is a sum over rows, each an integral against G that is taken at nodes."""

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and of nodes."""


class Marginal(NamedTuple):
    """The by-products of an integration, which gradients reuse. A kind may leave some unused."""

    shares: FloatArray  # (atom, node): what each atom, at weight one, puts on each node
    mass: FloatArray  # by node: the shares, weighted
    marginals: FloatArray  # by row
    pull: FloatArray  # by node: the slope of the log likelihood in `mass`

    @classmethod
    def blank(cls, likelihood: Likelihood, most_atoms: int) -> "Marginal":
        """Room to integrate this likelihood."""
        n_rows, n_nodes = likelihood.shape
        shares = np.empty((most_atoms, n_nodes))
        return cls(shares, np.empty(n_nodes), np.empty(n_rows), np.empty(n_nodes))


@generic
def write_shares(likelihood: Likelihood, atoms: FloatArray, shares: FloatArray) -> None:
    """Write the part of the integrals that depends on the atoms' means and SDs."""
    raise NotImplementedError


@generic
def integrate(likelihood: Likelihood, atoms: FloatArray, fitted: Marginal) -> float:
    """Return the log likelihood, for shares that are up to date."""
    raise NotImplementedError


@generic
def atom_gradient(
    likelihood: Likelihood, atoms: FloatArray, fitted: Marginal, gradient: FloatArray
) -> None:
    """Write the gradient in each atom's weight, mean and log SD."""
    raise NotImplementedError


@generic
def move_to(block: tuple, position: FloatArray) -> Gauge:
    """Bring the block and its likelihood up to date with the position, and return the gauge."""
    raise NotImplementedError


@generic
def block_gradient(
    block: tuple, fitted: Marginal, gauge: Gauge, by_gauge: Gauge, gradient: FloatArray
) -> float:
    """Return the block's log prior, and write the log posterior's gradient in the position.

    `by_gauge` is the gradient of the prior on G in the gauge.
    """
    raise NotImplementedError


@generic
def own_moves(
    block: tuple, prior: tuple, state: tuple, level: float, rng: np.random.Generator
) -> float:
    """Move the end of the position, which `Hints.held` keeps out of the trajectories.

    `level` is the log likelihood, and the new one is returned.
    """
    raise NotImplementedError


@bare_kernel
def no_moves(
    block: tuple, prior: tuple, state: tuple, level: float, rng: np.random.Generator
) -> float:
    """The `own_moves` of a block that holds nothing back."""
    return level


@bare_kernel
def marginal(likelihood: Likelihood, atoms: FloatArray, fitted: Marginal) -> float:
    """Integrate the likelihood against G, and return its log."""
    write_shares(likelihood, atoms, fitted.shares)
    return integrate(likelihood, atoms, fitted)


class EmptyBlock(NamedTuple):
    """The block of evidence that has no parameters of its own."""

    size: int = 0


@move_to.register(EmptyBlock)
@bare_kernel
def _stay(block: EmptyBlock, position: FloatArray) -> Gauge:
    return Gauge(1.0, 0.0)


@block_gradient.register(EmptyBlock)
@bare_kernel
def _no_gradient(
    block: EmptyBlock, fitted: Marginal, gauge: Gauge, by_gauge: Gauge, gradient: FloatArray
) -> float:
    return 0.0


own_moves.register(EmptyBlock)(no_moves)


class Hints(NamedTuple):
    """Rough facts from which chains are started and first tuned.

    Only the total of `sizes` affects the posterior: the prior on G takes it as the sample size.
    """

    values: FloatArray  # crude estimates of θ
    sizes: FloatArray  # how many persons each stands for
    error_variance: float  # a typical person's
    # A little past a quarter turn, so that successive draws are slightly anticorrelated.
    trajectory_length: float = 2.2
    loose: bool = False  # whether the data pin G's shape only loosely
    entangled: bool = False  # whether that shape and the block lean on each other
    held: int = 0  # the coordinates at the end of the position that only `own_moves` changes


class Evidence(Protocol[Reported]):
    """One set of data, as the code that starts and runs chains sees it."""

    @property
    def has_scale(self) -> bool:
        """Whether θ has a natural unit, such as the logit. If not, G floats under every prior.

        Either way, the priors and the starting points take θ to be within a few units of zero.
        """

    @property
    def hints(self) -> Hints:
        """Where to start, and how to tune at first."""

    def first_position(self, rng: np.random.Generator) -> FloatArray:
        """A dispersed starting point for the block; empty if there is none."""

    def workspace(self) -> tuple[Likelihood, tuple]:
        """A likelihood and a block for one chain to work in."""

    def refined(self, visited: Sequence[tuple[FloatArray, FloatArray]], floats: bool) -> Self:
        """The same with finer numerics, if these positions and atoms need them; or else itself.

        `floats` says whether the prior lets G shrink to a point.
        """

    def reported(self, positions: FloatArray, population: Draws) -> Reported:
        """One chain's draws on the reporting scale, from its positions and working-scale G."""
