"""The handles by which a user reshapes f."""

from functools import lru_cache

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.scenario.metric import MAX_BEND, Handles
from couplinglab.theory.certificate import Certificate, diffusion_of
from couplinglab.theory.concave import Concave
from couplinglab.theory.inequality import Inequality
from couplinglab.theory.mesh import UntrustedSearch

COUNT = 7


def tidy(handles: Floats | Handles) -> Handles:
    """Handles with few enough digits to read in a file or a link."""
    radii, bends = np.reshape(handles, (-1, 2)).T
    bends = bends.clip(0, MAX_BEND)
    bends = np.where(bends < 1e-6 * bends.max(initial=0), 0.0, bends)
    rows = zip(radii, bends, strict=True)
    return tuple((float(f"{r:.4g}"), float(f"{bend:.4g}")) for r, bend in rows)


def starting_handles(certificate: Certificate) -> Handles:
    """Handles for an f close to the certificate's that keeps its proof, if it has one.

    Merely reading the bend off at a few distances would lose the proof.
    """
    scenario, proof = certificate.scenario, certificate.inequality
    if scenario.metric.f == "custom":
        return scenario.metric.handles
    usable = proof is not None and proof.best is not None and proof.reflects
    try:
        guide = proof if proof is not None and usable else diffusion_of(scenario)
    except UntrustedSearch:
        gap = float(np.linalg.norm(np.subtract(*scenario.process.starts))) or 1.0
        return tidy(np.column_stack([np.linspace(0, 2 * gap, COUNT), np.zeros(COUNT)]))
    best = optimised_handles(guide)
    if scenario.metric.f == "optimal" and certificate.f.bends.any():
        return tidy(best)
    radii = best[:, 0]
    if certificate.f.corners:
        radii = np.linspace(0, certificate.f.corners[-1], COUNT)
    sampled = np.column_stack([radii, certificate.f.bend(radii)])
    wanted = 0.9 * guide.rate(certificate.f)
    blends = (sampled + share * (best - sampled) for share in np.linspace(0, 1, 11))
    proving = (blend for blend in blends if guide.rate(Concave.from_handles(blend, 32)) >= wanted)
    return tidy(next(proving, best) if wanted > 0 else sampled)


@lru_cache(maxsize=16)
def optimised_handles(proof: Inequality) -> Floats:
    """COUNT handles, placed and raised to make the least local rate as large as possible."""
    from scipy.optimize import minimize

    if proof.best is None or proof.best.f.bends.max() * proof.reach < 1e-3:
        return np.column_stack([np.linspace(0, proof.reach / 2, COUNT), np.zeros(COUNT)])
    best, rate = proof.best
    # Begin with handles over the hump of the best f's bend.
    grid = np.linspace(0, 0.7 * proof.reach, 200)[1:]
    tall = best.bend(grid) >= 0.25 * best.bend(grid).max()
    span = float(grid[tall][-1]) * 1.1
    radii = span * np.linspace(0, 1, COUNT) ** 1.25
    height = float(best.bend(radii).max()) or 1 / span
    # The inequality is checked at places that move with the handles, and beyond them.
    places = np.concatenate([[1e-3], np.linspace(0, COUNT - 1, 6 * (COUNT - 1) + 1)[1:]])
    beyond = np.concatenate([[1e-9], np.geomspace(0.03, 3, 7) * span / 2, [proof.radii[-1]]])

    def unpack(values: Floats) -> Floats:
        gaps, bends = values[: COUNT - 1], values[COUNT - 1 : -1]
        return np.column_stack([span * np.cumsum([0, *gaps]), height * bends])

    def margins(values: Floats) -> Floats:
        handles = unpack(values)
        r = np.interp(places, np.arange(COUNT), handles[:, 0])
        r = np.minimum(np.concatenate([r, r[-1] + beyond]), proof.radii[-1])
        f = Concave.from_handles(handles, 12)
        # In units of bend, which keeps the problem well scaled.
        excess = proof.local_rates(f, r) - rate * values[-1]
        return np.arcsinh(excess * (f(r) + proof.jump) / (f.slope(r) + 1e-300) / (8 * height))

    def loss(values: Floats) -> float:
        # Of handles that prove about the same rate, those near the best f's bend look best.
        r, bends = unpack(values).T
        uneven = np.diff(np.log(values[: COUNT - 1]))
        return (
            -values[-1]
            + 0.5 * np.mean(((bends - best.bend(r)) / height) ** 2)
            + 0.01 * np.mean(uneven**2)
        )

    start = np.concatenate([np.diff(radii) / span, 1.05 * best.bend(radii) / height, [0.5]])
    found = minimize(
        loss,
        start,
        method="SLSQP",
        bounds=[(0.08, 0.4)] * (COUNT - 1) + [(0, 8)] * COUNT + [(-10, 1.1)],
        constraints={"type": "ineq", "fun": margins},
        options={"maxiter": 16, "ftol": 1e-3},
    )
    # The margins vanish with r, so a shortfall at 0 is within the optimiser's tolerance.
    options = [unpack(found.x + lift * np.eye(2 * COUNT)[COUNT - 1]) for lift in (0, 0.003, 0.01)]
    near = proof.radii[proof.radii < proof.reach]
    return max(options, key=lambda h: proof.local_rates(Concave.from_handles(h), near).min())


def pulled(handles: Handles, r: float, value: float) -> Handles:
    """The smallest change of bend that takes f(r) to `value`, or as near as a concave f can go."""
    start = np.array(handles)
    radii, most = start[:, 0], min(MAX_BEND, 60 / max(start[-1, 0], 1e-9) + start[:, 1].max())

    def height(bends: Floats) -> float:
        return float(Concave.from_handles(np.column_stack([radii, bends]), 24)(r))

    bends = start[:, 1]
    for _ in range(3):
        # Move from the start along the direction in which f(r) changes fastest, staying concave.
        nudges = np.eye(len(bends)) * 1e-6 * most
        direction = height(bends) - np.array([height(bends + nudge) for nudge in nudges])
        direction = direction / (abs(direction).max() + 1e-300)
        low, high = -12.0, 12.0
        for _ in range(20):
            middle = (low + high) / 2
            bends = (start[:, 1] + np.sinh(middle) * 1e-3 * most * direction).clip(0, most)
            low, high = (middle, high) if height(bends) > value else (low, middle)
    return tidy(np.column_stack([radii, bends]))
