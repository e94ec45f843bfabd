"""The likelihood with groups and covariates against a plain one, and its gradient."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from lib.arrays import MISSING
from lib.data.simulate import draw_scores
from lib.models.forms import as_items
from lib.models.items import MODELS, Items
from lib.models.priors import resolve_prior
from lib.sampler.evidence.regression import RegressionEvidence
from lib.sampler.evidence.responses import ResponseEvidence
from lib.sampler.items.resolution import Resolution
from lib.sampler.items.tallies import reduce_responses
from lib.sampler.moves.density import log_density
from lib.sampler.moves.state import new_state, refresh
from lib.sampler.population_prior import tabulate
from lib.sampler.regression.block import CENTRE, PIVOT, split_tail
from lib.sampler.regression.design import Design, places_of
from lib.sampler.regression.hierarchy import recentre
from lib.sampler.regression.layout import Cells
from lib.sampler.seam import marginal

ATOMS = np.array([[0.6, -0.5, np.log(0.6)], [0.3, 0.8, 0.0], [0.1, 1.5, np.log(2)]])


class Problem:
    """Weighted persons on two forms with stray blanks, in one large group and some small ones."""

    def __init__(self, model, covariate, persons=1500):
        rng = np.random.default_rng(1)
        items = as_items(6 if model == "3pl" else 9, model)
        self.scores = draw_scores(items, rng.normal(0.3, 1.5, persons), rng)
        form = np.arange(persons) < persons // 10
        self.scores[form, 4:] = MISSING
        self.scores[:, 1:][rng.random((persons, self.scores.shape[1] - 1)) < 0.005] = MISSING
        self.tops, self.weights = items.max_scores, rng.uniform(0.5, 1.5, persons)
        group = rng.choice(4, persons, p=[0.8, 0.1, 0.06, 0.04])
        columns = np.column_stack([form, rng.normal(size=persons)])[:, : 1 + covariate]
        tallies, classes = reduce_responses(self.scores, self.tops, MODELS[model], self.weights)
        design, self.profile = Design.of(group, columns, columns[:, :1], self.weights, self.weights)
        fine = Resolution(-1.4, 1.4, 112, 6, score_nodes=36, shift_spacing=0.4)
        plain = replace(ResponseEvidence.of(tallies), resolution=fine)
        cells, _ = Cells.of(self.profile, classes, self.weights)
        evidence = RegressionEvidence.of(plain, design, cells)
        evidence = replace(evidence, extent=np.array([[-1.2, -0.31], [1.2, 0.31]]))
        position = evidence.first_position(rng)
        effects, scalars = split_tail(evidence.design, position)
        effects.slopes[:], effects.spread_slopes[:] = [0.1, -0.15][: 1 + covariate], 0.02
        effects.of_groups[:], effects.log_spreads[:] = [0.1, -0.4, 0.3, 0.5], 0.1
        scalars[PIVOT], scalars[CENTRE] = 0.25, -0.3
        self.prior = tabulate(resolve_prior("focused", persons), persons)
        self.state = new_state(evidence, position, ATOMS, self.prior.most_atoms)

    def log_likelihood(self):
        return marginal(self.state.likelihood, self.state.live_atoms, self.state.fitted)

    def plain_log_likelihood(self):
        block, theta = self.state.block, np.linspace(-16, 16, 401)
        slopes, intercepts, guessing = block.parameters
        items = Items(intercepts / slopes.repeat(self.tops), slopes, guessing, self.tops)
        log_p = np.log(items.probabilities(theta).clip(1e-300))
        own = sum(np.where(y >= 0, log_p[:, i, y], 0) for i, y in enumerate(self.scores.T))
        shift, log_spread = places_of(block.design, block.effects)[self.profile].T
        pivot, spread, step = block.scalars[PIVOT], np.exp(log_spread), theta[1] - theta[0]
        mass = sum(
            w * stats.norm.pdf(theta[:, None], shift + pivot + spread * (m - pivot), spread * sd)
            for w, m, sd in zip(*ATOMS.T[:2], np.exp(ATOMS[:, 2]), strict=True)
        )
        return self.weights @ logsumexp(own, b=mass * step, axis=0)


@pytest.mark.parametrize("covariate", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_likelihood_agrees_with_plain_numpy(model, covariate):
    problem = Problem(model, covariate)
    layout = problem.state.block.sheets.layout
    assert layout.n_on_lattice < len(layout.curve), "no family had sheets of its own"
    assert (layout.n_on_lattice > 0) == covariate or model == "gpcm"
    assert problem.log_likelihood() == pytest.approx(problem.plain_log_likelihood(), abs=0.05)


@pytest.mark.parametrize("covariate", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_gradient_agrees_with_differences(model, covariate):
    """Interpolated slopes are not quite the slopes of the interpolation."""
    problem = Problem(model, covariate)
    state, start = problem.state, problem.state.position.copy()

    def density(position):
        state.position[:] = position
        refresh(state)
        return log_density(problem.prior, state, True, False)

    steps = 1e-5 * np.eye(len(start))
    differences = [(density(start + step) - density(start - step)) / 2e-5 for step in steps]
    density(start)
    assert state.work.by_position[: len(start)] == pytest.approx(differences, abs=0.3, rel=0.003)


def test_recentring_moves_nobody_and_leaves_the_prior_of_g_alone():
    problem = Problem("rasch", covariate=False)
    state, block = problem.state, problem.state.block
    before = problem.log_likelihood(), state.live_atoms[0, 1] - state.gauge[1]
    recentre(block, state)
    state.whole[-len(block.tail) :], block.tail[:] = block.tail, np.nan
    refresh(state)
    assert block.effects.of_groups @ block.groups.sizes == pytest.approx(0, abs=1e-9)
    assert block.scalars[PIVOT] == pytest.approx(state.live_atoms[:, 0] @ state.live_atoms[:, 1])
    after = problem.log_likelihood(), state.live_atoms[0, 1] - state.gauge[1]
    assert after == pytest.approx(before, abs=0.05)


@pytest.mark.parametrize("mean", [-1e4, 1e4])
def test_a_population_far_beyond_the_items_cannot_have_a_likelihood_above_one(mean):
    scores = np.full((20, 3), mean > 0, np.int8)
    tallies, classes = reduce_responses(scores, np.ones(3, np.int64), MODELS["rasch"])
    ones, none = np.ones(20), np.empty((20, 0))
    design, profile = Design.of(np.arange(20) % 2, none, none, ones, ones)
    plain = replace(ResponseEvidence.of(tallies), resolution=Resolution(-9, 9, 64, 4))
    evidence = RegressionEvidence.of(plain, design, Cells.of(profile, classes, ones)[0])
    position = evidence.first_position(np.random.default_rng(1))
    state = new_state(evidence, position, np.array([[1, mean, 8.0]]), 1)
    assert -0.1 < marginal(state.likelihood, state.live_atoms, state.fitted) <= 1e-9
