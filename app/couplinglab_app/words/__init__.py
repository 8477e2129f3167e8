"""Results as words, the same on the page and in the terminal."""
