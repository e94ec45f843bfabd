"""Output families, the census, the seed floor and the simulation."""
