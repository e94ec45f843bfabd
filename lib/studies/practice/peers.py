"""What four R packages give on the shipped league tables, and lme4's method on our likelihoods.

- csranks 1.2.2: 95 % stepdown sets for `pisa_countries`, on 20,000 draws. Place 1 is the best.
- rvalues 0.7.1: r-values of the raw `london_schools`, under N(−0.0226, 0.1688).
- HETOP 0.2-6, `mle_hetop`: each authority's unshrunken mean and SD in `chemistry`.
- lme4, `glmer` with `nAGQ=9`: `LME4`. Its count of counties is at a false discovery rate of 5 %.

`lib.datasets` credits the data.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import norm

from lib.arrays import FloatArray
from lib.errors import check_option
from lib.fits.units.base import UnitFit
from lib.fits.units.counts import CountFit

_FILES = {"csranks": "csranks-pisa2018", "rvalues": "rvalues-london", "HETOP": "hetop-chemistry"}

LME4 = {
    "sd": {"hospitals": 0.244, "hospitals with case mix": 0.196, "melanoma": 0.446},
    "slope": {"age80": 0.654, "type: urgent": 0.357, "type: emergency": 0.650},
    "melanoma": {"mean": -0.168, "counties above 1": 77},
}


def results(package: str) -> pd.DataFrame:
    """The table from "csranks", "rvalues" or "HETOP".

    >>> list(results("HETOP"))
    ['lea', 'n', 'mean', 'sd']
    """
    check_option("package", package, tuple(_FILES))
    return pd.read_csv(Path(__file__).with_name("peer_results") / f"{_FILES[package]}.csv")


def likeliest_normal(fit: UnitFit) -> tuple[float, float]:
    """The maximum-likelihood mean and SD of a normal population, at the posterior mean slopes."""
    units = fit.table.units
    centres, sds, areas = units.moved(-units.means @ fit.draws.slopes.mean(axis=(0, 1))).curves.T

    def deviance(at: FloatArray) -> float:
        return -logsumexp(norm.logpdf(centres, at[0], np.hypot(sds, at[1])), 0, areas).sum()

    mean, sd = minimize(deviance, [units.origin, np.median(units.errors)]).x
    return float(mean), abs(float(sd))


def plug_in_above_one(fit: CountFit) -> pd.DataFrame:
    """Each unit's chance of a ratio above 1, if `likeliest_normal` were the true population.

    It is from the `exact` posterior, and from the `normal` with the same mode and curvature.
    """
    (mean, sd), theta = likeliest_normal(fit), (np.arange(-2000, 2000)[:, None] + 0.5) / 500
    logs = fit.low * theta - fit.exposure * np.exp(theta) + norm.logpdf(theta, mean, sd)
    exact = np.exp(logsumexp(logs[theta[:, 0] > 0], axis=0) - logsumexp(logs, axis=0))
    mode = theta[logs.argmax(axis=0), 0]
    normal = norm.cdf(mode * np.sqrt(fit.exposure * np.exp(mode) + sd**-2))
    return pd.DataFrame({"normal": normal, "exact": exact})
