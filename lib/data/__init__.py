"""Responses and their checks, file readers, shipped data sets, and simulated responses."""
