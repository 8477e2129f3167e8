"""Ergodic averages and Euler's bias, against the bounds that a rate of contraction gives."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from couplinglab import InputError, Scenario
from couplinglab.analysis.consequences import (
    OBSERVABLES,
    Averages,
    EulerBias,
    ergodic_averages,
    euler_bias,
    euler_on_the_line,
)
from couplinglab.samplers.stepped import steepness
from couplinglab.settings import Settings, choice
from couplinglab.theory.exact import exact_chain
from couplinglab_app.charts.chart import Band, Bars, Chart, Layer, Line, Points, Rule
from couplinglab_app.views.base import VIEWS, Frame, View
from couplinglab_app.views.claims import Claim, say
from couplinglab_app.views.line_version import line_note, refusal

_LABELS = {
    "rate": "Rate c",
    "status": "Status",
    "clt_variance": "T × variance",
    "variance_bound": "Its bound",
    "euler_bias": "Wρ(πₕ, π)",
    "euler_bias_bound": "Its bound",
}
_TEXT = (
    (
        Claim(
            "One rate, $c$ = {{rate}} for Euler's chain at $h$ = {{step_size}}, bounds the bias,"
            " the variance and the tails of a time average.",
            lambda n: n.status != "none",
        ),
        "No rate is known for Euler's chain at $h$ = {{step_size}}, so averages have no bounds.",
    ),
    Claim("That holds while the chain keeps to a box.", lambda n: n.status == "regional"),
    (
        Claim("The variance bound is sharp: it is the CLT's.", lambda n: abs(n.excess - 1) < 0.01),
        Claim("The variance bound is {{excess}} times the CLT's."),
    ),
    Claim(
        r"Its equilibrium $\pi_h$ is {{euler_bias}} from the target, under the bound"
        " {{euler_bias_bound}}.",
        lambda n: n.euler_bias <= n.euler_bias_bound,
    ),
    Claim("These are not MALA's numbers: MALA has no such bias.", lambda n: n.is_adjusted),
)


class Options(Settings):
    observable = choice(dict.fromkeys(OBSERVABLES, ()), label="Average of", doc="The function g.")


def draw(scenario: Scenario, options: Options) -> Iterator[Frame | None]:
    try:
        line = euler_on_the_line(scenario)
        averages = ergodic_averages(line, options.observable)
    except InputError as error:
        yield refusal(error)
        return
    yield _frame(scenario, line, averages, euler_bias(line, []), 0.5)
    # The other steps are short to long for this potential, and keep clear of the scenario's own.
    h, others = line.step_size, np.array([0.06, 0.15, 0.4, 1.0, 2.4]) / steepness(line.process)
    steps = [
        float(f"{step:.2g}") for step in others.clip(1e-8, 1e4) if abs(math.log(step / h)) > 0.3
    ]
    yield _frame(scenario, line, averages, euler_bias(line, sorted({h, *steps})), 1.0)


def _frame(
    scenario: Scenario, line: Scenario, found: Averages, bias: EulerBias, progress: float
) -> Frame:
    h, end = line.step_size, float(found.time[-1])
    own = [
        float(column[bias.steps == h].sum() or math.nan)
        for column in (bias.kantorovich, bias.bound)
    ]
    numbers = {
        "rate": found.rate,
        "norm": found.norm,
        "time": end,
        "bias": float(found.bias[-1]),
        "bias_bound": float(found.bias_bound[-1]),
        "variance": end * float(found.variance[0, -1]),
        "clt_variance": found.clt_variance,
        "variance_bound": end * float(found.variance_bound[-1]),
        "step_size": h,
        "excess": end * float(found.variance_bound[-1]) / found.clt_variance,
        "euler_bias": own[0],
        "euler_bias_bound": own[1],
    }
    facts: dict[str, Any] = {name: None if math.isnan(x) else x for name, x in numbers.items()}
    facts |= {"status": found.status, "is_adjusted": scenario.process.adjusted}
    named = f"bound ({found.status})" if found.status != "none" else ""
    charts = [
        *_error_charts(found, named),
        *_spread_charts(found, named),
        *_bias_charts(line, bias),
    ]
    table = {
        "time": found.time,
        "bias": found.bias,
        "bias_bound": found.bias_bound,
        "variance": found.variance[0],
        "variance_bound": found.variance_bound,
    }
    text = say(facts, *_TEXT) + line_note(scenario)
    return Frame(charts, text, facts, _LABELS, (), table, progress)


def _error_charts(found: Averages, named: str) -> list[Chart]:
    # The bounds say nothing of the first few steps.
    late = slice(-11, None)
    time, exact, (simulated, low, high) = (
        found.time[late],
        found.bias[late],
        found.variance[:, late],
    )
    bias: list[Layer] = [
        Line(time, found.bias_bound[late], named, "bound", "dashed"),
        Line(time, np.where(exact > 1e-12, exact, np.nan), "exact"),
    ]
    variance: list[Layer] = [
        Line(time, found.variance_bound[late], named, "bound", "dashed"),
        Line(time, found.clt_variance / time, "CLT", "b", "dotted"),
        Band(time, low, high),
        Line(time, simulated, "simulated"),
    ]
    return [
        Chart("Bias of the average", "time T", "|bias|", bias, log_x=True, log_y=True),
        Chart("Its variance", "time T", "variance", variance, log_x=True, log_y=True),
    ]


def _spread_charts(found: Averages, named: str) -> list[Chart]:
    from scipy.special import erfc

    t, end = found.deviations, found.time[-1]
    deviation = math.sqrt(found.clt_variance / end)
    widest = 4 * math.sqrt(found.variance[0, -1])
    counts, edges = np.histogram(found.errors, np.linspace(-widest, widest, 26))
    x = np.linspace(-widest, widest, 161)
    normal = np.exp(-((x / deviation) ** 2) / 2) / deviation / math.sqrt(2 * math.pi)
    tails: list[Layer] = [
        Line(t, found.tail_bound, named, "bound", "dashed"),
        Line(t, erfc(t / deviation / math.sqrt(2)), "CLT", "b", "dotted"),
        Band(t, found.tail[1], found.tail[2]),
        Line(t, found.tail[0], "simulated"),
    ]
    shape: list[Layer] = [
        Bars(edges, counts / len(found.errors) / np.diff(edges), f"{len(found.errors):,} runs"),
        Line(x, normal, "CLT", "b"),
    ]
    title = f"Its tails at T = {end:.3g}"
    return [
        Chart(
            title,
            "deviation t",
            "P(|error| > t)",
            tails,
            log_x=True,
            log_y=True,
            y_limits=(3e-4, 1.5),
        ),
        Chart("Against the central limit", "average less its mean", "density", shape),
    ]


def _bias_charts(line: Scenario, bias: EulerBias) -> list[Chart]:
    chain = exact_chain(line)
    shown = np.maximum(chain.target, chain.equilibrium)[: chain.cells] > 1e-4 * chain.target.max()
    cells = slice(shown.argmax(), chain.cells - shown[::-1].argmax())
    x = chain.nodes[cells]
    laws: list[Layer] = [
        Line(x, chain.target[cells] / chain.spacing, "target π", "neutral"),
        Line(x, chain.equilibrium[cells] / chain.spacing, "Euler's πₕ", "measured", "dashed"),
    ]
    distances: list[Layer] = [
        Line(bias.steps, bias.bound, f"bound ({bias.status})", "bound", "dashed"),
        Points(bias.steps, bias.kantorovich, "true"),
        Rule("x", line.step_size),
    ]
    labels = "Its distance from the target", "step size h", "Wρ(πₕ, π)"
    return [
        Chart("Euler's equilibrium", "x", "density", laws),
        Chart(*labels, distances, log_x=True, log_y=True, picks=("step_size",)),
    ]


VIEWS.register(
    View(
        "consequences",
        "Consequences",
        70,
        lambda scenario: scenario.process.is_overdamped,
        draw,
        Options,
        uses_metric=True,
    )
)
