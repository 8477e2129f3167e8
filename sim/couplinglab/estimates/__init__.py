"""What is measured from pairs: bands, meeting times, mixing bounds, and the checks on them."""
