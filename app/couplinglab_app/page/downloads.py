"""Files for one browser to save, made in the background."""

import base64
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from couplinglab import InputError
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
        content = (Path(folder) / name).read_bytes()
    yield _download(name, content)


class Downloads:
    def __init__(
        self, site: Site, put: Callable[[str, str], None], on_error: Callable[[InputError], None]
    ) -> None:
        self._put, self._steps = put, list[str]()
        self._lane = Lane(site.jobs, self._deliver, on_error, patient=True, keeps=False)
        # The lane is still busy for a moment after its file has gone out.
        self._awaited = False

    def _deliver(self, download: str) -> None:
        self._awaited = False
        self._put("download", download)

    def stop(self) -> None:
        self._lane.stop()

    def prepare(self, store: Store, extension: str, chart: int | str) -> None:
        """`chart` is "run", its "decay" plot, the open view's "table", or its plot's number."""
        place = store.place
        if place is None:
            raise InputError("There is nothing to save yet.")
        if extension == "lesson":
            self._steps = [
                *self._steps[-199:],
                step_as_toml(place.scenario, place.view, place.options.table()),
            ]
            self._put("download", _download("course.toml", "\n".join(self._steps).encode()))
        else:
            stem, subject = (_of_run if chart in ("run", "decay") else _of_view)(store, chart)
            name = f"{stem}.{formats.extension(extension)}"
            if self._awaited and self._lane.busy:
                raise InputError("Another file is still being made. Try again when it has come.")
            self._put("complaint", pack({"text": f"Making {name}…", "mild": True}))
            self._awaited = True
            self._lane.want(object(), partial(_written, subject, name))


def _of_run(store: Store, part: int | str) -> tuple[str, Subject]:
    scenario, result = store.scenario, store.decay
    if not (result and result.certificate.scenario == scenario and result.recording.progress == 1):
        raise InputError("The run is not finished yet. Try again when its curve is complete.")
    subject = Subject.of_run(result, store.pins, store.pair)
    return ("decay", replace(subject, table={})) if part == "decay" else ("coupling", subject)


def _of_view(store: Store, part: int | str) -> tuple[str, Subject]:
    place, frame = store.place, store.frame
    if frame and part == "table":
        return place.view, Subject(place.scenario, place.link, frame.charts, frame.table)
    if frame and isinstance(part, int) and 0 <= part < len(frame.charts):
        return f"{place.view}-{part + 1}", Subject(place.scenario, place.link, [frame.charts[part]])
    raise InputError("This tab is still being worked out. Try again when its plots have come.")
