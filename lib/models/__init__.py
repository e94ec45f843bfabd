"""Item models, latent shapes, priors on the population, and reliability."""
