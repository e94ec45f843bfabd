import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from lib.sampler.design import reduce_responses
from lib.models.items import MODELS
from lib.models.priors import Gaussian
from lib.sampler.sampling import response_chains
scores = np.random.default_rng(0).integers(0, 2, (200, 15), np.int8)
design, _ = reduce_responses(scores, np.ones(15, int), MODELS["2pl"])
print(response_chains(design, Gaussian(), seed=1, chains=1).sample(5).steps.tobytes().hex())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by its XDG variable")
def test_freshly_compiled_and_cached_kernels_give_the_same_draws(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert fresh == cached
