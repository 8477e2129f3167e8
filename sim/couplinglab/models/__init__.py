"""Potentials from the models of other libraries."""
