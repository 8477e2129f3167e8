"""Ready scenarios with pictures. They are written as the steps of a course."""

import base64
from functools import cache
from typing import Any

import couplinglab_assets
from couplinglab.registry import plain
from couplinglab_app.lessons import Step, read_course
from couplinglab_app.page.store import Place

FOLDER = couplinglab_assets.FOLDER / "gallery"


def entries() -> tuple[Step, ...]:
    return read_course(FOLDER / "gallery.toml").steps


def picture_name(entry: Step) -> str:
    return "".join(filter(str.isascii, filter(str.isalnum, plain(entry.title)))) + ".webp"


@cache
def described() -> list[dict[str, Any]]:
    return [
        {
            "title": entry.title,
            "summary": entry.text,
            "link": Place.of(entry).link,
            "picture": "data:image/webp;base64,"
            + base64.b64encode((FOLDER / picture_name(entry)).read_bytes()).decode(),
        }
        for entry in entries()
    ]
