"""Numbers as CSV or NPZ."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from couplinglab_app.charts.shapes import table_of
from couplinglab_app.exports.subject import Subject


def _columns(subject: Subject) -> Mapping[str, Any]:
    if subject.decay:
        return dict(subject.decay.to_pandas().items())
    if subject.table:
        return subject.table
    tables = [table_of(chart) for chart in subject.charts]
    titles = [
        chart.title for chart, table in zip(subject.charts, tables, strict=True) for _ in table["x"]
    ]
    return {"chart": titles} | {
        key: [v for table in tables for v in table[key]] for key in tables[0]
    }


def write_csv(subject: Subject, path: Path) -> None:
    """The scenario comes first, on lines that begin with #."""
    columns = _columns(subject)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"# {line}\n" for line in subject.provenance.splitlines())
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*(np.asarray(c).tolist() for c in columns.values()), strict=True))


def write_npz(subject: Subject, path: Path) -> None:
    arrays: dict[str, Any] = {"scenario": subject.provenance, **_columns(subject)}
    if subject.decay:
        recording = subject.decay.recording
        arrays |= {key: getattr(recording, key) for key in ("meeting_times", "nodes", "histogram")}
        arrays |= recording.final
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)
