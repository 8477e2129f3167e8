"""A chart as a HoloViews plot, styled for Bokeh or for Matplotlib."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import holoviews as hv

import couplinglab_assets as assets
from couplinglab_app.charts.chart import Chart, Heat
from couplinglab_app.charts.shapes import Shape, floats, heat_palette, heat_range, limits, shapes

Backend = Literal["bokeh", "matplotlib"]

# So many characters of a title, and of a legend's entry, span a Matplotlib frame.
_TITLE_WIDTH, _LEGEND_WIDTH = 44, 62


def _lettered(text: str, width: int, backend: Backend) -> str:
    """Matplotlib wraps nothing itself, and reads what stands between dollars as TeX."""
    return text if backend == "bokeh" else textwrap.fill(text, width).replace("$", r"\$")


def _element(shape: Shape, axes: list[hv.Dimension], backend: Backend) -> Any:
    colour, bokeh = assets.palette()["light"][shape.colour], backend == "bokeh"
    points, named = (shape.x, shape.y), {"label": _lettered(shape.label, _LEGEND_WIDTH, backend)}
    if shape.kind == "line":
        element = hv.Curve(points, axes[:1], axes[1:], **named)
        style: dict[str, Any] = {"color": colour}
        style |= (
            {"line_dash": shape.dash, "line_width": shape.width}
            if bokeh
            else {"linestyle": shape.dash, "linewidth": 0.7 * shape.width}
        )
    elif shape.kind == "area":
        # The outline runs along the lower edge and back along the upper one.
        half = len(shape.x) // 2
        edges = shape.x[:half], shape.y[:half], shape.y[: half - 1 : -1]
        element = hv.Area(edges, axes[:1], [axes[1], "upper"], **named)
        style = {"color": colour, "alpha": shape.alpha}
        style |= {"line_color": None} if bokeh else {"linewidth": 0, "facecolor": colour}
    else:
        element, fill = (
            hv.Scatter(points, axes[:1], axes[1:], **named),
            "white" if shape.hollow else colour,
        )
        style = (
            {"size": shape.width, "fill_color": fill, "line_color": colour}
            if bokeh
            else {"s": 0.5 * shape.width**2, "facecolors": fill, "edgecolors": colour}
        )
    return element.opts(backend=backend, show_legend=bool(shape.label), **style)


def _mesh(heat: Heat, axes: list[hv.Dimension], backend: Backend) -> Any:
    cells = floats(heat.x_edges), floats(heat.y_edges), floats(heat.values)
    style = {"cmap": heat_palette(heat.signed), "clim": heat_range(heat), "clabel": heat.label}
    return hv.QuadMesh(cells, axes, ["value"]).opts(backend=backend, colorbar=True, **style)


def _shape_frame(ratio: float, plot: Any, _: Any) -> None:
    """HoloViews' own `aspect` squashes a log axis."""
    plot.handles["axis"].set_aspect("auto")
    plot.handles["axis"].set_box_aspect(ratio)


def _put_legend_below(plot: Any, _: Any) -> None:
    """No place inside the frame is sure to be clear of the data."""
    from matplotlib.transforms import offset_copy

    axis = plot.handles["axis"]
    if legend := axis.get_legend():
        under_the_label = offset_copy(axis.transAxes, axis.figure, y=-38, units="points")
        axis.legend(
            legend.legend_handles,
            [text.get_text() for text in legend.get_texts()],
            loc="upper left",
            bbox_to_anchor=(0, 0),
            bbox_transform=under_the_label,
            borderaxespad=0,
            frameon=False,
            fontsize=8,
        )


def _legend_lines(chart: Chart) -> int:
    return sum(len(textwrap.wrap(shape.label, _LEGEND_WIDTH)) for shape in shapes(chart))


def _overlay(chart: Chart, number: int, backend: Backend) -> Any:
    # HoloViews links axes of the same name, so each chart has names of its own.
    labels = {"x": chart.x_label, "y": chart.y_label}
    axes = [hv.Dimension(f"{name}{number}", label=label or name) for name, label in labels.items()]
    elements = [_mesh(layer, axes, backend) for layer in chart.layers if isinstance(layer, Heat)]
    elements += [_element(shape, axes, backend) for shape in shapes(chart) if len(shape.x)]
    # HoloViews would leave out a chart with nothing to plot, title and all.
    elements = elements or [hv.Curve([], axes[:1], axes[1:])]
    x_limits, y_limits = limits(chart)
    frame: dict[str, Any] = {
        "logx": chart.log_x,
        "logy": chart.log_y,
        "xlim": x_limits,
        "ylim": y_limits,
    }
    size: dict[str, Any] = (
        {
            "frame_width": 320 if chart.square else 460,
            "frame_height": 320,
            "legend_position": "right",
        }
        if backend == "bokeh"
        else {
            "aspect": 1.0 if chart.square else 1.4,
            "hooks": [partial(_shape_frame, 1.0 if chart.square else 0.7), _put_legend_below],
            "fig_inches": 5.5,
        }
    )
    if chart.rows:
        size["yticks"] = [(-at, row.label) for at, row in enumerate(chart.rows)]
        size["ylabel"] = ""
    overlay = hv.Overlay([element.opts(backend=backend, **frame) for element in elements])
    return overlay.opts(
        backend=backend,
        title=_lettered(chart.title, _TITLE_WIDTH, backend).replace("{", "{{").replace("}", "}}"),
        show_legend=True,
        **frame,
        **size,
    )


def to_holoviews(charts: Sequence[Chart], backend: Backend = "bokeh") -> Any:
    """An Overlay for one chart, or a Layout for several."""
    hv.renderer(backend)
    overlays = [_overlay(chart, number, backend) for number, chart in enumerate(charts)]
    if len(overlays) == 1:
        return overlays[0]
    between_rows = 0.4 + 0.06 * max(map(_legend_lines, charts), default=0)
    spacing = (
        {"hspace": 0.4, "vspace": between_rows, "fig_inches": 4.5}
        if backend == "matplotlib"
        else {"shared_axes": False}
    )
    return (
        hv.Layout(overlays)
        .cols(2 if backend == "matplotlib" else 1)
        .opts(backend=backend, **spacing)
    )
