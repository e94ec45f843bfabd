"""Do the stated errors hold when items hang together? With the truth known, and on real tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from lib import datasets
from lib.arrays import FloatArray
from lib.checks.audit import audit
from lib.comparison.tasks import task_seed
from lib.data.simulate import simulate
from lib.decisions.selection import select
from lib.dependence.result import Dependence
from lib.dependence.search import dependence_of
from lib.fits.fitting import fit
from lib.fits.item import Fit
from lib.studies.runner import Runner

SIZES = (9, 7, 5, 4, 3, 2)
"""The numbers of items in the simulated test's bundles."""
_MOST_PERSONS = 6000


@dataclass(frozen=True)
class Sitting:
    """Persons with SD 1, on a test whose bundles have this `sd` and lie in a random order."""

    persons: int
    sd: float
    model: str = "rasch"


def sittings(
    persons: Sequence[int] = (30, 200, 1000, 5000),
    sds: Sequence[float] = (0.0, 0.5, 1.0),
    models: Sequence[str] = ("rasch", "2pl"),
) -> list[Sitting]:
    """Every combination of these."""
    return [Sitting(*levels) for levels in product(persons, sds, models)]


def independent(fitted: Fit) -> Fit:
    """The same draws, with the items taken to be independent."""
    return fitted.changed(dependence=Dependence(fitted.responses.items))


def trial(
    conditions: Sequence[Sitting],
    replications: Callable[[int], int],
    seed: int = 1,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """Three rows for each simulated sample: with its `bundles` "ignored", "found" and "named".

    `coverage` is that of the 90 % rank intervals. `stated` and `real` are the hit rates of a list
    of the top tenth. `replications` maps a number of persons to the number of samples.

    >>> found = trial([Sitting(200, 1.0)], lambda persons: 1, runner=Runner(workers=1))
    >>> found.bundles[found.reliability.idxmax()]
    'ignored'
    """
    tasks = [
        (condition, task_seed(seed, condition, replication))
        for condition in conditions
        for replication in range(replications(condition.persons))
    ]
    return pd.concat((runner or Runner()).map(_replicate, tasks, "Samples"), ignore_index=True)


def _replicate(task: tuple[Sitting, int]) -> pd.DataFrame:
    condition, seed = task
    rng = np.random.default_rng([seed, 0xB0D1])  # Not a stream that the sampler derives.
    labels = rng.permutation(np.repeat(np.arange(len(SIZES)), SIZES))
    persons, sd, model = condition.persons, condition.sd, condition.model
    truth = simulate(
        persons, model=model, items=len(labels), bundles=labels, bundle_sd=sd, seed=rng
    )
    found = fit(truth.responses, model, seed=seed, on_unconverged="keep", progress=False)
    items = np.array(found.responses.items)
    given = {str(label): tuple(items[labels == label]) for label in np.unique(labels)}
    named = found.changed(dependence=dependence_of(found.fitted_items(), given, seed))
    rows = {"found": _against(found, truth.theta), "named": _against(named, truth.theta)}
    ignored = rows["found"] if found.noise is None else _against(independent(found), truth.theta)
    table = pd.DataFrame({"ignored": ignored} | rows).T.reset_index(names="bundles")
    return table.assign(**vars(condition), sample=seed, detected=found.noise is not None)


def _against(fitted: Fit, theta: FloatArray) -> dict[str, float]:
    ranks, places = theta.argsort().argsort() + 1, len(theta) // 10
    persons, chosen = fitted.persons(), select(fitted, top=places)
    return {
        "coverage": float(((persons.rank_lower <= ranks) & (ranks <= persons.rank_upper)).mean()),
        "stated": 1 - chosen.expected_false_alarms / places,
        "real": float(chosen.share @ (ranks > len(theta) - places)) / places,
        "reliability": fitted.reliability.empirical,
    }


def calibration(samples: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean `coverage` and `gap` from the real hit rate to the stated, with standard errors."""
    groups = samples.assign(gap=samples.stated - samples.real).groupby(by)[["coverage", "gap"]]
    return groups.mean().join(groups.sem().add_suffix("_se"))


def reliability_moves(samples: pd.DataFrame) -> pd.Series:
    """For each sample, how far the search lowered the reliability."""
    index = ["persons", "sd", "model", "sample"]
    wide = samples.pivot(index=index, columns="bundles", values="reliability")
    return wide["ignored"] - wide["found"]


def held_out_audits(
    names: Sequence[str] | None = None, seed: int = 1, runner: Runner | None = None
) -> pd.DataFrame:
    """Each shipped test, fitted to half of its persons under Rasch and audited on the others.

    There is a row for the `bundles` "ignored" and "found", on each of two splits. That "by order"
    is the first half of the items against the second, and owes nothing to the answers. That "by
    bundle" keeps the found bundles whole. At most 6,000 persons are used.
    """
    tasks = [(name, seed) for name in names or datasets.names()]
    return pd.concat((runner or Runner()).map(_audited, tasks, "Tests"), ignore_index=True)


def _audited(task: tuple[str, int]) -> pd.DataFrame:
    name, seed = task
    everybody = datasets.load(name)
    if everybody.max_scores.max() > 1:
        everybody = everybody.dichotomised()
    rows = np.random.default_rng(seed).permutation(len(everybody))[:_MOST_PERSONS]
    some, others = (everybody.take(np.sort(half)) for half in np.array_split(rows, 2))
    found = fit(some, seed=seed, on_unconverged="keep", progress=False)
    fits = {"ignored": independent(found), "found": found}
    splits = {"by order": fits["ignored"], "by bundle": found}
    results = []
    for split, chooser in splits.items():
        halves = audit(chooser).halves[0]
        for bundles, fitted in fits.items():
            checked = audit(fitted, halves=halves, on=others)
            observed, predicted = checked.table.loc["correlation"][["observed", "predicted"]]
            low, high = checked.error_ratio_interval
            results.append(
                {"test": name, "split": split, "bundles": bundles, "outcome": checked.outcome}
                | {"observed": observed, "predicted": predicted, "ratio": checked.error_ratio}
                | {"lower": low, "upper": high, "reliability": fitted.reliability.empirical}
            )
    return pd.DataFrame(results)
