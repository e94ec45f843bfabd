"""Stated errors set against real ones, on real data and on data that break the model."""
