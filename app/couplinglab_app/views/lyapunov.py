"""The Lyapunov term in ρ: the drift condition behind it, and the rate with it and without."""

from collections.abc import Iterator

import numpy as np

from couplinglab import InputError, Scenario, certify
from couplinglab.theory.exact import on_the_line
from couplinglab.theory.tabulated import TabulatedInequality
from couplinglab.theory.weighted import (
    EXAMPLE,
    Drift,
    drift_condition,
    rates_by_remoteness,
    rates_by_weight,
)
from couplinglab_app.charts.chart import Chart, Layer, Line, Points, Rule
from couplinglab_app.views.base import VIEWS, Action, Frame, NoOptions, View
from couplinglab_app.views.line_version import line_note, refusal

_EXAMPLE = Action("Heavy tails: an example that needs it", EXAMPLE)
_TRIAL_WEIGHT = 0.01
_LABELS = {
    "rate_with": "Rate with the term",
    "status": "Status",
    "region": "On",
    "rate_without": "Same f without",
    "status_without": "Any f without",
    "drift_rate": "λ/h",
    "drift_source": "C/h",
}


def draw(scenario: Scenario, options: NoOptions) -> Iterator[Frame | None]:
    weight = scenario.metric.lyapunov or _TRIAL_WEIGHT
    try:
        line = on_the_line(scenario).replace(coupling="reflection-maximal", lyapunov=weight)
    except InputError as error:
        yield refusal(error, _EXAMPLE)
        return
    certificate = certify(line)
    proof, f = certificate.inequality, certificate.f
    if not isinstance(proof, TabulatedInequality) or certificate.rate is None:
        yield refusal(certificate.reason, _EXAMPLE)
        return
    yield None
    bare, pairs = proof.weighing(lyapunov=0.0), proof.table.pairs
    without = certify(line.replace(lyapunov=0, f="optimal", handles=()))
    drift = drift_condition(line, float(pairs.y.min()), float(pairs.x.max()))
    weights = weight * np.geomspace(1e-3, 1e3, 49)
    by_weight = rates_by_weight(proof, f, weights)
    remoteness, with_term = rates_by_remoteness(proof, f)
    without_term = rates_by_remoteness(bare, f)[1]
    top = max(by_weight.max(), np.median(with_term), np.median(without_term), 1e-3)
    near: list[Layer] = [
        Rule("y", 0.0, dash="solid"),
        Line(remoteness, with_term, "with the term"),
        Line(remoteness, without_term, "without", "a", "dashed"),
    ]
    sweep: list[Layer] = [
        Rule("y", 0.0, dash="solid"),
        Line(weights, by_weight),
        Points([weight], [certificate.rate], "this weight", "bound"),
    ]
    limits = (
        float(max(min(with_term.min(), without_term.min(), 0), -top) - top / 20),
        float(2 * top),
    )
    peak = max(by_weight.max(), 1e-3)
    charts = [
        _drift_chart(drift),
        Chart(
            "The worst pair, near and far",
            "farther point's |x|",
            "local rate",
            near,
            log_x=True,
            y_limits=limits,
        ),
        Chart(
            "This f's rate against the weight",
            "lyapunov",
            "rate",
            sweep,
            log_x=True,
            y_limits=(-peak, 1.3 * peak),
        ),
    ]
    facts = {
        "weight": weight,
        "rate_with": certificate.rate,
        "status": certificate.status,
        "region": proof.region,
        "rate_without": bare.rate(f),
        "status_without": without.status,
        "best_rate_without": without.best_rate,
        "best_weight": float(weights[by_weight.argmax()]),
        "drift_rate": drift.rate,
        "drift_source": drift.source,
        "drift_fades": drift.fades,
    }
    if not drift.rate:
        condition = "$V$ does not shrink far out, so there is no drift condition."
    elif drift.fades:
        condition = "$V$ shrinks ever more slowly far out, so a wider box would lower the rate."
    else:
        condition = "Far out $V$ shrinks, $pV\\le C+(1-\\lambda)V$, and that pulls far pairs in."
    if without.status == "none":
        verdict = "Without the term no $f$ was found that contracts."
    else:
        verdict = f"Here it is not needed: the best $f$ alone has rate {without.rate:.3g}."
    trial = "" if scenario.metric.lyapunov else "a trial term "
    text = (
        f"{condition} With {trial}${weight:g}\\,(V(x)+V(y))$ in $\\rho$ the worst local rate is"
        f" {certificate.rate:.3g}. {verdict}{line_note(scenario)}"
    )
    actions = [_EXAMPLE]
    if not scenario.metric.lyapunov:
        actions.append(Action("Add the term to ρ", {"metric.lyapunov": weight}))
    elif scenario.metric.lyapunov_function != "|x|^2":
        actions.append(Action("Try V = |x|²", {"metric.lyapunov_function": "|x|^2"}))
    table = {"remoteness": remoteness, "rate_with": with_term, "rate_without": without_term}
    yield Frame(charts, text, facts, _LABELS, tuple(actions), table)


def _drift_chart(drift: Drift) -> Chart:
    ceiling = drift.source - drift.rate * drift.weight
    # V's growth would hide the middle, where the condition is tight.
    shown = ceiling >= -6 * abs(drift.source)
    shown = shown if shown.sum() > 8 else np.ones_like(shown)
    layers: list[Layer] = [
        Rule("y", 0.0, dash="solid"),
        Line(drift.x[shown], drift.change[shown], "(pV − V)/h"),
    ]
    if drift.rate:
        layers.append(Line(drift.x[shown], ceiling[shown], "(C − λV)/h", "bound", "dashed"))
    return Chart("The drift condition", "x", "change of V per time", layers)


VIEWS.register(
    View(
        "lyapunov",
        "Lyapunov weight",
        50,
        lambda scenario: scenario.sampler in ("euler", "mala"),
        draw,
        uses_metric=True,
    )
)
