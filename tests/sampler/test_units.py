"""A league's block and its stand-ins, against the model written out in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from lib.data.case_mix import Covariates
from lib.data.counts import Counts
from lib.likelihoods.counted import prepare_events
from lib.likelihoods.precision import by_intake, dependent
from lib.models.priors import SIZE_PRIOR
from lib.sampler.evidence.units import SlopePrior, UnitEvidence
from lib.sampler.gauge import Gauge
from lib.sampler.seam import Marginal, atom_gradient, block_gradient, marginal, move_to

ATOMS = np.array([[0.7, -0.3, -2.0], [0.25, 0.6, -0.5], [0.05, 2.0, -3.0]])


def hospitals(count, covariates=0):
    rng = np.random.default_rng(0)
    n = np.ceil(np.exp(rng.normal(5, 1, count)))
    y = rng.binomial(n.astype(int), expit(rng.normal(-3, 0.4, count)))
    x = Covariates(rng.normal(size=(count, covariates)), tuple("ab")[:covariates])
    table, mix, scale, _ = prepare_events(Counts(np.arange(count), y, y, n, True, x), None)[0]
    units = by_intake(dependent(table.units), np.ones(covariates), scale)
    return UnitEvidence(units, scale, SlopePrior.of(mix))


def written_out(evidence, position, atoms):
    units, scale, (mean, factor) = evidence.units, evidence.scale, evidence.slopes
    (beta, gamma), z = SIZE_PRIOR.slopes(position[:2]), units.z[:, None, None]
    centres, sds, areas = np.moveaxis(units.curves, 2, 0)[..., None]
    shifts = (units.means @ (mean + factor @ position[3:]))[:, None, None]
    lifts = beta * z + SIZE_PRIOR.slopes(position[2:3])[0] * units.intakes[:, None, None]
    means = units.origin + scale * (lifts + np.exp(gamma * z) * atoms[:, 1])
    spreads = np.hypot(sds, scale * np.exp(gamma * z + atoms[:, 2]))
    terms = scale * areas * atoms[:, 0] * stats.norm.pdf(centres - shifts, means, spreads)
    return np.log(terms.sum(axis=(1, 2))).sum()


def sampled(evidence, position, atoms):
    likelihood, block = evidence.workspace()
    fitted, by_atom, by_position = Marginal.blank(likelihood, 3), 0 * atoms, 0 * position
    move_to(block, position)
    value = marginal(likelihood, atoms, fitted)
    atom_gradient(likelihood, atoms, fitted, by_atom)
    block_gradient(block, fitted, Gauge(1.0, 0.0), Gauge(0.0, 0.0), by_position)
    return value, np.append(by_position + position, by_atom)


def test_the_likelihood_and_its_gradient():
    evidence, point = hospitals(30, covariates=2), np.append([1.2, -1.4, 0.9, 0.1, -0.05], ATOMS)

    def plain(flat):
        return written_out(evidence, flat[:5], flat[5:].reshape(3, 3))

    value, gradient = sampled(evidence, point[:5], ATOMS)
    steps = 1e-6 * np.eye(len(point))
    assert value == pytest.approx(plain(point))
    wanted = [(plain(point + step) - plain(point - step)) / 2e-6 for step in steps]
    assert gradient == pytest.approx(wanted, rel=1e-5, abs=1e-5)


def test_stand_ins_move_the_posterior_by_a_sliver_of_its_sd():
    """The error in a gradient, over the root of the information, is that shift in SDs."""
    evidence, position = hospitals(3000), np.array([0.5, 0.5])
    everybody = replace(evidence, units=replace(evidence.units, simple=np.zeros(3000, bool)))
    assert 3 * evidence.workspace()[0].shape[0] < everybody.workspace()[0].shape[0]
    found, wanted = (sampled(each, position, ATOMS)[1] for each in (evidence, everybody))
    shifted = sampled(everybody, position, ATOMS + [0, 1e-4, 0])[1]
    means = slice(3, None, 3)
    information = abs((shifted - wanted)[means].sum()) / 1e-4
    assert abs((found - wanted)[means].sum()) / np.sqrt(information) < 0.02
    assert found == pytest.approx(wanted, rel=0.01, abs=0.3)
