"""Do intervals cover, in two-stage samples of a finite population with informative weights?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lib.arrays import FloatArray
from lib.comparison.tasks import task_seed
from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.fits.fitting import fit
from lib.models.forms import as_items
from lib.studies.runner import Runner

_SCHOOLS, _PUPILS = 400, 60  # in each region, and in each school
_SLOPE = 0.4

QUICK: dict[str, Any] = {
    "prior": "gaussian",
    "bundles": None,
    "chains": 1,
    "draws": 200,
    "on_unconverged": "keep",
    "progress": False,
}
"""A short run, which is enough for coverage."""


@dataclass(frozen=True)
class Survey:
    """In each region, `schools` are drawn and then `pupils` in each, the abler ones more often.

    `icc` is the share of the variance within a region that lies between its schools, and
    `region_sd` is the SD of the regions' effects.
    """

    icc: float
    regions: int = 12
    schools: int = 10
    pupils: int = 10
    items: int = 15
    region_sd: float = 0.4


def population(survey: Survey, rng: np.random.Generator) -> pd.DataFrame:
    """Every pupil, with θ and a covariate `background` that differs by school too."""
    school = np.arange(survey.regions * _SCHOOLS).repeat(_PUPILS)

    def varying() -> Any:
        between = rng.normal(0, np.sqrt(survey.icc), school[-1] + 1)[school]
        return between + rng.normal(0, np.sqrt(1 - survey.icc), len(school))

    region, background = school // _SCHOOLS, varying()
    theta = rng.normal(0, survey.region_sd, survey.regions)[region] + _SLOPE * background
    theta += np.sqrt(1 - _SLOPE**2) * varying()
    return pd.DataFrame(
        {"region": region, "school": school, "background": background, "theta": theta}
    )


def draw_sample(survey: Survey, everybody: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The pupils who are drawn, with a `weight` each. Both stages draw with replacement."""
    theta = everybody.theta.to_numpy().reshape(-1, _PUPILS)
    appeal = 1 + 2 * expit(2 * theta.mean(axis=1))
    parts = []
    for region in np.arange(len(theta)).reshape(survey.regions, -1):
        chances = appeal[region] / appeal[region].sum()
        for chosen in rng.choice(_SCHOOLS, survey.schools, p=chances):
            school = region[chosen]
            within = 1 + 2 * expit(2 * (theta[school] - theta[school].mean()))
            pupils = rng.choice(_PUPILS, survey.pupils, p=within / within.sum())
            expected = survey.schools * chances[chosen] * survey.pupils * within / within.sum()
            parts.append((school * _PUPILS + pupils, 1 / expected[pupils]))
    rows, weights = (np.concatenate(x) for x in zip(*parts, strict=True))
    drawn = everybody.iloc[rows].reset_index(drop=True)
    return drawn.assign(weight=weights, school=np.arange(len(rows)) // survey.pupils)


def trial(
    surveys: Sequence[Survey] = (Survey(0.0), Survey(0.15), Survey(0.3)),
    replications: int = 8,
    seed: int = 1,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """A row for each 90 % interval from each sample: its `error`, and whether it `covered`.

    The `quantity` is a region's "survey mean", its "group mean" or its "group rank". Those marked
    as `ignoring` the "design" come from a fit with neither weights nor clusters.

    >>> found = trial([Survey(0.3, regions=3)], 1, runner=Runner(workers=1))
    >>> sorted(set(found.quantity))
    ['group mean', 'group rank', 'survey mean']
    """
    tasks = [(x, task_seed(seed, x, number)) for x in surveys for number in range(replications)]
    return pd.concat((runner or Runner()).map(_replicate, tasks, "Samples"), ignore_index=True)


def answers(survey: Survey, drawn: pd.DataFrame, rng: np.random.Generator) -> Responses:
    """Those of the pupils `drawn`, to Rasch items whose mean difficulty is zero."""
    scores = draw_scores(as_items(survey.items, "rasch"), drawn.theta.to_numpy(), rng)
    return replace(Responses.unchecked(scores), extras=drawn.drop(columns="theta"))


def _replicate(task: tuple[Survey, int]) -> pd.DataFrame:
    survey, seed = task
    rng = np.random.default_rng([seed, 0x5A3B])  # Not a stream that the sampler derives.
    everybody = population(survey, rng)
    responses = answers(survey, draw_sample(survey, everybody, rng), rng)
    truth = everybody.groupby("region").theta.mean().to_numpy()
    run: dict[str, Any] = {"groups": "region", "seed": seed} | QUICK
    designed = fit(responses, weights="weight", clusters="school", **run)
    parts = [_against(designed.survey_means("region"), truth, "survey mean", "nothing")]
    for ignoring, fitted in {"nothing": designed, "design": fit(responses, **run)}.items():
        groups = fitted.groups()
        ranks = groups.filter(like="rank_").rename(columns=lambda x: x.removeprefix("rank_"))
        parts.append(_against(groups, truth, "group mean", ignoring))
        parts.append(_against(ranks, truth.argsort().argsort() + 1.0, "group rank", ignoring))
    return pd.concat(parts).assign(**vars(survey), sample=seed)


def _against(table: pd.DataFrame, truth: FloatArray, quantity: str, ignoring: str) -> pd.DataFrame:
    covered = (table.lower <= truth) & (truth <= table.upper)
    found = {"error": table["mean"] - truth, "width": table.upper - table.lower, "covered": covered}
    return pd.DataFrame({"quantity": quantity, "ignoring": ignoring} | found)


def coverage(intervals: pd.DataFrame, by: Sequence[str] = ("quantity", "ignoring")) -> pd.DataFrame:
    """The `coverage`, its standard error over the samples, the `bias` and the mean `width`."""
    samples = intervals.groupby([*by, "sample"])[["covered", "error", "width"]].mean()
    groups = samples.rename(columns={"covered": "coverage", "error": "bias"}).groupby(list(by))
    return groups.mean().assign(coverage_se=groups.coverage.sem())
