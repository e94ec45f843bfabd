"""One fit among several that are compared, reduced to what the comparison reads from it."""

from dataclasses import dataclass
from typing import NamedTuple

from lib.arrays import BoolArray, IntArray
from lib.data.responses import Responses
from lib.dependence.given import BundlesLike
from lib.fits.fitting import fit
from lib.fits.item import Fit
from lib.models.priors import SOURCE_PRIORS
from lib.posterior.summaries import Estimates

PRIORS = SOURCE_PRIORS
SUMMARIES = {"PM": "pm", "CB": "cb", "GR": "gr_spread"}
"""The published GR gives every person a mass point of their own, as `gr_spread` does."""

ROUGH_RHAT, ROUGH_ESS = 1.05, 100
"""A looser rule than a fit's own, which tells chains that mix badly from those merely short."""


class ChainLength(NamedTuple):
    """How long to sample. With `draws` at None, until the stopping rule is met."""

    chains: int = 4
    draws: int | None = None
    warmup: int | None = None


class Arm(NamedTuple):
    """A fit to be made, and what is wanted from it."""

    responses: Responses
    model: str
    prior: str
    seed: int
    length: ChainLength
    estimators: tuple[str, ...] = ("exact",)
    limits: str | None = None  # The source does not limit θ.
    bundles: BundlesLike = None  # It takes the items to be independent.
    retest: float | None = None
    forms: str = "equivalent"  # It has one G for everybody.


class Health(NamedTuple):
    """The worst diagnostics of a fit, and whether it meets the stopping rule and the rough one."""

    rhat: float
    ess: float
    converged: bool
    mixed: bool


@dataclass(frozen=True)
class ArmResult:
    """The estimates by each estimator. Arrays have an entry for each row of the responses."""

    estimates: dict[str, Estimates]
    classes: IntArray
    extreme: BoolArray
    health: Health


def run_arm(arm: Arm) -> ArmResult:
    """Make the fit, and keep only what is wanted from it."""
    return read_arm(arm, fit_arm(arm))


def fit_arm(arm: Arm) -> Fit:
    """Make the fit. One that fails its diagnostics is kept, and says so."""
    return fit(
        arm.responses,
        arm.model,
        arm.prior,
        seed=arm.seed,
        limits=arm.limits,
        bundles=arm.bundles,
        retest=arm.retest,
        forms=arm.forms,
        on_unconverged="keep",
        progress=False,
        **arm.length._asdict(),
    )


def read_arm(arm: Arm, result: Fit) -> ArmResult:
    """What is wanted from the arm's fit."""
    diagnostics = result.diagnostics()
    rhat, ess = float(diagnostics["rhat"].max()), float(diagnostics["ess_bulk"].min())
    return ArmResult(
        estimates={estimator: result.estimates(estimator) for estimator in arm.estimators},
        classes=result.classes,
        extreme=result.status == "extreme_score",
        health=Health(rhat, ess, result.converged, rhat <= ROUGH_RHAT and ess >= ROUGH_ESS),
    )
