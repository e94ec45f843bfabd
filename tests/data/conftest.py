"""A small made-up class, as a spreadsheet holds it, and the scores that it should give."""

import numpy as np
import pandas as pd
import pytest

import lib


@pytest.fixture
def truth():
    rng = np.random.default_rng(7)
    chance = 1 / (1 + np.exp(np.linspace(-1, 1, 6) - 1.5 * rng.normal(size=(30, 1))))
    scores = (rng.random(chance.shape) < chance).astype(np.int8)
    scores[3, 1] = scores[17, 4] = -1
    return scores


@pytest.fixture
def sheet(truth):
    cells = np.where(truth < 0, "", truth.astype(str))
    table = pd.DataFrame(cells, columns=[f"Q{at}" for at in range(1, 7)], dtype=object)
    table.insert(0, "id", [f"{7 * at % 31:04d}" for at in range(1, 31)])
    return table


@pytest.fixture
def read(tmp_path):
    """Save a table, text or bytes as a file, and read that."""

    def through_file(content, name="class.csv", reader=None, **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, lineterminator="\n")
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return (reader or lib.read_responses)(path, **options)

    return through_file


@pytest.fixture
def is_clean(truth, sheet):
    return lambda found: np.array_equal(found.scores, truth) and list(found.ids) == list(sheet.id)
