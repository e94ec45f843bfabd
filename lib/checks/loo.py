"""Leave-one-out cross-validation, for choosing between item models and between priors.

The unit left out is a person, with θ integrated over G. That asks how well a fit predicts the
answers of somebody new, which is a question about G as well as the items. Leaving out single
answers at a sampled θ would hardly see the prior at all.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from lib.arrays import FloatArray
from lib.checks.importance import smooth_log_weights
from lib.errors import InputError
from lib.fits.base import BaseFit, check_fit
from lib.posterior.blocks import spaced_draws

RELIABLE_SHAPE = 0.7
"""Above this Pareto k, a person's term is not to be trusted."""

_FEWEST_DRAWS, _MOST_DRAWS = 100, 1000
_TERMS = 2_000_000  # Large samples take fewer draws: one person then hardly moves the posterior.
_AT_ONCE = 2000


@dataclass(frozen=True)
class Loo:
    """How well a fit predicts each person's answers when that person is left out.

    `elpd` sums the log predictive probabilities in `pointwise`: higher is better. `se` is its
    standard error, and `p_loo` the effective number of parameters. `pointwise` and `pareto_k`
    have one entry for each input row, NaN where there is no answer.
    """

    elpd: float
    se: float
    p_loo: float
    pointwise: FloatArray
    pareto_k: FloatArray

    @property
    def unreliable(self) -> int:
        """The number of persons whose Pareto k exceeds 0.7. With many, `elpd` is optimistic."""
        return int((self.pareto_k > RELIABLE_SHAPE).sum())

    def __repr__(self) -> str:
        caution = f"; {self.unreliable:,} terms unreliable" if self.unreliable else ""
        return (
            f"Loo(elpd {self.elpd:,.1f}, SE {self.se:,.1f}, "
            f"{self.p_loo:.1f} effective parameters{caution})"
        )


def loo(fit: BaseFit) -> Loo:
    """Cross-validate a fit, leaving out one person or unit at a time, without refitting.

    Uses Pareto-smoothed importance sampling on the marginal likelihood. Where the takers of the
    forms differ, the new person is one who takes the same form. That cannot show whether a test was
    routed, since the form then gives away the very answers that are predicted. The new person's
    group and covariates are not used, so it cannot show whether those help either.

    >>> import lib
    >>> result = loo(lib.fit(lib.simulate(500, items=10).responses, prior="gaussian"))
    >>> 9 < result.p_loo < 13  # Nine free difficulties, and the mean and SD of G.
    True
    """
    check_fit(fit)
    if np.prod(fit.draws.shape) < _FEWEST_DRAWS:
        raise InputError(f"loo needs at least {_FEWEST_DRAWS} draws in all: refit with more draws.")
    answered = fit.classes >= 0
    data = fit.observations()[answered]
    as_bytes = np.ascontiguousarray(data).view(f"V{data.itemsize * data.shape[1]}").ravel()
    _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    count = int(np.clip(_TERMS // len(first), _FEWEST_DRAWS, _MOST_DRAWS))
    index = spaced_draws(fit.draws, count)
    terms = [
        _leave_out(fit.log_likelihood(data[first[start : start + _AT_ONCE]], index).T)
        for start in range(0, len(first), _AT_ONCE)
    ]
    by_row = np.full((3, len(answered)), np.nan)
    by_row[:, answered] = np.hstack(terms)[:, inverse]
    left_out, left_in, shape = by_row
    ratios, parameters = fit.log_ratio_given_form()
    left_in, left_out = left_in + ratios, left_out + ratios - parameters / answered.sum()
    p_loo = float(np.nansum(left_in - left_out))
    return Loo(float(np.nansum(left_out)), _standard_error(left_out), p_loo, left_out, shape)


def compare_fits(fits: Mapping[str, BaseFit]) -> pd.DataFrame:
    """Order named fits of the same data by `loo`, best first.

    `difference` is a fit's `elpd` less the best one's. Judge it against `difference_se`, which
    pairs the persons and is far smaller than `se`. Within about two of those, the data do not
    choose between the fits.

    >>> import lib
    >>> responses = lib.simulate(1000, model="2pl", items=12).responses
    >>> fits = {model: lib.fit(responses, model, "gaussian") for model in ("rasch", "2pl")}
    >>> compare_fits(fits).index.tolist()
    ['2pl', 'rasch']
    """
    if not isinstance(fits, Mapping) or len(fits) < 2:
        raise InputError('Give two or more fits by name, as in {"rasch": first, "2pl": second}.')
    results = {name: loo(fit) for name, fit in fits.items()}
    best = max(results, key=lambda name: results[name].elpd)
    for name, fit in fits.items():
        if not np.array_equal(fit.observations(), fits[best].observations()):
            raise InputError(
                f"The fits {name!r} and {best!r} are of different data, so their predictions "
                "cannot be compared. Fit both to the same rows and columns, in the same order."
            )
    table = pd.DataFrame(
        {
            "fit": name,
            "elpd": result.elpd,
            "se": result.se,
            "difference": result.elpd - results[best].elpd,
            "difference_se": _standard_error(result.pointwise - results[best].pointwise),
            "p_loo": result.p_loo,
            "unreliable": result.unreliable,
        }
        for name, result in results.items()
    )
    return table.set_index("fit").sort_values("elpd", ascending=False)


def _leave_out(log_likelihood: FloatArray) -> FloatArray:
    """Each row's log predictive probability without it and with it, and its Pareto k."""
    log_weights, shape = smooth_log_weights(-log_likelihood)
    left_in = logsumexp(log_likelihood, axis=1) - np.log(log_likelihood.shape[1])
    return np.array([logsumexp(log_weights + log_likelihood, axis=1), left_in, shape])


def _standard_error(terms: FloatArray) -> float:
    """Of the sum over persons."""
    return float(np.sqrt(np.isfinite(terms).sum() * np.nanvar(terms, ddof=1)))
