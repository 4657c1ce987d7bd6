"""Condensation: a particle filter for each confirmed person."""
