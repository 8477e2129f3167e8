"""The command line, dashboard, plots and exports of Coupling Lab."""

from typing import Any

__all__ = ["dashboard", "plot", "view"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from couplinglab_app import notebook

    return getattr(notebook, name)
