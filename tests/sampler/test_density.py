"""The fast log posterior against a plain one, and its gradients against differences."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from lib.models.items import MODELS, Items
from lib.sampler.evidence.units import UnitEvidence
from lib.sampler.moves.density import log_density
from lib.sampler.moves.state import copied, displace, refresh
from lib.sampler.seam import Marginal, atom_gradient, marginal
from lib.sampler.units.model import UnitModel


def log_likelihood(state):
    return marginal(state.likelihood, state.live_atoms, state.fitted)


def state_at(target, like, position, atoms):
    state = copied(target.evidence, like)
    state.position[:], state.live_atoms[:] = position, atoms
    refresh(state)
    return state


def on_prior_scale(state, max_scores):
    slopes, intercepts, guessing = state.block.parameters
    scale, shift = state.gauge
    steps = (intercepts / np.repeat(slopes, max_scores) - shift) / scale
    weights, means, log_sds = state.live_atoms.T
    items = Items(steps, slopes * scale, guessing, max_scores)
    return items, weights, (means - shift) / scale, np.exp(log_sds) / scale


def plain_log_likelihood(scores, items, weights, means, sds):
    theta = np.linspace(-45, 45, 1801)
    log_p = np.log(items.probabilities(theta).clip(1e-300))
    by_person = sum(np.where(y >= 0, log_p[:, i, y], 0) for i, y in enumerate(scores.T))
    mass = stats.norm.pdf(theta[:, None], means, sds) @ weights * (theta[1] - theta[0])
    return logsumexp(by_person, b=mass[:, None], axis=0).sum()


def jacobian(function, at, nudge=1e-5):
    return np.array(
        [
            (function(at + step) - function(at - step)) / (2 * nudge)
            for step in nudge * np.eye(len(at))
        ]
    )


@pytest.mark.parametrize("model", MODELS)
def test_likelihood_agrees_with_plain_numpy(problem, model):
    scores, max_scores, target, state = problem(model)
    if model in ("2pl", "gpcm"):
        assert state.block.tallies.row_start[-1] < len(state.block.tallies.sizes), (
            "nothing was interpolated"
        )
    plain = plain_log_likelihood(scores, *on_prior_scale(state, max_scores))
    assert log_likelihood(state) == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize("model", MODELS)
def test_prior_is_the_stated_one_times_a_numerical_jacobian(problem, model):
    """Differences between states remove the normalising constants."""
    _, max_scores, target, state = problem(model, persons=40)
    size = len(state.position)

    def at(point):
        atoms = np.column_stack([state.live_atoms[:, 0], point[size:].reshape(-1, 2)])
        return state_at(target, state, point[:size], atoms)

    def stated(point):
        items, _, means, sds = on_prior_scale(at(point), max_scores)
        parts = [(items.steps, stats.norm(0, 3**0.5)), (means, stats.norm(0, 2**0.5))]
        parts.append((sds**2, stats.invgamma(2.01, scale=1.01)))
        if MODELS[model].has_slopes:
            parts.append((items.discrimination, stats.lognorm(0.5**0.5, scale=np.exp(0.5))))
        if MODELS[model].has_guessing:
            parts.append((items.guessing, stats.beta(4, 12)))
        return parts

    def discrepancy(point):
        change = jacobian(lambda p: np.concatenate([x for x, _ in stated(p)]), point)
        plain = sum(law.logpdf(x).sum() for x, law in stated(point)) + np.linalg.slogdet(change)[1]
        here = at(point)
        return log_density(target.prior, here, True, False) - log_likelihood(here) - plain

    point = np.append(state.position, state.live_atoms[:, 1:])
    other = point + np.random.default_rng(1).normal(0.1, 0.3, len(point))
    assert discrepancy(other) == pytest.approx(discrepancy(point), abs=1e-5)


@pytest.mark.parametrize("prior", ["broad", "adaptive"])
@pytest.mark.parametrize("model", MODELS)
def test_gradients_agree_with_finite_differences(problem, model, prior):
    _, _, target, state = problem(model, score_nodes=500, prior=prior)
    assert_gradients(target, state, atol=1e-5)


def test_an_atom_narrower_than_its_cell_gains_nothing_on_a_node(problem):
    _, _, target, state = problem("rasch", prior="adaptive")
    state.atoms[0, 2] = np.log(0.03)  # a fifth of its cell
    assert_gradients(target, state, atol=1e-4)
    edges, nodes = state.likelihood.grid
    for mean in (nodes[60], edges[60]):
        state.atoms[0, 1] = mean
        log_likelihood(state)
        assert state.fitted.shares[0].sum() == pytest.approx(1, abs=0.002)


def test_interpolated_gradients_agree_within_the_error_of_interpolation(problem):
    """The gradient interpolates posterior means, so it is not the slope of the interpolant."""
    _, _, target, state = problem("gpcm")
    assert_gradients(target, state, atol=1e-2)


def assert_gradients(target, state, atol):
    def by_step(step):
        moved = state_at(target, state, state.position, state.live_atoms)
        displace(moved, step)
        return log_density(target.prior, moved, True, True)

    def by_atom(flat):
        moved = state_at(target, state, state.position, flat.reshape(-1, 3))
        return log_density(target.prior, moved, True, False)

    log_density(target.prior, state, True, True)
    work = state.work
    np.testing.assert_allclose(work.by_position, jacobian(by_step, 0 * work.step), atol=atol)
    expected = jacobian(by_atom, state.live_atoms.ravel())
    np.testing.assert_allclose(work.by_atom[:3].ravel(), expected, atol=atol)


def test_league_likelihood_and_gradient():
    rng = np.random.default_rng(0)
    estimates, variances = rng.normal(size=30), rng.uniform(0.01, 2, 30)
    evidence = UnitEvidence(UnitModel.normal(estimates, np.sqrt(variances))).workspace()[0]
    atoms = np.array([[0.7, -0.3, -3.0], [0.3, 1.0, 0.2]])

    def plain(flat):
        weights, means, log_sds = flat.reshape(-1, 3).T
        sds = np.sqrt(variances[:, None] + np.exp(2 * log_sds))
        return np.log(stats.norm.pdf(estimates[:, None], means, sds) @ weights).sum()

    fitted, gradient = Marginal.blank(evidence, 2), np.empty((2, 3))
    assert marginal(evidence, atoms, fitted) == pytest.approx(plain(atoms))
    atom_gradient(evidence, atoms, fitted, gradient)
    np.testing.assert_allclose(gradient.ravel(), jacobian(plain, atoms.ravel()), atol=1e-6)
