"""A chart as the page's BokehJS renderer takes it."""

from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from couplinglab.arrays import Integers
from couplinglab_app.charts.chart import Chart, Heat, Layer, Points, Rule
from couplinglab_app.charts.shapes import (
    Limits,
    Shape,
    floats,
    heat_palette,
    heat_range,
    limits,
    middles,
    shapes,
)

_PIXELS = 160


def describe(chart: Chart) -> dict[str, Any]:
    x_limits, y_limits = limits(chart)
    images = [_image(chart, layer) for layer in chart.layers if isinstance(layer, Heat)]
    targets = _targets(chart) if chart.picks else []
    levels = list(range(1 - len(chart.rows), 1))
    return {
        "title": chart.title,
        "x": _axis(chart.x_label, chart.log_x, x_limits),
        "y": _axis(chart.y_label, chart.log_y, y_limits) | ({"ticks": levels} if levels else {}),
        "square": chart.square,
        "shapes": images + [_compact(shape) for shape in shapes(chart)],
        "picks": chart.picks if targets else (),
        "targets": targets,
        "rows": [{"label": row.label, "changes": _as_typed(row.changes)} for row in chart.rows],
    }


def _as_typed(changes: Mapping[str, Any]) -> dict[str, str]:
    """As text, because JSON has no infinity."""
    return {key: str(value) for key, value in changes.items()}


def is_blank(chart: Chart) -> bool:
    """Whether it has nothing to draw but rules."""
    data: list[Layer] = [layer for layer in chart.layers if not isinstance(layer, Rule)]
    cells = [floats(layer.values) for layer in data if isinstance(layer, Heat)]
    heights = [shape.y for shape in shapes(replace(chart, layers=data))]
    return not any(np.isfinite(values).any() for values in cells + heights)


def _axis(label: str, log: bool, ends: Limits) -> dict[str, Any]:
    """Bokeh ticks a short log axis as if it were linear, so it is given its ticks."""
    ticks = None
    if log and 4 < ends[1] / ends[0] < 150:
        decade = 10 ** np.floor(np.log10(ends[0]))
        ticks = (decade * np.outer(10.0 ** np.arange(4), [1, 2, 5])).ravel().tolist()
    return {"label": label, "log": log, "limits": ends, "ticks": ticks}


def _compact(shape: Shape) -> dict[str, Any]:
    values = {field.name: getattr(shape, field.name) for field in fields(shape)}
    # The legend names only what is drawn.
    values["label"] = shape.label * bool(np.isfinite(shape.y).any())
    # Single precision halves the traffic, but does not reach the smallest values of a log axis.
    tiny = ((shape.y > 0) & (shape.y < 1e-37)).any() or (abs(shape.y) > 1e37).any()
    return values | {"x": shape.x.astype("f4"), "y": shape.y.astype("f8" if tiny else "f4")}


def _cell_at_each_pixel(edges: ArrayLike, log: bool) -> Integers:
    places = np.log(floats(edges)) if log else floats(edges)
    pixels = middles(np.linspace(places[0], places[-1], _PIXELS + 1))
    return np.searchsorted(places, pixels) - 1


def _image(chart: Chart, heat: Heat) -> dict[str, Any]:
    palette, (low, high) = heat_palette(heat.signed), heat_range(heat)
    rows, columns = (
        _cell_at_each_pixel(heat.y_edges, chart.log_y),
        _cell_at_each_pixel(heat.x_edges, chart.log_x),
    )
    shares = (floats(heat.values)[np.ix_(rows, columns)] - low) / (high - low)
    cells = np.nan_to_num(1 + (shares * len(palette)).clip(0, len(palette) - 1))
    (left, right), (bottom, top) = (
        floats(edges)[[0, -1]] for edges in (heat.x_edges, heat.y_edges)
    )
    return {
        "kind": "image",
        "cells": cells.astype(np.uint8),
        "size": cells.shape,
        "box": [left, bottom, right - left, top - bottom],
        "palette": palette,
        "label": heat.label,
        "ends": [f"{low:.3g}", f"{high:.3g}"],
    }


def _targets(chart: Chart) -> list[tuple[float, ...]]:
    found: set[tuple[float, ...]] = set()
    for layer in chart.layers:
        if isinstance(layer, Heat):
            centres = middles(layer.x_edges, chart.log_x), middles(layer.y_edges, chart.log_y)
            found |= set(product(*centres))
        elif isinstance(layer, Points):
            found |= set(zip(floats(layer.x), floats(layer.y), strict=True))
    picked = {point[: len(chart.picks)] for point in found}
    return sorted(
        tuple(float(f"{value:.6g}") for value in point)
        for point in picked
        if np.isfinite(point).all()
    )
