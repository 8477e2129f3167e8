"""JSON for the browser, with arrays as base64. assets' wire.js reads it."""

import base64
import hashlib
import json
import math
from typing import Any

import numpy as np


def pack(value: Any) -> str:
    return json.dumps(_plain(value), separators=(",", ":"), allow_nan=False)


def fingerprint(*parts: object) -> str:
    """A short name by which the page can tell whether two payloads are about the same thing."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": value.dtype.name, "data": base64.b64encode(value.tobytes()).decode()}
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
