"""What the chains share whose move is the leapfrog step for H = U(x) + |v|²/2."""

import math

from couplinglab.samplers.chains.base import ChainSampler
from couplinglab.settings import number


class Hamiltonian(ChainSampler):
    couplings = ("contractive", "synchronous", "independent")

    step_size = number(
        0.2, (1e-8, 1e4), (0.01, 2.0), label="Leapfrog step ε", doc="The time of one leapfrog step."
    )

    @property
    def stable_step(self) -> float:
        return math.sqrt(super().stable_step)
