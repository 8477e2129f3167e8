"""Decay with bands, meeting times, lagged bounds and sweeps."""
