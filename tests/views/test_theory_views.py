"""The Race, One step and Curvature views: their facts, and scenarios at the edges."""

import math

import numpy as np
import pytest

from couplinglab import Scenario, certify
from couplinglab_app.views.base import VIEWS

PAGES = [
    (name, show)
    for name in ("race", "one-step", "curvature")
    for show in VIEWS[name].options.declared()["show"].choices
]
EDGES = {
    "blow-up": {"potential": "quartic", "step_size": 0.3, "dimension": 1, "pairs": 128},
    "one pair at one point": {"sampler": "mala", "pairs": 1, "y0": [-1.0, 0.6]},
    "no rate": {"potential": "power", "dimension": 1000, "step_size": 1e-8, "duration": 1e-6},
}


@pytest.mark.parametrize("edge", EDGES)
@pytest.mark.parametrize(("name", "show"), PAGES)
def test_every_page_draws(name, show, edge):
    frame = VIEWS[name].final(Scenario(**EDGES[edge]), show=show)
    assert frame.progress == 1
    assert 1 <= len(frame.charts) <= 4
    assert "nan" not in frame.text
    assert set(frame.labels) <= set(frame.facts)
    assert len({len(column) for column in frame.table.values()}) == 1
    for layer in (layer for chart in frame.charts for layer in chart.layers):
        assert not hasattr(layer, "y") or np.shape(layer.x) == np.shape(layer.y)
        assert np.min(getattr(layer, "heights", 0)) >= 0


def test_race():
    facts = VIEWS["race"].final(Scenario(dimension=1, duration=10)).facts
    assert facts["maximal_met"] == pytest.approx(1 - 0.12369, abs=4 * 0.33 / facts["pairs"] ** 0.5)
    assert facts["synchronous_met"] == facts["reflection_met"] == facts["independent_met"] == 0
    assert facts["reflection_distance"] > 5 * facts["maximal_distance"]


def test_one_step():
    facts = VIEWS["one-step"].final(Scenario(potential="gaussian"), gap=2).facts
    drifted = 0.2 * (1 - 0.01 * 4 / 2)
    assert facts["meeting_chance"] == pytest.approx(math.erfc(drifted / math.sqrt(0.08)))
    assert facts["maximal_beta"] == pytest.approx(drifted - 0.2)
    assert facts["maximal_conditions"] == "all six hold"
    assert facts["reflection_conditions"] == "fails A2′"


def test_curvature_leads_to_the_cubic_f():
    frame = VIEWS["curvature"].final(Scenario())
    assert frame.facts["eberle_rate"] == pytest.approx(0.065572, rel=1e-3)
    assert frame.facts["cubic_rate"] is None
    flat = Scenario().replace(frame.actions[0].changes)
    assert certify(flat).status == "certified"
    rate = VIEWS["curvature"].final(flat).facts["cubic_rate"]
    assert rate == pytest.approx(2 / (1 + math.sqrt(3)) ** 2, rel=1e-4)
