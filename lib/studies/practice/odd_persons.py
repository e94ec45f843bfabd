"""How often `check_persons` flags those who follow the model, and those who do not."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from lib.arrays import BoolArray, ScoreArray
from lib.checks.persons import check_persons
from lib.comparison.tasks import task_seed
from lib.data.responses import Responses
from lib.data.simulate import simulate
from lib.fits.fitting import fit

LUCK = 0.25
"""The chance that a guess is right."""
PLANTED = 0.02
"""The share of persons of each odd kind."""
KINDS = ("guessed", "guessed_end", "gave_up")


@dataclass(frozen=True)
class Paper:
    """A Rasch test, in runs of `bundle_size` items that share an effect with this SD."""

    items: int
    bundle_sd: float = 0.0
    bundle_size: int = 5
    easiest_first: bool = False


def flag_rates(papers: Sequence[Paper], persons: int = 10_000) -> pd.DataFrame:
    """For each paper, the share flagged when nobody is odd, as `false`, and that of each kind.

    The kinds sit among ordinary persons, with whom they are fitted. One guesses throughout, one
    guesses the last third, and one gets all of the last third wrong.
    """
    return pd.DataFrame([asdict(paper) | _rates(paper, persons) for paper in papers])


def _rates(paper: Paper, persons: int) -> dict[str, float]:
    rng = np.random.default_rng(task_seed(1, paper))
    difficulty = np.linspace(-2, 2, paper.items)
    scores = simulate(
        persons,
        items=list(difficulty if paper.easiest_first else rng.permutation(difficulty)),
        bundles=np.arange(paper.items) // paper.bundle_size,
        bundle_sd=paper.bundle_sd,
        seed=rng,
    ).responses.scores
    rows = np.arange(len(KINDS) * round(PLANTED * persons)).reshape(len(KINDS), -1)
    planted, end = scores.copy(), slice(paper.items - paper.items // 3, None)
    guesses = rng.random((rows.shape[1], paper.items)) < LUCK
    planted[rows[0]], planted[rows[1], end], planted[rows[2], end] = guesses, guesses[:, end], 0
    found = _flagged(planted)[rows].mean(axis=1)
    return {"false": _flagged(scores).mean(), **dict(zip(KINDS, found, strict=True))}


def _flagged(scores: ScoreArray) -> BoolArray:
    """The flags need only the mean curves, which a short chain gives, and not the bundles."""
    fitted = fit(
        Responses.unchecked(scores),
        prior="gaussian",
        bundles=None,
        chains=1,
        draws=100,
        on_unconverged="keep",
        progress=False,
    )
    return (check_persons(fitted)["flag"] != "").to_numpy()
