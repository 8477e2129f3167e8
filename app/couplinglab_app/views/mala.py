"""MALA's own rate, the three parts of its step, and how far rejections take it from Euler."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from couplinglab import Certificate, InputError, Scenario, certify
from couplinglab.analysis.rejection import Departures, departures_by_dimension, departures_by_step
from couplinglab.arrays import Floats
from couplinglab.engine.limits import check_starts
from couplinglab.theory.certificate import inequality_of
from couplinglab.theory.exact import on_the_line
from couplinglab.theory.mala import Split, rates_by_jump, split_of_change
from couplinglab.theory.tabulated import TabulatedInequality
from couplinglab_app.charts.chart import Chart, Layer, Line, Points, Rule
from couplinglab_app.views.base import VIEWS, Action, Frame, NoOptions, View
from couplinglab_app.views.claims import Claim, say
from couplinglab_app.views.line_version import line_note
from couplinglab_app.words.markup import literal

_DIMENSIONS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_JUMPS = np.geomspace(1e-4, 10, 41)
_LABELS = {
    "rate": "MALA's rate in d = 1",
    "status": "Status",
    "euler_rate": "Euler's best rate",
    "best_rate": "Best f and jump",
    "best_jump": "Its jump",
}
_RATES = (
    r"MALA's change of $\rho$ is Euler's, plus what the rejections add, less the jump times the"
    " chance of meeting. The total must stay below 0, and is checked on {{region}}.",
    (
        Claim(
            "With no jump, Euler's best $f$ gives MALA the rate {{euler_f_rate}}.",
            lambda n: n.euler_f_rate > 0,
        ),
        Claim(
            "Euler's best $f$ fails for MALA, but a jump rescues it with the rate"
            " {{euler_f_rate_with_jump}}.",
            lambda n: n.euler_f_rate_with_jump > 0,
        ),
        Claim("Euler's best $f$ fails for MALA, even with a jump.", lambda n: n.euler_rate),
        "Euler itself has no rate here.",
    ),
    (
        Claim(
            "MALA's own best $f$ has the rate {{best_rate}}, with little or no jump.",
            lambda n: n.best_jump < 0.01,
        ),
        Claim("MALA's own best $f$ has the rate {{best_rate}}, with the jump {{best_jump}}."),
        "No $f$ and jump were found that contract MALA.",
    ),
)
_REJECTIONS = Claim(
    "In $d$ = {{dimension}} MALA rejects {{rejection%}} of its proposals from typical points."
)


def draw(scenario: Scenario, options: NoOptions) -> Iterator[Frame | None]:
    coupling = "synchronous" if scenario.coupling == "synchronous" else "reflection-maximal"
    chosen = scenario.process.adjusted and scenario.coupling == coupling
    mala = scenario.replace(sampler="mala", coupling=coupling, lyapunov=0)
    mala, h = mala.replace(lyapunov_function="|x|^2"), mala.step_size
    check_starts(mala)
    rates = _rates(mala)
    yield None
    by_step = departures_by_step(mala, h * 2.0 ** np.arange(-4, 5))
    yield None
    least = mala.potential.least_dimension
    by_dimension = departures_by_dimension(mala, [d for d in _DIMENSIONS if d >= least] or [least])
    facts = {
        **rates.facts,
        "dimension": mala.dimension,
        "rejection": float(by_step.rejection[4, 0]),
        "distance_from_euler": float(by_step.distance[4, 0]),
        "rejection_order": by_step.order(by_step.rejection[:, 0]),
    }
    departures = [
        _departure_chart(by_step, "step_size", h, 1.5),
        _departure_chart(by_dimension, "dimension", mala.dimension, 0.5),
    ]
    run = () if chosen else (Action("Run MALA", {"sampler": "mala", "coupling": coupling}),)
    yield replace(
        rates,
        charts=rates.charts + departures,
        text=f"{rates.text} {say(facts, _REJECTIONS)}",
        facts=facts,
        labels={**rates.labels, "rejection": "Share rejected"},
        actions=run + rates.actions,
    )


def _rates(mala: Scenario) -> Frame:
    """The part of the view that is worked out on the line."""
    unknown = dict.fromkeys(_LABELS) | {"status": "none"}
    try:
        certificate = certify(line := on_the_line(mala))
    except InputError:
        return Frame([], "MALA's rate is worked out in $d=1$, and this $U$ needs more.", unknown)
    proof = certificate.inequality
    if not isinstance(proof, TabulatedInequality):
        return Frame([], literal(str(inequality_of(line))), unknown)
    euler = certify(line.replace(sampler="euler", f="optimal", handles=(), jump=0))
    best, jumps = proof.best_with_jump, np.append(0.0, _JUMPS)
    borrowed = rates_by_jump(proof, euler.f, jumps) if euler.best_rate else jumps * np.nan
    has_best = best.rate > proof.resolution
    facts = {
        "rate": certificate.rate,
        "status": certificate.status,
        "region": proof.region,
        "euler_rate": euler.best_rate,
        "best_rate": best.rate if has_best else None,
        "best_jump": best.jump if has_best else None,
        "euler_f_rate": float(borrowed[0]),
        "euler_f_rate_with_jump": float(borrowed.max()),
        "euler_f_jump": float(jumps[borrowed.argmax()]) if euler.best_rate else None,
    }
    actions = []
    if mala.dimension > 1:
        actions.append(Action("Go to d = 1", {"dimension": 1}))
    elif has_best and not (certificate.rate or 0.0) > 0.99 * best.rate:
        changes = {"metric.f": "optimal", "metric.jump": float(f"{best.jump:.2g}")}
        actions.append(Action("Use the best f and jump", changes))
    elif has_best and not proof.jump:
        actions.append(Action("Add a jump", {"metric.jump": 0.05}))
    split = split_of_change(proof, certificate.f)
    charts = [
        _split_chart(split, proof),
        _jump_chart(certificate, proof, borrowed[1:], euler.best_rate),
    ]
    text = say(facts, *_RATES) + line_note(mala)
    return Frame(charts, text, facts, _LABELS, tuple(actions), vars(split))


def _split_chart(split: Split, proof: TabulatedInequality) -> Chart:
    # Within a step of each other the parts are huge, and all but cancel.
    drawn = (split.radii > min(proof.step**0.5, proof.reach / 12) / 2) & (
        split.radii < 0.6 * proof.reach
    )
    r, parts = (
        split.radii[drawn],
        np.array([split.euler, split.perturbation, split.total])[:, drawn],
    )
    size = 1.3 * max(np.quantile(abs(parts), 0.75, axis=1).max(), split.total.max(), 1e-6)
    layers: list[Layer] = [
        Rule("y", 0.0, dash="solid"),
        Line(r, parts[0], "Euler's change of f", "b"),
        Line(r, parts[1], "rejections", "warning"),
        Line(r, split.jump[drawn], "jump × meeting", "d"),
        Line(r, parts[2], "total", "measured", "dashed"),
    ]
    labels = "One step from the worst pair", "distance r", "Δρ / (h·ρ)"
    return Chart(*labels, layers, y_limits=(-size, size))


def _jump_chart(
    certificate: Certificate, proof: TabulatedInequality, borrowed: Floats, euler: float | None
) -> Chart:
    own, best = rates_by_jump(proof, certificate.f, _JUMPS), proof.best_with_jump
    top = np.nanmax([own.max(), borrowed.max(), best.rate, euler or 0.0])
    layers: list[Layer] = [
        Rule("y", 0.0, dash="solid"),
        Line(_JUMPS, own, "this f"),
    ]
    if euler:
        layers += [
            Line(_JUMPS, borrowed, "Euler's best f", "b"),
            Rule("y", euler, "Euler's own rate"),
        ]
    if best.rate > proof.resolution:
        at = np.clip([best.jump], _JUMPS[0], _JUMPS[-1])
        layers.append(Points(at, [best.rate], "best f and jump", "c"))
    limits = (max(np.nanmin([*own, *borrowed, 0.0]), -top), 1.25 * top) if top > 1e-9 else None
    title = (
        f"MALA's rate against the jump ({proof.status if best.rate > proof.resolution else 'none'})"
    )
    return Chart(title, "jump", "rate", layers, log_x=True, y_limits=limits)


def _departure_chart(found: Departures, key: str, now: float, order: float) -> Chart:
    x, name = found.values, {"step_size": "h", "dimension": "d"}[key]
    # The powers are those of short steps and of many dimensions.
    anchor = 0 if key == "step_size" else -1
    guide = found.rejection[anchor, 0] * (x / x[anchor]) ** order
    layers: list[Layer] = [
        Line(
            x,
            np.where((guide < 1.5) & (guide > found.rejection[0, 1] / 2), guide, np.nan),
            f"slope {order:g}",
            "neutral",
            "dotted",
        ),
        Points(x, found.rejection[:, 0], "P(reject)", "warning", *found.rejection.T[1:]),
        Points(x, found.distance[:, 0], "E|R′ − Euler's R′|", "b", *found.distance.T[1:]),
        Rule("x", now),
    ]
    labels = f"Departure from Euler against {name}", f"{key.replace('_', ' ')} {name}", "per step"
    return Chart(*labels, layers, log_x=True, log_y=True, picks=(key,))


VIEWS.register(
    View(
        "mala",
        "MALA",
        40,
        lambda s: s.process.is_overdamped and not s.process.is_diffusion,
        draw,
        uses_metric=True,
    )
)
