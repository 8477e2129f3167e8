"""One HTML file that replays the stage and the decay plot with no server and no network."""

from importlib.metadata import distribution
from pathlib import Path

import couplinglab_assets as assets
from couplinglab_app.charts import stage
from couplinglab_app.charts.decay_card import describe_decay
from couplinglab_app.charts.wire import pack
from couplinglab_app.exports.subject import Subject
from couplinglab_app.words import wording

_FEATURED_PAIRS = 4


def _module_loader() -> str:
    """Panel's es-module-shims, as on the page. Safari has no import maps of its own before 16.4."""
    # Found without importing Panel, which is slow.
    bundled = Path(str(distribution("panel").locate_file("panel/dist/bundled/reactiveesm")))
    return next(bundled.rglob("es-module-shims.min.js")).read_text(encoding="utf-8")


def write_html(subject: Subject, path: Path) -> None:
    import jinja2
    from bokeh.resources import Resources

    scenario, result = subject.scenario, subject.run
    pairs = [
        (subject.pair + i) % scenario.pairs for i in range(min(_FEATURED_PAIRS, scenario.pairs))
    ]
    recording = {
        "palette": assets.palette(),
        "films": [stage.whole_film(scenario, pair) for pair in pairs],
        "decay": describe_decay(result, subject.pins),
        "reason": result.certificate.reason,
    }
    page = jinja2.Template(assets.text("replay.html"), autoescape=True).render(
        headline=wording.headline(scenario),
        scenario=subject.provenance,
        styles=assets.styles(),
        bokeh=Resources("inline", components=["bokeh"]).js_raw[0],
        # No text in the data can then close its script element.
        recording=pack(recording).replace("<", "\\u003c"),
        import_map=assets.import_map(),
        loader=_module_loader(),
    )
    path.write_text(page, encoding="utf-8")
