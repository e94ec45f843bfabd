"""Our groups' means and ranks against the clock, with the arguments and output of `timed.R`."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import lib

table = pd.read_csv(sys.argv[1])
scores = table.filter(like="item_")

# Load the compiled kernels, as R loads its packages, on other data than those that are timed.
lib.fit(lib.datasets.load("pirls"), groups="country", progress=False).groups()

wall, cpu = time.perf_counter(), time.process_time()
found = lib.fit(scores, groups=table.group.to_numpy(), progress=False).groups()
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
np.savetxt(sys.argv[3], [wall, cpu, peak, *found["mean"]])
