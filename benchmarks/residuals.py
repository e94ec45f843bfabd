"""Compare Yen's Q3 with mirt's on real tests. Exits with 1 if any pair differs by over 0.02."""

import argparse
import sys

import numpy as np
import pandas as pd
from common import heading, row, run_mirt

import lib

TOLERANCE = 0.02
TESTS = [
    ("verbal_aggression", "rasch"),
    ("pisa_reading", "rasch"),
    ("pirls", "2pl"),
    ("help_support_friends", "2pl"),
    ("swemath_1", "pcm"),
    ("swemath_2", "gpcm"),
]


def compare(rscript, name, model):
    responses = lib.datasets.load(name, partial_credit=model.endswith("pcm"))
    theirs = run_mirt(rscript, "mirt_q3.R", responses.scores, model)
    pairs = lib.check_pairs(lib.fit(responses, model, "gaussian", bundles=None, progress=False))
    place = pd.Index(responses.items).get_indexer
    gap = np.abs(pairs.q3 - theirs[place(pairs["first"]), place(pairs["second"])])
    return name, model, len(pairs), pairs.q3.max(), gap.mean(), gap.max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that can load mirt")
    rscript = parser.parse_args().rscript
    print(heading(["test", "model", "pairs", "largest Q3", "mean gap", "largest gap"]))
    worst = 0.0
    for name, model in TESTS:
        result = compare(rscript, name, model)
        print(row(result), flush=True)
        worst = max(worst, result[-1])
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
