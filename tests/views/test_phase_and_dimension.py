import numpy as np
import pytest

from couplinglab import Scenario
from couplinglab_app.views.base import VIEWS, NoOptions

SWARM = Scenario(sampler="mean-field", dimension=1)


def test_phase_shows_contraction_degrade_beyond_the_transition():
    frames = list(VIEWS["phase"].draw(SWARM, NoOptions()))
    progress, facts = [frame.progress for frame in frames], frames[-1].facts
    assert progress == sorted(progress)
    assert progress[-1] == 1
    assert facts["largest_proved_interaction"] == pytest.approx(0.0053, rel=0.03)
    assert facts["critical_interaction"] == pytest.approx(0.69, abs=0.01)
    assert [facts["weak_rate_few"], facts["weak_rate_many"]] == pytest.approx(
        [0.213] * 2, abs=0.025
    )
    assert facts["strong_rate_many_at_most"] < facts["strong_rate_few"] / 10
    assert len({len(column) for column in frames[-1].table.values()}) == 1
    assert SWARM.replace(frames[-1].actions[0].changes).interaction == 1.4


def test_dimension_shows_which_certificates_survive():
    frame = VIEWS["dimension"].final(Scenario(step_size=0.05))
    facts, table = frame.facts, frame.table
    assert facts["componentwise_certified"] == pytest.approx(0.22388, rel=0.005)
    assert facts["product_certified"] == 0
    assert facts["two_scale_certified"] is None
    assert min(facts["product_measured"], facts["double_certified"], facts["flat_certified"]) > 0.1
    assert np.isfinite(table["rate"]).all()
    errors = (table["rate"] - table["rate_low"]) / 1.96
    assert not (table["rate"] + 4 * errors < table["certified_rate"]).any()
    for action in frame.actions:
        assert SWARM.replace(action.changes).dimension == 100


@pytest.mark.parametrize("view", ["phase", "dimension"])
@pytest.mark.parametrize(
    "changes",
    [
        {"step_size": 3.0, "duration": 300},
        {"step_size": 1e-8, "duration": 1e-6},
        {"x0": 1, "y0": 1, "pairs": 1, "duration": 0.5, "lyapunov": 0.1},
        {"formula": "-x^2", "duration": 0.5, "coupling": "maximal"},
    ],
)
def test_awkward_scenarios_still_draw(view, changes):
    frame = next(VIEWS[view].draw(SWARM.replace(changes), NoOptions()))
    assert frame.charts[0].layers
    for chart in frame.charts:
        assert chart.y_limits is None or np.isfinite(chart.y_limits).all()
