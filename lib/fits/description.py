"""What any fit says about itself: the lines of its printed summary, and its cautions."""

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.fits.monitoring import MonitoredFit
from lib.models.priors import DirichletProcess, resolve_prior

_LOW_RECOVERY = 0.7


def facts(fit: MonitoredFit, quartiles: FloatArray, checks: pd.DataFrame) -> list[tuple[str, str]]:
    """The labelled lines, given G's quartiles and the parameters' diagnostics."""
    reliability, (prior, sampling) = fit.reliability, run_facts(fit, checks)
    w_bar = "" if reliability.w_bar is None else f"; w̄ {reliability.w_bar:.2f}"
    return [
        prior,
        ("Reliability", f"empirical {reliability.empirical:.2f}{w_bar}"),
        ("Population", _population(fit, quartiles)),
        sampling,
    ]


def run_facts(fit: MonitoredFit, checks: pd.DataFrame) -> list[tuple[str, str]]:
    """Those of the lines that say how the fit was run, which cost nothing."""
    return [("Prior", _prior(fit)), ("Sampling", _sampling(fit, checks))]


def cautions(fit: MonitoredFit) -> tuple[str, ...]:
    """A caution if the data say little about single ranks."""
    # Judged on ranks, because a few far scores can swamp the variance of θ.
    persons, sizes = fit.n_persons, fit.posteriors.sizes
    between = np.average((fit.averages.rank_mean - (persons + 1) / 2) ** 2, weights=sizes)
    recovered = 12 * between / (persons**2 - 1)
    if recovered >= _LOW_RECOVERY:
        return ()
    rank = "place" if fit.in_places else "rank"
    return (
        f"Expected {rank}s have only {recovered:.0%} of the variance of true {rank}s, so a single "
        f"{rank} says little. Report {rank}s with their intervals, or as tiers.",
    )


def _prior(fit: MonitoredFit) -> str:
    prior = resolve_prior(fit.prior, fit.n_persons)
    if not isinstance(prior, DirichletProcess):
        return "Gaussian"
    name = f"{fit.prior} " if isinstance(fit.prior, str) else ""
    return f"{name}Dirichlet process, concentration Gamma({prior.shape:.3g}, {prior.rate:.3g})"


def _population(fit: MonitoredFit, quartiles: FloatArray) -> str:
    lower, median, upper = quartiles
    # All three may be at one limit of a test.
    most = 3 if np.isfinite(fit.limits).all() and not fit.in_percent else 9
    digits = int(np.clip(2 - np.floor(np.log10(max(upper - lower, 1e-9))), 0, most))
    form = f".{max(digits - 2, 1)}%" if fit.in_percent else f".{digits}f"
    return f"median {median:{form}}, quartiles {lower:{form}} and {upper:{form}}"


def _sampling(fit: MonitoredFit, checks: pd.DataFrame) -> str:
    chains, draws = fit.draws.shape
    text = (
        f"{'converged' if fit.converged else 'not converged'}: {chains} × {draws:,} draws, "
        f"R-hat ≤ {checks['rhat'].max():.3f}, bulk ESS ≥ {checks['ess_bulk'].min():,.0f}"
    )
    accepted, diverged = fit.draws.acceptance.mean(), fit.draws.divergence.mean()
    if not np.isnan(accepted):  # Fits of format 1 did not record it.
        text += f"; {accepted:.0%} of trajectories accepted, {diverged:.1%} divergent"
    if fit.settings.restarts:
        text += f"; chains restarted from a negligible mode: {fit.settings.restarts}"
    return text
