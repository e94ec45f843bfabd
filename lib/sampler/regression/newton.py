"""Proposals from the slope and curvature of a log density, exact where it is normal."""

from typing import NamedTuple

import numpy as np

from lib.jit import bare_kernel
from lib.sampler.elementary import log


class Normal(NamedTuple):
    """The slope of a log density at some point, and minus its second derivative."""

    slope: float
    curvature: float


@bare_kernel
def draw_reach(rng: np.random.Generator) -> float:
    """The share of a Newton step to take. Short steps free a chain that is far from the mode."""
    return min(5 * rng.random(), 1.0) ** 3


@bare_kernel
def newton_step(shape: Normal, reach: float, rng: np.random.Generator) -> float:
    """A step that leaves this normal unchanged."""
    slope, curvature = shape
    spread = np.sqrt(reach * (2 - reach) / curvature)
    return reach * slope / curvature + spread * rng.standard_normal()


@bare_kernel
def log_chance(step: float, shape: Normal, reach: float) -> float:
    """The log density of that step, but for a term that depends only on the reach."""
    slope, curvature = shape
    miss = step - reach * slope / curvature
    return (log(curvature) - miss**2 * curvature / (reach * (2 - reach))) / 2
