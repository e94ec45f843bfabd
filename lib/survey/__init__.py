"""Sampling weights, design-based errors and plausible values."""
