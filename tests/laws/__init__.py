"""The known laws against which every sampler and coupling is checked.

A module here lists the samplers that it covers in SAMPLERS, and its `cases(sampler, coupling)`
yields a Case for each scenario in which both chains' laws are known without the engine.
"""

from dataclasses import dataclass

import numpy as np

from couplinglab import Scenario


@dataclass(frozen=True)
class Case:
    """`moments[chain, k - 1, coordinate]` is E xᵏ at the end, for k = 1, 2, …, over all particles.

    `errors` are the standard errors of those values, if they are not exact.
    """

    scenario: Scenario
    moments: np.ndarray
    errors: np.ndarray | float = 0.0
