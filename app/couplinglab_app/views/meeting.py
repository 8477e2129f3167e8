"""What to offer when pairs cannot meet."""

from couplinglab import Scenario
from couplinglab_app.views.base import Action


def _can_meet(scenario: Scenario) -> bool:
    return not any("never" in remark for remark in scenario.process.remarks)


def ways_to_meet(scenario: Scenario) -> list[Action]:
    """The least change of coupling or of velocities that lets pairs meet, if they need one."""
    coupling, velocity = {"coupling": scenario.process.couplings[0]}, {"velocity": "gaussian"}
    ways = (
        Action("Use a coupling that meets", coupling),
        Action("Use Gaussian velocities", velocity),
        Action("Use a coupling and velocities that meet", coupling | velocity),
    )
    if _can_meet(scenario):
        return []
    return [way for way in ways if _can_meet(scenario.replace(way.changes))][:1]
