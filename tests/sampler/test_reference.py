"""Agreement with an independent implementation, which samples one θ per person in NIMBLE."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lib
from lib.sampler.run.diagnostics import mcse_mean

REFERENCE = pd.read_csv(Path(__file__).with_name("dpmirt_posteriors.csv"), comment="#")
CASES = dict(list(REFERENCE.groupby(["data", "model", "prior"])))
PRIORS = {"gaussian": "gaussian", "dp": lib.DirichletProcess(shape=1, rate=3)}


def our_summaries(fit, item_order):
    """Mean, SD and Monte Carlo error, labelled as the reference labels them."""
    rows = {}
    for quantity in ("difficulty", "discrimination")[: 1 + fit.model.has_slopes]:
        draws = fit.posterior[quantity].to_numpy()
        values = zip(draws.mean(axis=(0, 1)), draws.std(axis=(0, 1)), mcse_mean(draws), strict=True)
        rows |= {(quantity, item): v for item, v in zip(fit.responses.items, values, strict=True)}
    scores = fit.responses.scores[:, [fit.responses.items.index(item) for item in item_order]]
    found = fit.averages
    for answers, c in zip(scores, fit.classes, strict=True):
        pattern = "".join(map(str, answers))
        label = f"pattern {pattern}" if fit.model.has_slopes else f"score {answers.sum()}"
        rows["theta", label] = found.mean[c], np.sqrt(found.variance[c]), found.mcse[c]
    return pd.DataFrame(rows, index=["mean", "sd", "mcse"]).T


def side_by_side(data, model, prior):
    theirs = CASES[data, model, prior].set_index(["quantity", "of"])
    responses = lib.datasets.load(data)
    fit = lib.fit(responses, model, PRIORS[prior], draws=2000, limits=None, bundles=None)
    return theirs, our_summaries(fit, theirs.loc["difficulty"].index).loc[theirs.index]


@pytest.mark.parametrize("case", CASES, ids="-".join)
def test_posterior_agrees_with_dpmirt(case):
    theirs, ours = side_by_side(*case)
    error = np.hypot(theirs.mcse, ours.mcse)
    z = (ours["mean"] - theirs["mean"]) / error
    assert z.abs().max() < 4, z[z.abs() >= 4]

    # An SD is about as precise as a mean, but for the long tails that the prior gives to extremes.
    items = theirs.drop("theta", level="quantity").index
    assert ((ours.sd - theirs.sd) / error)[items].abs().max() < 4
    assert (ours.sd / theirs.sd)["theta"].median() == pytest.approx(1, abs=0.03)
