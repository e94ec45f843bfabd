"""Do the groups' 90 % intervals hold their true means and ranks, under the defaults?"""

import math

from common import heading, row

from lib.studies.practice.groups import DEPARTURES, League, summary, trial
from lib.studies.runner import Runner

LEAST, MOST = 0.87, 0.93
# With each league, its number of samples. A sample of few groups has few intervals.
SAMPLES = {
    League(2, 5, 20): 80,
    League(2, 5, 2000): 80,
    League(2, 200, 2000): 80,
    League(5, 5, 2000): 60,
    League(20, 5, 2000): 24,
    League(100, 5, 200): 8,
    League(500, 5, 50): 4,
    League(500, 5, 2000): 3,
    League(50, 5, 100, model="2pl"): 10,
    League(2, 200, 2000, between=0): 40,
    League(10, 5, 2000, between=0): 30,
    League(100, 5, 200, between=0): 10,
    **{League(50, 5, 500, departure=name): 10 for name in DEPARTURES},
}
COLUMNS = ["groups", "sizes", "truth", "samples", "means", "ranks", "stated", "slope", "one tier"]


def per_cent(share, se):
    """With its standard error, and in bold if it is outside the limits."""
    mark = "" if LEAST <= share <= MOST else "**"
    return f"{mark}{100 * share:.1f}{mark} ({100 * se:.1f})"


def truth(league):
    if league.departure != "none":
        return league.departure
    return {"rasch": "Rasch", "2pl": "2PL"}[league.model] if league.between else "identical"


def run(options):
    """Returns whether a coverage of groups that differ is outside the limits."""
    runner, missed, unconverged = Runner(workers=options.workers), False, 0
    print(heading(COLUMNS))
    for league, usual in SAMPLES.items():
        if options.groups and league.groups not in options.groups:
            continue
        count = max(2, math.ceil(options.effort * usual))
        samples = trial([league], lambda _, count=count: count, seed=options.seed, runner=runner)
        found = summary(samples, ["groups"]).iloc[0]
        cells = [
            *(league.groups, f"{league.smallest:,} to {league.largest:,}", truth(league), count),
            per_cent(found.coverage, found.coverage_se),
            per_cent(found.rank_coverage, found.rank_coverage_se),
            f"{100 * found.rank_stated:.1f}",
            f"{found.slope:.2f}" if league.groups >= 20 and league.between else "",
            f"{found.one_tier:.0%}",
        ]
        print(row(cells), flush=True)
        shares = found.coverage, found.rank_coverage
        missed |= bool(league.between) and not LEAST <= min(shares) <= max(shares) <= MOST
        unconverged += (~samples.converged).sum()
    print(f"\n{unconverged} fits did not meet the stopping rule.")
    return missed
