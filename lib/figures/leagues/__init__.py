"""Figures that only a league table has."""
