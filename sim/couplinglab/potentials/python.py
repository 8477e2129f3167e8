"""A potential given as two Python functions. It has no name in files or links."""

from __future__ import annotations

import pickle
import types
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import param
from numba.core import serialize

from couplinglab.arrays import Floats
from couplinglab.engine.field import Field
from couplinglab.errors import InputError, quoted
from couplinglab.formulas.functions import compile_field, fingerprint, ingredients
from couplinglab.potentials.base import Curvature, Potential
from couplinglab.potentials.landscape import steepest_curvature
from couplinglab.settings import Key, read_number

# Beyond this a search for the worst pair of points cannot be trusted to find it.
_SEARCHABLE = 3
_PROBES = 4


class PythonPotential(Potential):
    """U from `energy(x)`, a number, and ∇U from `gradient(x)`, an array like the vector x.

    Numba compiles both at once. They may use arrays from around them, which must not change
    afterwards. Two potentials are equal if their code and those arrays are. The gradient is
    checked against differences of U around `near`, the origin by default.

    `hessian_bounds` = (m, L) declares that the Hessian's eigenvalues lie in [m, L] everywhere.
    `certify` takes that on trust, beyond a check at a few points. Without it there is no rate in
    more than three dimensions.
    """

    name = param.String("python")
    title, tex = "Python potential", "U(x)"
    is_built_in = False

    code: Any = Key("", lambda _, digest: digest, doc="A digest of the functions and their data.")

    def __init__(
        self,
        energy: Callable[[Floats], float],
        gradient: Callable[[Floats], Floats],
        dimension: int,
        *,
        hessian_bounds: tuple[float, float] | None = None,
        near: Any = 0.0,
    ) -> None:
        dimension = read_number("dimension", dimension, (1, 1000), whole=True)
        functions = _plain("energy", energy), _plain("gradient", gradient)
        bounds = None if hessian_bounds is None else _read_bounds(hessian_bounds)
        probes = _probes(near, dimension)
        _try_in_python(*functions, probes[0])
        parts = list(ingredients((*functions, dimension, bounds), set()))
        super().__init__(code=fingerprint(parts))
        self.dimension, self.hessian_bounds = dimension, bounds
        # Roughly how many times dearer a gradient is than a built-in one, going by its data.
        data = {id(part): part.size for part in parts if isinstance(part, np.ndarray)}
        self.weight = 4 + sum(data.values()) / dimension
        self._functions = functions
        self._check_gradient(probes)
        self._check_bounds(probes)

    @property
    def least_dimension(self) -> int:
        return self.dimension

    @cached_property
    def _callback(self) -> Any:
        function = compile_field(*self._functions)
        # Two threads can both get here, and each hands out an address that must stay valid.
        self._compiled.add(function)
        return function

    def field(self, dimension: int) -> Field:
        if dimension != self.dimension:
            raise InputError(
                f"dimension = {dimension}, but this potential takes {self.dimension} coordinates."
            )
        return Field(self._callback.address, dimension, np.zeros(1))

    def cost(self, dimension: int) -> float:
        return self.weight * dimension

    def curvature(self, dimension: int) -> Curvature | None:
        if self.hessian_bounds is None:
            return None
        least, most = self.hessian_bounds
        return Curvature(
            kappa=lambda r: np.full_like(r, least),
            lipschitz=max(most, -least),
            stretch=lambda r, h: r * max(abs(1 - h * least / 2), abs(1 - h * most / 2)),
        )

    def obstacle(self) -> str:
        if self.hessian_bounds or self.dimension <= _SEARCHABLE:
            return ""
        return (
            f"In {self.dimension} dimensions a search cannot find the worst pair of points of a"
            " potential given as code. Declare its hessian_bounds to get a rate."
        )

    def mode(self, start: Any = 0.0) -> Floats:
        """A local minimum of U, reached from `start`."""
        from scipy.optimize import minimize

        first = np.zeros(self.dimension) + start
        return minimize(self.evaluate, first, jac=True, method="L-BFGS-B").x

    def curvature_at_mode(self, start: Any = 0.0) -> float:
        """The Hessian's largest norm close to `mode(start)`."""
        offsets = 1e-3 * np.random.default_rng(0).normal(size=(8, self.dimension))
        return steepest_curvature(self, self.mode(start) + offsets)

    def _check_gradient(self, probes: Floats) -> None:
        for x in probes:
            energy, gradient = self.evaluate(x)
            if not (np.isfinite(energy) and np.isfinite(gradient).all()):
                raise InputError(
                    f"energy or gradient is not finite at x = {quoted(x.round(4).tolist())}."
                    " Pass near, a point around which both are."
                )
            # The scale of x is unknown, so a coordinate passes if any of these steps agrees.
            slopes, errors = [], []
            for step in (1e-3, 1e-5, 1e-7):
                shifts = step * np.eye(self.dimension)
                after, before = self.evaluate(np.stack([x + shifts, x - shifts]))[0]
                slopes.append((after - before) / (2 * step))
                rounding = 1e-14 * abs(energy) / step + 1e-6 * abs(gradient).max() + 1e-12
                errors.append(abs(slopes[-1] - gradient) / (1e-3 * abs(gradient) + rounding))
            error = np.nan_to_num(errors, nan=np.inf).min(axis=0)
            if error[i := int(error.argmax())] > 1:
                raise InputError(
                    f"gradient(x)[{i}] is {gradient[i]:.6g}, but differences of energy give"
                    f" {slopes[1][i]:.6g}, at x = {quoted(x.round(4).tolist())}. Both must be of"
                    " U, which is minus the log density."
                )

    def _check_bounds(self, probes: Floats) -> None:
        if self.hessian_bounds is None:
            return
        (least, most), shifts = self.hessian_bounds, 1e-5 * np.eye(self.dimension)
        for x in probes:
            after, before = self.evaluate(np.stack([x + shifts, x - shifts]))[1]
            found = np.linalg.eigvalsh((after - before + (after - before).T) / 4e-5)
            slack = 1e-5 * abs(found).max() + 1e-6
            if found[0] < least - slack or found[-1] > most + slack:
                raise InputError(
                    f"hessian_bounds = ({least:g}, {most:g}) is wrong: at x ="
                    f" {quoted(x.round(4).tolist())} the eigenvalues run from {found[0]:.6g} to"
                    f" {found[-1]:.6g}."
                )

    def __reduce__(self) -> tuple[Any, ...]:
        # Numba's pickler sends closures, and functions of a script or notebook, by value.
        facts = self.dimension, self.hessian_bounds, self.weight
        return _received, (self.code, facts, self._pickled)

    @cached_property
    def _pickled(self) -> bytes:
        return serialize.dumps(self._functions)


@lru_cache(maxsize=8)
def _received(code: str, facts: tuple[Any, ...], pickled: bytes) -> PythonPotential:
    """A potential that was checked where it was made. A worker compiles it once, on first use."""
    potential = PythonPotential.__new__(PythonPotential)
    Potential.__init__(potential, code=code)
    potential.dimension, potential.hessian_bounds, potential.weight = facts
    potential._functions = pickle.loads(pickled)
    return potential


def _plain(name: str, function: Any) -> Any:
    function = getattr(function, "py_func", function)
    if not isinstance(function, types.FunctionType):
        raise InputError(f"{name} = {quoted(function)} is not allowed. It must be a function of x.")
    return function


def _read_bounds(bounds: Any) -> tuple[float, float]:
    if np.shape(bounds) != (2,):
        raise InputError(f"hessian_bounds = {quoted(bounds)} is not allowed. Write (least, most).")
    least = read_number("hessian_bounds[0]", bounds[0], (-1e12, 1e12))
    return least, read_number("hessian_bounds[1]", bounds[1], (least, 1e12))


def _probes(near: Any, dimension: int) -> Floats:
    if np.shape(near) not in ((), (dimension,)):
        raise InputError(f"near = {quoted(near)} must be one number, or {dimension} of them.")
    noise = np.random.default_rng(0).normal(size=(_PROBES, dimension))
    return np.asarray(near, float) + noise * np.geomspace(0.01, 0.3, _PROBES)[:, None]


def _try_in_python(energy: Any, gradient: Any, x: Floats) -> None:
    """Python reports a bad index or shape. Compiled code would read past the array."""
    for name, function, shape in (("energy", energy, ()), ("gradient", gradient, x.shape)):
        try:
            with np.errstate(all="ignore"):
                result = function(x.copy())
        except Exception as error:
            raise InputError(f"{name}(x) fails for x of length {len(x)}: {error!r}.") from error
        if np.shape(result) != shape or np.asarray(result).dtype.kind not in "fiu":
            wanted = f"an array of {len(x)} numbers" if shape else "one number"
            raise InputError(f"{name}(x) returned {quoted(result)}. It must return {wanted}.")
