"""How kernels are compiled, and where the machine code is kept."""

import atexit
import hashlib
import importlib.util
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core.compiler import Compiler

from couplinglab.errors import InputError
from couplinglab.files import replacing

# Pairs advance in blocks of this many, so that every inner loop is a run of vector instructions.
LANES = 128

# Full fastmath would make isfinite(nan) true.
FLAGS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}

F = TypeVar("F", bound=Callable[..., Any])


def aligned_zeros(*shape: int, dtype: type = np.float64) -> Any:
    """An array of 8-byte zeros that begins on a cache line, so that no vector straddles two."""
    spacious = np.zeros(math.prod(shape) + 7, dtype)  # type: ignore[var-annotated]
    return spacious[-spacious.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


@cache
def cache_folder() -> Path:
    """A writable folder named after the kernels' sources.

    Numba does not notice when a function that a cached kernel calls has changed.
    """
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if b"engine.jit" in text))
    root = os.environ.get("COUPLINGLAB_CACHE") or platformdirs.user_cache_dir("couplinglab")
    folder = Path(root) / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="couplinglab-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextmanager
def _own_cache() -> Iterator[None]:
    """Numba reads its cache folder when it wraps a function. Other people's code keeps theirs."""
    with numba.core.compiler_lock.global_compiler_lock:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            yield
        finally:
            numba.config.CACHE_DIR = theirs


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    with _own_cache():
        return numba.njit(nogil=True, cache=True, **FLAGS)(function)


class _DistinctArrays(Compiler):
    """Promises LLVM that arguments do not overlap, as `restrict` does in C."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


def inline(function: F) -> F:
    """Compile a piece of a kernel, to be merged into its caller.

    It cannot allocate arrays, and an array that it writes must not overlap another argument.
    """
    # Without Numba's runtime a slice costs no atomic reference count.
    options = {"forceinline": True, "_nrt": False, "no_cfunc_wrapper": True}
    with _own_cache():
        return numba.njit(cache=True, pipeline_class=_DistinctArrays, **options, **FLAGS)(function)


def callback(function: Callable[..., Any], signature: str, *, keep: bool = True) -> Any:
    """Compile a function that kernels call by its `.address`, valid while the result lives."""
    with _own_cache():
        return numba.cfunc(signature, cache=keep, pipeline_class=_DistinctArrays, **FLAGS)(function)


def generated_callback(source: str, name: str, signature: str, *, keep: bool) -> Any:
    """Compile the function `name` in `source`, which must hold no text from a user.

    With `keep` the code stays on disk, so use it only for a bounded set of sources.
    """
    module_name = "couplinglab_generated_" + hashlib.sha256(source.encode()).hexdigest()[:16]
    path = cache_folder() / f"{module_name}.py"
    if keep and not path.exists():
        try:
            with replacing(path) as draft:
                draft.write_text(source, encoding="utf-8")
        except InputError:
            keep = False
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(module_name, None))
    if keep:
        sys.modules[module_name] = module
    exec(compile(source, path, "exec"), module.__dict__)
    return callback(getattr(module, name), signature, keep=keep)
