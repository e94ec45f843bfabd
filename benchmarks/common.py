"""What the benchmark scripts print, and how they call their peers."""

import os
import platform
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

PEERS = Path(__file__).parent / "peers"


def cell(value):
    """Three significant digits, without exponents."""
    if not isinstance(value, float):
        return str(value)
    if np.isnan(value):
        return "–"
    if abs(value) >= 100:
        return f"{float(f'{value:.3g}'):,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def row(values):
    return "| " + " | ".join(map(cell, values)) + " |"


def heading(columns):
    return f"\n{row(columns)}\n{'|---' * len(columns)}|"


def markdown(table):
    return "\n".join([heading(table.columns), *map(row, table.itertuples(index=False))])


def machine():
    return f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def peer_table(responses, **columns):
    """The scores as item_0, item_1, ..., beside these columns."""
    return pd.DataFrame(responses.scores).add_prefix("item_").assign(**columns)


def run_mirt(rscript, script, scores, model, *more):
    """The table of numbers that a script in peers/ writes for these scores."""
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "scores.csv"), Path(folder, "out.csv")
        np.savetxt(data, scores, fmt="%d", delimiter=",")
        subprocess.run([rscript, PEERS / script, data, model, out, *map(str, more)], check=True)
        return np.loadtxt(out, delimiter=",")
