from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, rankdata

import lib
from lib.errors import InputError
from lib.fits.core import Settings
from lib.fits.item import Fit
from lib.models.items import Items
from lib.posterior.population import standard_scale

HEADER = (
    "id status n_answered raw_score pm psd median cb cb_joint gr gr_spread rank_mean rank_sd "
    "rank_lower rank_upper percentile_mean percentile_sd percentile_lower percentile_upper"
)
COLUMNS = HEADER.split()


def with_responses(fit, responses=None, scale="reporting", **changes):
    responses = replace(fit.responses if responses is None else responses, **changes)
    return Fit(responses, fit.model, fit.prior, fit.draws, Settings(scale=scale))


@pytest.fixture(scope="module")
def rasch(written_fit):
    return written_fit(draws=20).fit


def test_one_rasch_form_orders_every_summary_by_raw_score(rasch):
    found = rasch.persons()
    assert list(found) == COLUMNS
    by_score = found.drop(columns=["id", "status", "gr_spread"]).groupby("raw_score")
    assert (by_score.nunique() == 1).all(axis=None)
    ordered = ["pm", "median", "cb", "cb_joint", "gr", "rank_mean"]
    assert (by_score.first()[ordered].diff().iloc[1:] > 0).all(axis=None)
    assert found.sort_values("gr_spread").raw_score.is_monotonic_increasing
    assert found.groupby("raw_score").gr_spread.transform("mean").to_numpy() == pytest.approx(
        found.gr.to_numpy()
    )
    assert found.percentile_upper.to_numpy() == pytest.approx(found.rank_upper.to_numpy() / 2)


@pytest.mark.parametrize(("model", "missing"), [("rasch", 0), ("2pl", 0), ("2pl", 0.05)])
def test_shuffling_the_rows_changes_nobody_s_result(model, missing, written_fit):
    fit, order = written_fit(model, missing=missing).fit, np.random.default_rng(0).permutation(200)
    shuffled = with_responses(fit, fit.responses.take(order)).persons()
    expected = fit.persons().iloc[order].reset_index(drop=True)
    pd.testing.assert_frame_equal(shuffled, expected, check_exact=True)


def test_the_lottery_key_moves_only_gr_spread(rasch):
    first, second = rasch.persons(), rasch.persons(lottery_key="another")
    assert first.columns[(first != second).any()].tolist() == ["gr_spread"]
    assert sorted(first.gr_spread) == sorted(second.gr_spread)


@pytest.mark.parametrize("estimator", ["exact", "draws"])
def test_an_absent_person_keeps_a_row_but_takes_no_rank(rasch, estimator):
    scores = rasch.responses.scores.copy()
    scores[0], scores[1], scores[2], scores[3, 2:] = -1, 0, 1, -1
    scores[2, 0] = -1
    found = with_responses(rasch, scores=scores).persons(estimator=estimator)
    assert found.status[:4].tolist() == ["no_answers", *["extreme_score"] * 2, "few_answers"]
    assert found.iloc[0, 4:].isna().all() and found.iloc[1:].notna().all(axis=None)
    assert found.rank_mean.sum() == pytest.approx(199 * 200 / 2)
    assert found.percentile_mean.mean() == pytest.approx(100 * 100 / 199)


def test_the_input_s_columns_follow_and_none_is_lost(rasch):
    extras = pd.DataFrame({"class": "7b", "status": "new", "status_input": 1}, index=range(200))
    found = with_responses(rasch, extras=extras).persons()
    assert list(found)[len(COLUMNS) :] == ["class", "status_input", "status_input_input"]
    assert found.iloc[0, -3:].tolist() == ["7b", "new", 1]


def test_editing_the_table_does_not_edit_the_fit(rasch):
    first, edited = rasch.persons().copy(), rasch.persons()
    edited.loc[0, ["raw_score", "pm", "rank_mean", "status"]] = [-5, 99.0, 0.0, "edited"]
    pd.testing.assert_frame_equal(rasch.persons(), first)


def test_only_full_marks_on_every_answered_item_make_a_perfect_score(written_fit):
    fit = written_fit("pcm").fit
    scores, tops = fit.responses.scores.copy(), fit.responses.max_scores
    scores[:3] = tops
    scores[1, 0], scores[2, tops.argmax()] = -1, tops.max() - 1
    assert with_responses(fit, scores=scores).status[:3].tolist() == ["extreme_score"] * 2 + ["ok"]


def test_weak_ranks_are_pointed_out(rasch, written_fit):
    assert rasch.cautions == ()
    assert "a single rank says little" in written_fit(items=4).fit.cautions[0]


def test_the_two_percentiles(rasch):
    found = rasch.percentiles()
    assert found.p_hat.to_numpy() == pytest.approx(rankdata(rasch.responses.raw_score) / 2)
    assert found.p_bar.to_numpy() == pytest.approx(rasch.persons().percentile_mean.to_numpy())


def test_one_person_against_another(rasch, brute_force):
    theta, raw = brute_force(rasch, 500).reshape(-1, 200), rasch.responses.raw_score
    (a, b), c = np.flatnonzero(raw == 9)[:2], np.flatnonzero(raw == 7)[0]
    assert rasch.exceeds(a + 1, c + 1) == pytest.approx(
        (theta[:, a] > theta[:, c]).mean(), abs=0.02
    )
    assert (rasch.exceeds(a + 1, b + 1), rasch.exceeds(a + 1, a + 1)) == (0.5, 0)


def test_plausible_values_restore_the_spread(rasch):
    values, found = rasch.draw_abilities(400, seed=3), rasch.persons()
    assert values.shape == (400, 200)
    assert np.abs((values.mean(axis=0) - found.pm) / found.psd).max() < 4.5 / 20
    assert values.var(axis=1, ddof=1).mean() == pytest.approx(found.cb_joint.var(), rel=0.02)
    assert np.array_equal(values, rasch.draw_abilities(400, seed=3))


@pytest.mark.parametrize(("model", "size"), [("rasch", 12), ("2pl", 70), ("2pl", 300)])
def test_a_newcomer_is_ranked_as_if_added_alone(model, size, written_fit):
    case = written_fit(model, size + 3, items=24, draws=3).fit
    fitted = with_responses(case, case.responses.take(np.arange(size)))
    new = pd.DataFrame(case.responses.scores[size:], columns=case.responses.items)
    scored = fitted.score(new.iloc[:, ::-1])
    assert list(scored) == [c for c in COLUMNS if not c.startswith(("cb", "gr"))]
    for j in range(3):
        added = case.responses.take(np.append(np.arange(size), size + j))
        expected = with_responses(case, added).persons().iloc[-1]
        for name in ("pm", "psd", "median", "rank_mean", "rank_sd", "percentile_mean"):
            assert scored[name][j] == pytest.approx(expected[name], rel=1e-3, abs=2e-3)
        for name in ("rank_lower", "rank_upper"):
            assert abs(scored[name][j] - expected[name]) <= (size > 80)


def test_the_standard_scale_moves_scores_and_keeps_ranks(written_fit):
    fit = written_fit(draws=1).fit
    moved = Fit(
        fit.responses,
        fit.model,
        fit.prior,
        fit.draws.rescaled(*standard_scale(fit.draws)),
        fit.settings,
    )
    standard, plain = moved.persons(), fit.persons()
    mean, sd = float(fit.posterior.population_mean[0, 0]), float(fit.posterior.population_sd[0, 0])
    for name in ("pm", "cb", "gr"):
        assert (mean + sd * standard[name]).tolist() == pytest.approx(list(plain[name]), abs=2e-3)
    assert standard.rank_sd.tolist() == pytest.approx(list(plain.rank_sd), rel=1e-3)


@pytest.mark.parametrize("short", [0, 5000])
def test_both_reliabilities(written_fit, short):
    case = written_fit(persons=20_000, draws=1)
    fit, draws = case.fit, case.fit.draws
    fit.responses.scores[:short, 8:] = -1
    recovered = np.corrcoef(fit.estimates().pm, case.theta)[0, 1] ** 2
    assert fit.reliability.empirical == pytest.approx(recovered, abs=0.01)
    x = np.linspace(-6, 6, 6001)
    weights = norm.pdf(x[:, None], draws.means[0, 0], draws.sds[0, 0]) @ draws.weights[0, 0]
    weights *= np.abs(weights.cumsum() / weights.sum() - 0.5) < 0.4995
    variance = np.cov(x, aweights=weights, ddof=0)
    errors = [1 / Items.binary(draws.steps[0, 0, :n]).information(x) for n in (8, 20)]
    error = np.average(errors, axis=1, weights=weights) @ [short, 20_000 - short] / 20_000
    assert fit.reliability.w_bar == pytest.approx(variance / (variance + error), abs=2e-4)


def test_a_partial_credit_item_s_difficulty_is_the_mean_of_its_steps(written_fit):
    fit = written_fit("gpcm", draws=20).fit
    items, steps = fit.items(), ["step_1", "step_2", "step_3"]
    assert items[steps].notna().sum(axis=1).tolist() == fit.responses.max_scores.tolist()
    assert items[steps].stack().dropna().tolist() == pytest.approx(list(fit.mean_items.steps))
    assert items.difficulty.tolist() == pytest.approx(list(items[steps].mean(axis=1)))
    assert fit.posterior.difficulty.dims == ("chain", "draw", "item")
    assert fit.posterior.discrimination.std(["chain", "draw"]).values == pytest.approx(
        items.discrimination_sd.to_numpy()
    )


def test_a_user_s_text_stays_text(rasch):
    fit = with_responses(rasch, notes=('Left out: "<script>x</script>".',))
    assert "<script>" in repr(fit)
    assert "<script>" not in fit._repr_html_() and "&lt;script&gt;" in fit._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.persons(level=90), "such as 0.9"),
        (lambda fit: fit.persons(estimator="draw"), "Did you mean 'draws'"),
        (lambda fit: fit.distribution(level=None), "between 0 and 1"),
        (lambda fit: fit.draw_abilities(0), "at least 1"),
        (lambda fit: fit.draw_abilities(2, seed=-1), "seed"),
        (lambda fit: fit.exceeds("1", "nobody"), "Nobody has the id"),
        (lambda fit: fit.rank_probabilities(201), "from 0 to 200"),
        (lambda fit: fit.score(pd.DataFrame({"item1": [np.nan]})), "answered"),
    ],
)
def test_bad_requests_say_what_to_change(rasch, call, message):
    with pytest.raises(InputError, match=message):
        call(rasch)


def test_intervals_cover_when_items_and_population_are_estimated_too():
    coverage = []
    for seed in range(12):
        truth = lib.simulate(150, "skewed", items=16, seed=seed)
        found = lib.fit(truth.responses, chains=1, draws=100, seed=seed).persons(level=0.8)
        coverage.append(pd.Series(rankdata(truth.theta)).between(*found[COLUMNS[13:15]].T.values))
    by_test = np.mean(coverage, axis=1)
    assert abs(by_test.mean() - 0.81) < 3.5 * by_test.std(ddof=1) / np.sqrt(12)
