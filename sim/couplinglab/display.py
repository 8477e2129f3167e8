"""How results show in a notebook."""

from typing import Any


class Displayable:
    """A result that a notebook draws. The library knows no plotting, so a plug-in does that."""

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        from importlib.metadata import entry_points

        for plug_in in entry_points(group="couplinglab.display"):
            return plug_in.load()(self)
        return None
