"""Weighted means of plausible values, as assessment agencies publish them."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from lib.arrays import FloatArray
from lib.posterior.table import interval_ends
from lib.survey.domains import Domains, rubins_rules


def mean_table(values: FloatArray, domains: Domains, level: float) -> pd.DataFrame:
    """A row for each domain, from plausible `values` as (imputation, person).

    The interval also makes up for the `shortfall` of a variance from few clusters. A domain of one
    person has no design variance.
    """
    means, variances = (
        np.array([f(x) for x in values]) for f in (domains.means, domains.variances)
    )
    variances[:, domains.sizes == 1] = np.nan
    mean, sampling, imputation, df = rubins_rules(means, variances, domains.df)
    reach = stdtrit(df, interval_ends(level)[1]) * np.sqrt(
        domains.shortfall * sampling + imputation
    )
    return pd.DataFrame(
        {
            "n": domains.sizes,
            "mean": mean,
            "se": np.sqrt(sampling + imputation),
            "se_sampling": np.sqrt(sampling),
            "se_imputation": np.sqrt(imputation),
            "df": df,
            "lower": mean - reach,
            "upper": mean + reach,
        }
    )
