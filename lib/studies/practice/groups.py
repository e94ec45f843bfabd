"""Do groups' intervals and ranks hold the truth? Where the model is right, and where it is not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lib.arrays import FloatArray, IntArray
from lib.comparison.tasks import task_seed
from lib.data.responses import Responses
from lib.data.simulate import draw_scores
from lib.decisions.tiers import tiers
from lib.fits.fitting import fit
from lib.models.forms import as_items
from lib.models.shapes import as_shape
from lib.posterior.groups import member_means
from lib.studies.runner import Runner

DEPARTURES = ("none", "skewed", "bimodal", "spreads", "outliers", "bundles", "slopes", "ceiling")
"""How the truth may differ from a normal population of groups, each with normal Rasch persons."""


@dataclass(frozen=True)
class League:
    """So many `groups`, whose sizes are spread evenly in the log from `smallest` to `largest`.

    Their means have the SD `between`, and persons the SD 1 about those. A `departure` is one of:
    "skewed" or "bimodal" persons; "spreads" that differ, with a log SD of 0.25; "outliers" among
    the groups, whose means are t with 3 degrees of freedom; unnamed "bundles" of four items with
    SD 0.7; item "slopes" that the Rasch model ignores; and a "ceiling", from a test two logits
    too easy.
    """

    groups: int
    smallest: int
    largest: int
    between: float = 0.5
    items: int = 16
    model: str = "rasch"
    departure: str = "none"


def simulate_league(
    league: League, rng: np.random.Generator
) -> tuple[Responses, IntArray, FloatArray]:
    """The answers, each person's group, and the groups' true means."""
    departure, count = league.departure, league.groups
    sizes = np.geomspace(league.smallest, league.largest, count).round().astype(np.int64)
    group = np.repeat(np.arange(count), sizes)
    effects = (
        rng.standard_t(3, count) / 3**0.5 if departure == "outliers" else rng.normal(size=count)
    )
    means = league.between * effects + 2.0 * (departure == "ceiling")
    shape = as_shape(departure if departure in ("skewed", "bimodal") else "normal")
    spreads = np.exp(rng.normal(0, 0.25 * (departure == "spreads"), count))
    theta = means[group] + spreads[group] * shape.draw(len(group), rng)
    items = as_items(league.items, "2pl" if departure == "slopes" else league.model)
    scores = np.empty((len(group), league.items), np.int8)
    bundle = np.arange(league.items) // (4 if departure == "bundles" else league.items)
    for members in bundle == np.unique(bundle)[:, None]:
        sitting = rng.normal(theta, 0.7 * (departure == "bundles"))
        scores[:, members] = draw_scores(items.only(members), sitting, rng)
    return Responses.unchecked(scores, items.max_scores), group, means


def trial(
    leagues: Sequence[League],
    replications: Callable[[League], int],
    *,
    one_g: bool = False,
    seed: int = 1,
    runner: Runner | None = None,
) -> pd.DataFrame:
    """A row for each simulated league, under the defaults; with `one_g`, another without groups.

    `coverage` and `rank_coverage` are those of the 90 % intervals. Whole ranks cannot hold just
    90 %, so `rank_stated` is the probability that the rank intervals claim. `slope` is that of the
    estimates on the truth, and `tiers` their number. One G's row has the persons' `reliability`.

    >>> found = trial([League(10, 20, 60)], lambda league: 1, one_g=True, runner=Runner(workers=1))
    >>> found.population[found.slope.idxmin()]
    'one G'
    """
    tasks = [
        (league, one_g, task_seed(seed, league, replication))
        for league in leagues
        for replication in range(replications(league))
    ]
    return pd.concat((runner or Runner()).map(_replicate, tasks, "Leagues"), ignore_index=True)


def _replicate(task: tuple[League, bool, int]) -> pd.DataFrame:
    league, one_g, seed = task
    rng = np.random.default_rng([seed, 0x6200])  # Not a stream that the sampler derives.
    responses, group, means = simulate_league(league, rng)
    ranks = np.lexsort([rng.random(len(means)), means]).argsort() + 1

    def against(table: pd.DataFrame) -> dict[str, Any]:
        return {
            "coverage": ((table.lower <= means) & (means <= table.upper)).mean(),
            "rank_coverage": ((table.rank_lower <= ranks) & (ranks <= table.rank_upper)).mean(),
            "slope": np.polyfit(means, table["mean"], 1)[0] if league.between else np.nan,
        }

    options = {"seed": seed, "on_unconverged": "keep", "progress": False}
    fitted = fit(responses, league.model, groups=group, **options)  # type: ignore[arg-type]
    units, table = fitted.group_league(), fitted.groups()
    drawn = units.draw_abilities(400).argsort(axis=1).argsort(axis=1) + 1
    inside = (table.rank_lower.to_numpy() <= drawn) & (drawn <= table.rank_upper.to_numpy())
    own = {"rank_stated": inside.mean(), "tiers": tiers(units).persons.tier.nunique()}
    rows = [{"population": "groups", "converged": fitted.converged} | against(table) | own]
    if one_g:
        plain = fit(responses, league.model, **options)  # type: ignore[arg-type]
        named = {"population": "one G", "reliability": plain.reliability.empirical}
        rows.append(named | against(member_means(plain, group)))
    return pd.DataFrame(rows).assign(**vars(league), sample=seed)


def summary(samples: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The means over samples, the coverages' standard errors, and the share with `one_tier`."""
    columns = ["coverage", "rank_coverage", "rank_stated", "slope", "one_tier", "converged"]
    grouped = samples.assign(
        one_tier=samples.tiers == 1, converged=samples.converged.astype(float)
    ).groupby(by, sort=False)[columns]
    return grouped.mean().join(grouped.sem()[columns[:2]].add_suffix("_se"))
