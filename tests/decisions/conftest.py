"""Fits whose items and population are known, so that the truth can be drawn from the model."""

import numpy as np
import pytest

import lib
from lib.data.responses import Responses
from lib.models.items import item_model
from lib.posterior.fit import Fit, Settings
from lib.posterior.league import LeagueFit
from lib.sampler.draws import Draws


def _draws(steps=(), slopes=(), guessing=()):
    """The same items and a standard normal population at each of a few draws."""
    arrays = [steps, slopes, guessing, [1], [0], [1]]
    return Draws(*(np.tile(np.array(x, float), (1, 8, 1)) for x in arrays), np.zeros((1, 8)))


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
        return KnownLeague(estimate, se, ids, "gaussian", _draws(), Settings())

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
