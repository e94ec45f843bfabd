"""A new kind of fit needs only its own class, and is never taken for another."""

from functools import cached_property

import numpy as np
import pandas as pd
import pytest

import lib
from lib import InputError
from lib.fits import loading
from lib.fits.base import BaseFit
from lib.fits.core import Settings
from lib.fits.kind import Packed, ShownInput
from lib.posterior.item_fit import item_fit
from lib.posterior.moments import averages
from lib.posterior.suppliers.league import LeaguePosteriors
from lib.sampler.draws import Draws, UnitDraws
from lib.sampler.units.model import UnitModel

EVENTS = np.array([4, 9, 25, 25, 49, 100, 144, 400])


class RootFit(BaseFit):
    """Counts, whose square roots are normal around θ with an SD of one half."""

    kind, called, noun = "roots", "a table of counts", "ward"
    allows_for = "the luck of the counts."
    title = "Counts of events"

    def __init__(self, events, ids, prior, draws, settings, extras):
        self.events, self.ids, self.has_ids, self.extras = events, ids, True, extras
        self.prior, self.draws, self.settings = prior, draws, settings

    @cached_property
    def posteriors(self):
        units = UnitModel.normal(np.sqrt(self.events), np.full(len(self.events), 0.5))
        return LeaguePosteriors(units, UnitDraws.plain(self.draws))

    @property
    def classes(self):
        return self.posteriors.classes

    @property
    def status(self):
        return np.full(len(self.events), "ok", dtype=object)

    @cached_property
    def averages(self):
        return averages(self.posteriors)

    def input_columns(self):
        return {"events": self.events}

    def shown_inputs(self, table):
        return [ShownInput("Events seen", table["events"], whole=True)]

    def pack(self):
        return Packed({"events": ("ward", self.events)}, {})

    @classmethod
    def unpack(cls, saved):
        events, draws = saved.arrays["events"], saved.draws(Draws)
        return cls(events, saved.ids, saved.prior, draws, saved.settings, saved.extras)


@pytest.fixture(scope="module")
def fit():
    """G is N(10, 5²) at every draw, but for a jitter that lets the diagnostics be computed."""
    one = np.ones((2, 60, 1))
    means = 10 + 1e-6 * np.random.default_rng(1).normal(size=one.shape)
    draws = Draws(weights=one, means=means, sds=5 * one, log_likelihood=one[..., 0])
    ids, extras = np.array(list("abcdefgh")), pd.DataFrame({"site": list("xy") * 4})
    return RootFit(EVENTS, ids, "gaussian", draws, Settings(), extras)


def test_it_gets_estimates_and_decisions(fit):
    persons = fit.persons()
    assert list(persons.columns[:3]) == ["id", "status", "events"]
    shrunken = 10 + (np.sqrt(EVENTS) - 10) * 25 / 25.25
    assert persons.pm.to_numpy() == pytest.approx(shrunken, abs=1e-3)
    assert lib.select(fit, top=2).share.tolist() == [0] * 6 + [1] * 2
    above = lib.select(fit, above=8.5)
    assert above.n_selected == 3 and above.cut.score is None
    tier = lib.tiers(fit).persons.tier
    assert tier.is_monotonic_increasing and tier[2] == tier[3] < tier[7]
    assert list(lib.rule_dependence(fit).pairs) == ["pm", "expected_rank", "tail"]


def test_its_report_is_in_its_own_words_and_its_file_loads_by_name(fit, tmp_path, monkeypatch):
    results = lib.write_report(fit, tmp_path, selection=lib.select(fit, top=2), groups="site")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in ("8 wards.", "Events seen", "the luck of the counts"))
    assert not any(words in page.lower() for words in ("standard error", "raw score", "place 1"))
    assert "place_mean" not in results.persons and not (tmp_path / "items.csv").exists()

    with pytest.raises(InputError, match=r"kind 'roots'.*upgrade"):
        lib.load(tmp_path / "fit.nc")
    monkeypatch.setitem(loading.KINDS, "roots", RootFit)
    loaded = lib.load(tmp_path / "fit.nc")
    assert type(loaded) is RootFit
    pd.testing.assert_frame_equal(loaded.persons(), fit.persons(), check_exact=True)


@pytest.mark.parametrize(
    "ask",
    [
        lib.loo,
        lib.check_items,
        lib.check_pairs,
        lib.check_persons,
        lib.check_scores,
        item_fit,
        lambda fit: lib.select(fit, below_score=3),
        lambda fit: lib.select(fit, top=2, blanks="wrong"),
        lambda fit: fit.scorer("fit.nc"),
    ],
)
def test_it_refuses_what_it_cannot_do_in_its_own_name(fit, ask):
    with pytest.raises(InputError, match=r"table of counts.* has no"):
        ask(fit)
