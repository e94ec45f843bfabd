from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lib
from lib.comparison.sensitivity import CONTRASTS, REFERENCE
from lib.comparison.tasks import task_seed

SHORT = {"chains": 2, "draws": 100, "warmup": 60}


@pytest.fixture(scope="module")
def frame():
    scores = lib.simulate(150, "skewed", items=14, seed=3).responses.scores.astype(float)
    scores[4] = np.nan
    return pd.DataFrame(scores).add_prefix("Q")


@pytest.fixture(scope="module")
def result(frame):
    return lib.sensitivity(frame, **SHORT)


def test_each_column_is_its_prior_and_summary(frame, result):
    assert result.estimates.shape == (149, 9) and "5" not in result.estimates.index
    for prior in ("gaussian", "focused"):
        persons = lib.fit(frame, prior=prior, seed=9, **SHORT).persons().drop(index=4)
        for summary, column in {"PM": "pm", "CB": "cb", "GR": "gr_spread"}.items():
            gaps = result.estimates.sub(persons[column].to_numpy(), axis=0).abs().mean()
            assert gaps[prior, summary] < 0.02
            assert gaps[prior].idxmin() == summary


def test_the_four_contrasts_change_what_they_say(result):
    pairs = result.verdicts.index.to_frame(index=False)
    assert pairs["contrast"].value_counts().to_dict() == {"K1": 8, "K2": 3, "K3": 3, "K4": 3}
    priors = {"K2": ("gaussian", "focused"), "K3": ("gaussian",) * 2, "K4": ("focused", "broad")}
    for name, first, second in CONTRASTS:
        if name == "K1":
            assert first == ("gaussian", "PM") != second
        else:
            assert (first[0], second[0]) == priors[name]
            assert (first[1] == second[1]) == (name != "K3")


def test_a_contrast_is_in_reference_units_and_net_of_its_alternatives_seeds(result):
    keys = ["contrast", "alternative", "statistic"]
    row = result.contrasts.set_index(keys).sort_index().loc["K4", "Broad + CB", "median_move"]
    sets, again = result.estimates, result.scores(("broad", "CB"), run=1)
    unit = sets["gaussian", "PM"].std()
    contrast = (sets["broad", "CB"] - sets["focused", "CB"]).abs().median() / unit
    floor = (sets["broad", "CB"] - again).abs().median() / unit
    assert floor > 0
    assert row[["value", "seeds", "net"]].tolist() == pytest.approx(
        [contrast, floor, contrast - floor]
    )


def test_only_the_lottery_of_gr_changes_ranks_on_a_rasch_form(result):
    changed = result.verdicts.query("F3 != 'immaterial'").index
    assert len(changed) and changed.get_level_values("alternative").str.endswith("GR").all()
    ranks = result.tied().contrasts.query("family == 'F3'")
    assert ranks[["distance", "seeds"]].max().max() < 1e-12


def test_the_draws_estimator_shares_no_noise_between_arms(frame):
    noisy = lib.sensitivity(frame, estimator="draws", **SHORT)
    noise = noisy.estimates.groupby(frame.drop(index=4).sum(axis=1).to_numpy()).transform(
        lambda column: column - column.mean()
    )
    assert abs(noise["gaussian", "PM"].corr(noise["focused", "PM"])) < 4 / np.sqrt(149)
    assert noisy.compare(REFERENCE, ("focused", "PM")).table.at["share_moved", "seeds"] > 0.2


@pytest.mark.parametrize("change", [lambda pm: pm + 0.5, lambda pm: pm * 1.5, lambda pm: pm / 1.5])
def test_the_audit_finds_an_arm_on_another_scale(result, change):
    outcome = result.outcomes["broad", 0]
    exact = outcome.estimates["exact"]
    moved = replace(outcome, estimates={"exact": replace(exact, pm=change(exact.pm))})
    broken = replace(result, outcomes=result.outcomes | {("broad", 0): moved})
    assert result.audit["aligned"].all()
    assert broken.audit["aligned"].tolist() == [True, True, False]


def test_noise_common_to_both_methods_cancels(result):
    outcome = result.outcomes["gaussian", 0]
    exact = outcome.estimates["exact"]
    again = replace(outcome, estimates={"exact": replace(exact, pm=exact.pm + 1, cb=exact.cb + 1)})
    shifted = replace(result, outcomes=result.outcomes | {("gaussian", 1): again})
    assert shifted.noise(REFERENCE, ("gaussian", "CB")) == pytest.approx(0, abs=1e-12)
    expected = 1 / np.sqrt(2) / np.nanstd(exact.pm, ddof=1)
    assert shifted.noise(REFERENCE, ("gaussian", "GR")) == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [{}, {"bundles": None}, {"bundles": {"want": "S?Want*"}, "retest": 0.6}]
)
def test_the_fits_treat_bundles_and_retest_as_a_single_fit_does(options):
    responses = lib.datasets.load("verbal_aggression")
    options = options | {"chains": 1, "draws": 20, "warmup": 20}
    found = lib.sensitivity(responses, **options).scores(REFERENCE)
    seed = task_seed(1, "gaussian", 0)
    alone = lib.fit(responses, prior="gaussian", seed=seed, on_unconverged="keep", **options)
    assert found == pytest.approx(alone.estimates().pm)


def test_persons_who_all_tie_are_explained():
    same = lib.Responses.unchecked(np.eye(4, dtype=np.int8).repeat(3, axis=0))
    with pytest.raises(lib.InputError, match="same score"):
        lib.sensitivity(same, chains=1, draws=20, warmup=20)


def test_short_chains_are_kept_and_announced_first(result):
    assert not result.converged and repr(result).startswith("NOT CONVERGED")


@pytest.mark.parametrize(
    "options, message",
    [({"estimator": "draw"}, "draws"), ({"cuts": []}, "cuts"), ({"seed": -1}, "seed")],
)
def test_bad_options_are_explained(frame, options, message):
    with pytest.raises(lib.InputError, match=message):
        lib.sensitivity(frame, **options)


def test_arms_with_one_inner_score_do_not_differ_in_spread():
    result = lib.sensitivity(lib.simulate(300, items=2).responses, chains=1, draws=50)
    assert result.audit.inner_sd_ratio.tolist() == [1, 1, 1]


def test_what_is_stated_of_the_forms_reaches_the_fits(frame):
    with pytest.raises(lib.InputError, match="needs several forms"):
        lib.sensitivity(frame, forms="different", **SHORT)
