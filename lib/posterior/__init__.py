"""Fits, the per-person posteriors, and the summaries and ranks read from them."""
