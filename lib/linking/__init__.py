"""Putting forms and years on one scale: their takers' populations, and anchor items."""
