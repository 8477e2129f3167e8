"""Curvature: from κ to Eberle's f, the constants for Euler steps, and rates as a well changes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from couplinglab import InputError, Scenario
from couplinglab.analysis.decay import Fit
from couplinglab.analysis.wells import WellRates, measured_rate, proved_rates
from couplinglab.settings import Settings, choice
from couplinglab.theory.constants import Candidate, Construction, construction, step_limit
from couplinglab_app.charts.chart import Band, Chart, Colour, Layer, Line, Points, Rule
from couplinglab_app.views.base import VIEWS, Action, Frame, View
from couplinglab_app.views.claims import Claim, say
from couplinglab_app.views.line_version import refusal

_CANDIDATES: dict[str, tuple[str, Colour]] = {
    "eberle": ("Eberle's", "c"),
    "optimal": ("best", "b"),
    "cubic": ("cubic", "a"),
}
# The keys that are swept: each one's axis label and range.
_SWEPT = {
    "barrier": ("barrier height", 0.5, 6.0),
    "half_width": ("half width", 0.5, 2.5),
    "radius": ("radius", 0.5, 2.5),
}
_CUBIC = Action("Cubic f on the flat well", {"potential.name": "flat-well", "metric.f": "cubic"})
_REGION = Claim("This holds only within {{region}}.", lambda n: n.region)
_CONSTRUCTION = (
    (
        Claim(
            r"$\kappa$ does not stay above 0 far out, so $R_1$ is infinite and Eberle's $f$ does"
            " not exist. A Lyapunov term in the metric may still give Euler's chain a rate.",
            lambda n: n.r1 == math.inf,
        ),
        Claim(
            r"$U$ is convex, so $\varphi=1$ and Eberle's $f$ is the **cubic** $r-r^3/6R_1^2$ up to"
            " $R_1$, then straight. His rate is $2/R_1^2$, whatever the dimension.",
            lambda n: n.r0 == 0 and n.eberle_rate,
        ),
        Claim(
            r"Below $R_0$ the drift can push a pair apart, and $\varphi$ bends $f$ just enough to"
            " cancel that. $g$ bends it further, up to $R_1$, where the drift takes over.",
            lambda n: n.eberle_rate,
        ),
        r"$\kappa$ is so negative, over so long a distance, that Eberle's rate is too small to"
        " compute. It takes the worst pair at every distance, wherever chains seldom go.",
    ),
    Claim("The best $f$ has {{gain}} times his rate."),
    _REGION,
)
_STEPS = (
    r"If the drift widens a gap at a rate of at most $J$, narrows it at a rate $K>0$ beyond"
    r" $\mathcal R$, and $\nabla U$ is $\Lambda$-Lipschitz, Euler's chain contracts for every"
    " $h$ below some $h_0$.",
    Claim("Here there is no such $K$.", lambda n: n.k <= 0),
    Claim(r"Here $\nabla U$ is not Lipschitz far out.", lambda n: n.lipschitz == math.inf),
    (
        Claim(
            "The best $f$ keeps over half of its rate up to $h$ = {{useful_step}}."
            " At $h_0$ = {{h0}} only {{rate_at_h0}} is left.",
            lambda n: n.useful_step < n.h0,
        ),
        Claim("The best $f$ has the rate {{rate_at_h0}} at $h_0$ = {{h0}}."),
        "No rate large enough to compute was found, even at $h$ = {{shortest_step}}.",
    ),
    _REGION,
)
_FALL = (
    Claim(
        "As the {{name}} grows from {{low}} to {{high}}, the best rate goes from {{first}} to"
        " {{last}}."
    ),
    Claim("The best rate is lost at a {{name}} of {{lost_at}}."),
)
_POINTS = (
    "The points are fitted to short Euler steps, with two standard errors.",
    (
        Claim(
            "They lie on the best $f$'s line: its proof is sharp.", lambda n: n.widest_gap < 1.25
        ),
        Claim(
            "They lie above the line, since the proof allows for worse pairs than chains meet.",
            lambda n: n.least_ratio > 1,
        ),
    ),
    Claim(
        "Your potential has no barrier or width to vary, so this is the double well.",
        lambda n: not n.own,
    ),
)


class Options(Settings):
    show = choice(
        {"construction": ("kappa",), "step-size": ("h",), "wells": ("barrier",)},
        doc="How f is built, how long a step can be, or the rate as the well changes.",
    )


def _draw(scenario: Scenario, options: Options) -> Iterator[Frame | None]:
    try:
        found = construction(scenario)
    except InputError as error:
        yield refusal(error)
        return
    yield None
    facts: dict[str, Any] = {"r0": found.R0, "r1": found.R1, "region": found.region}
    labels = {"r0": "R₀", "r1": "R₁"}
    for name, (title, _) in _CANDIDATES.items():
        candidate = _shown(found).get(name)
        facts[f"{name}_rate"] = candidate.rate if candidate else None
        if candidate:
            source = "theorem" if name == "eberle" else "f"
            labels[f"{name}_rate"] = f"Diffusion's c, {title} {source} ({candidate.status})"
    base = Frame([], "", facts, labels, (_CUBIC,))
    if options.show == "wells":
        yield from _wells(scenario, base)
    else:
        yield _steps(scenario, found, base) if options.show == "step-size" else _built(found, base)


def _shown(found: Construction) -> dict[str, Candidate]:
    """The cubic f is of interest only where it contracts."""
    return {name: entry for name, entry in found.candidates.items() if entry.status != "none"}


def _marks(found: Construction, labelled: bool = False) -> list[Layer]:
    marks = (
        Rule("x", found.R0, "R₀" * labelled, dash="dotted"),
        Rule("x", found.R1, "R₁" * labelled),
    )
    return [mark for mark in marks if math.isfinite(mark.at)]


def _built(found: Construction, base: Frame) -> Frame:
    r, kappa, shown = found.r, found.kappa, _shown(found)
    curve: list[Layer] = [Line(r, kappa, colour="measured"), *_marks(found, labelled=True)]
    if kappa.min() < 0:
        curve.insert(0, Band(r, np.minimum(kappa, 0), 0 * r, "drift pushes apart", "warning"))
    charts = [Chart("The least curvature between two points", "distance r", "κ(r)", curve)]
    table: dict[str, Any] = {"r": r, "kappa": kappa}
    shapes: list[Layer] = []
    rates: list[Layer] = []
    if found.phi is not None and found.Phi is not None and found.g is not None:
        factors = [Line(r, found.phi, "φ", "d"), Line(r, found.g, "g", "e", "dashed")]
        slope = Line(r, found.phi * found.g, "f′ = φg", "c")
        layers = [*factors, slope, *_marks(found)]
        charts.append(Chart("Eberle's slope", "distance r", "f′(r)", layers, y_limits=(0, 1.05)))
        shapes.append(Line(r, found.Phi, "Φ = ∫φ", "d", "dotted"))
        table |= {"phi": found.phi, "Phi": found.Phi, "g": found.g}
    for name, candidate in shown.items():
        title, colour = _CANDIDATES[name]
        dash: Any = "dashed" if name == "cubic" else "solid"
        shapes.append(Line(r, candidate.values, title, colour, dash))
        rates.append(Line(r, candidate.local_rates, title, colour, dash))
        table |= {f"{name}_f": candidate.values, f"{name}_local_rate": candidate.local_rates}
    if shown:
        limits = 0.0, 2.5 * max(candidate.rate for candidate in shown.values())
        charts += [
            Chart("The metric", "distance r", "f(r)", [*shapes, *_marks(found)]),
            Chart(
                "The local rate, which c cannot exceed",
                "distance r",
                "−ℒf/f",
                [*rates, *_marks(found, labelled=True)],
                y_limits=limits,
            ),
        ]
    gain = (
        shown["optimal"].rate / shown["eberle"].rate if {"optimal", "eberle"} <= {*shown} else None
    )
    text = say({**base.facts, "gain": gain}, *_CONSTRUCTION)
    return replace(base, charts=charts, text=text, table=table)


def _steps(scenario: Scenario, found: Construction, base: Frame) -> Frame:
    limit, r = step_limit(scenario), found.r
    growth: list[Layer] = [
        Line(r, -found.kappa / 2, "−κ/2", "measured"),
        Rule("y", 0.0, dash="dotted"),
        Line([0, min(limit.radius, r[-1])], [limit.J] * 2, "J", "c", "dashed"),
    ]
    if math.isfinite(limit.radius):
        growth += [Line([limit.radius, r[-1]], [-limit.K] * 2, "−K", "b", "dashed")]
        growth += [Rule("x", limit.radius, "ℛ")]
    status = "regional" if limit.region else "certified"
    rates: list[Layer] = [
        Line(limit.steps, limit.rates, colour="bound"),
        Points(limit.steps, limit.rates, f"Euler, best f ({status})", "bound"),
    ]
    if best := found.candidates.get("optimal"):
        rates.append(Rule("y", best.rate, "diffusion", "b"))
    if limit.h0 is not None:
        rates.append(Rule("x", limit.h0, "h₀", "warning"))
    picks = ("step_size",) if "step_size" in scenario.keys else ()
    charts = [
        Chart("How fast the drift can widen a gap", "distance r", "rate of growth", growth),
        Chart("The chain's rate", "step size h", "rate", rates, picks=picks),
    ]
    captions = {"j": "J", "k": "K", "radius": "ℛ", "lipschitz": "Λ", "h0": f"h₀ ({status})"}
    values = limit.J, limit.K, limit.radius, limit.lipschitz, limit.h0
    useful = limit.steps[np.logical_and.accumulate(limit.rates > limit.rates[0] / 2)]
    facts = {
        **base.facts,
        **dict(zip(captions, values, strict=True)),
        "region": limit.region,
        "shortest_step": float(limit.steps[0]),
        "useful_step": float(useful[-1]) if len(useful) else None,
        "rate_at_h0": limit.h0 and float(np.interp(limit.h0, limit.steps, limit.rates)),
    }
    captions["rate_at_h0"] = "Rate at h₀"
    table = {"step_size": limit.steps, "rate": limit.rates}
    return Frame(charts, say(facts, *_STEPS), facts, captions, base.actions, table)


def _wells(scenario: Scenario, base: Frame) -> Iterator[Frame | None]:
    keys = [key for key in _SWEPT if key in scenario.potential.declared()]
    own = bool(keys)
    if not own:
        scenario, keys = Scenario(dimension=scenario.dimension), ["barrier", "half_width"]
        base = replace(base, labels={})
    curves = {
        key: list(proved_rates(scenario, key, np.linspace(*_SWEPT[key][1:], 17))) for key in keys
    }
    fits: dict[str, dict[float, Fit]] = {key: {} for key in keys}
    falls = " ".join(_fall(key, curves[key]) for key in keys)
    tasks = [(key, row.value) for key in keys for row in curves[key][::4]]
    for done in range(len(tasks) + 1):
        if done and (fit := measured_rate(scenario, *tasks[done - 1])):
            key, value = tasks[done - 1]
            fits[key][value] = fit
        charts = [_sweep(scenario, key, curves[key], fits[key], own) for key in keys]
        rows = [(key, row, fits[key].get(row.value)) for key in keys for row in curves[key]]
        table: dict[str, Any] = {
            "key": [key for key, _, _ in rows],
            **{
                name: [getattr(row, name) for _, row, _ in rows]
                for name in ("value", "eberle", "best")
            },
            "measured": [fit.rate if fit else None for _, _, fit in rows],
            "standard_error": [fit.error if fit else None for _, _, fit in rows],
        }
        ratios = [fit.rate / row.best for _, row, fit in rows if fit and row.best] or [math.nan]
        found = {"least_ratio": min(ratios), "widest_gap": max(max(ratios), 1 / min(ratios))}
        text = f"{falls} {say(found | {'own': own}, *_POINTS)}"
        yield replace(base, charts=charts, text=text, table=table, progress=done / len(tasks))


def _fall(key: str, curve: list[WellRates]) -> str:
    facts = dict(zip(("name", "low", "high"), _SWEPT[key], strict=True))
    lost_at = next((row.value for row in curve if not row.best), None)
    return say(facts | {"first": curve[0].best, "last": curve[-1].best, "lost_at": lost_at}, _FALL)


def _sweep(
    scenario: Scenario, key: str, curve: list[WellRates], fits: dict[float, Fit], own: bool
) -> Chart:
    values, eberle, best = np.array([(row.value, row.eberle, row.best) for row in curve], float).T
    rates, errors = np.array([(fit.rate, fit.error) for fit in fits.values()]).reshape(-1, 2).T
    status = next((row.status for row in curve if row.best), "none")
    layers: list[Layer] = [
        Points(
            list(fits),
            rates,
            "measured (estimated)",
            low=rates - 2 * errors,
            high=rates + 2 * errors,
        ),
        Line(values, best, f"best f ({status})", "b"),
        Line(values, eberle, f"Eberle's f ({status})", "c"),
        Rule("x", getattr(scenario.potential, key), dash="dotted"),
    ]
    label, low, high = _SWEPT[key]
    margin = 0.04 * (high - low)
    return Chart(
        *(f"The diffusion's rate against {label}", label, "rate", layers),
        log_y=True,
        x_limits=(low - margin, high + margin),
        picks=(f"potential.{key}",) * own,
    )


VIEWS.register(
    View("curvature", "Curvature", 30, lambda s: s.process.is_overdamped, _draw, Options)
)
