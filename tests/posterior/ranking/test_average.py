import numpy as np
import pytest
from scipy.stats import norm

from lib.posterior.ranking.average import TrueAverage
from lib.posterior.suppliers.normals import NormalPosteriors


@pytest.mark.parametrize("units", [2, 3, 5, 40, 1000])
@pytest.mark.parametrize("weighted", [False, True])
def test_normal_posteriors_match_the_closed_form(units, weighted):
    rng = np.random.default_rng(units)
    means, variances = rng.normal(0, 0.5, units), np.geomspace(0.01, 1, units)
    weights = rng.uniform(1, 9, units) if weighted else np.ones(units)
    contrasts = np.eye(units) - weights / weights.sum()
    gap, sd = contrasts @ means, np.sqrt(contrasts**2 @ variances)
    over = gap * norm.cdf(gap / sd) + sd * norm.pdf(gap / sd)

    posteriors = NormalPosteriors(means, variances)
    average = TrueAverage.sampled(posteriors, posteriors.classes, weights, seed=1)
    error = 3 * 0.5 / np.sqrt(200_000)  # at worst, from that many samples
    below = average.probability_below(posteriors).mean
    assert below == pytest.approx(norm.cdf(-gap / sd), abs=error * (1 if units < 40 else 2))
    assert average.expected_shortfall(posteriors, True).mean == pytest.approx(over, abs=error)
    assert average.expected_shortfall(posteriors, False).mean == pytest.approx(
        over - gap, abs=error
    )
    assert average.sd == pytest.approx(np.sqrt(weights**2 @ variances) / weights.sum(), rel=0.05)
