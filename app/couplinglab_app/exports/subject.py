"""What is exported."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType

from numpy.typing import ArrayLike

from couplinglab import Decay, InputError, Scenario
from couplinglab_app.charts.chart import Chart


@dataclass(frozen=True)
class Subject:
    """A run with its `decay`, or else the `charts` and `table` of a view. `link` reopens it."""

    scenario: Scenario
    link: str
    decay: Decay | None = None
    charts: Sequence[Chart] = ()
    table: Mapping[str, ArrayLike] = field(default_factory=dict)
    pair: int = 0

    @property
    def run(self) -> Decay:
        if self.decay is None:
            raise InputError("A view can be exported as png, svg, pdf, csv or npz.")
        return self.decay

    @property
    def provenance(self) -> str:
        """The scenario's file, with the link as a comment."""
        return f"# Coupling Lab. Link: {self.link}\n{self.scenario.to_toml()}"


def from_extra(module: str) -> ModuleType:
    """Import something heavy that only some exports need."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This export needs {module.partition('.')[0]}. In Coupling Lab's folder, install it"
            ' with: pip install ".[export]"'
        ) from error
