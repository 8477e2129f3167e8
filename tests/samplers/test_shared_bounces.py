"""Look-ahead pairs share their bounce budgets. That speeds meeting, and leaves each law alone."""

import numpy as np
import pytest

from couplinglab import Scenario, simulate

AT_REST = Scenario(sampler="bps", x0=0, y0=0, start_spread=1).replace(
    potential="gaussian", stiffness=1
)


def test_pairs_meet_as_soon_as_with_shared_budgets_spent_by_inversion():
    # A separate simulation by inversion gives 21.9 ± 0.3. With a budget each, the mean is 42.7.
    times = simulate(AT_REST.replace(dimension=10, pairs=4096, duration=400)).meeting_times
    assert abs(times.mean() - 21.9) < 4.5 * np.hypot(times.std() / 64, 0.3)


@pytest.mark.parametrize("lag", [0.0, 0.7])
@pytest.mark.parametrize("sampler", ["bps", "zig-zag", "random-bounce"])
def test_y_stays_at_equilibrium_through_attempts_and_meetings(sampler, lag):
    scenario = AT_REST.replace(sampler=sampler, dimension=1, lag=lag, pairs=200_000, refresh_rate=2)
    ensemble = scenario.process.start(range(scenario.pairs))
    squares = ensemble.advance(np.linspace(1, 4, 7), 1).positions[..., 0] ** 2
    assert 0.5 < np.isfinite(ensemble.outcome().meeting_times).mean() < 0.95
    for values in squares.mean(axis=0):
        assert abs(values.mean() - 1) < 4.5 * values.std() / np.sqrt(len(values))
