"""LV/V and its three terms over position and direction, and the potential's tails."""

from collections.abc import Iterator

import numpy as np

from couplinglab import Scenario
from couplinglab.arrays import Floats
from couplinglab.samplers.velocity import is_velocity_jump
from couplinglab.settings import Settings, number
from couplinglab.theory.drift_condition import DriftTerms, Lyapunov, Tails, drift_terms, tails
from couplinglab_app.charts.chart import SERIES, Chart, Heat, Line, Rule
from couplinglab_app.views.base import VIEWS, Action, Frame, View

_EXAMPLE = {
    "sampler": "bps",
    "potential": {"name": "gaussian", "stiffness": 1.0, "correlation": 0.0},
    "dimension": 2,
    "velocity": "sphere",
    "refresh_rate": 1.0,
    "rate_cap": np.inf,
}
_DIRECTION = "angle from outwards"


class Options(Settings):
    k = number(1.0, (0.0, 100.0), (0.05, 3.0), label="k", doc="V = exp(k·W)·φ(v·∇W).")
    power = number(0.5, (0.01, 1.0), (0.1, 1.0), label="F: power", doc="W = (1 + U)^power.")
    height = number(0.3, (0.0, 0.99), (0.0, 0.9), label="φ: height", doc="Of its step.")
    width = number(0.3, (0.01, 100.0), (0.05, 2.0), label="φ: width", doc="Of its step.")
    reach = number(12.0, (0.1, 1e4), (2.0, 60.0), doc="How far out to look.")
    bearing = number(0.0, (-180.0, 180.0), (-180.0, 180.0), doc="Of the ray, in degrees from x₁.")


def _heat(title: str, values: Floats, reach: float, limit: float) -> Chart:
    # Every third direction is enough for the eye. The bounce term grows without end, so the maps
    # are cut off.
    shown = np.where(np.isfinite(values), values.clip(-limit, limit), np.nan)[1::3]
    rows, columns = shown.shape
    edges = np.linspace(0, reach, columns + 1), np.linspace(-180, 180, rows + 1)
    return Chart(title, "distance |x|", _DIRECTION, [Heat(*edges, shown, "LV/V", signed=True)])


def _charts(terms: DriftTerms, reach: float) -> list[Chart]:
    named = {"Transport": terms.transport, "Bounce": terms.bounce, "Refresh": terms.refresh}
    limit = max(float(np.nan_to_num(abs(terms.transport[:, -1]), posinf=0).max()), 0.1)
    # The maps share a colour scale if all are cut off at a size that each of them reaches.
    sizes = [float(np.nan_to_num(abs(values)).max()) for values in named.values()]
    cut = min([limit, *(size for size in sizes if size > limit / 4)])
    maps = [_heat(*item, reach, cut) for item in (named | {"LV/V, their sum": terms.total}).items()]
    edge = [
        Line(terms.directions, values[:, -1], name.lower(), colour, thin=True)
        for (name, values), colour in zip(named.items(), SERIES[1:], strict=False)
    ]
    beyond = terms.holds_beyond
    return [
        *maps,
        Chart(
            f"At distance {reach:g}",
            _DIRECTION,
            "LV/V",
            [Rule("y", 0.0), *edge, Line(terms.directions, terms.total[:, -1], "sum")],
            y_limits=(-2 * limit, 1.2 * limit),
        ),
        Chart(
            "The worst direction",
            "distance |x|",
            "largest LV/V",
            [
                Rule("y", 0.0),
                Line(terms.distances, terms.worst),
                *([] if beyond is None else [Rule("x", beyond, "negative from here", "bound")]),
            ],
        ),
    ]


def _tail_words(found: Tails, scenario: Scenario) -> tuple[str, str]:
    """The conditions met, in short and as a sentence."""
    conditions = {
        f"power {found.exponent or 0:g}": found.power_like,
        "bounded Hessian": found.bounded_hessian,
        "flattening": found.flattening,
    }
    short = ", ".join(name for name, met in conditions.items() if met)
    if not short:
        return "none", "U seems to meet none of the three tail conditions, which proves nothing."
    if found.power_like:
        needs = (
            rf"$U\approx|x|^{{{found.exponent:g}}}$, which suffices with any of the velocity laws"
        )
    elif found.bounded_hessian:
        needs = r"$\nabla^2U$ is bounded and $|\nabla U|\to\infty$, which needs bounded velocities"
    else:
        needs = (
            r"$|\nabla U|\ge c$ and $\nabla^2U\to0$, which needs bounded velocities and a small"
            " refresh rate"
        )
    covered = scenario.refresh_rate > 0 and scenario.rate_cap == np.inf
    proviso = "" if covered else " The theorem needs refreshment, and no cap."
    return short, f"Far out it seems that {needs}, for BPS to be geometrically ergodic.{proviso}"


def _draw(scenario: Scenario, options: Options) -> Iterator[Frame]:
    note = "Shown in two dimensions. " * (scenario.dimension == 1)
    if scenario.potential.has_walls:
        scenario, note = scenario.replace(_EXAMPLE), "A box has no tails, so this is a Gaussian. "
    weight = Lyapunov(options.k, options.power, options.height, options.width)
    terms = drift_terms(scenario, weight, options.reach, options.bearing)
    found, beyond = tails(scenario.potential, scenario.dimension), terms.holds_beyond
    short, sentence = _tail_words(found, scenario)
    kinds = found.power_like, found.bounded_hessian, found.flattening
    verdict = (
        "With this V their sum is **not negative** in every direction: try another k, φ or reach."
        if beyond is None
        else f"On this ray, at unit speed, their sum is **negative beyond |x| = {beyond:.2g}**."
    )
    yield Frame(
        _charts(terms, options.reach),
        rf"{note}For $V=e^{{kW}}\varphi(v\cdot\nabla W)$, transport pulls V down (blue) flying"
        f" inwards, bounces flying outwards, and refreshment sideways. {verdict} {sentence}",
        facts={
            "holds_beyond": beyond,
            "worst_at_edge": float(terms.worst[-1]),
            "tail_conditions": short,
            "tail_kinds": ", ".join(str(i) for i, met in enumerate(kinds, 1) if met) or "none",
            "tail_exponent": found.exponent,
            "power_like": found.power_like,
            "bounded_hessian": found.bounded_hessian,
            "flattening": found.flattening,
        },
        labels={
            "holds_beyond": "LV < 0 beyond",
            "worst_at_edge": f"Largest LV/V at {options.reach:g}",
            "tail_conditions": "Tail conditions (estimated)",
        },
        actions=(Action("Standard Gaussian, unit speed", _EXAMPLE),),
        table={"distance": terms.distances, "largest_drift": terms.worst},
    )


VIEWS.register(View("drift-condition", "Drift condition", 120, is_velocity_jump, _draw, Options))
