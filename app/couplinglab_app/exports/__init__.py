"""Files to take away. Each carries the scenario that reproduces it."""
