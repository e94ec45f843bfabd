"""The errors of groups' means as a normal model can use them, though the clusters be few."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, ndtri, polygamma, stdtrit

from lib.arrays import FloatArray
from lib.survey.domains import Domains

_LEVEL = 0.95
_MOST_CORRELATED = 1000
_DF_OF_A_GUESS = 4.0
_LEAST_EIGENVALUE = 1e-3


class Errors(NamedTuple):
    """Standard errors, and their correlations; None if they are independent.

    `se` allows for the doubt about all the variances together, and `widening` for the further doubt
    about each. Were that in `se`, the groups would seem to differ less than they do.
    """

    se: FloatArray
    correlation: FloatArray | None
    widening: FloatArray | float = 1.0


def t_factor(df: FloatArray | float) -> FloatArray:
    """What widens a normal's 90 % interval to that of t.

    >>> t_factor(np.array([5, 500])).round(2)
    array([1.23, 1.  ])
    """
    return stdtrit(df, _LEVEL) / ndtri(_LEVEL)


def share_errors(domains: Domains) -> bool:
    """Whether the errors are correlated, because some clusters hold members of several groups."""
    crossing = domains.n_clusters[~domains.in_one_cluster].sum()
    spanned = np.unique(domains.units.clusters[~domains.in_one_cluster[domains.codes]])
    return len(spanned) < crossing and len(domains.sizes) <= _MOST_CORRELATED


def errors_of(domains: Domains, estimated: FloatArray, simple: FloatArray) -> Errors:
    """From `estimated` design variances, or a covariance matrix if groups `share_errors`.

    `simple` has the variances that persons sampled one by one would give. A group's design effect
    is moderated by those of the other groups, so far as these are alike (Smyth, 2004).
    """
    variances = estimated if estimated.ndim == 1 else estimated.diagonal()
    effects, df = domains.shortfall * variances / simple, domains.df
    together = np.zeros(len(df))
    for kind in (domains.in_one_cluster, ~domains.in_one_cluster):
        if kind.any():
            effects[kind], df[kind] = _moderated(effects[kind], df[kind])
            together[kind] = domains.df[kind].sum()
    most = np.where(domains.in_one_cluster, np.inf, domains.units.df)
    own, common = (t_factor(np.minimum(x, most)) for x in (df, np.maximum(together, df)))
    correlation = None if estimated.ndim == 1 else _correlation(estimated, domains.df)
    return Errors(np.sqrt(effects * simple) * common, correlation, own / common)


def _moderated(effects: FloatArray, df: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each design effect pooled with the others', and the degrees of freedom that it then has."""
    known = (df > 0) & (effects > 1e-9)  # Equal answers in a small group do not make it exact.
    if known.sum() < 2:
        return np.where(known, effects, 1), np.where(known, df, _DF_OF_A_GUESS)
    halves = df[known] / 2
    logs = np.log(effects[known]) - digamma(halves) + np.log(halves)
    noise, most = polygamma(1, halves), _DF_OF_A_GUESS * (known.sum() - 1)
    precision = 1 / (noise + polygamma(1, most / 2))
    squares = (logs - np.average(logs, weights=precision)) ** 2 * len(logs) / (len(logs) - 1)
    excess = np.average(squares - noise, weights=precision**2)
    alike = most
    if excess > polygamma(1, most / 2):
        alike = brentq(lambda x: polygamma(1, x / 2) - excess, 1e-3, most)
    others = df.sum() - df
    weight = np.minimum(np.where(known, alike, max(alike, _DF_OF_A_GUESS)), others)
    pooled = (df @ effects - df * effects) / others
    return (df * effects + weight * pooled) / (df + weight), df + weight


def _correlation(covariance: FloatArray, df: FloatArray) -> FloatArray:
    """The correlations, drawn towards their average by as much as chance explains their spread."""
    sds = np.sqrt(covariance.diagonal()).clip(1e-150)
    found = (covariance / np.outer(sds, sds)).clip(-1, 1)
    np.fill_diagonal(found, 0)
    if (pairs := found != 0).any():
        values, noise = found[pairs], 1 / np.maximum.outer(df, df)[pairs]
        chance = noise.mean() * (1 - values.mean() ** 2) ** 2
        kept = 1 - chance / max(values.var(), 1e-12)
        found[pairs] = values.mean() + max(kept, 0) * (values - values.mean())
    sizes, axes = np.linalg.eigh(found + np.eye(len(found)))
    found = (axes * sizes.clip(_LEAST_EIGENVALUE)) @ axes.T
    return found / np.sqrt(np.outer(found.diagonal(), found.diagonal()))
