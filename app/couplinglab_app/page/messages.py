"""Checking what a page sends against the annotations of the method that it asks for."""

import inspect
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from couplinglab import InputError

UNKNOWN = "The page sent something unknown. Reload it."


def read_message(message: Any) -> tuple[str, dict[str, Any], int]:
    """Its command, values and gesture."""
    if isinstance(message, dict):
        parts = message.get("command"), message.get("values") or {}, message.get("gesture", 0)
        if all(map(_fits, parts, (str, dict[str, Any], int))):
            return parts  # type: ignore[return-value]
    raise InputError(UNKNOWN)


def read_values(method: Callable[..., Any], values: dict[str, Any]) -> dict[str, Any]:
    """The arguments for `method`, which is unbound. As in JavaScript, anything is true or false."""
    signature, hints = _declared(method)
    try:
        signature.bind(None, **values)
    except TypeError:
        raise InputError(UNKNOWN) from None
    if not all(_fits(value, hints[name]) for name, value in values.items()):
        raise InputError(UNKNOWN)
    return {name: bool(value) if hints[name] is bool else value for name, value in values.items()}


@cache
def _declared(method: Callable[..., Any]) -> tuple[inspect.Signature, dict[str, Any]]:
    return inspect.signature(method), get_type_hints(method)


def _fits(value: Any, hint: Any) -> bool:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Any, bool):
        return True
    if isinstance(hint, UnionType):
        return any(_fits(value, part) for part in parts)
    allowed: Any = (int, float) if kind is float else kind
    if not isinstance(value, allowed):
        return False
    if kind is dict and parts:
        return all(_fits(key, parts[0]) and _fits(entry, parts[1]) for key, entry in value.items())
    return not parts or all(_fits(entry, parts[0]) for entry in value)
