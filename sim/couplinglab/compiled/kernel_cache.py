"""Where machine code is kept. A file that is damaged or cannot be written costs only time."""

import atexit
import contextlib
import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import platformdirs
from numba.core import caching, serialize
from numba.core.compiler_lock import global_compiler_lock


@cache
def cache_folder() -> Path:
    """A writable folder named after the kernels' sources, and after what compiles and runs them.

    Numba does not notice when a function that a cached kernel calls has changed.
    """
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    # These match every file with compiled code in it, and this one.
    marks = (b"compiled.jit", b"compiled.kernel_cache", b"coupled_step", b"numba")
    digest = hashlib.sha256(b"".join(text for text in sources if any(m in text for m in marks)))
    tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
    digest.update(repr((*tools, llvmlite.binding.get_host_cpu_name())).encode())
    root = os.environ.get("COUPLINGLAB_CACHE") or platformdirs.user_cache_dir("couplinglab")
    folder = Path(root) / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="couplinglab-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def is_ours(thing: Any) -> bool:
    return (thing.__module__ or "").startswith("couplinglab")


class _CheckedFiles(caching.IndexDataCacheFile):
    """Each entry holds a checksum, and its key: two processes can give one file to two entries."""

    def save(self, key: Any, data: Any) -> None:
        entry = serialize.dumps((key, data))
        super().save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        # Damaged pickles raise errors of every kind.
        with contextlib.suppress(Exception):
            checksum, entry = super().load(key)
            if zlib.crc32(entry) == checksum:
                own_key, data = pickle.loads(entry)
                return data if own_key == key else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with contextlib.suppress(Exception):
            return dict(super()._load_index())
        return {}


class KernelCache(caching.FunctionCache):
    """Numba's cache for one function, in `cache_folder`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # Numba reads its folder here. Other people's code keeps theirs.
        with global_compiler_lock:
            theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
            try:
                super().__init__(function)
            finally:
                numba.config.CACHE_DIR = theirs
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, data: Any) -> None:
        # A kernel takes a user's own step by the type of its parameters. The folder's name knows
        # nothing of that step's source, so an edit to it would go unnoticed.
        kinds = (
            getattr(kind, "instance_class", None) for kind in getattr(signature, "args", signature)
        )
        if all(map(is_ours, filter(None, kinds))):
            with contextlib.suppress(OSError):
                super().save_overload(signature, data)
