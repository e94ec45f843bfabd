"""Fits whose items and population are known, so that the truth can be drawn from the model."""

import numpy as np
import pytest

import lib
from lib.data.responses import Responses
from lib.fits.core import Settings
from lib.fits.item import Fit
from lib.fits.units.estimates import LeagueFit
from lib.likelihoods.table import Table
from lib.models.items import item_model
from lib.sampler.draws import Draws, ItemDraws, UnitDraws
from lib.sampler.units.model import UnitModel


def _standard_normal():
    ones = np.ones((1, 8, 1))
    return Draws(weights=ones, means=0 * ones, sds=ones, log_likelihood=np.zeros((1, 8)))


def _draws(steps, slopes, guessing):
    """The same items and a standard normal population at each of a few draws."""
    arrays = dict(steps=steps, discrimination=slopes, guessing=guessing)
    tiled = {name: np.tile(np.array(x, float), (1, 8, 1)) for name, x in arrays.items()}
    return ItemDraws(**tiled, **vars(_standard_normal()))


class Certain:
    """Nothing was sampled, so there is nothing to converge."""

    converged, failure = True, ""


class KnownLeague(Certain, LeagueFit):
    pass


class KnownFit(Certain, Fit):
    pass


@pytest.fixture(scope="session")
def known_league():
    def build(estimate, se, ids=None):
        se = np.broadcast_to(se, np.shape(estimate))
        given = np.array([estimate, se], float)
        table = Table(UnitModel.normal(*given), given, np.zeros(len(se)), ids)
        return KnownLeague(table, "gaussian", UnitDraws.plain(_standard_normal()), Settings())

    return build


@pytest.fixture(scope="session")
def known_fit():
    def build(responses, items, model="rasch"):
        if not isinstance(responses, Responses):
            responses = Responses.unchecked(responses, items.max_scores)
        draws = _draws(items.steps, items.discrimination, items.guessing)
        return KnownFit(responses, item_model(model), "gaussian", draws, Settings())

    return build


@pytest.fixture(scope="session")
def aggression():
    return lib.fit(lib.datasets.load("verbal_aggression"), prior="gaussian")
