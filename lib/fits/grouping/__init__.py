"""A league whose units are groups, made from a fit of any kind."""
