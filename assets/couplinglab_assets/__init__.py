"""The scripts, styles, lessons and example scenarios of Coupling Lab."""
