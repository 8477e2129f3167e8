"""Compiling kernels, and what all of them share: random streams, functions and fields."""
