"""The shipped data against fingerprints taken from their sources by a separate script."""

import numpy as np
import pytest

import lib
from lib.readers.reading import as_responses

# persons, items, the sum of the scores, missing cells
FINGERPRINTS = {
    "swemath_1": (1008, 28, 10770, 0),
    "swemath_2": (1401, 28, 15651, 0),
    "swesat_quant": (5000, 80, 227733, 4104),
    "swesat_verb": (5000, 80, 224534, 1025),
    "lsat6": (1000, 5, 3819, 0),
    "lsat7": (1000, 5, 3707, 0),
    "verbal_aggression": (316, 24, 3611, 0),
    "help_cesd": (470, 20, 5159, 8),
    "help_induc": (470, 45, 16777, 15),
    "help_support_friends": (470, 14, 3137, 337),
    "help_support_family": (469, 14, 3273, 218),
    "help_role_limits": (467, 7, 1871, 0),
    "help_sf36_physical": (470, 10, 3525, 1),
    "anes_prochoice": (5474, 8, 20262, 399),
    "gss_abortion": (45599, 7, 185793, 17850),
    "bfi_neuroticism": (2800, 5, 6149, 119),
    "pirls": (3480, 35, 71530, 0),
    "pisa_reading": (623, 12, 4936, 0),
}


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_fingerprint(name):
    scores = as_responses(lib.datasets.load(name), "rasch").scores
    assert (*scores.shape, (scores == 1).sum(), (scores == -1).sum()) == FINGERPRINTS[name]


def test_timss_is_a_booklet_design_with_partial_credit():
    timss = lib.datasets.load("timss07_math")
    assert timss.n_items + len(timss.left_out) == 215 and (timss.max_scores == 2).sum() == 22
    assert (timss.raw_score.sum(), timss.n_answered.sum()) == (79489, 136668)
    assert set(timss.status) == {"ok"}
    binary = as_responses(timss, "rasch")
    assert binary.raw_score.sum() == (timss.scores == timss.max_scores).sum()
    assert "full credit" in repr(binary)


def test_the_reading_tests_keep_their_covariates():
    pirls, pisa = (lib.datasets.load(name).extras for name in ("pirls", "pisa_reading"))
    assert list(pirls) == ["country", "studwgt"]
    assert dict(pirls.country.value_counts()) == {"AUT": 968, "DEU": 809, "FRA": 901, "NLD": 802}
    assert list(pisa) == ["idschool", "female", "hisei", "migra"]
    assert pisa.idschool.nunique() == 56
    assert pisa.hisei.mean() == pytest.approx(0.1483, abs=5e-5)


def test_every_data_set_is_credited():
    assert set(lib.datasets.names()) == {*FINGERPRINTS, "timss07_math"}
    credits = lib.datasets.describe()
    assert list(credits.index) == lib.datasets.names() + lib.datasets.league_names()
    assert credits.map(len).min().min() >= 3


@pytest.mark.parametrize(
    ("name", "units", "rows"),
    [("london_schools", 65, 4059), ("us_high_schools", 160, 7185), ("lecturers", 1128, 73421)],
)
def test_league_sizes(name, units, rows):
    table = lib.datasets.league(name)
    assert (len(table), table.n.sum()) == (units, rows)


def test_the_hospitals_patients():
    patients = lib.datasets.observations("hospitals")
    assert (len(patients), patients.died.sum(), patients.hospital.nunique()) == (1495, 513, 54)
    assert dict(patients.type.value_counts()) == {"elective": 1134, "urgent": 265, "emergency": 96}


def test_the_counties_deaths():
    deaths = lib.datasets.observations("melanoma").set_index("county").deaths
    assert (deaths.index.nunique(), deaths.sum(), (deaths == 0).sum()) == (354, 9851, 7)


def test_the_chemistry_grades():
    pupils = lib.datasets.observations("chemistry")
    assert (len(pupils), pupils.grade.sum()) == (31022, 180318)
    assert list(pupils[["authority", "school", "grade"]].nunique()) == [131, 2410, 6]


@pytest.mark.parametrize(
    ("name", "adjusted", "units", "total", "covariates"),
    [
        ("hospitals", False, 54, 513, 0),
        ("hospitals", True, 54, 513, 3),
        ("melanoma", False, 354, 9851, 0),
        ("chemistry", False, 131, 31022, 0),
        ("chemistry", True, 131, 31022, 1),
    ],
)
def test_counted_leagues_keep_their_counts(name, adjusted, units, total, covariates):
    league = lib.datasets.league(name, adjusted=adjusted)
    counts = league.counts
    assert (len(league.ids), counts.low.sum(), counts.high.sum()) == (units, total, total)
    assert len(counts.covariates.names) == covariates


def test_the_countries_have_their_published_means():
    means = lib.datasets.league("pisa_countries").set_index("id").estimate.round()
    assert (len(means), means["Japan"], means["Türkiye"], means["Colombia"]) == (38, 527, 454, 391)


def test_value_added_is_the_fixed_effects_regression():
    pupils = lib.datasets.observations("london_schools")
    table = lib.datasets.league("london_schools", adjusted=True)
    dummies = pupils.school.to_numpy(object)[:, None] == table.id.to_numpy(object)
    design = np.column_stack([dummies, pupils.standLRT - pupils.standLRT.mean()])
    effects, residual, *_ = np.linalg.lstsq(design, pupils.normexam)
    assert table.estimate.to_numpy() == pytest.approx(effects[:-1])
    assert table.se.to_numpy() == pytest.approx(np.sqrt(residual / (4059 - 66) / table.n.values))


def test_unknown_name_suggests_one():
    with pytest.raises(lib.InputError, match="Did you mean 'lsat6'|Did you mean 'lsat7'"):
        lib.datasets.load("lsat")
