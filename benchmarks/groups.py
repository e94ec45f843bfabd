"""Groups' means from their members' answers: their agreement with R, their speed, their coverage.

Exits with 1 if a section misses its limits.
"""

import argparse
import sys

import group_agreement
import group_coverage
import group_timing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sections = parser.add_subparsers(required=True)

    def section(name, module):
        added = sections.add_parser(name, help=module.__doc__.replace("%", "%%"))
        added.set_defaults(run=module.run)
        return added

    agreement, timing = section("agreement", group_agreement), section("timing", group_timing)
    for each in (agreement, timing):
        each.add_argument("--rscript", default="Rscript", help="one that can load TAM and lme4")
    sizes, peers = ["pisa_reading", "20000x500", "200000x5000"], list(group_timing.METHODS)[1:]
    timing.add_argument("--data", nargs="+", default=sizes, help="pisa_reading, or PUPILSxSCHOOLS")
    timing.add_argument("--peers", nargs="*", choices=peers, default=["tam-factor", *peers[2:]])
    timing.add_argument("--seconds", type=float, default=300, help="the cap on each run's time")
    timing.add_argument("--memory", type=float, default=8, help="the cap on its memory, in GB")
    coverage = section("coverage", group_coverage)
    coverage.add_argument("--effort", type=float, default=1, help="multiplies the samples")
    coverage.add_argument("--groups", type=int, nargs="+", help="only the rows with so many groups")
    coverage.add_argument("--workers", type=int, default=-1)
    coverage.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    return int(options.run(options))


if __name__ == "__main__":
    sys.exit(main())
