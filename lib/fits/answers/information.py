"""w̄ for a fitted test, whose persons may have answered different items."""

import numpy as np

from lib.arrays import MISSING, BoolArray, IntArray, ScoreArray
from lib.models.items import Items
from lib.models.reliability import w_bar
from lib.posterior import population
from lib.posterior.waist import Limits
from lib.sampler.draws import Draws

_PERSONS_FOR_FORMS = 1000
_CELLS = 160


def w_bar_over_forms(
    items: Items, draws: Draws, limits: Limits, scores: ScoreArray, classes: IntArray
) -> float:
    """w̄ over the central 99.9 % of G, and over the forms taken."""
    draws = population.aligned(draws, limits)[0]
    central = population.central_range(draws, 0.999)
    low, high = central.clip(*limits)
    edges = np.linspace(low, high, _CELLS + 1)
    nodes = np.r_[edges[0], (edges[:-1] + edges[1:]) / 2, edges[-1]]
    ends = np.r_[central[0], edges, central[1]]
    weights = np.diff(population.density_and_cdf(draws, ends)[1].mean(axis=0)).clip(0)
    forms, takers = forms_taken(scores, classes)
    by_form = [w_bar(items.only(form), nodes, weights) for form in forms]
    # 1/w̄ is linear in E[1/J], so forms combine by their harmonic mean.
    return float(1 / np.average(1 / np.maximum(by_form, 1e-300), weights=takers))


def forms_taken(scores: ScoreArray, classes: IntArray) -> tuple[BoolArray, IntArray]:
    """The sets of items answered, with their counts, among evenly spaced persons."""
    ordered = np.argsort(classes)[np.count_nonzero(classes < 0) :]
    chosen = ordered[:: -(-len(ordered) // _PERSONS_FOR_FORMS)]
    return np.unique(scores[chosen] != MISSING, axis=0, return_counts=True)
