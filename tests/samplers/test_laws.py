import importlib
import pkgutil

import numpy as np
import pytest

from couplinglab.samplers.base import SAMPLERS
from tests import laws

MODULES = [
    importlib.import_module(f"tests.laws.{m.name}") for m in pkgutil.iter_modules(laws.__path__)
]
COUPLED = [(name, coupling) for name in SAMPLERS for coupling in SAMPLERS[name].couplings]


@pytest.mark.parametrize(("sampler", "coupling"), COUPLED)
def test_each_chain_has_its_own_samplers_law(sampler, coupling):
    cases = [c for m in MODULES if sampler in m.SAMPLERS for c in m.cases(sampler, coupling)]
    assert cases, "every sampler needs a known law in tests/laws"
    for case in cases:
        scenario = case.scenario
        ensemble = scenario.process.start(range(scenario.pairs))
        ensemble.advance(scenario.process.times(0.0, scenario.duration, 3))
        points = ensemble.outcome().points
        for k in range(case.moments.shape[1]):
            # Particles of one system are dependent, so a system counts once.
            values = (points ** (k + 1)).mean(axis=2)
            errors = np.broadcast_to(case.errors, case.moments.shape)[:, k]
            error = np.hypot(values.std(axis=1) / np.sqrt(scenario.pairs), errors)
            scores = (values.mean(axis=1) - case.moments[:, k]) / error
            assert abs(scores).max() < 4.5, f"moment {k + 1} of {scenario}: {scores}"
