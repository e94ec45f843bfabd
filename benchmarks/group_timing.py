"""How long do the groups' means take, beside TAM's and lme4's?"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import PEERS, heading, machine, peer_table, row

import lib
from lib.studies.practice.groups import League, simulate_league

METHODS = {
    "ours": "rankbook",
    "tam-factor": "TAM, schools as a factor",
    "tam-groups": "TAM, schools as groups",
    "tam-means": "TAM, on schoolmates' mean score",
    "glmer": "glmer",
}
COLUMNS = ["data", "method", "wall, s", "CPU, s", "peak, GB", "start-up, s", "over ours", "r"]
ITEMS, GB_PER_KB = 40, 1024 / 1e9


def load(name):
    """A title and a table: of `pisa_reading`, or of so many pupils and schools, as in 20000x500."""
    if name == "pisa_reading":
        data = lib.datasets.load(name)
        return f"`{name}`", peer_table(data, group=data.extras.idschool)
    pupils, schools = map(int, name.split("x"))
    league = League(schools, pupils // schools, pupils // schools, items=ITEMS)
    data, group, _ = simulate_league(league, np.random.default_rng(1))
    return f"{len(group):,} in {schools:,}", peer_table(data, group=group)


def run_capped(command, seconds, gigabytes):
    """Run a process to its end, and return nothing; or say why it did not get there."""
    start = time.perf_counter()
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = re.search(r"VmHWM:\s*(\d+)", status)
                if peak and int(peak[1]) * GB_PER_KB > gigabytes:
                    return f"over the cap of {gigabytes:g} GB"
                if time.perf_counter() - start > seconds:
                    return f"over the cap of {seconds:g} s"
                time.sleep(0.05)
        finally:
            process.kill()
    return f"failed, with status {process.returncode}" if process.returncode else None


def run(options):
    """Returns whether any method failed, other than by a cap, or ours gave no result."""
    # An empty cache is filled here, and not on the clock.
    lib.fit(lib.datasets.load("pirls"), groups="country", progress=False).groups()
    print(machine(), heading(COLUMNS), sep="\n")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "table.csv"), Path(folder, "out.txt")
        for title, table in map(load, options.data):
            table.to_csv(data, index=False)
            ours = None
            for method in ["ours", *options.peers]:
                program = [options.rscript, PEERS / "timed.R"]
                program = [sys.executable, PEERS / "timed.py"] if method == "ours" else program
                start = time.perf_counter()
                stopped = run_capped([*program, data, method, out], options.seconds, options.memory)
                whole = time.perf_counter() - start
                if stopped:
                    failed |= method == "ours" or stopped.startswith("failed")
                    print(row([title, METHODS[method], stopped, *[""] * 5]), flush=True)
                    continue
                wall, cpu, peak, *means = np.loadtxt(out)
                ours = (wall, means) if method == "ours" else ours
                beside = [wall / ours[0], np.corrcoef(means, ours[1])[0, 1]] if ours else ["", ""]
                spent = wall, cpu, peak * GB_PER_KB, whole - wall
                print(row([title, METHODS[method], *spent, *beside]), flush=True)
    return failed
