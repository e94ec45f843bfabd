"""Coverage of a linked gain, and false flags of `check_invariance`, with the truth known.

python benchmarks/linking.py gain rasch 200
python benchmarks/linking.py flags 2pl 100
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import lib
from lib.models.items import Items, item_model

GAIN, PERSONS = 0.5, 1000
FIT = partial(lib.fit, prior="gaussian", bundles=None, chains=1, draws=300)


def true_items(model: str, count: int, rng: np.random.Generator) -> Items:
    kind = item_model(model)
    tops = np.full(count, 1 + kind.partial_credit)
    slopes = np.exp(rng.normal(0, 0.25, count) * kind.has_slopes)
    return Items(
        rng.normal(0, 1, tops.sum()), slopes, np.full(count, 0.2 * kind.has_guessing), tops
    )


def answers(items: Items, theta: np.ndarray, rng: np.random.Generator, drift=0.0) -> pd.DataFrame:
    steps = items.steps + (drift * np.ones(len(items.max_scores))).repeat(items.max_scores)
    moved = Items(steps, items.discrimination, items.guessing, items.max_scores)
    below = moved.probabilities(theta).cumsum(axis=2)[..., :-1]
    return pd.DataFrame((rng.random((*below.shape[:2], 1)) > below).sum(axis=2)).add_prefix("Q")


def gain(model: str, rng: np.random.Generator) -> list[dict]:
    """Two years of 20 items, of which five are shared."""
    items = true_items(model, 35, rng)
    first = answers(items, rng.normal(0, 1, PERSONS), rng).iloc[:, :20]
    earlier = FIT(first, model, seed=int(rng.integers(2**31)))
    unit = np.exp(np.log(items.discrimination[:20]).mean())
    origin = items.steps[: items.max_scores[:20].sum()].mean()
    drifts = {
        "none": 0.0,
        "normal, SD 0.15": rng.normal(0, 0.15, 35),
        "normal, SD 0.4": rng.normal(0, 0.4, 35),
        "one anchor by 0.5": 0.5 * (np.arange(35) == 17),
        "one anchor by 1": 1.0 * (np.arange(35) == 17),
    }
    rows = []
    for name, drift in drifts.items():
        second = answers(items, rng.normal(GAIN, 1, PERSONS), rng, drift).iloc[:, 15:]
        later = FIT(second, model, anchors=earlier, seed=int(rng.integers(2**31)))
        found, mean = later.gain(earlier), later.posterior.population_mean
        low, high = np.quantile(mean, [0.05, 0.95])
        error, bare = found.estimate - unit * GAIN, (found.sd**2 - found.drift_sd**2) ** 0.5
        rows.append(
            {
                "case": name,
                "gain covered": found.lower < unit * GAIN < found.upper,
                "if drift is ignored": abs(error) < 1.645 * bare,
                "mean covered": low < unit * (GAIN - origin) < high,
                "bias": error,
                "squared error": error**2,
                "stated variance": found.sd**2,
                "caution": bool(later.link.cautions),
            }
        )
    return rows


def flags(model: str, rng: np.random.Generator) -> list[dict]:
    """Twelve items, in groups whose means and spreads differ. The first may favour one group."""
    items, rows = true_items(model, 12, rng), []
    for sizes, effect in (([500] * 2, 0), ([500] * 2, 1), ([300] * 4, 1), ([25] * 20, 0)):
        means, sds = np.linspace(-0.6, 0.6, len(sizes)), np.linspace(0.8, 1.2, len(sizes))
        thetas = [rng.normal(*x) for x in zip(means, sds, sizes, strict=True)]
        parts = [answers(items, theta, rng) for theta in thetas[:-1]]
        parts.append(answers(items, thetas[-1], rng, effect * (np.arange(12) == 0)))
        fitted = FIT(pd.concat(parts, ignore_index=True), model)
        table = lib.check_invariance(fitted, np.repeat(range(len(sizes)), sizes)).table
        real = (table["item"] == "Q0") & (table["group"] == len(sizes) - 1) & (effect > 0)
        rows.append(
            {
                "case": f"{len(sizes)} groups of {sizes[0]}, effect {effect}",
                "any false flag": (table["flag"][~real] != "").any(),
                "mean z²": ((table["effect"] / table["se"])[~real] ** 2).mean(),
                "found": (table["flag"][real] != "").mean(),
                "estimate": table["effect"][real].mean(),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["gain", "flags"])
    parser.add_argument("model")
    parser.add_argument("replications", type=int)
    given = parser.parse_args()
    study, streams = globals()[given.study], np.random.default_rng(1).spawn(given.replications)
    rows = pd.DataFrame([row for rng in streams for row in study(given.model, rng)])
    print(rows.groupby("case", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
