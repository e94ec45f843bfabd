import numpy as np
import pytest

from lib.sampler.atom_dynamics import atom_masses
from lib.sampler.hamiltonian import Trajectory, hamiltonian_move
from lib.sampler.metric import curvature, whitening
from lib.sampler.state import moved_to


@pytest.mark.parametrize(("items", "atoms"), [(1, 0), (0, 1), (1, 1)])
def test_energy_error_falls_with_the_square_of_the_step(problem, items, atoms):
    """A force that is not the gradient of the energy leaves an error at any step size."""
    _, _, target, state = problem("2pl", score_nodes=500)
    matrix = whitening(curvature(target, state, affine=not atoms))
    masses = atom_masses(target.population, 1.5, 1.0, 0.4)

    def worst_error(n_steps):
        step = 0.3 / n_steps
        path = Trajectory(n_steps, items * step, atoms * step, matrix, masses, False)
        copies = [moved_to(target.design, state.evaluation.evidence.grid, state) for _ in range(12)]
        streams = np.random.default_rng(0).spawn(12)
        return -np.log(
            min(
                hamiltonian_move(target, copy, path, rng)
                for copy, rng in zip(copies, streams, strict=True)
            )
        )

    assert worst_error(80) <= worst_error(8) / 50 + 1e-5
