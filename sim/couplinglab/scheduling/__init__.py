"""Sharing the cores. Compiling, potentials and samplers all pause here, so it lies below them."""
