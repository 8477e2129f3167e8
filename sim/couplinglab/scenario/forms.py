"""A scenario's table as TOML text, as the query of a link, and as `key=value` words."""

import json
import tomllib
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

import tomli_w

from couplinglab.errors import InputError, quoted
from couplinglab.files import MAX_FILE_BYTES
from couplinglab.registry import plain

MAX_LINK_LENGTH = 60_000
# A saved link begins and ends with these, so that one cut short cannot pass for a whole one.
_OPENING, _CLOSING = "saved", "end"
# These belong to the page that a link opens, or are added by sites that pass links on.
PAGE_KEYS = ("view", "theme", "embed", "lesson", "step", "room", "presenter", "fbclid", "gclid")


def read_toml(text: str) -> dict[str, Any]:
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"The text is longer than the limit of {MAX_FILE_BYTES:,} characters.")
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.") from error
    except RecursionError:
        raise InputError("This TOML is nested too deeply.") from None


def write_toml(table: dict[str, Any]) -> str:
    return tomli_w.dumps(table)


def flatten(table: dict[str, Any]) -> dict[str, Any]:
    """The same values under dotted keys, such as potential.barrier."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inner = value if isinstance(value, dict) else {None: value}
        flat |= {f"{key}.{name}" if name else key: entry for name, entry in inner.items()}
    return flat


def read_assignments(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Lists and quoted text are read as TOML. The rest stays text, for its key to read."""
    values: dict[str, Any] = {}
    for key, text in pairs:
        if key.strip() in values:
            raise InputError(f"{quoted(key)} is given twice.")
        is_formula = plain(key).endswith(("formula", "function"))
        if "," in text and not is_formula and plain(key) in ("x0", "y0") and "[" not in text:
            text = f"[{text}]"
        is_toml = text.strip().startswith(('"', "'") if is_formula else ('"', "'", "["))
        try:
            values[key.strip()] = read_toml(f"value = {text}")["value"] if is_toml else text
        except InputError:
            raise InputError(f"{key} = {quoted(text)} is not a whole list or string.") from None
    return values


def write_link(table: dict[str, Any]) -> str:
    values = {
        key: json.dumps(value, separators=(",", ":")) if isinstance(value, tuple) else value
        for key, value in flatten(table).items()
    }
    return "?" + urlencode({_OPENING: 1, **values, _CLOSING: 1}, quote_via=quote, safe=",")


def query_of(link: str) -> str:
    address, asks, query = link.strip().partition("#")[0].partition("?")
    return address if not asks and "=" in address else query


def read_link(link: str) -> dict[str, Any]:
    """The dotted keys and values in a whole address, or in its query alone."""
    if len(link) > MAX_LINK_LENGTH:
        raise InputError(f"The link is longer than the limit of {MAX_LINK_LENGTH:,} characters.")
    pairs = parse_qsl(query_of(link), keep_blank_values=True)
    keys = [key for key, _ in pairs]
    if _OPENING in keys and _CLOSING not in keys:
        raise InputError("The link is cut short. Copy all of it, up to its final '&end=1'.")
    others = (_OPENING, _CLOSING, *PAGE_KEYS)
    return read_assignments(
        (key, text)
        for key, text in pairs
        if key not in others and not key.startswith(("view.", "utm_"))
    )
