"""What a plot shows, apart from how it is drawn. All text here is plain Unicode, never TeX."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import ArrayLike

# Colours go by meaning. "x" and "y" are the two chains and nothing else; "a" to "f" are for
# series that merely need telling apart.
Colour = Literal[
    "x", "y", "together", "measured", "bound", "warning", "neutral", "a", "b", "c", "d", "e", "f"
]
Dash = Literal["solid", "dashed", "dotted"]
SERIES: tuple[Colour, ...] = ("a", "b", "c", "d", "e")


@dataclass(frozen=True)
class Line:
    """Values that are not finite, or not positive on a log axis, leave gaps."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: Colour = "measured"
    dash: Dash = "solid"
    thin: bool = False


@dataclass(frozen=True)
class Band:
    """Shading between two curves. On a log axis a low edge of 0 runs off the bottom."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    label: str = ""
    colour: Colour = "measured"


@dataclass(frozen=True)
class Points:
    """Markers, with error bars from `low` to `high`: in y, or in x if the chart has `rows`.

    `wide` ones show around the markers of later layers that lie on them.
    """

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: Colour = "measured"
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    hollow: bool = False
    wide: bool = False


@dataclass(frozen=True)
class Bars:
    """A histogram, with one more edge than heights."""

    edges: ArrayLike
    heights: ArrayLike
    label: str = ""
    colour: Colour = "measured"


@dataclass(frozen=True)
class Rule:
    """A line across the whole plot, at one value of the axis `axis`."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    colour: Colour = "neutral"
    dash: Dash = "dashed"


@dataclass(frozen=True)
class Stretch:
    """Shading over an interval of x."""

    start: float
    end: float
    label: str = ""
    colour: Colour = "warning"


@dataclass(frozen=True)
class Heat:
    """Coloured cells, `values[row, column]`, between the edges. NaN cells are blank.

    With `signed`, 0 is the middle of a diverging scale. `label` titles the colour bar.
    """

    x_edges: ArrayLike
    y_edges: ArrayLike
    values: ArrayLike
    label: str = ""
    signed: bool = False


Layer = Line | Band | Points | Bars | Rule | Stretch | Heat


@dataclass(frozen=True)
class Row:
    """A name on the y axis. A click at its height makes `changes` to the scenario."""

    label: str
    changes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Chart:
    """Layers with a label appear in the legend. Limits that are left out follow the data.

    `picks` names the scenario keys on the x and y axes: a click sets them to the nearest of the
    Points, or to the middle of a Heat cell. `rows` stand at y = 0, −1, −2, … in place of numbers.
    """

    title: str
    x_label: str
    y_label: str
    layers: list[Layer] = field(default_factory=list)
    log_x: bool = False
    log_y: bool = False
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    square: bool = False
    picks: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
