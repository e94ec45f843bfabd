"""Settings shared by every test: repeatable examples, no timing, no windows."""

import matplotlib
from hypothesis import HealthCheck, settings

pytest_plugins = ["sheets", "surveys", "written_fits"]

matplotlib.use("Agg")

# A first call may compile a kernel, so no example is held to a deadline.
settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")
