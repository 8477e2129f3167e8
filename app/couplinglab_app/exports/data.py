"""Numbers as CSV or NPZ."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from couplinglab import InputError
from couplinglab_app.charts.chart import Bars, Chart, Heat, Layer, Rule, Stretch
from couplinglab_app.charts.shapes import floats, middles
from couplinglab_app.exports.subject import Subject

_NUMBERS = ("x", "y", "low", "high", "value")


def _numbers_of(layer: Layer, chart: Chart) -> Sequence[Any]:
    values = {key: getattr(layer, key, None) for key in _NUMBERS}
    match layer:
        case Bars():
            values |= {"x": middles(layer.edges, chart.log_x), "y": layer.heights}
        case Heat():
            centres = middles(layer.x_edges, chart.log_x), middles(layer.y_edges, chart.log_y)
            values |= dict(zip("xy", np.meshgrid(*centres), strict=True), value=layer.values)
        case Rule():
            values[layer.axis] = layer.at
        case Stretch():
            values["x"] = [layer.start, layer.end]
    return np.broadcast_arrays(*(floats(values[key]).ravel() for key in _NUMBERS))


def _rows_of(chart: Chart) -> Iterator[tuple[Any, ...]]:
    """One for each point of each layer. One with no label takes that of its colour, if unique."""
    for number, layer in enumerate(chart.layers, 1):
        colour = getattr(layer, "colour", None)
        alike = {other.label for other in chart.layers if getattr(other, "colour", None) == colour}
        series = layer.label or ("".join(alike) if len(alike) == 2 else "")
        for point in zip(*_numbers_of(layer, chart), strict=True):
            is_in_row = chart.rows and np.isfinite(point[1])
            row = f": {' '.join(chart.rows[-round(point[1])].label.split())}" if is_in_row else ""
            yield chart.title, number, type(layer).__name__.lower(), series + row, *point


def _columns(subject: Subject) -> Mapping[str, Any]:
    if subject.table:
        return subject.table
    rows = [row for chart in subject.charts for row in _rows_of(chart)]
    if not rows:
        raise InputError("There are no numbers to save for this scenario.")
    names = ("chart", "layer", "kind", "series", *_NUMBERS)
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@")) else value


def write_csv(subject: Subject, path: Path) -> None:
    """The scenario comes first, on lines that begin with #. Short columns end in empty cells."""
    columns, notes = _columns(subject), subject.provenance.splitlines()
    for chart in () if subject.table else subject.charts:
        notes.append(" ".join(f"# {chart.title}. x: {chart.x_label}; y: {chart.y_label}".split()))
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"# {line}\n" for line in notes)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        cells = (map(_cell, np.asarray(column).tolist()) for column in columns.values())
        writer.writerows(zip_longest(*cells))


def _without_objects(column: Any) -> Any:
    """A missing value becomes NaN, or empty text. An array that held None would need pickle."""
    values = np.asarray(column)
    if values.dtype != object:
        return values
    blank = "" if any(isinstance(value, str) for value in values) else np.nan
    return np.array([blank if value is None else value for value in values])


def write_npz(subject: Subject, path: Path) -> None:
    arrays: dict[str, Any] = {"scenario": subject.provenance}
    arrays |= {name: _without_objects(column) for name, column in _columns(subject).items()}
    if subject.decay:
        recording = subject.decay.recording
        arrays |= {key: getattr(recording, key) for key in ("meeting_times", "nodes", "histogram")}
        arrays |= recording.final
    for name, (label, pin) in subject.named_pins.items():
        arrays |= {f"{name}_label": label, f"{name}_scenario": pin.scenario.to_toml()}
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)
