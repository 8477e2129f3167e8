"""Charts as PNG, SVG or PDF, with the scenario in the file's metadata."""

import threading
from pathlib import Path

from couplinglab import InputError
from couplinglab.scheduling.scheduler import holding, pause
from couplinglab_app.exports.subject import Subject

# Matplotlib keeps global state.
_DRAWING = threading.Lock()


def write_figure(subject: Subject, path: Path) -> None:
    if not subject.charts:
        raise InputError("This view has no plot for this scenario.")
    with holding(_DRAWING):
        import matplotlib

        matplotlib.use("agg")
        import holoviews as hv
        from matplotlib import pyplot

        from couplinglab_app.charts.holoviews import to_holoviews

        kind = path.suffix.lower().lstrip(".")
        metadata = {"Subject" if kind == "pdf" else "Description": subject.provenance}
        # Journals ask for TrueType fonts in PDF.
        with matplotlib.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}):
            figure = hv.render(to_holoviews(subject.charts, "matplotlib"), backend="matplotlib")
            try:
                pause()
                figure.savefig(path, format=kind, dpi=300, bbox_inches="tight", metadata=metadata)
            finally:
                pyplot.close(figure)
