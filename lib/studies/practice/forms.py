"""Are items calibrated rightly when abler persons took the harder form, and when routed to it?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from lib.arrays import MISSING, BoolArray, FloatArray
from lib.comparison.tasks import task_seed
from lib.data.responses import Responses
from lib.data.simulate import Simulation, draw_scores, simulate
from lib.fits.fitting import fit
from lib.linking.forms import FORMS, form_populations
from lib.models.items import Items
from lib.studies.runner import Runner

ASSIGNMENTS = ("apart", "judged", "routed")
"""The takers are a logit apart; or a judge chose the form; or the score on the shared items did."""
JUDGE = 0.8
"""The correlation of the judge's impression with θ."""
SHARED, OWN = 10, 15
"""The numbers of items on both forms, and on each alone."""
_PART = np.repeat([0, 1, 2], [SHARED, OWN, OWN])  # shared, easier form, harder form


@dataclass(frozen=True)
class Sitting:
    """Two forms, of which the abler half of the persons, by the `assignment`, took the harder."""

    assignment: str
    model: str = "rasch"
    persons: int = 2000


def sittings(persons: int = 2000, models: Sequence[str] = ("rasch", "2pl")) -> list[Sitting]:
    """Every assignment under each model."""
    return [Sitting(*levels, persons) for levels in product(ASSIGNMENTS, models)]


def two_forms(sitting: Sitting, rng: np.random.Generator) -> tuple[Simulation, BoolArray]:
    """The answers with their truth, and who took the harder form."""
    spans = (-1.5, 1.5, SHARED), (-2, 1, OWN), (-1, 2, OWN)
    difficulty = np.concatenate([np.linspace(*span) for span in spans])
    slopes = np.exp(np.resize([-0.35, 0.35, 0, 0.2, -0.2], len(_PART)) * (sitting.model == "2pl"))
    items = Items(difficulty, slopes, np.zeros(len(_PART)), np.ones(len(_PART), dtype=np.int64))
    truth = simulate(sitting.persons, model=sitting.model, items=items, seed=rng)
    theta, scores = truth.theta, truth.responses.scores
    if sitting.assignment == "apart":
        harder = np.arange(sitting.persons) % 2 == 1
        theta = theta + harder - 0.5
        scores = draw_scores(truth.items, theta, rng)
    elif sitting.assignment == "judged":
        harder = rng.normal(JUDGE * theta, np.sqrt(1 - JUDGE**2)) > 0
    else:
        harder = 2 * scores[:, :SHARED].sum(axis=1) > SHARED
    scores[np.where(harder, 1, 2)[:, None] == _PART] = MISSING
    return Simulation(Responses.unchecked(scores), theta, truth.items, truth.shape), harder


def trial(
    conditions: Sequence[Sitting] | None = None,
    replications: int = 4,
    seed: int = 1,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """A row for each simulated sample and each setting of `forms`, with the `verdict`.

    `easier` and `harder` are the mean errors in the difficulties of the items on that form alone.
    `coverage` is that of the 90 % rank intervals. `gap` is the error in the distance between the
    mean scores of the two forms' takers. Unless they were routed, scoring them
    against one pooled population narrows it even when the items are right.
    """
    tasks = [
        (condition, task_seed(seed, condition, replication))
        for condition in conditions or sittings()
        for replication in range(replications)
    ]
    return pd.concat((runner or Runner()).map(_replicate, tasks, "Samples"), ignore_index=True)


def summary(samples: pd.DataFrame) -> pd.DataFrame:
    """The means over the samples, and their standard errors, by assignment, model and setting.

    `bias` is the mean of the two forms' errors, signed so that it is negative if the forms seem
    more alike than they are.
    """
    samples = samples.assign(bias=(samples.harder - samples.easier) / 2)
    groups = samples.groupby(["assignment", "model", "forms"], sort=False)
    measures = groups[["bias", "easier", "harder", "coverage", "gap"]]
    return measures.mean().join(measures.sem().add_suffix("_se"))


def _replicate(task: tuple[Sitting, int]) -> pd.DataFrame:
    sitting, seed = task
    truth, harder = two_forms(sitting, np.random.default_rng([seed, 0xF0A5]))
    # Settings that come to the same populations come to the same fit.
    one, own = (_errors(sitting, truth, harder, x, seed) for x in ("equivalent", "different"))
    verdicts = {forms: form_populations(truth.responses, forms).verdict for forms in FORMS}
    return pd.DataFrame(
        vars(sitting)
        | {"sample": seed, "forms": forms, "verdict": verdict}
        | (own if verdict == "different" else one)
        for forms, verdict in verdicts.items()
    )


def _errors(
    sitting: Sitting, truth: Simulation, harder: BoolArray, forms: str, seed: int
) -> dict[str, float]:
    """Means and intervals need only a short chain."""
    fitted = fit(
        truth.responses,
        sitting.model,
        forms=forms,
        bundles=None,
        seed=seed,
        chains=1,
        draws=200,
        on_unconverged="keep",
        progress=False,
    )
    errors, persons = fitted.mean_items.steps - truth.items.steps, fitted.persons()
    ranks = truth.theta.argsort().argsort() + 1
    missed: FloatArray = persons.pm.to_numpy() - truth.theta
    return {
        "easier": errors[_PART == 1].mean(),
        "harder": errors[_PART == 2].mean(),
        "coverage": ((persons.rank_lower <= ranks) & (ranks <= persons.rank_upper)).mean(),
        "gap": missed[harder].mean() - missed[~harder].mean(),
    }
