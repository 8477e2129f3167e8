"""The exact laws on the line, and how much the coupling and the bound each give away."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from couplinglab import InputError, Scenario, certify, decay, simulate
from couplinglab.analysis.truth import Snapshot, Truth, snapshot, truth
from couplinglab.arrays import Floats
from couplinglab.engine.limits import GLANCE_BUDGET
from couplinglab.settings import Settings, number
from couplinglab.theory.exact import SAMPLERS, exact_chain, on_the_line
from couplinglab_app.charts.chart import Band, Bars, Chart, Layer, Line, Points, Rule
from couplinglab_app.views.base import VIEWS, Action, Frame, View
from couplinglab_app.views.line_version import line_note, refusal

# Editing f or moving the snapshot does not run the pairs again.
_simulate = lru_cache(maxsize=2)(simulate)
_LABELS = {
    "total_variation": "Total variation",
    "unmet": "P(not met)",
    "kantorovich": "Wρ",
    "mean_rho": "E ρ",
    "bound": "Bound",
    "status": "Status",
}


class Options(Settings):
    moment = number(0.2, (0.0, 1.0), (0.0, 1.0), label="Moment", doc="As a share of the duration.")


def draw(scenario: Scenario, options: Options) -> Iterator[Frame | None]:
    try:
        line = on_the_line(scenario)
        exact_chain(line)
    except InputError as error:
        yield refusal(error)
        return
    line = GLANCE_BUDGET.fitted(line.replace(pairs=min(line.pairs, 16384)))
    recording = _simulate(line.simulated)
    yield None
    found = truth(decay(recording, certify(line)))
    row = round(options.moment * (len(found.rows) - 1))
    laws = snapshot(line.replace(pairs=max(line.pairs // 2, 1)), float(found.time[row]))
    # The first transport solve loads its library, so what is ready is shown before it.
    yield _frame(scenario, found, laws, row, np.full(len(found.rows), np.nan), 0.6)
    yield _frame(scenario, found, laws, row, found.kantorovich, 1.0)


def _frame(
    scenario: Scenario, found: Truth, laws: Snapshot, row: int, true: Floats, progress: float
) -> Frame:
    result, rows, time, variation = found.decay, found.rows, found.time, found.total_variation
    certificate, unmet = result.certificate, result.recording.unmet
    bound = result.fallback_bound if result.bound is None else result.bound
    status = (
        certificate.inequality.status if certificate.inequality and bound is not None else "none"
    )
    bound = np.full(len(unmet), np.nan) if bound is None else bound
    named = f"bound ({status}{', with a prefactor' * (result.fallback_bound is not None)})"
    cursor = Rule("x", laws.time)
    by_meeting: list[Layer] = [
        Band(result.time, *result.unmet_band),
        Line(result.time, unmet, "P(not met)"),
        Points(time, _resolved(variation), "true total variation", "b"),
        cursor,
    ]
    by_rho: list[Layer] = [
        Band(result.time, *result.band),
        *([] if status == "none" else [Line(result.time, bound, named, "bound", "dashed")]),
        Line(result.time, result.mean_rho, "E ρ"),
        Points(time, _resolved(true), "true Wρ", "b"),
        cursor,
    ]
    charts = [
        _laws_chart(laws),
        Chart("Total variation ≤ P(not met)", "time", "chance", by_meeting, log_y=True),
        Chart("Wρ ≤ E ρ ≤ bound", "time", "distance ρ", by_rho, log_y=True),
        _excess_chart(found, true, bound[rows]),
    ]
    table = {
        "time": time,
        "total_variation": variation,
        "unmet": unmet[rows],
        "kantorovich": true,
        "mean_rho": result.mean_rho[rows],
        "bound": bound[rows],
    }
    now = {name: float(column[row]) for name, column in table.items()}
    facts = {name: None if np.isnan(value) else value for name, value in now.items()}
    text = (
        "The laws of $X$ and $Y$ are found by quadrature, and the best of all couplings by optimal"
        " transport. The gap from $W_\\rho$ to $E\\rho$ is what this coupling gives away, and the"
        " gap from there to the bound is what the proof does."
    )
    if now["kantorovich"] > 1e-12 and np.isfinite(now["mean_rho"]):
        text += f" At $t={laws.time:g}$, $E\\rho$ is {now['mean_rho'] / now['kantorovich']:.2f}"
        text += " times the truth"
        text += (
            "."
            if status == "none"
            else f" and the bound {now['bound'] / now['kantorovich']:.2f} times."
        )
    if np.allclose(laws.densities[0], laws.densities[1, ::-1], atol=0.02):
        text += " From mirror-image starts little is lost: try others."
    if laws.unmoved.max() > 0.01:
        text += " The spikes are chains that have not yet moved."
    other = "reflection-maximal" if scenario.coupling == "synchronous" else "synchronous"
    actions = (
        Action("Start off centre", {"x0": [-0.2], "y0": [2.0]}),
        Action(f"Try {other}", {"coupling": other}),
    )
    text += line_note(scenario)
    return Frame(charts, text, {**facts, "status": status}, _LABELS, actions, table, progress)


def _resolved(distances: Floats) -> Floats:
    return np.where(distances > 1e-9, distances, np.nan)


def _laws_chart(laws: Snapshot) -> Chart:
    layers: list[Layer] = [
        Bars(laws.edges, laws.histograms[0], colour="x"),
        Bars(laws.edges, laws.histograms[1], colour="y"),
        Line(laws.x, laws.densities[0], "X, exact", "x"),
        Line(laws.x, laws.densities[1], "Y, exact", "y", "dashed"),
    ]
    title = f"Exact laws over the histograms, t = {laws.time:g}"
    return Chart(title, "x", "density", layers, x_limits=(laws.edges[0], laws.edges[-1]))


def _excess_chart(found: Truth, true: Floats, bound: Floats) -> Chart:
    result, rows, time = found.decay, found.rows, found.time
    # With no pair apart the ratios say nothing.
    seen = np.where(result.recording.unmet[rows] > 0, 1.0, np.nan)
    true, variation = _resolved(true), _resolved(found.total_variation) * seen
    low, high = (edge[rows] / true * seen for edge in result.band)
    fewest, most = (edge[rows] / variation for edge in result.unmet_band)
    layers: list[Layer] = [
        Rule("y", 1.0, dash="solid"),
        Band(time, low, high),
        Band(time, fewest, most, colour="c"),
        Line(time, result.mean_rho[rows] / true * seen, "E ρ / Wρ"),
        Line(time, result.recording.unmet[rows] / variation, "P(not met) / TV", "c"),
    ]
    if not np.isnan(bound).all():
        layers.append(Line(time, bound / true, "bound / Wρ", "bound", "dashed"))
    return Chart("What each gives away", "time", "times the truth", layers, log_y=True)


VIEWS.register(
    View("truth", "Truth", 60, lambda s: s.sampler in SAMPLERS, draw, Options, uses_metric=True)
)
