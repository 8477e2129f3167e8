"""What a potential's curvature gives: Eberle's construction, and the constants for Euler steps."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.errors import InputError
from couplinglab.potentials.landscape import steepest_curvature
from couplinglab.scenario import Scenario
from couplinglab.theory.certificate import diffusion_of
from couplinglab.theory.chain import EulerInequality
from couplinglab.theory.geometry import Geometry, geometry_of
from couplinglab.theory.inequality import SMALLEST_RATE, Status


@dataclass(frozen=True, eq=False)
class Candidate:
    """An f at the distances shown, −𝓛f/f there, and the rate that it gives the diffusion."""

    values: Floats
    local_rates: Floats
    rate: float
    status: Status


@dataclass(frozen=True, eq=False)
class Construction:
    """κ at the distances `r`, and what Eberle (2016) builds from it.

    `phi`, `Phi` and `g` are None if R₁ is infinite or the barrier too high for floats.
    `candidates` has those of "eberle", "optimal" and "cubic" that exist. The first has the
    constant of his theorem as its rate.
    """

    r: Floats
    kappa: Floats
    R0: float
    R1: float
    phi: Floats | None
    Phi: Floats | None
    g: Floats | None
    candidates: dict[str, Candidate]
    region: str


@dataclass(frozen=True, eq=False)
class StepLimit:
    """(x − y)·(b(x) − b(y)) is at most J·r², and at most −K·r² for r ≥ `radius`, which is R₁.

    `lipschitz` is Λ, for ∇U. `rates` are the Euler chain's best at `steps`, or 0 where it has none.
    `h0` is the step up to which all that were tried have a rate. It is None if the first has none.
    """

    J: float
    K: float
    radius: float
    lipschitz: float
    h0: float | None
    steps: Floats
    rates: Floats
    region: str


def _smooth_geometry(scenario: Scenario) -> Geometry:
    if scenario.potential.has_walls:
        raise InputError(f"potential.name = '{scenario.potential.name}' has walls, and so no κ.")
    return geometry_of(scenario)


def construction(scenario: Scenario) -> Construction:
    """κ, R₀, R₁, φ, Φ and g for the scenario's potential, and the f's that follow."""
    geometry, diffusion = _smooth_geometry(scenario), diffusion_of(scenario)
    r0, r1 = diffusion.radii_of_eberle
    longest = min(1.5 * r1 if math.isfinite(r1) else diffusion.reach, geometry.kappa.longest)
    r = np.linspace(0, longest, 401)
    r[0] = 1e-6 * longest
    phi = big_phi = g = None
    if parts := diffusion.eberle_parts:
        phi, big_phi, g = (np.interp(r, parts[0], values) for values in parts[1:4])
        big_phi += phi * np.maximum(r - r1, 0)
    cubic = diffusion.cubic and (diffusion.cubic, diffusion.rate(diffusion.cubic))
    candidates = {}
    named = {"eberle": diffusion.eberle, "optimal": diffusion.best, "cubic": cubic}
    for name, rated in named.items():
        if rated:
            f, rate = rated
            holds = rate > (SMALLEST_RATE if name == "cubic" else 0)
            status = diffusion.status if holds else "none"
            candidates[name] = Candidate(f(r), diffusion.local_rates(f, r), rate, status)
    kappa = geometry.kappa
    return Construction(r, kappa.at(r), r0, r1, phi, big_phi, g, candidates, kappa.region)


def step_limit(scenario: Scenario) -> StepLimit:
    """The constants of the theorem for Euler's chain, and the h₀ that a scan of steps finds."""
    geometry, diffusion = _smooth_geometry(scenario), diffusion_of(scenario)
    r1 = diffusion.radii_of_eberle[1]
    r = np.append(diffusion.radii, min(r1, diffusion.radii[-1]))
    growth = -geometry.kappa.at(r) / 2
    far = -growth[r >= r1].max() if math.isfinite(r1) else 0.0
    lipschitz = geometry.known.lipschitz if geometry.known else _steepest_in_box(geometry)
    scan = _scan(geometry, scenario.rotation)
    return StepLimit(max(float(growth.max()), 0.0) + 0.0, float(far), r1, lipschitz, *scan)


def _steepest_in_box(geometry: Geometry) -> float:
    low, high = geometry.box
    # Clipping puts many of the points on the faces and corners, where U is usually steepest.
    shares = np.random.default_rng(0).uniform(-0.25, 1.25, (1024, len(low))).clip(0, 1)
    return max(steepest_curvature(geometry.potential, low + shares * (high - low)), 1e-9)


@lru_cache(maxsize=16)
def _scan(geometry: Geometry, rotation: float) -> tuple[float | None, Floats, Floats, str]:
    """Double the step until the rate is lost, then bisect. Beyond 4/Λ the steps are unstable."""
    known = geometry.known
    unstable = 4 / (known.lipschitz if known and known.stretch else _steepest_in_box(geometry))
    rates: dict[float, float] = {}
    region = ""

    def contracts(h: float) -> bool:
        nonlocal region
        proof = EulerInequality(geometry, h, 0.0, True, rotation)
        rates[h], region = proof.best.rate if proof.best else 0.0, proof.region
        return rates[h] > 0

    good, bad = None, unstable / 32 / (1 + abs(rotation) * unstable) ** 2
    while len(rates) < 16 and contracts(bad):
        good, bad = bad, 2 * bad
    for _ in range(5 if good else 0):
        middle = (good + bad) / 2  # type: ignore[operator]
        good, bad = (middle, bad) if contracts(middle) else (good, middle)
    steps, values = np.array(sorted(rates.items())).T
    return good, steps, values, region
