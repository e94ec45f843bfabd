"""One file for each kind of data. `lib.sampler.seam` says what a kind must supply."""

# Importing one kind imports all, so that the kernels' cache sees the same registrations every time.
from lib.sampler.evidence import regression, responses, units  # noqa: F401
