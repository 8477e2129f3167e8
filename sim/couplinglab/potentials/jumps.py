"""Where a typed potential jumps. A sampler that follows only slopes cannot feel that."""

from functools import lru_cache

from couplinglab.formulas.jumps import a_jump
from couplinglab.potentials.base import Potential, WrittenPotential


@lru_cache(maxsize=64)
def jump_phrase(potential: Potential, dimension: int) -> str:
    """The start of a sentence that says where U jumps, or nothing."""
    if potential.is_built_in or not isinstance(potential, WrittenPotential):
        return ""
    # A sum has every kind of term within a few coordinates.
    few = min(dimension, potential.least_dimension + 3)
    if (place := a_jump(*potential.written_out(few), potential.constants(few))) is None:
        return ""
    shown = ", ".join(f"{value + 0:.3g}" for value in place[:3].round(9))
    return f"U jumps at x = ({shown}{', …' * (len(place) > 3)})"
