"""One module per process, each with its couplings. A module here registers its samplers."""
