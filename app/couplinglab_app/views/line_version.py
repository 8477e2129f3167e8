"""For the views that are worked out in one dimension."""

from couplinglab import Scenario
from couplinglab_app.views.base import Action, Frame
from couplinglab_app.words.markup import literal

_DOUBLE_WELL = Action(
    "Use the double well at h = 0.01",
    {
        "potential.name": "double-well",
        "step_size": 0.01,
        "x0": [-1.0],
        "y0": [1.0],
        "lyapunov": 0,
        "lyapunov_function": "|x|^2",
    },
)


def line_note(scenario: Scenario) -> str:
    """What was left out of the scenario, to end a text with."""
    changes = ["in $d=1$"] * (scenario.dimension > 1) + ["without its lag"] * bool(scenario.lag)
    return f" This is your scenario {' and '.join(changes)}." if changes else ""


def refusal(reason: object, way_out: Action = _DOUBLE_WELL) -> Frame:
    return Frame([], literal(str(reason)), actions=(way_out,))
