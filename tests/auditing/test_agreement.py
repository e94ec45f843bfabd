import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lib import Audit
from lib.auditing.agreement import STATISTICS, agreement, compared


def test_agreement_is_that_of_breaking_ties_by_lot():
    rng = np.random.default_rng(1)
    first = rng.integers(5, size=40).astype(float)
    second = first + rng.integers(4, size=40)
    found = agreement(first[None], second[None])[0]
    assert found[0] == pytest.approx(stats.pearsonr(first, second).statistic)
    a, b = ((x + rng.random((4000, 40))).argsort().argsort() for x in (first, second))
    by_lot = [((a >= 30) & (b >= 30)).sum(axis=1) / 10, ((a < 10) & (b < 10)).sum(axis=1) / 10]
    assert found[1:] == pytest.approx(np.mean(by_lot, axis=1), abs=4 * 0.15 / np.sqrt(4000))


def test_the_interval_holds_its_level_with_few_replications_and_a_feature():
    rng, outside = np.random.default_rng(1), []
    for _ in range(1000):
        feature = rng.normal(size=12)
        table = compared(0.5 + 0.01 * (rng.normal(size=(12, 3)) + 3 * feature[:, None]), feature)
        observed, _, lower, upper = table.to_numpy().T
        outside.append((observed < lower) | (observed > upper))
    assert stats.binomtest(int(np.sum(outside)), 3000, 0.01).pvalue > 0.001


def written(correlation, top=(0.5, 0.5, 0.4, 0.6), widened=1.0):
    columns = ["observed", "predicted", "lower", "upper"]
    table = pd.DataFrame([correlation, top, (0.5, 0.5, 0.4, 0.6)], STATISTICS, columns)
    return Audit(table, (("a",), ("b",)), 300, widened=widened)


@pytest.mark.parametrize(
    ("found", "outcome", "words"),
    [
        (written((0.79, 0.8, 0.77, 0.83)), "holds", "0.79 where 0.80 was predicted."),
        (written((0.78, 0.8, 0.79, 0.81)), "holds", "too small to matter"),
        # The share of error is 0.4 / 1.6 for 0.2 / 1.8, whose root is 1.5.
        (written((0.6, 0.8, 0.77, 0.83)), "too hopeful", "about 50% larger"),
        (written((0.0, 0.8, 0.77, 0.83)), "too hopeful", "about 3.0 times as large"),
        (written((0.8, 0.6, 0.55, 0.65)), "too cautious", "about 33% smaller"),
        (written((0.6, 0.6, 0.3, 0.8)), "undecided", "could be 1.5 times"),
        (written((0.6, 0.7, 0.5, 0.82)), "undecided", "too few data"),
        (written((0.8, 0.8, 0.77, 0.83), (0.3, 0.5, 0.4, 0.6)), "too hopeful", "30% of the top 30"),
        (written((0.8, 0.8, 0.77, 0.83), (0.45, 0.5, 0.48, 0.52)), "holds", "only 45% of the top"),
        (written((0.81, 0.8, 0.795, 0.805)), "holds", "on the safe side"),
        (written((0.6, 0.8, 0.77, 0.83), (0.3, 0.5, 0.4, 0.6), 1.5), "holds", "retest allows"),
        (written((0.6, 0.8, 0.77, 0.83), widened=1.2), "too hopeful", "about 25% larger"),
        (written((0.8, 0.6, 0.55, 0.65), widened=1.2), "holds", "on the safe side"),
        (written([np.nan] * 4, [np.nan] * 4), "undecided", "cannot be compared"),
    ],
)
def test_a_shortfall_must_be_beyond_chance_and_matter(found, outcome, words):
    assert (found.outcome, found.passed) == (outcome, outcome != "too hopeful")
    assert words in found.verdict and ". " not in found.verdict
