"""A chart reduced to limits, lines, areas, points and images: all that a renderer must know."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from couplinglab.arrays import Floats
from couplinglab_app.charts.chart import (
    Band,
    Bars,
    Chart,
    Colour,
    Dash,
    Heat,
    Layer,
    Line,
    Points,
    Rule,
    Stretch,
)

Limits = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    kind: Literal["line", "area", "points"]
    x: Floats
    y: Floats
    colour: Colour
    label: str = ""
    dash: Dash = "solid"
    width: float = 2.2
    alpha: float = 0.2
    hollow: bool = False


def floats(values: ArrayLike | None) -> Floats:
    return np.atleast_1d(np.asarray(values, dtype=float))


def _extents(layer: Layer, in_rows: bool) -> tuple[list[Any], list[Any]]:
    """The values on each axis that must be in view."""
    match layer:
        case Line():
            return [layer.x], [layer.y]
        case Points() if in_rows:
            return [layer.x, layer.low, layer.high], []
        case Band() | Points():
            return [layer.x], [getattr(layer, "y", None), layer.low, layer.high]
        case Bars():
            return [layer.edges], [layer.heights, 0.0]
        case Rule():
            return ([layer.at], []) if layer.axis == "x" else ([], [layer.at])
        case Heat():
            return [layer.x_edges], [layer.y_edges]
    return [], []


def _span(parts: list[Any], log: bool, margin: float) -> Limits:
    values = np.concatenate([floats(part).ravel() for part in [None, *parts]])
    values = values[(abs(values) < 1e30) & (values > 1e-300 if log else True)]
    values = np.log10(values) if log else values
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    pad = margin * (high - low) if high - low > 1e-9 * abs(high) else max(0.1 * abs(high), 0.5)
    if log:
        return float(10 ** (low - pad)), float(10 ** (high + pad))
    return float(low - pad * (low != 0 or high == 0)), float(high + pad)


def limits(chart: Chart) -> tuple[Limits, Limits]:
    kinds = {type(layer) for layer in chart.layers}
    extents = [_extents(layer, bool(chart.rows)) for layer in chart.layers]
    xs, ys = ([part for extent in extents for part in extent[axis]] for axis in (0, 1))
    margins = (0.0, 0.0) if Heat in kinds else (0.04 * (Points in kinds), 0.06)
    return (
        chart.x_limits or _span(xs, chart.log_x, margins[0]),
        (0.5 - len(chart.rows), 0.5)
        if chart.rows
        else chart.y_limits or _span(ys, chart.log_y, margins[1]),
    )


def _near(values: ArrayLike | None, bounds: Limits, log: bool) -> Floats:
    """Values brought within a few widths of the frame, since canvases cannot draw far outside."""
    low, high = bounds
    if log:
        return floats(values).clip(max(low * 1e-9, 1e-307), high * 1e9)
    return floats(values).clip(low - 8 * (high - low), high + 8 * (high - low))


def shapes(chart: Chart) -> list[Shape]:
    """Every layer but a Heat, in the order of drawing."""
    x_limits, y_limits = limits(chart)

    def shape(kind: Any, layer: Any, x: ArrayLike, y: ArrayLike, **style: Any) -> Shape:
        x, y = floats(x), floats(y)
        if kind != "area":
            shown = (
                np.isfinite(x + y) & ((x > 0) | (not chart.log_x)) & ((y > 0) | (not chart.log_y))
            )
            y = np.where(shown, y, np.nan)
        x, y = _near(x, x_limits, chart.log_x), _near(y, y_limits, chart.log_y)
        return Shape(kind, x, y, layer.colour, **{"label": layer.label} | style)

    def area(layer: Any, x: ArrayLike, low: ArrayLike, high: ArrayLike, alpha: float) -> Shape:
        x, low, high = np.broadcast_arrays(floats(x), floats(low), floats(high))
        known = ~(np.isnan(x) | np.isnan(low) | np.isnan(high)) & (low < np.inf)
        x, low, high = x[known], low[known], high[known]
        return shape("area", layer, np.append(x, x[::-1]), np.append(low, high[::-1]), alpha=alpha)

    def error_bars(layer: Points) -> Shape:
        axis = (x_limits, chart.log_x) if chart.rows else (y_limits, chart.log_y)
        low, high = (_near(edge, *axis) for edge in (layer.low, layer.high))
        ends = np.column_stack([low, high, np.full_like(low, np.nan)]).ravel()
        level = np.repeat(floats(layer.y if chart.rows else layer.x), 3)
        x, y = (ends, level) if chart.rows else (level, ends)
        return shape("line", layer, x, y, width=1.2, label="")

    found = []
    for layer in chart.layers:
        match layer:
            case Line():
                width = 1.3 if layer.thin else 2.2
                found.append(shape("line", layer, layer.x, layer.y, dash=layer.dash, width=width))
            case Band():
                found.append(area(layer, layer.x, layer.low, layer.high, 0.2))
            case Points():
                found += [error_bars(layer)] if layer.low is not None else []
                size = (7 if np.size(layer.x) <= 100 else 3) + 5 * layer.wide
                found.append(
                    shape("points", layer, layer.x, layer.y, width=size, hollow=layer.hollow)
                )
            case Bars():
                edges, heights = (np.repeat(floats(a), 2) for a in (layer.edges, layer.heights))
                found.append(area(layer, edges[1:-1], 0.0, heights, 0.35))
            case Rule():
                level = [layer.at] * 2
                x, y = (level, y_limits) if layer.axis == "x" else (x_limits, level)
                found.append(shape("line", layer, x, y, dash=layer.dash, width=1.3))
            case Stretch():
                found.append(area(layer, [layer.start, layer.end], *y_limits, 0.16))
    return found


@cache
def heat_palette(signed: bool) -> list[str]:
    from bokeh.palettes import RdBu11, Viridis256, interp_palette

    return list(interp_palette(RdBu11, 63) if signed else Viridis256[::4])


def heat_range(heat: Heat) -> Limits:
    values = floats(heat.values)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    reach = max(abs(low), abs(high)) or 1.0
    return (-reach, reach) if heat.signed else (low, high if high > low else low + reach)


def middles(edges: ArrayLike, log: bool = False) -> Floats:
    edges = floats(edges)
    return np.sqrt(edges[1:] * edges[:-1]) if log else (edges[1:] + edges[:-1]) / 2
