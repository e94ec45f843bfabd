"""Exact posteriors for a handful of persons who met different Rasch items of known difficulty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.errors import InputError
from lib.models.forms import as_items
from lib.models.quadrature import gauss_panels
from lib.models.scores import score_probabilities
from lib.models.shapes import ShapeLike, as_shape


@dataclass(frozen=True)
class FewPersons:
    """`table` has pm, psd, expected_rank and tail by person; `above` has Pr(θ > x), by x."""

    table: pd.DataFrame
    above: pd.DataFrame
    cut: float

    def order(self, rule: str) -> str:
        """The persons from highest to lowest under a column of `table`."""
        return " > ".join(self.table[rule].sort_values(ascending=False).index)


def few_persons(
    answers: Mapping[str, tuple[Sequence[float], int]], shape: ShapeLike = "normal"
) -> FewPersons:
    """Summarise persons given as name: (difficulties met, number right), with G known.

    The tail is the probability of lying in the population's top decile.

    >>> few_persons({"A": ([-1.5], 1), "B": ([-0.5, 2], 1)}).table.round(3)
          pm    psd  expected_rank   tail
    A  0.190  0.939          1.499  0.123
    B  0.186  0.869          1.501  0.103
    """
    population = as_shape(shape)
    cut = float(population.quantile(0.9))
    nodes = gauss_panels(population, [cut, *np.arange(-8, 8, 0.25)])
    columns = []
    for name, (difficulties, score) in answers.items():
        if score not in range(len(difficulties) + 1):
            raise InputError(f"{name}'s score must be from 0 to {len(difficulties)}, not {score}.")
        columns.append(score_probabilities(as_items(difficulties), nodes.theta)[:, score])
    mass = nodes.weights[:, None] * np.transpose(columns)
    mass /= mass.sum(axis=0)
    below, mean = nodes.below(mass), nodes.theta @ mass
    summaries = {
        "pm": mean,
        "psd": np.sqrt(nodes.theta**2 @ mass - mean**2),
        # The sum includes each person's even chance against an independent copy of themselves.
        "expected_rank": below.sum(axis=1) @ mass + 1 / 2,
        "tail": (nodes.theta > cut) @ mass,
    }
    names = list(answers)
    return FewPersons(
        pd.DataFrame(summaries, names), pd.DataFrame(1 - below, nodes.theta, names), cut
    )
