import numpy as np
import pytest

from couplinglab import Scenario, certify
from couplinglab.analysis.dimension import dimension_study
from couplinglab.analysis.phase import phase
from couplinglab.analysis.rate_survey import Probe, rates_of
from couplinglab.theory.locking import locking

SWARM = Scenario(sampler="mean-field", dimension=1)


def test_a_probe_measures_the_same_however_its_pairs_are_cut():
    scenario = SWARM.replace(duration=4, pairs=100)
    whole, cut = Probe(scenario), Probe(scenario)
    whole.run_to(1)
    for share in (0.1, 0.5, 1):
        cut.run_to(share)
    assert cut.measured.pairs == 100
    assert cut.measured.fit == whole.measured.fit


def test_the_phase_diagram_of_a_gaussian_is_flat():
    # The swarm's mean feels no interaction, and it is all that differs.
    scenario = SWARM.replace(potential="gaussian", coupling="synchronous", duration=3)
    diagram = phase(scenario, [0.01, 2.0], [2, 50], work=1e4)
    for row in diagram.measured.values():
        assert rates_of(row)[0] == pytest.approx(2)
    assert diagram.proved_rates == pytest.approx(2 - 2 * diagram.proved_interactions, abs=1e-6)
    assert diagram.locking is None


def test_the_proved_line_is_the_certificate():
    diagram = phase(SWARM, [0.001], [2], work=1e4)
    on_line = np.interp(0.002, diagram.proved_interactions, diagram.proved_rates)
    assert on_line == pytest.approx(certify(SWARM).rate, rel=0.005)


@pytest.mark.parametrize("shape", ["quadratic", "bounded"])
def test_large_swarms_end_at_the_self_consistent_mean(shape):
    scenario = SWARM.replace(interaction_shape=shape, step_size=0.005)
    diagram = phase(scenario, [0.3, 1.5], [1000], work=1)
    free, locked = (each.offset[0] for each in diagram.measured[1000])
    assert free < 0.1
    assert locked == pytest.approx(diagram.locking.means[-1], abs=0.02)


def test_the_symmetry_breaks_where_it_is_known_to():
    assert locking(SWARM, 3).critical == pytest.approx(0.69, abs=0.01)
    assert locking(SWARM.replace(potential="mixture"), 3) is None


def test_the_weaker_norm_does_not_see_the_dimension():
    study = dimension_study(Scenario(step_size=0.05), [2, 200], work=3e7)
    low, high = study.ladders["double-well", "two-scale"].measured
    assert low.mean[0] == pytest.approx(high.mean[0]) == pytest.approx(np.sqrt(8))
    assert (high.band[0][:40] < 1.05 * low.band[1][:40]).all()
    assert (low.band[0][:40] < 1.05 * high.band[1][:40]).all()
