"""Groups, covariates and forms in a fit to item responses: its terms, and their effects."""
