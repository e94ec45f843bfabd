"""The analysis, on tables whose effects are known because they were put there."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import lib
from lib.studies import effects
from lib.studies.simulation import Factors


def table_with(log_loss, replications=3):
    priors, summaries = ("gaussian", "focused", "broad"), ("PM", "CB", "GR", "GR, tied")
    cells = product(Factors().conditions(), range(replications), priors, summaries)
    columns = [*effects.DATA_SET, "prior", "summary"]
    table = pd.DataFrame([(*condition, *rest) for condition, *rest in cells], columns=columns)
    losses = np.exp(log_loss(table))
    return table.assign(ks=losses, msel=1 / losses, mselp=1.0).sample(frac=1, random_state=0)


def planted(t):
    flexible = (t["prior"] == "focused") & (t["shape"] != "normal")
    doublings = np.log2(t["persons"]) - np.log2([50, 100, 200, 500]).mean()
    return np.log(0.7) * (t["summary"] == "GR") + flexible * (np.log(0.8) + np.log(0.9) * doublings)


def test_planted_ratios_are_recovered():
    found = effects.published_results(table_with(planted))["value"]
    expected = {"focused-gr": 0.56, "gaussian-gr": 0.7, "primary": 0.8, "doubling": 0.9}
    expected |= {"control": 1, "trade-offs": 240, "ks-summary": 1 / 0.7, "mselp-prior": 1}
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    assert found["ks-prior"] == pytest.approx(0.8 ** (-2 / 3))


def test_a_trade_off_needs_both_wins():
    table = table_with(planted)
    table.loc[(table["persons"] == 50) & (table["prior"] == "focused"), "msel"] = 1.0
    assert effects.trade_offs(table).value == 240 - 30


def test_intervals_cover_the_truth_at_three_replications():
    rng = np.random.default_rng(0)
    means, sds = rng.normal(size=(40, 1)), rng.uniform(0.5, 1.5, size=(40, 1))
    found = [effects.over_conditions(rng.normal(means, sds, (40, 3))) for _ in range(1000)]
    covered = np.mean([one.lower < means.mean() < one.upper for one in found])
    assert covered == pytest.approx(0.95, abs=4 * np.sqrt(0.95 * 0.05 / 1000))


def test_variance_shares_of_orthogonal_terms():
    def log_loss(t):
        reliability = (t["reliability"] - 0.7) / np.sqrt(0.02)  # each term has variance 1
        model, luck = np.where(t["model"] == "rasch", 1, -1), 2 * t["replication"] - 1
        method = t["summary"].map({"PM": -1, "CB": 0, "GR": 1, "GR, tied": 50}) * np.sqrt(1.5)
        return 2 * reliability + reliability * model + np.sqrt(2) * luck + np.sqrt(3) * method

    shares = effects.variance_shares(table_with(log_loss, replications=2), "ks")
    expected = {"reliability": 0.4, "interactions": 0.1, "data set": 0.2, "method": 0.3}
    assert shares.to_dict() == pytest.approx(dict.fromkeys(effects.FACTORS, 0) | expected, abs=1e-9)


def test_length_effects_pair_the_same_data_sets():
    short = table_with(lambda t: t["replication"] + np.log(t["persons"]))
    long = short.query("persons == 200 and replication < 2").assign(ks=lambda t: t["ks"] / 1.1)
    found = effects.length_effects(short, long)
    assert found["value"].to_dict() == pytest.approx({"msel": 1, "mselp": 1, "ks": 1.1})


def test_failed_fits_are_counted_once_each():
    table = table_with(planted).assign(rhat=1.0, ess=500.0)
    table = table.assign(converged=table["replication"] == 0, mixed=table["replication"] < 2)
    counts = effects.fit_health(table)[["fits", "unconverged", "unmixed"]].sum()
    assert counts.tolist() == [1080, 720, 360]


def test_one_replication_has_no_standard_error():
    with pytest.raises(lib.InputError, match="two replications"):
        effects.over_conditions(np.ones((5, 1)))
