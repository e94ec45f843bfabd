"""The units of a league table as the sampler sees them: their model, kernels and stand-ins."""
