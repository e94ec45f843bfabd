"""Do the stated errors hold when items hang together? The book's trial, at length.

Exits with 1 if, under the defaults and from 200 persons, 90 % rank intervals cover outside 88 to
92 %, the top tenth's stated hit rate is over 2 points off, or the search moves the reliability of
independent items by 0.01 in over 5 % of samples.
"""

import argparse
import sys

import pandas as pd
from common import markdown

from lib.studies.practice.bundles import calibration, reliability_moves, sittings, trial
from lib.studies.runner import Runner

SAMPLES = {30: 150, 200: 150, 1000: 40, 5000: 10}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--workers", type=int, default=-1, help="by default one for each core")
    parser.add_argument(
        "--samples",
        type=int,
        nargs=len(SAMPLES),
        default=list(SAMPLES.values()),
        metavar="N",
        help=f"for each row of the table, at {', '.join(map(str, SAMPLES))} persons",
    )
    options = parser.parse_args()
    counts = dict(zip(SAMPLES, options.samples, strict=True))
    samples = trial(
        sittings(list(counts)), counts.get, options.seed, Runner(workers=options.workers)
    )
    cells = ["persons", "sd", "model"]
    found = 100 * calibration(samples, [*cells, "bundles"]).unstack()
    table = pd.DataFrame(
        {
            f"{measure}, {bundles}": found[measure][bundles].map("{:z.1f}".format)
            for measure in ("coverage", "gap")
            for bundles in ("ignored", "found", "named")
        }
    )
    for measure in ("coverage", "gap"):
        table[f"SE of {measure}"] = found[f"{measure}_se"]["found"].map("{:.1f}".format)
    moved = (reliability_moves(samples).abs() >= 0.01).groupby(cells).mean()
    table["reliability moved"] = moved.map("{:.0%}".format)
    print(markdown(table.reset_index()))

    met = found["coverage"]["found"].between(88, 92) & (found["gap"]["found"].abs() <= 2)
    met &= (moved <= 0.05) | (moved.index.get_level_values("sd") > 0)
    missed = met.index[~met & (met.index.get_level_values("persons") >= 200)]
    print(f"\nMissed: {', '.join(map(str, missed)) or 'none'}")
    return int(len(missed) > 0)


if __name__ == "__main__":
    sys.exit(main())
