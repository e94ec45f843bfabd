"""Long simulation-based calibration, for every model and prior family.

The designs reach each route through the likelihood: complete patterns evaluated exactly, scattered
blanks, and enough patterns for interpolation. With --groups the persons fall into groups, which
have a covariate where there are blanks, and their own spreads in the large design. Exits with 1 if
the ranks are not uniform, at 1 % over all scenarios together.
"""

import argparse
import itertools
import sys

import pandas as pd
from common import heading, row

from lib.models.items import MODELS
from lib.models.priors import CLUSTER_TARGETS, PRIOR_NAMES, elicit
from lib.sampler.run.diagnostics import mcse_mean
from lib.sampler.sampling import prior_chains
from lib.studies.calibration import Calibration, Scenario, calibrate
from lib.studies.practice.group_calibration import GroupScenario, calibrate_groups
from lib.studies.runner import Runner

FAMILIES = [*MODELS, "league"]
# The number of clusters moves slowly across the broad prior's wide range.
THIN = {"adaptive": 20, "gaussian": 20, "focused": 20, "broad": 100}
DESIGNS = {
    "small": {"persons": 30, "items": 5},
    "blanks": {"persons": 40, "items": 6, "missing": 0.25},
    "large": {"persons": 600, "items": 20},
}
GROUP_DESIGNS = {
    "small": DESIGNS["small"] | {"groups": 5},
    "blanks": DESIGNS["blanks"] | {"groups": 5, "covariate": True},
    "large": {"persons": 900, "items": 5, "groups": 3},
}


def cluster_priors():
    """With the likelihood off, E K must be within 3 % of its target. Returns the largest miss."""
    print(heading(["persons", "prior", "target E K", "sampled", "Monte Carlo error"]))
    misses = []
    for persons, arm in itertools.product((50, 500, 5000), CLUSTER_TARGETS):
        weights = prior_chains(elicit(arm, persons), persons, seed=1).sample(2500, 200).weights
        occupied = (1 - (1 - weights) ** persons).sum(axis=2, keepdims=True)
        target = CLUSTER_TARGETS[arm][0]
        misses.append(abs(occupied.mean() / target - 1))
        print(row([persons, arm, target, occupied.mean(), mcse_mean(occupied)[0]]), flush=True)
    return max(misses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--models", nargs="+", choices=FAMILIES, help="by default all")
    parser.add_argument("--priors", nargs="+", choices=PRIOR_NAMES, default=PRIOR_NAMES)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--thin", type=int, help="by default 20, and 100 under the broad prior")
    parser.add_argument("--workers", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--clusters", action="store_true", help="check the prior on K instead")
    parser.add_argument("--groups", action="store_true", help="put the persons in groups")
    options = parser.parse_args()
    if options.clusters:
        return int(cluster_priors() > 0.03)
    kind, designs, run, families = (
        (GroupScenario, GROUP_DESIGNS, calibrate_groups, list(MODELS))
        if options.groups
        else (Scenario, DESIGNS, calibrate, FAMILIES)
    )
    if options.groups and "league" in (options.models or ()):
        parser.error("--groups takes the item models only")
    runner, p_values = Runner(workers=options.workers, folder=None), []
    print(heading(["design", "model", "prior", "least uniform quantity", "p, all quantities"]))

    def report(names, result):
        p_values.append(result.p_value)
        print(row([*names, result.p_values.idxmin(), result.p_value]), flush=True)

    for design in options.designs:
        ranks = []
        for model, prior in itertools.product(options.models or families, options.priors):
            scenario = kind(model, prior, thin=options.thin or THIN[prior], **designs[design])
            result = run(scenario, options.replications, seed=options.seed, runner=runner)
            report([design, model, prior], result)
            ranks.append(result.ranks)
        if options.groups and len(ranks) > 1:
            # All models share the groups' moves, so their ranks together are the keener test.
            report([design, "all", "all"], Calibration(scenario, pd.concat(ranks)))
    overall = min(1.0, min(p_values) * len(p_values))
    print(f"\nOver {len(p_values)} rows, {options.replications} fits a scenario: p = {overall:.3g}")
    return int(overall < 0.01)


if __name__ == "__main__":
    sys.exit(main())
