"""What a lagged run on the line should find, worked out without simulation."""

from dataclasses import dataclass

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.errors import InputError
from couplinglab.estimates.mixing import Mixing
from couplinglab.estimates.observables import Observables
from couplinglab.theory.exact import distance_to_equilibrium, exact_chain


@dataclass(frozen=True, eq=False)
class Exact:
    """The distance to the chain's equilibrium, and the mean there and under the target."""

    total_variation: Floats
    mean: float | None = None
    target_mean: float | None = None


def exact_values(mixing: Mixing) -> Exact | None:
    """At the times of `mixing`. There are none above one dimension, or if the chain blows up."""
    scenario = mixing.scenario.replace(lag=0.0, y0=mixing.scenario.x0)
    try:
        chain = exact_chain(scenario)
    except InputError:
        return None
    if chain.leak > 1e-6 and not chain.adjusted:
        return None
    distances = distance_to_equilibrium(scenario, mixing.time)
    if mixing.expectation is None:
        return Exact(distances)
    with np.errstate(all="ignore"):
        values = Observables.read(mixing.expectation.observable, scenario)(chain.nodes[:, None])[
            :, 0
        ]
        means = np.array([chain.equilibrium @ values, chain.target @ values])
    return Exact(distances, *(means.tolist() if np.isfinite(means).all() else ()))
