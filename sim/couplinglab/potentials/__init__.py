"""U, ∇U and what is known of its curvature. A module here registers each of its potentials."""
