"""Groups, covariates and forms in a fit to item responses, and the league of its groups."""
