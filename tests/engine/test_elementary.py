"""The vectorisable functions agree with NumPy, at the edges of their ranges too."""

import numpy as np
import pytest

from couplinglab.compiled import elementary

random = np.random.default_rng(1)
EDGES = [0.0, 5e-324, 1e-310, 1e-300, 1e-20, 0.5, 1.0, 20.0, 709.7, 711.0, 745.0, 1e3, np.nan]
SIZES = np.concatenate([EDGES, 10 ** random.uniform(-8, 2.8, 3000), np.arange(1, 40) * np.pi / 2])
HUGE = [1e10, 1e308, np.inf]


@pytest.mark.parametrize("name", ["exp", "log", "sinh", "cosh", "tanh", "sin", "cos", "tan"])
def test_against_numpy(name):
    sizes = np.append(SIZES, [1e5, 9.9e5, np.inf] if name in ("sin", "cos", "tan") else HUGE)
    values = np.concatenate([sizes, -sizes])
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(values)
    ours = [getattr(elementary, name)(value) for value in values]
    np.testing.assert_allclose(ours, expected, rtol=2e-15, atol=1e-323)


def test_power_against_numpy():
    bases = [0.0, 1.0, -1.0, -2.5, 0.3, 7.0, 1e-5, 1e4, np.inf]
    exponents = [0.0, 1.0, 2.0, 3.0, -1.0, -2.0, 0.5, -0.3, 41.7, 64.0]
    with np.errstate(all="ignore"):
        expected = np.power.outer(bases, exponents)
    ours = [[elementary.power(base, exponent) for exponent in exponents] for base in bases]
    np.testing.assert_allclose(ours, expected, rtol=2e-13)
