"""The book's models in PyMC, sampled by nutpie, with one θ per person or θ integrated out.

Usage: python pymc_nutpie.py JOBS.csv. `side_by_side.py` writes the jobs and reads the results.

The priors are the book's, rewritten exactly so that the likelihood sees only the reporting scale.
With g the geometric mean of the slopes and b̄ the mean difficulty, independent normal priors split
into a prior for the mean and a zero-sum normal for the rest. That spares NUTS the two ridges of
the unconstrained model. The likelihood uses the sufficient statistic t = Σ λ_i y_i.
"""

import contextlib
import sys
import time

import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

STICKS = 15
WARMUP = 200
SPACING = 0.4
NODES = np.linspace(-8, 8, 41)


def items(n_items, has_slopes):
    """Difficulties and slopes on the reporting scale, with that scale's origin and unit."""
    slope, unit = pt.ones(n_items), 1.0
    if has_slopes:
        unit = pm.LogNormal("unit", 0.5, np.sqrt(0.5 / n_items))
        log_slope = pm.ZeroSumNormal("log_slope", np.sqrt(0.5), shape=n_items)
        slope = pt.exp(log_slope)
    origin = -unit * pm.Normal("mean_difficulty", 0, np.sqrt(3 / n_items))
    difficulty = pm.ZeroSumNormal("difficulty", np.sqrt(3) * unit, shape=n_items)
    return difficulty, slope, origin, unit


def population(job, origin, unit):
    """The weights, means and SDs of G's atoms on the reporting scale."""
    if job.prior == "gaussian":
        weights, atoms, spread = pt.ones(1), 1, np.sqrt(3)
    else:
        alpha = pm.Gamma("alpha", job.shape, job.rate)
        # Beta(1, α) breaks by inversion, which takes out the funnel between them and α.
        log_left = pt.log(pm.Uniform("breaks", shape=STICKS - 1)).cumsum() / alpha
        left = pt.concatenate([pt.ones(1), pt.exp(log_left), pt.zeros(1)])
        weights, atoms, spread = left[:-1] - left[1:], STICKS, np.sqrt(2)
    means = pm.Normal("means", origin, spread * unit, shape=atoms)
    variances = pm.InverseGamma("variances", 2.01, 1.01 * unit**2, shape=atoms)
    return weights, means, pt.sqrt(variances)


def density(x, weights, means, sds):
    z = (x[:, None] - means) / sds
    return pt.exp(-(z**2) / 2) @ (weights / sds) / np.sqrt(2 * np.pi)


def log_normaliser(theta, difficulty, slope):
    return pt.softplus(slope * (theta[:, None] - difficulty)).sum(axis=1)


def per_person(scores, job, difficulty, slope, atoms):
    theta = pm.Flat("theta", shape=len(scores))
    if job.prior == "gaussian":
        prior = pm.logp(pm.Normal.dist(atoms[1][0], atoms[2][0]), theta)
    else:
        prior = pt.log(density(theta, *atoms))
    statistic = scores.sum(axis=1) if job.model == "rasch" else pt.dot(scores, slope)
    return (prior + statistic * theta - log_normaliser(theta, difficulty, slope)).sum()


def integrated(scores, job, difficulty, slope, atoms):
    if job.model == "rasch":
        statistic, counts = np.unique(scores.sum(axis=1), return_counts=True)
    else:
        patterns, counts = np.unique(scores, axis=0, return_counts=True)
        statistic = pt.dot(patterns, slope)
    weights, means, sds = atoms
    # The end nodes also stand for the tails beyond them.
    reach = NODES[-1] + SPACING / 2
    tails = pt.erfc((reach + pt.stack([means, -means])) / sds / np.sqrt(2)) @ weights / 2
    ends = np.eye(len(NODES))[:, [0, -1]]
    mass = SPACING * density(NODES, *atoms) + pt.dot(ends, tails)
    joint = pt.exp(statistic[:, None] * NODES - log_normaliser(NODES, difficulty, slope))
    return (counts * pt.log(joint @ mass)).sum()


def build(job):
    scores = np.loadtxt(job.scores, delimiter=",")
    formulation = {"nutpie, θ per person": per_person, "nutpie, θ integrated": integrated}
    with pm.Model() as model:
        difficulty, slope, origin, unit = items(scores.shape[1], job.model == "2pl")
        atoms = population(job, origin, unit)
        persons = formulation[job.sampler](scores, job, difficulty, slope, atoms)
        pm.Potential("likelihood", persons - (scores.sum(axis=0) * slope * difficulty).sum())
        reported = [difficulty, slope] if job.model == "2pl" else [difficulty]
        pm.Deterministic("reported", pt.concatenate(reported))
    return model


def sample(compiled, seconds):
    """One chain, stopped by the clock. Returns its draws after warm-up and its CPU seconds."""
    start = time.process_time()
    sampler = nutpie.sample(
        compiled, chains=1, tune=WARMUP, draws=1_000_000, seed=1, progress_bar=False, blocking=False
    )
    trace = None
    while trace is None and time.process_time() - start < seconds:
        with contextlib.suppress(TimeoutError):
            trace = sampler.wait(timeout=0.1)
    spent = time.process_time() - start
    trace = sampler.abort() if trace is None else trace
    return trace.posterior["reported"].values[0] if "posterior" in trace else [], spent


for job in pd.read_csv(sys.argv[1]).itertuples():
    start = time.process_time()
    compiled = nutpie.compile_pymc_model(build(job), var_names=["reported"])
    compiling = time.process_time() - start
    draws, sampling = sample(compiled, job.seconds)
    np.savetxt(job.draws, draws, delimiter=",")
    print("finished", job.draws, compiling, sampling, sep="\t", flush=True)
