"""LV/V for velocity-jump samplers, and the tails for which a drift condition is known to hold.

V = exp(k·W)·φ(v·∇W) with W = F(U), after Durmus, Guillin and Monmarché (2020). What is computed
here is a picture along one ray, never a proof.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.errors import InputError
from couplinglab.potentials.base import Potential
from couplinglab.potentials.landscape import BOX_LEVEL, landscape, steepest_curvature
from couplinglab.scenario import Scenario

_DISTANCES, _DIRECTIONS, _QUANTILES = 160, 360, 400
# Tails are judged by how much things grow between these two distances.
_FAR, _FARTHER, _SLACK = 1e4, 1e6, 0.03


@dataclass(frozen=True)
class Lyapunov:
    """F(U) = (1 + U)^`power`, and φ(s) = 1 + `height`·tanh(1 + s/`width`)."""

    k: float = 1.0
    power: float = 0.5
    height: float = 0.3
    width: float = 0.3

    def phi(self, s: Floats) -> Floats:
        return 1 + self.height * np.tanh(1 + s / self.width)

    def phi_slope(self, s: Floats) -> Floats:
        return self.height / self.width * (1 - np.tanh(1 + s / self.width) ** 2)


@dataclass(frozen=True)
class DriftTerms:
    """The three terms of LV/V at unit speed, as (direction, distance).

    `directions` are in degrees from straight outwards, in the plane of the first two coordinates.
    """

    distances: Floats
    directions: Floats
    transport: Floats
    bounce: Floats
    refresh: Floats

    @property
    def total(self) -> Floats:
        return self.transport + self.bounce + self.refresh

    @property
    def worst(self) -> Floats:
        """The largest LV/V at each distance."""
        return self.total.max(axis=0)

    @property
    def holds_beyond(self) -> float | None:
        """The distance from which LV < 0 in every direction, as far as was looked."""
        holds = np.logical_and.accumulate(self.worst[::-1] < 0)[::-1]
        return float(self.distances[holds][0]) if holds.any() else None


def _component_quantiles(law: str, d: int) -> Floats:
    """Equally likely values of one coordinate of a fresh velocity."""
    from scipy.special import betaincinv, ndtri

    if law == "signs":
        raise InputError(
            "The drift condition needs a velocity law that rotations leave unchanged, and velocity"
            " = 'signs' is none. Choose gaussian, sphere or ball."
        )
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    shape = (d - 1) / 2 if law == "sphere" else (d + 1) / 2
    return ndtri(levels) if law == "gaussian" else 2 * betaincinv(shape, shape, levels) - 1


@np.errstate(all="ignore")
def drift_terms(
    scenario: Scenario, weight: Lyapunov | None = None, reach: float = 8.0, bearing: float = 0.0
) -> DriftTerms:
    """LV/V on the ray from the origin at `bearing` degrees, in two dimensions or more."""
    potential, d, weight = scenario.potential, max(scenario.dimension, 2), weight or Lyapunov()
    if potential.has_walls:
        raise InputError(f"potential.name = '{potential.name}' has walls, so it has no tails.")
    distances = (np.arange(_DISTANCES) + 0.5) * reach / _DISTANCES
    directions = (np.arange(_DIRECTIONS) + 0.5) * 360 / _DIRECTIONS - 180
    angles, nudge = np.radians(bearing + np.append(directions, 0.0)), 1e-6 * reach
    plane = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    # Each point of the ray, and its neighbours along the two axes.
    points, v = np.zeros((5, _DISTANCES, d)), plane[:-1]
    points[..., :2] = distances[:, None] * plane[-1]
    points[1:, :, :2] += nudge * np.concatenate([np.eye(2), -np.eye(2)])[:, None]
    energies, gradients = potential.evaluate(points)
    low = landscape(potential, potential.telling_dimension(d), BOX_LEVEL).points
    least = np.fmin.reduce([0.0, *potential.evaluate(low)[0], *energies.ravel()])
    slopes = (weight.power * (1 + energies - least) ** (weight.power - 1))[..., None] * gradients
    hessian = (slopes[1:3, :, :2] - slopes[3:, :, :2]) / (2 * nudge)

    climbs, parts = v[:, None] * gradients[0, :, :2], v[:, None] * slopes[0, :, :2]
    s = parts.sum(axis=2)
    phi, bend = weight.phi(s), np.einsum("ai,irj,aj->ar", v, hessian, v)
    if not scenario.process.flips:
        climbs, parts = climbs.sum(axis=2, keepdims=True), s[..., None]
    changes = weight.phi(s[..., None] - 2 * parts) / phi[..., None] - 1
    fresh = np.outer(np.linalg.norm(slopes[0], axis=1), _component_quantiles(scenario.velocity, d))
    return DriftTerms(
        distances,
        directions,
        transport=weight.k * s + bend * weight.phi_slope(s) / phi,
        bounce=(climbs.clip(0, scenario.rate_cap) * changes).sum(axis=2),
        refresh=scenario.refresh_rate * (weight.phi(fresh).mean(axis=1) / phi - 1),
    )


@dataclass(frozen=True)
class Tails:
    """Which conditions for geometric ergodicity U appears to meet. All are estimates.

    - `power_like`: U ≈ |x|^`exponent` in every direction, above 1. Any velocity law will do.
    - `bounded_hessian`: ∇²U is bounded and |∇U| → ∞. Velocities must be bounded.
    - `flattening`: |∇U| ≥ c and ∇²U → 0. Velocities must be bounded, and the refresh rate small.
    """

    exponent: float | None
    power_like: bool
    bounded_hessian: bool
    flattening: bool


@np.errstate(all="ignore")
def tails(potential: Potential, dimension: int) -> Tails:
    """Compare U and its derivatives on two large spheres, along the axes and at random."""
    d = potential.telling_dimension(dimension)
    rays = np.concatenate([np.eye(d), -np.eye(d), np.random.default_rng(0).normal(size=(64, d))])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)

    def sizes(radius: float) -> Floats:
        energies, gradients = potential.evaluate(radius * rays)
        outward = (gradients * rays).sum(axis=1).min()
        hessian = steepest_curvature(potential, radius * rays) + 1e-9 / radius
        return np.array([energies.min(), energies.max(), outward, hessian])

    near, far = sizes(_FAR), sizes(_FARTHER)
    if not (np.isfinite([near, far]).all() and (far > 0).all() and (near > 0).all()):
        return Tails(None, False, False, False)
    slowest, fastest, slope, hessian = (np.log(far / near) / math.log(_FARTHER / _FAR)).tolist()
    even = fastest - slowest < _SLACK
    return Tails(
        exponent=round(slowest, 2) if even else None,
        power_like=even and slowest > 1 + _SLACK and abs(slope + 1 - slowest) < _SLACK,
        bounded_hessian=hessian < _SLACK < slope,
        flattening=hessian < -_SLACK < slope,
    )
