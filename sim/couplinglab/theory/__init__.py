"""κ, the metric f, rates and their status, and one-step laws."""
