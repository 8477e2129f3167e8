"""The processes and their couplings. Every module here is imported, so that it can register."""
