"""A fit's draws as ArviZ takes them, and how they stand against the stopping rule."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lib.arrays import FloatArray
from lib.fits import precision
from lib.fits.kind import FitKind
from lib.posterior import population

if TYPE_CHECKING:
    import xarray as xr

_QUARTILES = {"lower quartile of G": 0.25, "median of G": 0.5, "upper quartile of G": 0.75}


class MonitoredFit(FitKind):
    """A fit that can say whether its draws are enough."""

    @cached_property
    def _quartiles(self) -> FloatArray:
        levels = np.array(list(_QUARTILES.values()))
        found = population.mixture_quantiles(population.mixtures(self.population), levels)
        return found.reshape(*self.draws.shape, len(levels)).clip(*self.population_limits)

    @cached_property
    def posterior(self) -> "xr.Dataset":
        """The draws of the items and of G over (chain, draw), as ArviZ takes them.

        The stopping rule watches everything here; see `diagnostics`.
        """
        (mean, sd), at = self._population_moments, ("chain", "draw")
        variables, coordinates = self.own_variables()
        variables |= {
            "population_mean": (at, mean),
            "population_sd": (at, sd),
            "population_quartile": ((*at, "quartile"), self._quartiles),
        }
        return self._by_draw(variables, coordinates | {"quartile": list(_QUARTILES.values())})

    @cached_property
    def sample_stats(self) -> "xr.Dataset":
        """How the sampler fared, over (chain, draw). The stopping rule watches none of this.

        `acceptance_rate` and `divergence_rate` describe the trajectories since the draw before.
        `clusters`, the expected number of G's atoms that the persons occupy, mixes slowly: it is
        not an estimate to report.
        """
        draws = self.draws
        values = {
            "acceptance_rate": draws.acceptance,
            "divergence_rate": draws.divergence,
            "log_likelihood": draws.log_likelihood,
            "clusters": (1 - (1 - draws.weights) ** self.n_persons).sum(axis=2),
        }
        return self._by_draw({name: (("chain", "draw"), x) for name, x in values.items()}, {})

    def _by_draw(self, variables: dict[str, Any], coordinates: dict[str, Any]) -> "xr.Dataset":
        import xarray as xr

        chain, draw = map(np.arange, self.draws.shape)
        return xr.Dataset(variables, coordinates | {"chain": chain, "draw": draw})

    @cached_property
    def _population_moments(self) -> tuple[FloatArray, FloatArray]:
        return population.population_moments(self.population, self.population_limits)

    def monitored(self) -> tuple[list[str], FloatArray]:
        """The names of the parameters in `diagnostics`, and their draws as (chain, draw, name)."""
        names, values = self.own_parameters()
        if self.settings.scale != "standard":  # which fixes them
            names = [*names, "mean of G", "SD of G"]
            values = [*values, np.stack(self._population_moments, axis=2)]
        return [*names, *_QUARTILES], np.concatenate([*values, self._quartiles], axis=2)

    @cached_property
    def _parameter_table(self) -> pd.DataFrame:
        return precision.parameter_table(*self.monitored())

    def _least_precise(self) -> tuple[str, int, float]:
        """The PM whose Monte Carlo error is the largest share of its SD: name, class and share."""
        errors = self._moments.mcse / np.sqrt(np.maximum(self._moments.variance, 1e-300))
        worst = int(errors.argmax())
        return f"pm[{self.ids[(self.classes == worst).argmax()]}]", worst, float(errors[worst])

    @cached_property
    def _verdict(self) -> precision.Verdict:
        verdict = precision.judge_parameters(self._parameter_table)
        if verdict.failure:  # The pass over persons costs far more, and can wait.
            return verdict
        name, _, error = self._least_precise()
        return precision.judge_pm(name, error)

    def diagnostics(self) -> pd.DataFrame:
        """R-hat, bulk ESS and Monte Carlo error, and whether each meets the stopping rule.

        Each item parameter, and the mean, SD and quartiles of G, need an R-hat of at most 1.01 and
        a bulk ESS of at least 400. The last row is the least precise posterior mean, whose Monte
        Carlo error must be under 3 % of its posterior SD.
        """
        (name, worst, error), found = self._least_precise(), self._moments
        last = {
            "quantity": [name],
            "mean": found.mean[worst],
            "sd": np.sqrt(found.variance[worst]),
            "mcse": found.mcse[worst],
            "passes": error < precision.LARGEST_PM_ERROR,
        }
        return pd.concat([self._parameter_table, pd.DataFrame(last)], ignore_index=True)

    @property
    def converged(self) -> bool:
        """Whether the draws meet the stopping rule; see `diagnostics`."""
        return not self._verdict.failure

    @property
    def failure(self) -> str:
        """Which part of the stopping rule failed; empty if none did."""
        return self._verdict.failure

    @property
    def shortfall(self) -> float:
        """About how many times as many draws the stopping rule needs; 1 if it is met."""
        return self._verdict.shortfall
