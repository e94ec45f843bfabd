"""Counts of events and of grades, checked in one way whether a file or Python gave them."""
