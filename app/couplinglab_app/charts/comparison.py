"""The chart of a comparison: a row for each sampler, the cheapest on top."""

import numpy as np

from couplinglab.estimates.bands import Estimate
from couplinglab.tuning.advice import count_phrase
from couplinglab.tuning.comparison import Comparison, Entry
from couplinglab_app.charts.chart import Chart, Colour, Layer, Points, Row, Rule
from couplinglab_app.words.mixing_wording import seconds_phrase
from couplinglab_app.words.wording import symbol_of

# The two markers of a row stand this far above and below it.
_APART = 0.14


def _row(entry: Entry) -> Row:
    scenario = entry.scenario
    settings = (f"{symbol_of(scenario, key)} = {value:g}" for key, value in entry.settings.items())
    label = f"{scenario.process.title}\n{', '.join(settings) or entry.flaw}"
    return Row(label, {} if entry.flaw else entry.changes)


def _relative(costs: list[Estimate], offset: float, label: str, colour: Colour) -> Points:
    value, low, high = np.array(costs).T / min(cost.value for cost in costs)
    return Points(value, offset - np.arange(len(costs)), label, colour, low, high, offset < 0)


def comparison_chart(comparison: Comparison) -> Chart:
    ranked, best, fastest = comparison.ranked, comparison.best, comparison.fastest
    layers: list[Layer] = [Rule("x", 1.0, dash="dotted")]
    if best and fastest:
        gradients = f"in gradients (1 = {count_phrase(best.gradients.value)})"
        seconds = f"in seconds (1 = {seconds_phrase(fastest.seconds.value)})"
        layers.append(_relative([entry.gradients for entry in ranked], _APART, gradients, "a"))
        layers.append(_relative([entry.seconds for entry in ranked], -_APART, seconds, "b"))
    return Chart(
        *("Cost of one effective sample", "times the cheapest", "", layers),
        log_x=True,
        rows=tuple(map(_row, comparison.in_order)),
    )
