"""f, and its bend against the curve that the bend must clear."""

import numpy as np

from couplinglab import Certificate
from couplinglab.arrays import Floats
from couplinglab.scenario.metric import Handles
from couplinglab_app.charts.chart import Chart, Layer, Line, Stretch


def metric_charts(certificate: Certificate, handles: Handles = ()) -> list[Chart]:
    f, proof = certificate.f, certificate.inequality
    best = proof.best.f if proof and proof.best else None
    width = _width(certificate, handles)
    corners = np.outer(f.corners, [1, 1 + 1e-9]).ravel()
    r = np.union1d(np.linspace(0, width, 120), corners[corners < width])
    failing: list[Layer] = [
        Stretch(start, end, "fails" * (i == 0))
        for i, (start, end) in enumerate(certificate.failures)
    ]

    shape: list[Layer] = [Stretch(start, end) for start, end in certificate.failures]
    shape += [Line(r, f(r), "f"), Line(r, r, "", "neutral", "dotted", thin=True)]
    if best is not None and best is not f:
        shape.append(Line(r, best(r), "best f", "neutral", thin=True))
    bend: list[Layer] = [Line(r, f.bend(r), "bend")]
    heights = [f.bend(r), np.array([1 / width]), np.array([q for _, q in handles])]
    if proof and proof.reflects:
        needed = _needed_bend(certificate, r[1:])
        bend.append(Line(r[1:], needed, "must clear", "warning", "dashed", thin=True))
        heights += [best.bend(r)] if best else [np.minimum(needed, 100 / width)]
    top = max(float(height.max(initial=0)) for height in heights) * 1.3
    tallest = max(float(g(width)) for g in (f, best or f))
    return [
        Chart("f", "distance r", "f(r)", shape, x_limits=(0, width), y_limits=(0, 1.4 * tallest)),
        Chart(
            "The bend of f",
            "distance r",
            "−f″/f′",
            bend + failing,
            x_limits=(-0.03 * width, width),
            y_limits=(-0.12 * top, top),
        ),
    ]


def _width(certificate: Certificate, handles: Handles) -> float:
    """Far enough to show the handles, or else all that f does, and where it first fails."""
    proof = certificate.inequality
    radius = certificate.R1 if np.isfinite(certificate.R1) else 4.0
    width = 1.2 * handles[-1][0] if handles and handles[-1][0] else 1.4 * radius
    starts = [1.1 * start for start, _ in certificate.failures[:1]]
    return max([width, *(min(start, 3 * proof.reach) for start in starts if proof)])


def _needed_bend(certificate: Certificate, r: Floats) -> Floats:
    """The bend at which the local rate would be 0. For the diffusion it is −rκ/4."""
    f, jump = certificate.f, certificate.scenario.metric.jump
    # The bend jumps at a corner, and so does the diffusion's rate, so both are read at the radii.
    radii, rates = certificate.radii, certificate.local_rates
    with np.errstate(all="ignore"):
        needed = f.bend(radii) - rates * (f(radii) + jump) / (2 * f.slope(radii))
    return np.interp(r, radii, np.nan_to_num(needed).clip(-1e9, 1e9), right=np.nan)
