"""Markov chains: one driver, the parts of a coupled step, and a short module for each chain."""
