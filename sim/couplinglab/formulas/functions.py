"""From a user's Python functions to compiled code, and to a name for what they compute."""

import hashlib
import math
import types
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from couplinglab.arrays import Floats
from couplinglab.engine.field import SIGNATURE
from couplinglab.engine.jit import FLAGS, LANES, callback
from couplinglab.errors import InputError


def compile_field(energy: Any, gradient: Any) -> Any:
    """The function of a Field that calls `energy` and `gradient` at each point of a block."""
    u, slope = (numba.njit(error_model=FLAGS["error_model"])(f) for f in (energy, gradient))

    @numba.njit
    def at_point(point: Floats, out: Floats) -> float:
        # An exception cannot leave a kernel, so it makes the point undefined.
        try:
            found = slope(point.copy())
            if len(found) == len(out):
                for i in range(len(out)):
                    out[i] = found[i]
                return u(point)
        except Exception:
            pass
        out[:] = math.nan
        return math.nan

    def block(x: Floats, gradients: Floats, energies: Floats, d: int, _: Floats) -> None:
        point, out = np.empty(d), np.empty(d)
        for lane in range(LANES):
            for i in range(d):
                point[i] = x[i * LANES + lane]
            energies[lane], energies[LANES + lane] = at_point(point, out), 0.0
            for i in range(d):
                gradients[i * LANES + lane] = out[i]

    try:
        for name, function in (("energy", u), ("gradient", slope)):  # noqa: B007
            function.compile((numba.float64[::1],))
        return callback(block, SIGNATURE, keep=False)
    except Exception as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        raise InputError(
            f"Numba cannot compile {name}. Use NumPy arrays and math, and mark the"
            " functions that it calls with @numba.njit.\n" + "\n".join(lines[:8])
        ) from error


def ingredients(thing: Any, seen: set[int]) -> Iterator[Any]:
    """All that decides what a function computes: its code, and the values that the code names."""
    thing = getattr(thing, "py_func", thing)
    if isinstance(thing, tuple):
        yield len(thing)
        for entry in thing:
            yield from ingredients(entry, seen)
    elif isinstance(thing, types.CodeType):
        yield from ingredients((thing.co_code, thing.co_names, thing.co_consts), seen)
    elif isinstance(thing, types.FunctionType):
        if id(thing) not in seen:
            seen.add(id(thing))
            names = list(_names(thing.__code__))
            values = [cell.cell_contents for cell in thing.__closure__ or ()]
            values += [thing.__globals__[name] for name in names if name in thing.__globals__]
            modules = [vars(value) for value in values if isinstance(value, types.ModuleType)]
            values += [module[name] for module in modules for name in names if name in module]
            yield from ingredients((thing.__code__, thing.__defaults__, *values), seen)
    else:
        yield thing


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def fingerprint(parts: list[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        digest.update(repr((part.dtype, part.shape) if is_array else part).encode())
        digest.update(part.tobytes() if is_array else b"")
    return digest.hexdigest()[:24]
