"""Percentiles in the weighted population, where ranks are among those who were tested.

With weights that average one, a person's place is ½ + the weight below them, counting half of
their own. Under equal weights that is their rank.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lib.arrays import FloatArray, IntArray
from lib.posterior.blocks import affordable, by_person, class_totals, numbered, row_counts
from lib.posterior.masses import cdf_at_nodes
from lib.posterior.ranking.ranks import field_size
from lib.posterior.table import Columns, interval_ends
from lib.posterior.waist import Block, Posteriors
from lib.survey.design import Sample

_MOST_DRAWS = 192


def relative_weights(sample: Sample, classes: IntArray) -> FloatArray:
    """Each row's weight, averaging one over those who are ranked."""
    weights = sample.weights / sample.weights.max()
    return weights / weights[classes >= 0].mean()


def class_weights(sample: Sample, classes: IntArray) -> FloatArray:
    """Each tie class's total of the `relative_weights`."""
    return np.bincount(classes + 1, relative_weights(sample, classes))[1:].astype(float)


class _Change(NamedTuple):
    """What the weights do to each class's rank, and to the expected number below each node."""

    shift: FloatArray
    stretch: FloatArray
    counts: FloatArray
    totals: FloatArray


def _change(own: Posteriors, weights: FloatArray, rivals: Posteriors) -> _Change:
    draws, cells = affordable(rivals, _MOST_DRAWS), len(rivals.grid.nodes)
    counted: tuple[np.ndarray, ...] = rivals.sizes, weights
    pooled = [
        [x.windows.pool(x.mass, row_counts(x, sizes), cells) for sizes in counted]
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
    return _Change(means[1] - means[0], np.sqrt(weighted / plain), counts, totals)


def weighted_places(
    ranks: Columns,
    posteriors: Posteriors,
    classes: IntArray,
    weights: FloatArray,
    against: Posteriors | None = None,
) -> Columns:
    """The columns `place_*` that go with the columns `rank_*`, given the rivals' class `weights`.

    The mean moves by the posterior mean of what the weights add below θ, and the SD stretches as
    that of the weight below θ does. The interval's ends are the places of those ranks.
    """
    shift, stretch, counts, totals = _change(posteriors, weights, against or posteriors)
    places = {
        x: np.interp(ranks[f"rank_{x}"] - 0.5, counts, totals) + 0.5 for x in ("lower", "upper")
    }
    places["mean"] = ranks["rank_mean"] + by_person(shift, classes)
    places["sd"] = ranks["rank_sd"] * by_person(stretch, classes)
    return {
        f"place_{name}": x.clip(0, field_size(posteriors, against)) for name, x in places.items()
    }


def expected_places(rank_mean: FloatArray, posteriors: Posteriors, weights: FloatArray) -> Columns:
    """Each class's expected place, `p_bar`; and the place of that among the others', `p_hat`."""
    expected = rank_mean + _change(posteriors, weights, posteriors).shift
    levels = np.unique(expected, return_inverse=True)[1]
    tied = np.bincount(levels, weights)
    places = {"p_bar": expected, "p_hat": (tied.cumsum() + (1 - tied) / 2)[levels]}
    return {name: x.clip(0, field_size(posteriors)) for name, x in places.items()}


def sampled_places(theta: FloatArray, weights: FloatArray, level: float) -> Columns:
    """The columns `place_*` by the draws estimator, from a sample (draw, person)."""
    order, places = theta.argsort(axis=1), np.empty(theta.shape)
    np.put_along_axis(places, order, weights[order].cumsum(axis=1), axis=1)
    places = np.where(np.isnan(theta), np.nan, (places + (1 - weights) / 2).clip(0, weights.sum()))
    lower, upper = np.quantile(places, interval_ends(level), axis=0, method="inverted_cdf")
    mean, sd = places.mean(axis=0), places.std(axis=0, ddof=1)
    return {"place_mean": mean, "place_sd": sd, "place_lower": lower, "place_upper": upper}
