"""A league table of any kind: each unit's likelihood, size and covariates.

A unit's true value is θ = origin + β·z + δ·w + exp(γ·z)·(e − origin), with e from G. Here z is its
log standard error, standardised: the location-scale model of Chen (2026). And w is its intake, what
its covariates predict, standardised: without that term, good units that take hard cases would bias
the slopes (Mundlak, 1978).

Its likelihood is a mixture of normal curves in θ + means·b, where b are the slopes of the
covariates. One curve is an estimate with a normal error. So every integral against an atom of G is
in closed form.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lib.arrays import BoolArray, FloatArray, IntArray

CENTRE, SD, AREA = range(3)
"""The last axis of `UnitModel.curves`."""

FARTHEST = 2.5  # in z, so that one tiny or giant unit does not set the slopes alone


@dataclass(frozen=True, eq=False)
class UnitModel:
    """Every array has a row for each unit."""

    curves: FloatArray  # (unit, curve, 3); the areas add up to one, and unused curves have none
    estimates: FloatArray  # where the likelihood lies, and how wide it is
    errors: FloatArray
    simple: BoolArray  # whether those two numbers determine the rest
    log_errors: FloatArray  # from the unit's size alone, up to a constant
    means: FloatArray  # (unit, covariate)
    intakes: FloatArray  # w; all zero if the population does not depend on it
    origin: float = 0.0
    log_error_centre: float = 0.0
    log_error_scale: float = np.inf  # infinite if the population does not depend on precision

    @classmethod
    def normal(cls, estimates: FloatArray, errors: FloatArray) -> Self:
        """Estimates with normal errors, from one population."""
        count = len(errors)
        curves = np.stack([estimates, errors, np.ones(count)], axis=1)[:, None]
        simple, means = np.ones(count, bool), np.zeros((count, 0))
        return cls(curves, estimates, errors, simple, np.log(errors), means, np.zeros(count))

    def like(self, estimates: FloatArray, errors: FloatArray) -> Self:
        """Other estimates with normal errors, from the same population as these."""
        return replace(self, **self.normal(estimates, errors).arrays)

    @property
    def arrays(self) -> dict[str, Any]:
        """The fields that have a row for each unit."""
        return {name: x for name, x in vars(self).items() if isinstance(x, np.ndarray)}

    def at(self, units: IntArray) -> Self:
        """Some of the units."""
        return replace(self, **{name: x[units] for name, x in self.arrays.items()})

    @property
    def is_normal(self) -> bool:
        """Whether the units are just estimates with normal errors, as `like` makes them."""
        one_curve = self.curves.shape[1] == 1 and not self.means.size
        return one_curve and np.allclose(self.log_errors, np.log(self.errors), 0, 1e-9)

    @property
    def is_dependent(self) -> bool:
        """Whether the population may depend on precision."""
        return bool(np.isfinite(self.log_error_scale))

    @property
    def z(self) -> FloatArray:
        """How imprecise each unit is, in SDs of the log standard errors."""
        return self.z_of(self.log_errors)

    def z_of(self, log_errors: FloatArray) -> FloatArray:
        """The `z` of units with these log errors."""
        z = (log_errors - self.log_error_centre) / self.log_error_scale
        return z.clip(-FARTHEST, FARTHEST)

    def classes(self) -> tuple[IntArray, IntArray, IntArray]:
        """A unit of each tie class, each unit's class, and the classes' sizes.

        Their order owes nothing to that of the units.
        """
        curves = self.curves.reshape(len(self.errors), -1)
        keys = np.column_stack([self.estimates, self.errors, self.z, self.means, curves])
        return np.unique(keys, axis=0, return_index=True, return_inverse=True, return_counts=True)[
            1:
        ]

    def moved(self, shifts: FloatArray, variance: float = 0.0) -> Self:
        """The likelihoods shifted, and blurred by a normal error with this variance."""
        curves, sd = self.curves.copy(), np.sqrt(variance)
        curves[..., CENTRE] += shifts[:, None]
        curves[..., SD] = np.hypot(curves[..., SD], sd)
        errors = np.hypot(self.errors, sd)
        return replace(self, curves=curves, estimates=self.estimates + shifts, errors=errors)
