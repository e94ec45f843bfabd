"""From the draws of a latent regression to the pooled population, and to each group."""
