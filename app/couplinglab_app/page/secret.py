"""The presenter's secret, which outlasts a restart so that a lecture does."""

import hmac
import os
import secrets
from contextlib import suppress

import platformdirs


def _users_key() -> bytes:
    """Random bytes in a file that only this user can read. Deleting it changes every secret."""
    fresh = secrets.token_bytes(32)
    path = platformdirs.user_state_path("couplinglab") / "room.key"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        if len(key := path.read_bytes()) == len(fresh):
            return key
        path.write_bytes(fresh)
    return fresh


def secret_for(address: str) -> str:
    """Each address has its own, so that one class's presenter cannot steer another's room."""
    return (
        os.environ.get("COUPLINGLAB_SECRET")
        or hmac.new(_users_key(), address.encode(), "sha256").hexdigest()[:32]
    )
