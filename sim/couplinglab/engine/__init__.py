"""Running a scenario: batches of pairs, limits on work, and recording."""
