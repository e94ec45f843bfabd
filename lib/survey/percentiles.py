"""Percentiles in the weighted population, where ranks are among those who were tested.

With weights that average one, a person's place is ½ + the weight below them, counting half of
their own. Under equal weights that is their rank.
"""

from collections.abc import Iterator

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.posterior.blocks import affordable, by_person, class_totals, numbered, row_counts
from lib.posterior.masses import cdf_at_nodes
from lib.posterior.ranking.ranks import field_size
from lib.posterior.table import Columns, interval_ends
from lib.posterior.waist import Block, Posteriors
from lib.survey.design import Sample

_MOST_DRAWS = 192


def relative_weights(sample: Sample | None, classes: IntArray) -> FloatArray | None:
    """Each row's weight, averaging one over those who are ranked; None if all are the same."""
    if sample is None or not sample.weighted:
        return None
    weights = sample.weights / sample.weights.max()
    return weights / weights[classes >= 0].mean()


def class_weights(weights: FloatArray, classes: IntArray) -> FloatArray:
    """Each tie class's total."""
    return np.bincount(classes + 1, weights)[1:]


def weighted_places(
    ranks: Columns, own: Posteriors, classes: IntArray, rivals: Posteriors, weights: FloatArray
) -> Columns:
    """The columns `place_*` that go with the columns `rank_*`, given the rivals' class `weights`.

    The mean moves by the posterior mean of what the weights add below θ, and the SD stretches as
    that of the weight below θ does. The interval's ends are the places of those ranks.
    """
    draws, cells = affordable(rivals, _MOST_DRAWS), len(rivals.grid.nodes)
    pooled = [
        [x.windows.pool(x.mass, row_counts(x, sizes), cells) for sizes in (rivals.sizes, weights)]
        for x in rivals.blocks(draws)
    ]
    below = cdf_at_nodes(np.concatenate(pooled, axis=1).swapaxes(0, 1))  # (draw, 2, cell)
    functions = np.concatenate([below, below**2], axis=1)

    def stream() -> Iterator[tuple[Block, FloatArray]]:
        for block, numbers in numbered(own, draws):
            chosen = functions[np.searchsorted(draws, numbers)]
            yield block, block.windows.integrate(block.mass, chosen)

    means, squares = np.split(class_totals(stream()).T / len(draws), 2)
    plain, weighted = np.maximum(squares - means**2, 1e-9)
    counts, totals = np.maximum.accumulate(below.mean(axis=0), axis=1)
    places = {
        "mean": ranks["rank_mean"] + by_person(means[1] - means[0], classes),
        "lower": np.interp(ranks["rank_lower"] - 0.5, counts, totals) + 0.5,
        "upper": np.interp(ranks["rank_upper"] - 0.5, counts, totals) + 0.5,
    }
    size = field_size(own, None if own is rivals else rivals)
    sd = ranks["rank_sd"] * by_person(np.sqrt(weighted / plain), classes)
    return {f"place_{name}": x.clip(0, size) for name, x in places.items()} | {"place_sd": sd}


def sampled_places(theta: FloatArray, weights: FloatArray, level: float) -> Columns:
    """The columns `place_*` by the draws estimator, from a sample (draw, person)."""
    order, places = theta.argsort(axis=1), np.empty(theta.shape)
    np.put_along_axis(places, order, weights[order].cumsum(axis=1), axis=1)
    places = np.where(np.isnan(theta), np.nan, (places + (1 - weights) / 2).clip(0, weights.sum()))
    lower, upper = np.quantile(places, interval_ends(level), axis=0, method="inverted_cdf")
    mean, sd = places.mean(axis=0), places.std(axis=0, ddof=1)
    return {"place_mean": mean, "place_sd": sd, "place_lower": lower, "place_upper": upper}
