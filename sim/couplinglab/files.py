"""Reading users' text, and writing files so that a failure leaves the old one whole."""

import atexit
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from couplinglab.errors import InputError

MAX_FILE_BYTES = 1_000_000
_drafts: set[Path] = set()


def decode(content: bytes, limit: int = MAX_FILE_BYTES) -> str:
    if len(content) > limit:
        raise InputError(f"The file is larger than the limit of {limit:,} bytes.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.") from error


def read_text(path: str | Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        with Path(path).open("rb") as file:
            return decode(file.read(limit + 1), limit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.stem}.{secrets.token_hex(4)}{target.suffix}")
    _drafts.add(draft)
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)


@atexit.register
def _remove_drafts() -> None:
    """For a process that ends while another thread is writing."""
    for draft in list(_drafts):
        _remove(draft)
