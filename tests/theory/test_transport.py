import numpy as np
import pytest

from couplinglab.theory import transport


@pytest.mark.parametrize("solver", [transport.solver, lambda: transport.by_linear_programme])
@pytest.mark.parametrize("shift", [1e-4, 0.5, 3.0])
def test_either_solver_finds_the_area_between_two_distribution_functions(
    solver, shift, monkeypatch
):
    monkeypatch.setattr(transport, "solver", solver)
    nodes = np.linspace(-8, 8, 161)
    first, second = (np.exp(-((nodes - mean) ** 2) / 2) for mean in (-shift / 2, shift / 2))
    first, second = first / first.sum(), second / second.sum()
    area = 0.1 * abs(np.cumsum(first - second)).sum()
    found = transport.kantorovich(first, second, abs(nodes[:, None] - nodes))
    assert found == pytest.approx(area, rel=1e-6)
