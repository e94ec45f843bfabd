"""Compare item estimates with mirt's on a large simulated test, for each of the five models.

With many persons the priors hardly matter, so a posterior mean and a maximum likelihood estimate
should differ by a small part of the posterior SD. Exits with 1 if any differs by more than half.
"""

import argparse
import sys

import numpy as np
from common import heading, row, run_mirt

import lib
from lib.models.items import MODELS

TOLERANCE = 0.5


def mirt_estimates(rscript, scores, model):
    """Steps, slopes and guessing from mirt, moved to the reporting scale."""
    table = run_mirt(rscript, "mirt.R", scores, model)
    slopes, guessing, steps = table[:, 0], table[:, 1], table[:, 2:]
    unit = np.exp(np.log(slopes).mean())
    return {
        "steps": unit * (steps - steps.mean()).ravel(),
        "discrimination": slopes / unit,
        "guessing": guessing,
    }


def compare(rscript, model, persons, items):
    responses = lib.simulate(persons, model=model.name, items=items).responses
    theirs = mirt_estimates(rscript, responses.scores, model.name)
    ours = lib.fit(responses, model.name, "gaussian", bundles=None, chains=2, draws=300).draws
    free = {"steps": True, "discrimination": model.has_slopes, "guessing": model.has_guessing}
    for name in filter(free.get, free):
        draws = getattr(ours, name)
        gap = np.abs(draws.mean(axis=(0, 1)) - theirs[name])
        yield model.name, persons, name, len(gap), gap.max(), (gap / draws.std(axis=(0, 1))).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that can load mirt")
    parser.add_argument("--persons", type=int, default=10_000)
    parser.add_argument("--items", type=int, default=20)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    options = parser.parse_args()
    print(heading(["model", "persons", "parameter", "count", "largest gap", "in posterior SDs"]))
    worst = 0.0
    for name in options.models:
        for result in compare(options.rscript, MODELS[name], options.persons, options.items):
            print(row(result), flush=True)
            worst = max(worst, result[-1])
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
