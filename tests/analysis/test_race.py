"""The race shares X's noise, and stays within its budget."""

import numpy as np
import pytest

from couplinglab import Scenario
from couplinglab.analysis.race import RACE_BUDGET, race


@pytest.mark.parametrize("sampler", ["langevin", "euler", "mala"])
def test_x_takes_one_path_and_only_the_first_coupling_meets(sampler):
    entrants = list(race(Scenario(sampler=sampler, dimension=3, duration=3, pairs=256), pair=130))
    first, *others = entrants
    for entrant in others:
        np.testing.assert_allclose(entrant.path[:, 0], first.path[:, 0], atol=1e-9)
        assert entrant.decay.recording.unmet[-1] == 1
    assert first.decay.recording.unmet[-1] < 0.8
    assert first.gap[-1] == pytest.approx(first.decay.recording.sample[-1, 130, 0], rel=1e-6)


def test_the_decay_is_of_the_plain_distance():
    result = next(race(Scenario(dimension=1, duration=5, metric="eberle"))).decay
    assert result.mean_rho[-1] == pytest.approx(0.68363, abs=4 * result.standard_error[-1])


def test_a_long_run_is_cut_short():
    run = next(race(Scenario(duration=1e7))).decay.recording.scenario
    assert 0.9 * RACE_BUDGET.total < run.pairs * run.cost <= RACE_BUDGET.total
