"""One validated, complete description of an experiment, and its file and link forms."""

from couplinglab.scenario.metric import Metric
from couplinglab.scenario.scenario import Scenario

__all__ = ["Metric", "Scenario"]
