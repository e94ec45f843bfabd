"""A league table fitted to half of the students' ratings, and checked on the other half's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib import datasets
from lib.auditing.agreement import agreement, group_size, lowest
from lib.fits.units.fitting import fit_estimates
from lib.likelihoods.precision import PRECISIONS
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
    found = [_checked(both, rng) for both, rng in _halves(ratings, splits, seed)]
    statements, tenths = (dict(enumerate(parts)) for parts in zip(*found, strict=True))
    return HeldOut(pd.concat(statements, names=["split"]), pd.concat(tenths, names=["split"]))


def by_precision(
    ratings: pd.DataFrame | None = None, splits: int = 4, seed: int = 1
) -> pd.DataFrame:
    """The splits of `held_out`, with a row for each split and each setting of `precision`.

    An error is a held-out mean less its forecast. `fewest` and `most` are the mean errors in the
    fifths with the fewest and the most fitted ratings, and `rmse` is over everybody. `top_rating`
    is the held-out mean of the tenth with the highest forecasts, of whom `top_few` are among the
    less rated half.
    """
    found = {}
    for split, (units, rng) in enumerate(_halves(ratings, splits, seed)):
        n, held, stream = units["n"], units["estimate_held"], int(rng.integers(2**31))
        for precision in PRECISIONS:
            fit = fit_estimates(units["estimate"], units["se"], precision=precision, seed=stream)
            pm, size = fit.estimates().pm, group_size(len(units))
            error, top = held - pm, lowest(-pm, size) / size
            found[split, precision] = {
                "fewest": error[n <= n.quantile(0.2)].mean(),
                "most": error[n >= n.quantile(0.8)].mean(),
                "rmse": np.sqrt(np.mean(error**2)),
                "top_rating": held @ top,
                "top_few": (n < n.median()) @ top,
            }
    return pd.DataFrame(found).T.rename_axis(["split", "precision"])


def _halves(
    ratings: pd.DataFrame | None, splits: int, seed: int
) -> Iterator[tuple[pd.DataFrame, np.random.Generator]]:
    rows = datasets.observations("lecturers") if ratings is None else ratings
    students = rows["s"].unique()
    for rng in np.random.default_rng(seed).spawn(splits):
        fitted = rows["s"].isin(rng.choice(students, len(students) // 2, replace=False))
        ours, theirs = (unit_means(x["d"], x["y"]) for x in (rows[fitted], rows[~fitted]))
        yield ours.merge(theirs, on="id", suffixes=("", "_held")), rng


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
