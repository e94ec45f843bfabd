"""The target "above average", or below."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib import cli


def by_sampling(fit, weights=None, draws=8000):
    theta = fit.draw_abilities(draws, seed=5)
    return theta - np.average(theta, axis=1, weights=weights)[:, None]


def test_of_two_units_the_one_above_average_is_the_one_above_the_other(known_league):
    fit = known_league([0.0, 1.0], [0.2, 0.7], ["a", "b"])
    above, below = (
        lib.select(fit, **{x: "average"}).persons.probability for x in ("above", "below")
    )
    assert above.tolist() == pytest.approx([fit.exceeds(*x) for x in ("ab", "ba")], abs=0.005)
    assert (above + below).tolist() == pytest.approx([1, 1])


def test_the_average_of_rates_is_taken_on_their_own_scale():
    fit = lib.fit_counts([1, 4, 20, 12, 150], cases=[100, 60, 100, 40, 200])
    gaps, found = by_sampling(fit), lib.select(fit, above="average", shortfall=True, capacity=2)
    assert found.persons.probability.tolist() == pytest.approx((gaps > 0).mean(axis=0), abs=0.017)
    assert found.persons.shortfall.tolist() == pytest.approx(gaps.clip(0).mean(axis=0), abs=0.002)
    assert found.cut.theta == pytest.approx(fit.persons().pm.mean())


def test_weights_move_the_average_and_newcomers_are_judged_by_it_after_saving(tmp_path):
    scores = pd.DataFrame(lib.simulate(120, items=10, seed=2).responses.scores).add_prefix("Q")
    weights = np.where(scores.sum(axis=1) > 5, 4.0, 1.0)
    fit = lib.fit(scores, prior="gaussian", weights=weights)
    found = lib.select(fit, below="average", cost_ratio=2)
    weighted, plain = ((by_sampling(fit, x) < 0).mean(axis=0) for x in (weights, None))
    probability = found.persons.probability.to_numpy()
    assert probability == pytest.approx(weighted, abs=0.02)
    assert np.abs(probability - plain).max() > 0.1

    fit.with_decisions(selection=found).save(tmp_path / "fit.nc")
    twins = lib.load(tmp_path / "fit.nc").score(scores)
    assert twins.probability.to_numpy() == pytest.approx(probability, abs=0.01)
    assert twins.decision.tolist() == found.persons.decision.tolist()
    alone = fit.score(scores[:1], selection=found).probability[0]
    assert alone == pytest.approx(twins.probability[0], abs=1e-3)


@pytest.mark.parametrize("units", [2, 5, 200])
def test_units_with_the_same_data_give_no_discoveries(units):
    for fit in (
        lib.fit_estimates([3.0] * units, [0.5] * units),
        lib.fit_counts([2] * units, cases=[100] * units),
    ):
        assert [lib.select(fit, **{x: "average"}, fdr=0.3).places for x in ("above", "below")] == [
            0,
            0,
        ]


def test_the_command_takes_the_word_and_refuses_others(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("id,estimate,se\na,1,.1\nb,2,.1\nc,9,.1\n")
    line = ["league", f"{tmp_path}/a.csv", "--out", f"{tmp_path}/out", "--below"]
    assert cli.main([*line, "Average"]) == 0
    assert "2 selected" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        cli.main([*line, "mean"])
    assert 'a number or "average"' in capsys.readouterr().err
