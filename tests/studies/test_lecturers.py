import numpy as np
import pandas as pd
import pytest

from lib import figures
from lib.studies.practice.lecturers import held_out


def test_with_independent_ratings_both_columns_match_the_closed_form():
    rng = np.random.default_rng(1)
    lecturer, student = np.divmod(np.arange(1000 * 20), 20)
    y = rng.normal(rng.normal(0, 0.5, 1000)[lecturer], np.sqrt(2.5))
    found = held_out(pd.DataFrame({"d": lecturer, "y": y, "s": student}), splits=1)
    table = found.statements.loc[0]
    # A half has reliability ½ and SD √½. The top tenth of a normal lies 1.755 SDs up.
    assert table.loc["correlation"].tolist() == pytest.approx([0.5, 0.5], abs=0.07)
    gap = (table.loc["top_rating"] - table.loc["bottom_rating"]) / 2
    assert gap.tolist() == pytest.approx([1.755 * 0.5**1.5] * 2, abs=0.13)
    assert table.real["coverage"] == pytest.approx(0.9, abs=0.03)
    lines = figures.held_out_ratings(found).get_lines()
    assert np.ptp(lines[0].get_ydata()) > 1.5 * np.ptp(lines[1].get_ydata())
