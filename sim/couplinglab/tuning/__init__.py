"""Sweeps over a key or two, and the value that costs the fewest gradient evaluations."""
