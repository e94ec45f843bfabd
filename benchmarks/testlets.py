"""Compare the reliability under named bundles with that of mirt's testlet model.

Exits with 1 if the two differ by over 0.02 on any test.
"""

import argparse
import sys

import numpy as np
from common import heading, row, run_mirt

import lib

TOLERANCE = 0.02
# Each test's items share a bundle if their names begin with the same so many characters.
REAL = {"pirls": 4, "pisa_reading": 4, "verbal_aggression": 2}
# The model, the bundles' sizes and the SD of their effects. The trait's SD is 1.
SIMULATED = [
    ("rasch", (12, 6, 4, 2), 0.5),
    ("rasch", (12, 6, 4, 2), 1.0),
    ("2pl", (9, 7, 5, 3), 1.0),
]
PERSONS = 2000


def cases():
    for name, length in REAL.items():
        responses = lib.datasets.load(name)
        labels = np.unique([item[:length] for item in responses.items], return_inverse=True)[1]
        yield name, "rasch", responses, labels
        if labels.max() > 1:  # With free slopes, two bundles' variances are not identified.
            yield name, "2pl", responses, labels
    for seed, (model, sizes, sd) in enumerate(SIMULATED):
        rng = np.random.default_rng(seed)
        labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        truth = lib.simulate(
            PERSONS, model=model, items=len(labels), bundles=labels, bundle_sd=sd, seed=rng
        )
        yield f"{sizes}, SD {sd:g}", model, truth.responses, labels


def compare(rscript, name, model, responses, labels):
    independent, bundled, _, *sds = run_mirt(
        rscript, "mirt_testlet.R", responses.scores, model, *labels + 1
    )
    items = np.array(responses.items)
    named = {str(label): list(items[labels == label]) for label in np.unique(labels)}
    without, within = (
        lib.fit(responses, model, "gaussian", bundles=bundles, progress=False)
        for bundles in (None, named)
    )
    ours = without.reliability.empirical, within.reliability.empirical
    spreads = (" ".join(f"{sd:.2f}" for sd in each) for each in (within.dependence.sds, sds))
    return name, model, *spreads, ours[0], independent, ours[1], bundled, ours[1] - bundled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that can load mirt")
    rscript = parser.parse_args().rscript
    pairs = [x for ours in ("bundle SDs", "independent", "bundled") for x in (ours, "mirt")]
    print(heading(["test", "model", *pairs, "gap"]))
    worst = 0.0
    for case in cases():
        result = compare(rscript, *case)
        print(row(result), flush=True)
        worst = max(worst, abs(result[-1]))
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
