"""What the keywords of `lib.fit` may be, and what they add to a fit that has been sampled."""
