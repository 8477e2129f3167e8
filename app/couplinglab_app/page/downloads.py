"""Files for one browser to save, made in the background."""

import base64
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from couplinglab import InputError
from couplinglab_app.charts.chart import Chart
from couplinglab_app.charts.decay import decay_chart
from couplinglab_app.exports import formats
from couplinglab_app.exports.subject import Subject
from couplinglab_app.lessons import step_as_toml
from couplinglab_app.page.jobs import Lane
from couplinglab_app.page.site import Site
from couplinglab_app.page.store import Store
from couplinglab_app.wire import pack


def _download(name: str, content: bytes) -> str:
    return pack({"name": name, "data": base64.b64encode(content).decode()})


def _written(subject: Subject, name: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        formats.write(subject, Path(folder) / name)
        yield _download(name, (Path(folder) / name).read_bytes())


class Downloads:
    def __init__(
        self, site: Site, put: Callable[[str, str], None], on_error: Callable[[InputError], None]
    ) -> None:
        self._put, self._steps = put, list[str]()
        self._lane = Lane(site.jobs, partial(put, "download"), on_error, patient=True, keeps=False)

    def stop(self) -> None:
        self._lane.stop()

    def prepare(self, store: Store, extension: str, chart: int | str) -> None:
        """`chart` is "decay", or the number of one of the open view's."""
        place = store.place
        if place is None:
            raise InputError("There is nothing to save yet.")
        if extension == "toml":
            self._put("download", _download("scenario.toml", place.scenario.to_toml().encode()))
        elif extension == "lesson":
            self._steps = [
                *self._steps[-199:],
                step_as_toml(place.scenario, place.view, place.options.table()),
            ]
            self._put("download", _download("course.toml", "\n".join(self._steps).encode()))
        else:
            name = (
                f"{place.view if chart != 'decay' else 'coupling'}.{formats.extension(extension)}"
            )
            subject = _subject(store, chart)
            if self._lane.busy:
                raise InputError("Another file is still being made. Try again when it has come.")
            self._put("complaint", pack({"text": f"Making {name}…", "mild": True}))
            self._lane.want(object(), partial(_written, subject, name))


def _subject(store: Store, chart: int | str) -> Subject:
    scenario, result, frame = store.scenario, store.decay, store.frame
    if isinstance(chart, int) and frame:
        charts: list[Chart] = frame.charts[chart : chart + 1]
        return Subject(scenario, store.place.link, charts=charts, table=frame.table)
    if not (result and result.certificate.scenario == scenario and result.recording.progress == 1):
        raise InputError("The run is not finished yet. Try again when its curve is complete.")
    charts = [decay_chart(result, store.pins)]
    return Subject(scenario, scenario.to_link(), result, charts, pair=store.pair)
