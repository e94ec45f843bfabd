"""The marginalised sampler: one file per move, the chain, and its diagnostics."""
