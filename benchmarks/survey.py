"""Compare `survey_means` with R's survey and mitools on the same plausible values.

Exits with 1 if any mean or standard error differs by more than rounding.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import heading, row
from scipy.linalg import hadamard

import lib

TOLERANCE = 1e-9
VALUES = 10


def designs():
    """A name, the data, the groups, R's type of design, and our keywords."""
    pirls, pisa = map(lib.datasets.load, ("pirls", "pisa_reading"))
    yield "pirls, weighted", pirls, "country", "linearised", {"weights": "studwgt"}
    # The data come without strata or replicates, so these are made by pairing the schools.
    school = pd.factorize(pisa.extras.idschool, sort=True)[0]
    count, pair, side = school.max() + 1, school // 2, (1 - 2 * (school % 2))[:, None]
    balanced = hadamard(32)[1:][pair] * side
    for name, kind, keywords in [
        ("by school", "linearised", {"clusters": school}),
        ("by school in strata", "linearised", {"clusters": school, "strata": pair}),
        ("Fay", "Fay", {"replicates": 1 + balanced / 2}),
        ("BRR", "BRR", {"replicates": 1.0 + balanced}),
        ("JK1", "JK1", {"replicates": (school[:, None] != range(count)) * count / (count - 1)}),
        ("JK2", "JK2", {"replicates": 1.0 + side * (pair[:, None] == range(count // 2))}),
    ]:
        yield f"pisa_reading, {name}", pisa, "female", kind, keywords


def in_r(rscript, fit, by, kind):
    sample, table = fit.sample, fit.plausible_values(VALUES)
    table["group"], table["weight"] = fit.extras[by].to_numpy(), sample.weights
    table["cluster"] = table.index if sample.clusters is None else sample.clusters
    table["stratum"] = 0 if sample.strata is None else sample.strata
    if sample.replicates is not None:
        table = table.join(pd.DataFrame(sample.replicates).add_prefix("rep_"))
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        table.to_csv(data, index=False)
        script = Path(__file__).parent / "peers" / "survey.R"
        subprocess.run([rscript, script, data, kind, out], check=True)
        return np.loadtxt(out, delimiter=",")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="one that can load survey and mitools")
    rscript = parser.parse_args().rscript
    print(heading(["design", "first group", "mean", "SE", "SE in R", "largest gap, any group"]))
    worst = 0.0
    for name, responses, by, kind, keywords in designs():
        fit = lib.fit(responses, groups=by, progress=False, **keywords)
        ours, theirs = fit.survey_means(by, n=VALUES), in_r(rscript, fit, by, kind)
        gap = np.abs(ours[["mean", "se"]].to_numpy() - theirs).max()
        first = f"{by} {ours.group[0]}", ours["mean"][0], ours.se[0], theirs[0, 1]
        print(row([name, *first, f"{gap:.0e}"]), flush=True)
        worst = max(worst, gap)
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
