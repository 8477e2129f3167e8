"""Systems of interacting particles."""
