"""From counts and grades to each unit's likelihood for its true value, as the sampler takes it."""
