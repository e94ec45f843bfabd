"""A league table fitted to half of the students' ratings, and checked on the other half's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lib import datasets
from lib.auditing.agreement import agreement, group_size, lowest
from lib.fits.units.fitting import fit_estimates
from lib.readers.scores.unit_means import unit_means

_REPLICATIONS = 400
_LEVEL = 0.9


class HeldOut(NamedTuple):
    """`statements` has `stated` and `real` for each split and statement.

    `tenths` has a row for each split and tenth of the ranking, from 1, the lowest. It holds the
    mean rating in the `fitted` half, and the `stated` and `real` ones in the other.
    """

    statements: pd.DataFrame
    tenths: pd.DataFrame


def held_out(ratings: pd.DataFrame | None = None, splits: int = 10, seed: int = 1) -> HeldOut:
    """Divide the students at random, `splits` times, and check each fit on those left out.

    `ratings` has the lecturer `d`, the rating `y` and the student `s`; by default it is the shipped
    set. A lecturer who has no rating in one of the halves is left out of that split.
    """
    rows = datasets.observations("lecturers") if ratings is None else ratings
    students, found = rows["s"].unique(), []
    for rng in np.random.default_rng(seed).spawn(splits):
        fitted = rows["s"].isin(rng.choice(students, len(students) // 2, replace=False))
        ours, theirs = (unit_means(x["d"], x["y"]) for x in (rows[fitted], rows[~fitted]))
        both = ours.merge(theirs, on="id", suffixes=("", "_held"))
        found.append(_checked(both, rng))
    statements, tenths = (dict(enumerate(parts)) for parts in zip(*found, strict=True))
    return HeldOut(pd.concat(statements, names=["split"]), pd.concat(tenths, names=["split"]))


def _checked(units: pd.DataFrame, rng: np.random.Generator) -> HeldOut:
    fit = fit_estimates(units["estimate"], units["se"], seed=int(rng.integers(2**31)))
    # The fit sees only how many held-out ratings there are, and takes their variance from its own.
    se = (units["se"] * np.sqrt(units["n"] / units["n_held"])).to_numpy()
    held = np.vstack([units["estimate_held"], rng.normal(fit.draw_abilities(_REPLICATIONS), se)])
    pm, size = fit.estimates().pm, group_size(len(units))
    correlation, top_stays, bottom_stays = agreement(np.broadcast_to(pm, held.shape), held).T
    lower, upper = np.quantile(
        held[1:], [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2], axis=0, method="weibull"
    )
    covered = np.mean((lower <= held[0]) & (held[0] <= upper))
    values = {
        "correlation": correlation,
        "top_stays": top_stays,
        "bottom_stays": bottom_stays,
        "top_rating": held @ lowest(-pm, size) / size,
        "bottom_rating": held @ lowest(pm, size) / size,
    }
    pairs = {name: (x[1:].mean(), x[0]) for name, x in values.items()}
    statements = pd.DataFrame(pairs | {"coverage": (_LEVEL, covered)}, index=["stated", "real"]).T
    tenth = 1 + 10 * pm.argsort().argsort() // len(pm)
    means = {"fitted": units["estimate"], "stated": pm, "real": held[0]}
    tenths = pd.DataFrame(means).groupby(tenth).mean()
    return HeldOut(statements.rename_axis("statement"), tenths.rename_axis("tenth"))
