"""The scripts, styles, lessons and example scenarios of Coupling Lab."""

import json
import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+)\.js";\n', re.MULTILINE)


def text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


@cache
def palette() -> dict[str, dict[str, str]]:
    """Colours by theme and by meaning."""
    return json.loads(text("palette.json"))


@cache
def script(entry: str) -> str:
    """The module `entry` with all that it imports, as one text that needs no server.

    The modules then share one scope, so their top-level names must differ.
    """
    sources: dict[str, str] = {}

    def include(name: str) -> None:
        if name not in sources:
            source = text(f"scripts/{name}.js")
            for needed in _IMPORT.findall(source):
                include(needed)
            source = _IMPORT.sub("", source)
            sources[name] = source if name == entry else re.sub(r"(?m)^export ", "", source)

    include(entry)
    return "\n".join(sources.values())


@cache
def styles() -> str:
    sheets = ("base", "cards", "layout", "screens")
    return "\n".join(text(f"styles/{name}.css") for name in sheets)
