"""Reading a sampling design, and recognising how replicate weights were made."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard

import lib
from lib.errors import InputError
from lib.survey.design import pack_sample, sample_of, unpack_sample
from lib.survey.replication import replication_of

SIGNS = np.repeat(hadamard(16)[1:], 2, axis=0) * np.tile([1, -1], 15)[:, None]
PAIRS = np.kron(np.eye(15), [[1], [-1]])
SIZES = np.repeat([2, 3, 5], [2, 3, 5])
STRATIFIED = np.where(SIZES[:, None] == SIZES, SIZES / (SIZES - 1), 1) * (1 - np.eye(10))
METHODS = {
    "jackknife": ((1 - np.eye(30)) * 30 / 29, 29 / 30),
    "paired": (1 + PAIRS, 1),
    "paired both ways": (1 + np.c_[PAIRS, -PAIRS], 0.5),
    "stratified": (STRATIFIED, (SIZES - 1) / SIZES),
    "balanced": (1.0 + SIGNS, 1 / 16),
    "Fay": (1 + 0.5 * SIGNS, 1 / 4),
    "Fay 0.3": (1 + 0.7 * SIGNS, 1 / (16 * 0.49)),
    "bootstrap": (np.random.default_rng(1).multinomial(39, [1 / 40] * 40, 200).T * 40 / 39, 0.005),
}


def read(**columns):
    answers = {"a": [1, 0, 1, 0, None], "b": [0, 1, 1, 0, None]}
    return lib.read_responses(pd.DataFrame(answers | columns), items=["a", "b"])


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("noise", [0, 0.01])
def test_each_method_gets_its_published_factor(name, noise):
    multipliers, factor = METHODS[name]
    multipliers = np.repeat(multipliers, 9, axis=0)
    adjusted = multipliers * np.random.default_rng(1).normal(1, noise, multipliers.shape)
    assert replication_of(adjusted).factors == pytest.approx(factor)


def test_an_unusual_factor_is_derived_if_it_is_plain_and_otherwise_asked_for():
    assert replication_of(1 + 0.2 * SIGNS).factors == pytest.approx(1 / (16 * 0.04))
    with pytest.raises(InputError, match="replicate_factor=0.05"):
        replication_of(np.random.default_rng(1).uniform(0.8, 1.2, (50, 10)))


def test_text_is_read_and_a_row_with_no_answers_is_excused():
    sample = sample_of(read(w=["1,5", "2", "0", "1,25", ""], s=["y", "x", "x", "y", ""]), "w", "s")
    assert sample.weights.tolist() == [1.5, 2, 0, 1.25, 0]
    assert sample.clusters.tolist() == [1, 0, 0, 1, -1]
    assert sample_of(read()) is None


def test_replicates_are_the_same_however_they_are_given_and_after_saving():
    weights, multipliers = np.array([3.0, 4, 5, 6, 7]), 1 + 0.5 * SIGNS[:5, :4]
    whole = weights[:, None] * multipliers
    responses = read(w=weights, **{f"R{r}": whole[:, r] for r in range(4)})
    for given in ("R*", ["R0", "R1", "R2", "R3"], whole, pd.DataFrame(whole), multipliers):
        arrays, description = pack_sample(sample_of(responses, "w", replicates=given))
        sample = unpack_sample({name: x for name, (_, x) in arrays.items()}, description)
        assert sample.replicates[:4] == pytest.approx(whole[:4])
        assert sample.factors == pytest.approx(1)
    with pytest.raises(InputError, match="full-sample weights"):
        sample_of(responses, replicates="R*")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"weights": [1, -1, 1, 1, 1]}, 'a negative weight is given for "2"'),
        ({"weights": [1, 1, None, 1, 1]}, 'no weight is given for "3"'),
        ({"weights": [1, 1, np.inf, 1, 1]}, "an infinite weight"),
        ({"weights": ["1", "heavy", "1", "1", "1"]}, 'person 2: found "heavy"'),
        ({"weights": [0, 0, 0, 0, 1]}, "all the weights are zero"),
        ({"weights": "w"}, "no column 'w'"),
        ({"clusters": ["a", None, "b", "b", "b"]}, 'none is given for "2"'),
        ({"clusters": list("aaaab")}, "one cluster"),
        ({"clusters": list("aabbb"), "strata": list("xxyyy")}, "only one sampled unit"),
        ({"replicates": "R*"}, "no column"),
        ({"replicates": np.ones((5, 3))}, "same as the weights"),
        ({"replicates": np.ones(5)}, "found shape"),
        ({"replicate_factor": 0.05}, "needs replicate weights"),
    ],
)
def test_a_bad_design_is_refused_in_words(given, message):
    with pytest.raises(InputError, match=message):
        sample_of(read(), **given)
