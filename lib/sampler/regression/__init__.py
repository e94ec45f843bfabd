"""Persons whose population is shifted and stretched by their group, covariates and form."""
