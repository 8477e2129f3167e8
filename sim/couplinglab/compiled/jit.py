"""How kernels are compiled."""

import hashlib
import importlib.util
import itertools
import math
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.core.compiler import Compiler
from numba.core.sigutils import normalize_signature

from couplinglab.compiled.foundry import compile_elsewhere
from couplinglab.compiled.kernel_cache import KernelCache, cache_folder, is_ours
from couplinglab.errors import InputError
from couplinglab.files import replacing
from couplinglab.scheduling.scheduler import is_favoured

# Pairs advance in blocks of this many, so that every inner loop is a run of vector instructions.
LANES = 128

# Full fastmath would make isfinite(nan) true.
FLAGS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}

# Compiling in this process starts sooner, but leaves up to 4 MB for good and holds the interpreter.
# So it is for the first few formulas, and never for a visitor's.
_MOST_COMPILED_HERE, _compiled_here = 30, itertools.count()

F = TypeVar("F", bound=Callable[..., Any])


def aligned_zeros(*shape: int, dtype: type = np.float64) -> Any:
    """An array of 8-byte zeros that begins on a cache line, so that no vector straddles two."""
    spacious = np.zeros(math.prod(shape) + 7, dtype)  # type: ignore[var-annotated]
    return spacious[-spacious.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


def _cached(dispatcher: Any, function: Callable[..., Any]) -> Any:
    if is_ours(function):
        dispatcher._cache = KernelCache(function)
    return dispatcher


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(numba.njit(nogil=True, **FLAGS)(function), function)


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
    compiler = numba.njit(pipeline_class=_DistinctArrays, **options, **FLAGS)
    return _cached(compiler(function), function)


def callback(function: Callable[..., Any], signature: str, *, keep: bool = True) -> Any:
    """Compile a function that kernels call by its `.address`, valid while the result lives."""
    compiled = CFunc(function, normalize_signature(signature), {}, dict(FLAGS), _DistinctArrays)
    (_cached(compiled, function) if keep else compiled).compile()
    return compiled


def generated_callback(source: str, name: str, signature: str, *, keep: bool) -> Any:
    """Compile the function `name` in `source`, which must hold no text from a user.

    With `keep` the code stays on disk and in memory, so use it only for a bounded set of sources.
    Without, the result's `.address` is valid only while it lives.
    """
    if keep or (is_favoured() and next(_compiled_here) < _MOST_COMPILED_HERE):
        return _from_source(source, name, signature, keep)
    return compile_elsewhere(_from_source, source, name, signature, False)


def _from_source(source: str, name: str, signature: str, keep: bool) -> Any:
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
